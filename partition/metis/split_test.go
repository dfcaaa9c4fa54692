package metis

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/partition"
)

func newGraph(t require.TestingT, nodes int, directed bool, pairs ...[2]int32) *dataset.Graph {
	graph, err := dataset.NewGraph(dataset.Dense(1, make([]float32, nodes)), dataset.Pairs(pairs...), directed)
	require.NoError(t, err)
	return graph
}

func ring(t *testing.T, nodes int32) *dataset.Graph {
	var pairs [][2]int32
	for node := range nodes {
		pairs = append(pairs, [2]int32{node, (node + 1) % nodes})
	}
	return newGraph(t, int(nodes), false, pairs...)
}

// smallWorld returns a shuffled ring whose edges mostly span a short distance.
func smallWorld(t require.TestingT, nodes, edges int) *dataset.Graph {
	random := rand.New(rand.NewPCG(1, 2))
	names := random.Perm(nodes)
	pairs := make([][2]int32, edges)
	for i := range pairs {
		reach := []int{30, 30, 30, 300, nodes}[random.IntN(5)]
		from := random.IntN(nodes)
		pairs[i] = [2]int32{int32(names[from]), int32(names[(from+random.IntN(reach))%nodes])}
	}
	return newGraph(t, nodes, false, pairs...)
}

func split(t require.TestingT, graph *dataset.Graph, options partition.Options) []int32 {
	parts, err := Split(context.Background(), graph, options)
	require.NoError(t, err)
	return parts
}

// requireEven checks that no part is empty and each has its share of amount.
func requireEven(t require.TestingT, parts []int32, k int, tolerance float64, amount func(node int) int) {
	totals, sum := make([]float64, k), 0.0
	for node, part := range parts {
		totals[part] += float64(amount(node))
		sum += float64(amount(node))
	}
	mean := sum / float64(k)
	require.GreaterOrEqual(t, slices.Min(totals), math.Floor(mean*(1-tolerance)))
	require.LessOrEqual(t, slices.Max(totals), math.Ceil(mean*(1+tolerance)))
	require.Positive(t, slices.Min(totals))
}

func one(int) int { return 1 }

func cutEdges(graph *dataset.Graph, parts []int32) int {
	cut := 0
	for node, part := range parts {
		for _, source := range graph.Adjacency.SourcesOf(node) {
			if parts[source] != part {
				cut++
			}
		}
	}
	return cut
}

func TestTwoTrianglesAreCutAtTheBridge(t *testing.T) {
	for _, directed := range []bool{false, true} {
		graph := newGraph(t, 6, directed, [][2]int32{{0, 1}, {1, 2}, {2, 0}, {3, 4}, {4, 5}, {5, 3}, {2, 3}}...)
		require.Equal(t, []int32{0, 0, 0, 1, 1, 1}, split(t, graph, partition.Options{K: 2}))
	}
}

func TestNoPartIsEmpty(t *testing.T) {
	for _, c := range []struct{ nodes, k int }{{297, 64}, {2, 2}, {5, 1}, {40, 40}} {
		requireEven(t, split(t, ring(t, int32(c.nodes)), partition.Options{K: c.k}), c.k, nodeTolerance, one)
	}
}

func TestImpossibleKIsRefused(t *testing.T) {
	for _, k := range []int{0, 8} {
		_, err := Split(t.Context(), ring(t, 7), partition.Options{K: k})
		require.True(t, fault.IsInput(err))
		require.ErrorContains(t, err, fmt.Sprintf("k=%d", k))
		require.ErrorContains(t, err, "n=7")
	}
}

func TestAnyGraphSplitsEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.IntRange(2, 80).Draw(t, "nodes")
		pair := rapid.Custom(func(t *rapid.T) [2]int32 {
			return [2]int32(rapid.SliceOfN(rapid.Int32Range(0, int32(nodes)-1), 2, 2).Draw(t, "ends"))
		})
		graph := newGraph(t, nodes, rapid.Bool().Draw(t, "directed"), rapid.SliceOfN(pair, 0, 200).Draw(t, "edges")...)
		graph.Splits = rapid.SliceOfN(rapid.SampledFrom([]dataset.Split{dataset.Test, dataset.Train}), nodes, nodes).Draw(t, "splits")
		options := partition.Options{K: rapid.IntRange(2, nodes).Draw(t, "k"), BalanceTraining: rapid.Bool().Draw(t, "balance")}
		options.LeastHalo = rapid.Bool().Draw(t, "least halo")
		requireEven(t, split(t, graph, options), options.K, nodeTolerance, one)
	})
}

func TestCoarseningCutsNoWorseThanMETISAlone(t *testing.T) {
	graph, options := smallWorld(t, 80_000, 640_000), partition.Options{K: 5}
	require.Greater(t, len(graph.Adjacency.Sources), directEdges)
	parts := split(t, graph, options)
	require.Equal(t, parts, split(t, graph, options))
	requireEven(t, parts, options.K, nodeTolerance, one)
	requireEven(t, parts, options.K, edgeTolerance, func(node int) int { return len(graph.Adjacency.SourcesOf(node)) })

	links, err := linksOf(graph)
	require.NoError(t, err)
	plain, err := callInChild(t.Context(), newRequest(links, loadsOf(graph, links, options), options.K))
	require.NoError(t, err)
	require.Less(t, float64(cutEdges(graph, parts)), 1.03*float64(cutEdges(graph, plain)))
}

func TestHalosShrinkOnRequest(t *testing.T) {
	graph := smallWorld(t, 5000, 15_000)
	haloRows := func(options partition.Options) int {
		parts, rows := split(t, graph, options), map[[2]int32]bool{}
		for node, part := range parts {
			for _, source := range graph.Adjacency.SourcesOf(node) {
				if parts[source] != part {
					rows[[2]int32{part, source}] = true
				}
			}
		}
		return len(rows)
	}
	for _, k := range []int{2, 9} {
		require.Less(t, haloRows(partition.Options{K: k, LeastHalo: true}), haloRows(partition.Options{K: k}))
	}
}

func TestTrainingNodesAreBalancedOnRequest(t *testing.T) {
	graph := ring(t, 1000)
	for node := range 200 {
		graph.Splits[node] = dataset.Train
	}
	parts := split(t, graph, partition.Options{K: 4, BalanceTraining: true})
	requireEven(t, parts, 4, nodeTolerance, one)
	requireEven(t, parts[:200], 4, trainingTolerance, one)
}

func TestHeavyEdgesDoNotOverflow(t *testing.T) {
	graph, options := smallWorld(t, 2000, 10_000), partition.Options{K: 4}
	links, err := linksOf(graph)
	require.NoError(t, err)
	cut := func(weight int32) float64 {
		links.Weights = slices.Repeat([]int32{weight}, len(links.Neighbours))
		parts, err := callInChild(t.Context(), newRequest(links, loadsOf(graph, links, options), options.K))
		require.NoError(t, err)
		return float64(cutEdges(graph, parts))
	}
	require.InEpsilon(t, cut(1), cut(1<<26), 0.05)
}

func BenchmarkSplit(b *testing.B) {
	graph := smallWorld(b, 170_000, 1_200_000)
	for b.Loop() {
		parts := split(b, graph, partition.Options{K: 10})
		b.ReportMetric(float64(cutEdges(graph, parts))/float64(len(graph.Adjacency.Sources)), "cut")
	}
}
