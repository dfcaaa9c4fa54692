package dataset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
)

// drawn returns cells of least to most of the items, in any order and without repeats.
func drawn(items, separator string, least, most int) func(int) string {
	return func(i int) string {
		random, all := rand.New(rand.NewPCG(1, uint64(i))), strings.Fields(items)
		random.Shuffle(len(all), func(a, b int) { all[a], all[b] = all[b], all[a] })
		return strings.Join(all[:least+random.IntN(most-least+1)], separator)
	}
}

func around(before string, cell func(int) string, after string) func(int) string {
	return func(i int) string { return before + cell(i) + after }
}

const (
	someWords  = "late parcel came torn quick kind driver wrong size good price broken box never again lovely colour soft"
	someGenres = "drama comedy horror western musical noir"
)

func encoded(t *testing.T, e *Encoding, cell any) []float32 {
	row, err := e.EncodeNode("new", map[string]any{e.Columns[0].Name: cell})
	require.NoError(t, err)
	return row.Values
}

func TestWordsAndSetsAreToldFromOtherText(t *testing.T) {
	const proper = "Ann Bo Cy Di Ed Flo Gus Hal Ivy Jo Kim Lou"
	for i, c := range []struct {
		name string
		cell func(int) string
		want Kind // none if it is left out
	}{
		{"review", drawn(someWords, " ", 3, 12), columns.KindWords},
		{"review", func(i int) string { return drawn(someWords, " ", 4, 9)(i) + "; " + drawn(someWords, " ", 4, 9)(-i) }, columns.KindWords},
		{"review", drawn("包 裹 很 快 到 了 质 量 不 错 太 贵", "", 6, 10), columns.KindWords},
		{"title", drawn(proper, " ", 3, 5), columns.KindWords},
		{"product_name", drawn(someWords, " ", 3, 4), columns.KindWords},
		{"name", drawn(proper, " ", 2, 3), ""},
		{"city", func(i int) string { return []string{"New York", "Paris, France", "Nice, France", "San Jose"}[i%4] }, KindCategory},
		{"joined", func(i int) string { return fmt.Sprintf("Jan %d, 2024", 1+i%28) }, KindDate},
		{"price", func(i int) string { return fmt.Sprintf("%d,%03d,500", 1+i%9, i%20) }, KindNumber},
		{"labels", filled(`["Paper"]`), ""},
		{"genres", drawn(someGenres, "|", 1, 3), columns.KindSet},
		{"genres", drawn(someGenres, "; ", 1, 3), columns.KindSet},
		{"genres", drawn(someGenres, ",", 1, 3), columns.KindSet},
		{"genres", around("['", drawn(someGenres, "', '", 1, 3), "']"), columns.KindSet},
		{"aisles", drawn("3 17 25 40 41 99", "|", 1, 2), columns.KindSet},
		{"aisles", around("[", drawn("3 17 25 40 41 99", ", ", 0, 4), "]"), columns.KindSet},
		{"sizes", around("[", drawn("3 17 25 40 41 99", ", ", 3, 3), "]"), KindList},
	} {
		g, _ := load(t, withColumn(t, c.name, c.cell))
		got := g.Encoding.Columns[0].Kind
		if got == KindRandom {
			got = ""
		}
		require.Equal(t, c.want, got, "%d: %s", i, c.cell(0))
	}
}

func TestATextIsTheSetOfItsWords(t *testing.T) {
	o := withColumn(t, "review", drawn(someWords, " ", 3, 12))
	g, _ := load(t, o)
	e := stored(t, g.Encoding)
	require.Equal(t, denseRow(g, 7), encoded(t, e, drawn(someWords, " ", 3, 12)(7)))
	require.Equal(t, encoded(t, e, "café late"), encoded(t, e, "LATE, late: Cafe\u0301!"))
	require.Zero(t, slices.Max(encoded(t, e, nil)))
	// Stored models rely on this number.
	require.Equal(t, 108, slices.Index(encoded(t, e, "late"), 1))

	var essay strings.Builder
	for word := range 500 {
		fmt.Fprint(&essay, " w", word)
	}
	var squares float32
	for _, value := range encoded(t, e, essay.String()) {
		squares += value * value
	}
	require.InDelta(t, 16, squares, 1e-3)
}

func TestASetHasAFeatureForEachItem(t *testing.T) {
	g, _ := load(t, withColumn(t, "genres", drawn(someGenres, "|", 1, 3)))
	e := stored(t, g.Encoding)
	for _, cell := range []any{"drama|noir", "noir | drama|noir|unseen", "['noir', 'drama']", []any{"drama", "noir"}} {
		require.Equal(t, []float32{0, 1, 0, 0, 1, 0}, encoded(t, e, cell), cell)
	}

	many := func(i int) string {
		var tags []string
		for tag := range 40 {
			tags = append(tags, fmt.Sprint("t", 20*i+tag))
		}
		return strings.Join(tags, "|")
	}
	g, notes := load(t, withColumn(t, "tags", many))
	require.Contains(t, notes, "set of more than 1024 items")
	require.Equal(t, denseRow(g, 3), encoded(t, stored(t, g.Encoding), many(3)))
}
