package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
)

// labelled returns the options for so many nodes, whose labels are in a column of this name.
func labelled(t *testing.T, column string, nodes int, label func(node int) any) Options {
	var table strings.Builder
	fmt.Fprintf(&table, "id,x,%s\n", column)
	for node := range nodes {
		fmt.Fprintf(&table, "%d,%d.5,\"%s\"\n", node, node%7, strings.ReplaceAll(fmt.Sprint(label(node)), `"`, `""`))
	}
	return withTables(t, Options{LabelColumn: column}, table.String(), oneEdge)
}

func cycling(cells ...string) func(int) any {
	return func(node int) any { return cells[node%len(cells)] }
}

func TestAutoTellsClassesNumbersAndTagsApart(t *testing.T) {
	const nodes, doubt = 3000, "doubt"
	random := rand.New(rand.NewPCG(1, 2))
	normal := random.NormFloat64
	for _, c := range []struct {
		name, want string
		label      func(node int) any
	}{
		{"digits", "class", func(int) any { return random.IntN(10) }},
		{"many numbered classes", "class", func(int) any { return random.IntN(300) }},
		{"large classes, then tiny ones", "class", func(node int) any { return max(node%5, (node-2000)/2) }},
		{"codes", "class", func(int) any { return 1000 + 37*random.IntN(100) }},
		{"padded codes", "class", func(int) any { return fmt.Sprintf("%05d", 7*random.IntN(1400)) }},
		{"two fractions", "class", cycling("0.5", "1.5")},
		{"paths", "class", cycling("Toys|Cars", "Toys|Dolls", "Food|Fruit")},
		{"a tree of paths", "class", cycling("Toys", "Toys|Cars", "Toys|Cars|Red", "Food|Fruit", "Food")},
		{"bins", "class", cycling("[0, 10]", "[10, 20.5]", "[20.5,30]")},
		{"routes", "class", cycling("LHR JFK", "JFK LHR", "LHR CDG")},
		{"genotypes", "class", cycling("A|A", "A|G", "G|A", "G|G")},
		{"places", "class", cycling("Salem, OR", "Portland, OR", "Portland, ME", "New York, New York")},
		{"names with separators", "class", cycling("Health; fitness", "Sport", "R&D (new)")},
		{"one-hot lists", "class", cycling("[1, 0, 0]", "[0, 1, 0]", "[0, 0, 1]")},
		{"page views", "number", func(int) any { return int(math.Exp(5 + 1.5*normal())) }},
		{"margins", "number", func(int) any { return normal() }},
		{"whole gains and losses", "number", func(int) any { return int(10 * normal()) }},
		{"prices", "number", func(int) any { return fmt.Sprint("$", random.IntN(90)) }},
		{"tags", "tags", cycling("red;blue", "blue;red", "red", "green")},
		{"mostly single numbered tags", "tags", cycling("1", "2", "3", "4", "5", "6", "1|2", "2|6")},
		{"lists", "tags", cycling(`["a", "b"]`, `["c"]`)},
		{"lists of two numbered tags", "tags", cycling("[0, 1]", "[1, 2]", "[0, 2]")},
		{"lists and a bare tag", "tags", cycling(`["a", "b"]`, `["a", "c"]`, "d")},
		{"years", doubt, func(int) any { return int(45+12*normal()) + 1900 }},
		{"half stars", doubt, func(int) any { return float64(random.IntN(10)) / 2 }},
		{"spaces", doubt, cycling("red blue", "blue red", "red")},
		{"commas", doubt, cycling("red, blue", "blue, red", "red")},
		{"paths of any depth", doubt, cycling("Toys", "Toys|Cars", "Toys|Dolls")},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := labelled(t, "y", nodes, c.label)
			if c.want == doubt {
				requireRefusal(t, o, `column "y"`, "--label-type class")
				o.LabelType, c.want = "class", "class"
			}
			g, notes := load(t, o)
			require.Equal(t, c.want, g.Targets.Type().String())
			require.Contains(t, notes, map[string]string{"class": "the class, one of", "number": "a number, from", "tags": "tags, any of"}[c.want])
		})
	}
}

func TestAColumnsNameSaysWhatWholeNumbersAre(t *testing.T) {
	for column, want := range map[string]LabelType{"age": NumberLabel, "store_id": ClassLabel} {
		g, _ := load(t, labelled(t, column, 400, func(node int) any { return node % 80 }))
		require.Equal(t, want, g.Targets.Type(), column)
	}
}

func tagNames(g *Graph, node int32) string {
	if g.Labels[node] == Unlabelled {
		return "?"
	}
	var names []string
	for _, tag := range g.Targets.TagsOf(node) {
		names = append(names, g.Classes[tag])
	}
	return strings.Join(names, "+")
}

func TestTagsAreReadHoweverTheyAreListed(t *testing.T) {
	for _, cells := range [][]string{
		{"a|b c", "b c|a", "a", "[]", ""},
		{"a; b c", "b c;a;a;", " a", "[]", "NULL"},
		{"a,b c", "b c, a", "a", "[]", ""},
		{`["a", "b c"]`, `["b\u0020c","a"]`, `["a"]`, "[]", ""},
		{"['a', 'b c']", "{'b c', 'a'}", "('a',)", "set()", ""},
		{"['a' 'b c']", `{"b c",a}`, "[a]", "{}", ""},
	} {
		o := labelled(t, "y", 20, cycling(cells...))
		o.LabelType = "tags"
		g, _ := load(t, o)
		require.Equal(t, []string{"a", "b c"}, g.Classes, cells)
		for node, want := range []string{"a+b c", "a+b c", "a", "", "?"} {
			require.Equal(t, want, tagNames(g, int32(node)), cells[node])
		}
	}

	g, _ := load(t, labelled(t, "y", 20, cycling("[0, 1, 1]", "[1 0 0]", "[0,0,0]")))
	require.Equal(t, []string{"1+2", "0", ""}, []string{tagNames(g, 0), tagNames(g, 1), tagNames(g, 2)})

	o := labelled(t, "y", 20, cycling("a|b", "b", ""))
	o.Unlabelled = []string{""}
	g, _ = load(t, o)
	require.Empty(t, tagNames(g, 2), "with --unlabelled= an empty cell has no tags")
}

func TestAParquetListKeepsItsCommasAndMayBeEmpty(t *testing.T) {
	type row struct {
		ID   int      `parquet:"id"`
		Tags []string `parquet:"tags,list,optional"`
	}
	path := filepath.Join(t.TempDir(), "nodes.parquet")
	require.NoError(t, parquet.WriteFile(path, []row{{0, []string{"rock, pop", "jazz"}}, {1, []string{}}, {2, nil}, {3, []string{"jazz"}}}))
	g, _ := load(t, Options{Nodes: path, Edges: writeFile(t, "edges.csv", oneEdge), LabelColumn: "tags"})
	require.Equal(t, []string{"jazz+rock, pop", "", "?"}, []string{tagNames(g, 0), tagNames(g, 1), tagNames(g, 2)})
}

func TestAmountsAreReadAsFeaturesAre(t *testing.T) {
	asNumbers := func(cells ...string) Options {
		o := labelled(t, "y", 36, cycling(cells...))
		o.LabelType = "number"
		return o
	}
	g, _ := load(t, asNumbers("$1,234.50", "1,234", "(7)", "12%", "NA", "123456789.25"))
	require.Equal(t, []float64{1234.5, 1234, -7, 0.12, 0, 123456789.25}, g.Targets.Numbers[:6])
	require.Equal(t, []int32{0, 0, 0, 0, Unlabelled, 0}, g.Labels[:6])

	requireRefusal(t, asNumbers("1", "2.5", "pending"), "line 4", "is not a number", `--unlabelled="pending"`)
	requireRefusal(t, asNumbers("1", "inf"), "line 3", "not a finite number")
	requireRefusal(t, asNumbers("3.5", "3.50"), "the same label")
	totalled := "id,y\n0,1.5\n1,2.25\n2,4\nTotal,7.75\n"
	requireRefusal(t, withTables(t, Options{LabelColumn: "y"}, totalled, oneEdge), "row of totals")
	o := asNumbers(strings.Fields("1 2 3 4 5 6 7 8 9 10 11 -999")...)
	requireRefusal(t, o, "--unlabelled=-999")
	o.Unlabelled = []string{"-999"}
	g, _ = load(t, o)
	require.EqualValues(t, Unlabelled, g.Labels[11])
}

func TestACopyOfANumberIsALikelyLeak(t *testing.T) {
	table := "id,copy,y\n"
	for node := range 300 {
		table += fmt.Sprintf("%d,%d,%d.5\n", node, node*node%1009, node*node%1009)
	}
	g, _ := load(t, withTables(t, Options{LabelColumn: "y"}, table, oneEdge))
	require.Contains(t, strings.Join(g.Warnings, "\n"), `column "copy" is a likely leak`)
}

func TestAnArchivesLabelsMayBeNumbersOrTags(t *testing.T) {
	g, _ := load(t, smallNPZ(t, map[string][]byte{"y": npyFile("|u1", false, []byte{0, 1, 1, 1, 0, 0}, 3, 2)}))
	require.Equal(t, []string{"1", "0+1", ""}, []string{tagNames(g, 0), tagNames(g, 1), tagNames(g, 2)})

	o := smallNPZ(t, map[string][]byte{"y": ints(4, -2, 9)})
	o.LabelType = "number"
	g, _ = load(t, o)
	require.Equal(t, []float64{4, -2, 9}, g.Targets.Numbers)
}
