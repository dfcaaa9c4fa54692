package dataset

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

func TestRepeatsAndSelfLoopsAreMergedAndCounted(t *testing.T) {
	edges := Pairs([2]int32{0, 1}, [2]int32{0, 1}, [2]int32{1, 0}, [2]int32{0, 0}, [2]int32{0, 0})
	g, err := NewGraph(Dense(1, []float32{1, 3}), edges, false)
	require.NoError(t, err)
	require.Equal(t, []string{"0>1", "1>0"}, edgeNames(g))
	require.Equal(t, Merged{SelfLoops: 2, Repeats: 2}, g.Merged)
	require.Equal(t, 1, g.Summary().Edges)

	_, _, err = NewAdjacency(2, Pairs([2]int32{0, 2}), false)
	require.ErrorContains(t, err, "edge 0 joins 0 and 2")
}

func TestAdjacencyMatchesAMapOfPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.IntRange(1, 12).Draw(t, "nodes")
		directed, weighted := rapid.Bool().Draw(t, "directed"), rapid.Bool().Draw(t, "weighted")
		end := rapid.Int32Range(0, int32(nodes-1))
		var edges Edges
		want := map[[2]int32]float32{}
		for i := range rapid.IntRange(0, 60).Draw(t, "edges") {
			source, target, weight := end.Draw(t, "source"), end.Draw(t, "target"), float32(0)
			if edges.Add(source, target); weighted {
				weight = float32(i + 1)
				edges.Weights = append(edges.Weights, weight)
			}
			if source != target {
				if want[[2]int32{source, target}] += weight; !directed {
					want[[2]int32{target, source}] += weight
				}
			}
		}
		a, merged, err := NewAdjacency(nodes, edges, directed)
		require.NoError(t, err)
		got := map[[2]int32]float32{}
		for node := range nodes {
			require.True(t, slices.IsSorted(a.SourcesOf(node)))
			for i, source := range a.SourcesOf(node) {
				if got[[2]int32{source, int32(node)}] = 0; weighted {
					got[[2]int32{source, int32(node)}] = a.Weights[int(a.Offsets[node])+i]
				}
			}
		}
		require.Equal(t, want, got)
		require.Len(t, a.Sources, len(want))
		distinct := len(want)
		if !directed {
			distinct /= 2
		}
		require.Equal(t, len(edges.Sources), distinct+merged.Repeats+merged.SelfLoops)
	})
}

func TestRowsMoveBetweenLayouts(t *testing.T) {
	dense := Dense(2, []float32{1, 0, 0, 0, 3, 4})
	sparse := dense.ToSparse()
	for _, f := range []*Features{&dense, &sparse} {
		picked := f.Select([]int32{2, 0, 2})
		require.Equal(t, f.Sparse(), picked.Sparse())
		require.Equal(t, []float32{3, 4, 1, 0, 3, 4}, picked.ToDense().Values)
		joined := graph.Concat(f, &sparse, &dense)
		require.Equal(t, slices.Repeat(dense.Values, 3), joined.ToDense().Values)
	}
}

func TestScalingIgnoresTestAndLaterNodes(t *testing.T) {
	g, err := NewGraph(Dense(2, []float32{1, 0.1, 5, 0.1, 1000, 9, -7, 0}), Edges{}, false)
	require.NoError(t, err)
	g.Splits, g.Stages = []Split{Train, NoSplit, Test, NoSplit}, []Stage{Training, Training, Training, Validating}
	scaled := func(kind string, f Features) []float32 {
		scaling, err := FitScaling(kind, g.ColumnStats())
		require.NoError(t, err)
		f = f.Select([]int32{0, 1, 3})
		scaling.Apply(&f)
		return f.ToDense().Values
	}
	standard := []float32{-1, 0, 1, 0, -5, -0.1}
	require.InDeltaSlice(t, standard, scaled(NormStandard, g.Features), 1e-6)
	require.InDeltaSlice(t, standard, scaled(NormStandard, g.Features.ToSparse()), 1e-6)
	require.InDeltaSlice(t, []float32{1 / 1.1, 0.1 / 1.1, 5 / 5.1, 0.1 / 5.1, -1, 0}, scaled(NormRow, g.Features), 1e-6)
	g.Features = g.Features.ToSparse()
	require.InDeltaSlice(t, []float32{0.5, 0.1, 2.5, 0.1, -3.5, 0}, scaled(NormStandard, g.Features), 1e-6)
	require.InDeltaSlice(t, []float32{-2, 0, 2, 0, -10, -0.1}, scaled(NormCentre, g.Features), 1e-6)

	_, err = FitScaling("unit", ColumnStats{})
	require.ErrorContains(t, err, `"unit"`)
}

func TestRandomSplitIsStratifiedAndIgnoresRowOrder(t *testing.T) {
	splitOf := func(ids []int, seed uint64) map[string]Split {
		g := &Graph{Classes: []string{"large", "small"}}
		for _, id := range ids {
			g.IDs, g.Labels = append(g.IDs, fmt.Sprint(id)), append(g.Labels, int32(id/100))
		}
		g.SplitAtRandom(seed)
		splits, sizes := map[string]Split{}, [2][4]int{}
		for node, split := range g.Splits {
			splits[g.IDs[node]] = split
			sizes[g.Labels[node]][split]++
		}
		require.Equal(t, [2][4]int{{0, 60, 20, 20}, {0, 3, 1, 1}}, sizes)
		return splits
	}
	ids := make([]int, 105)
	for i := range ids {
		ids[i] = i
	}
	forward := splitOf(ids, 1)
	slices.Reverse(ids)
	require.Equal(t, forward, splitOf(ids, 1))
	require.NotEqual(t, forward, splitOf(ids, 2))
}

func TestSummaryIgnoresTestLabelsAndHashDoesNot(t *testing.T) {
	g, _ := load(t, Options{})
	summary, hash := g.Summary(), g.Hash()
	require.True(t, summary.Synthetic)
	require.InDelta(t, 0.79, summary.Homophily, 0.03)
	require.Equal(t, hash, Demo(0).Hash())
	for node, split := range g.Splits {
		if split != Train {
			g.Labels[node] = 0
		}
	}
	require.Equal(t, summary, g.Summary())
	require.NotEqual(t, hash, g.Hash())
}
