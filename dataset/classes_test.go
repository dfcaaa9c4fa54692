package dataset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// rows returns a table whose rows begin with their number.
func rows(count int, header string, rest func(i int) any) string {
	var text strings.Builder
	fmt.Fprintln(&text, header)
	for i := range count {
		fmt.Fprintf(&text, "%d,%v\n", i, rest(i))
	}
	return text.String()
}

func labelledInTurn(labels ...string) string {
	return rows(60, "id,label", func(i int) any { return labels[i%len(labels)] })
}

func TestWordsForNoClassAreNotLearnt(t *testing.T) {
	for _, word := range []string{"NA", "NULL", "N/A", "nan", `\N`} {
		g, _ := load(t, withTables(t, Options{}, labelledInTurn("gold", "silver", word), oneEdge))
		require.Equal(t, []string{"gold", "silver"}, g.Classes)
		require.Contains(t, g.Warnings[0], "--unlabelled=")
		again, _ := load(t, withTables(t, Options{Encoding: stored(t, g.Encoding)}, labelledInTurn("gold", "silver", word), ""))
		require.Equal(t, g.Labels, again.Labels)
	}
	for want, labels := range map[string][]string{
		"None gold silver": {"gold", "silver", "None"},
		"False True":       {"True", "False", "None"},
		"1 2":              {"1", "2", "NA", "1.0", "2.0"},
		"-1 1":             {"-1", "1"},
		"-2 -1 0 1":        {"-2", "-1", "0", "1"},
		"+ -":              {"+", "-"},
	} {
		g, _ := load(t, withTables(t, Options{}, labelledInTurn(labels...), oneEdge))
		require.Equal(t, want, strings.Join(g.Classes, " "))
		require.Empty(t, g.Warnings)
	}
}

func TestLabelsThatMayMeanNoClassAreAskedAbout(t *testing.T) {
	for _, labels := range [][]string{
		{"1", "2", "unknown"}, {"a", "b", "?"}, {"EU", "APAC", "NA"}, {"0", "1", "-1"},
		{"a", "b", "Unlabeled"}, {"a", "b", "unclassified"},
	} {
		o := withTables(t, Options{}, labelledInTurn(labels...), oneEdge)
		requireRefusal(t, o, "line 4", "(20 nodes)", fmt.Sprintf("--unlabelled=%q", labels[2]))
		for word, classes := range map[string]int{labels[2]: 2, "": 3} {
			o.Unlabelled = []string{word}
			g, _ := load(t, o)
			require.Len(t, g.Classes, classes)
			require.Empty(t, g.Warnings)
			again, _ := load(t, Options{Nodes: o.Nodes, Encoding: stored(t, g.Encoding)})
			require.Equal(t, g.Labels, again.Labels)
		}
		o.Unlabelled = []string{"other"}
		requireRefusal(t, o, "has no such label")
	}
}

func TestASplitThatIsNotUsedIsAWarningUnlessAnotherIs(t *testing.T) {
	splits := []string{"train", "val", "test"}
	features := writeFile(t, "f.csv", rows(60, "id,fold", func(i int) any { return splits[i%3] }))
	g, _ := load(t, withTables(t, Options{Features: features}, labelledInTurn("a", "b"), oneEdge))
	require.Contains(t, g.Warnings[0], `"fold" is left out: it tells the split`)
	nodes := rows(60, "id,label,split", func(i int) any { return fmt.Sprint(i%2, ",", splits[i%3]) })
	g, _ = load(t, withTables(t, Options{Features: features}, nodes, oneEdge))
	require.Empty(t, g.Warnings)
}

func TestEveryNodeHasTheSameChanceOfBeingTested(t *testing.T) {
	const seeds = 2000
	g := &Graph{}
	for class, size := range []int{1, 1, 1, 2, 2, 3, 3, 4, 7, 12, 60} {
		g.Classes = append(g.Classes, fmt.Sprint("c", class))
		for range size {
			g.Labels = append(g.Labels, int32(class))
		}
	}
	counts := make([][Test + 1]float64, len(g.Labels))
	for seed := range uint64(seeds) {
		g.SplitAtRandom(seed)
		for node, split := range g.Splits {
			counts[node][split] += 1.0 / seeds
		}
	}
	for _, shares := range counts {
		require.InDeltaSlice(t, []float64{0, 0.6, 0.2, 0.2}, shares[:], 0.04)
	}
}

func TestSmallClassesKeepTheSharesAndATrainingNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, sizes := &Graph{}, rapid.SliceOfN(rapid.IntRange(1, 8), 2, 200).Draw(t, "sizes")
		for class, size := range sizes {
			g.Classes = append(g.Classes, fmt.Sprint(class))
			for range size {
				g.Labels = append(g.Labels, int32(class))
			}
		}
		g.SplitAtRandom(rapid.Uint64().Draw(t, "seed"))
		got, trained := map[Split]int{}, map[int32]bool{}
		for _, split := range g.Splits {
			got[split]++
		}
		require.InDelta(t, 0.2*float64(len(g.Labels)), got[Test], 1)
		require.InDelta(t, 0.2*float64(len(g.Labels)), got[Validation], 1)
		require.Positive(t, got[Validation])
		for node, label := range g.Labels {
			trained[label] = trained[label] || g.Splits[node] == Train
		}
		for class, size := range sizes {
			require.True(t, size == 1 || trained[int32(class)])
		}
	})
}

func TestTheSplitThatWasDrawnIsPrinted(t *testing.T) {
	_, notes := load(t, withTables(t, Options{LabelColumn: "label"}, rows(600, "id,label", func(i int) any { return i / 2 }), oneEdge))
	require.Contains(t, notes, "360 nodes train, 120 validate and 120 test")
}

func TestACopyOfARareClassIsAWarning(t *testing.T) {
	const nodes, positives = 40_000, 20
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		table := rows(nodes, "id,label,copy,word,vector,coin,same", func(i int) any {
			rare := map[bool]int{true: 1}[i%(nodes/positives) == int(seed)]
			return fmt.Sprintf("%d,%d,w%d,[%.3f %.3f],%d,[1 1]", rare, rare, rare, random.Float64(), float64(rare)+0.9*random.Float64(), random.IntN(2))
		})
		g, _ := load(t, withTables(t, Options{}, table, oneEdge))
		require.Len(t, g.Warnings, 3)
		for i, name := range []string{"copy", "vector", "word"} {
			require.Contains(t, g.Warnings[i], fmt.Sprintf("column %q is a likely leak", name))
		}
	}
}
