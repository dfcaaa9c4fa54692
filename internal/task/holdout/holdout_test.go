package holdout

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
)

func graphOf(t require.TestingT, nodes int, edges ...[2]int32) *dataset.Graph {
	graph, err := dataset.NewGraph(dataset.Dense(1, make([]float32, nodes)), dataset.Pairs(edges...), false)
	require.NoError(t, err)
	return graph
}

// weights returns each listed edge's weight.
func weights(a *dataset.Adjacency) map[[2]int32]float32 {
	all := map[[2]int32]float32{}
	for target := range int32(a.Nodes()) {
		for e := a.Offsets[target]; e < a.Offsets[target+1]; e++ {
			all[[2]int32{a.Sources[e], target}] = a.Weights[e]
		}
	}
	return all
}

func TestEachEdgeIsKeptOrHeldOutInBothDirections(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const nodes = 30
		edges := [][2]int32{{0, 1}, {1, 2}, {2, 3}}
		for _, pair := range rapid.SliceOfN(rapid.Int32Range(0, nodes*nodes-1), 0, 200).Draw(t, "edges") {
			edges = append(edges, [2]int32{pair / nodes, pair % nodes})
		}
		graph := graphOf(t, nodes, edges...)
		for e := range graph.Adjacency.Sources {
			graph.Adjacency.Weights = append(graph.Adjacency.Weights, float32(e))
		}
		expected := weights(&graph.Adjacency)
		total := len(expected) / 2

		split, err := Take(&graph.Adjacency, rapid.Uint64().Draw(t, "seed"))
		require.NoError(t, err)
		require.Equal(t, max(total/20, 1), split.Validation.Edges())
		require.Equal(t, max(total/10, 1), split.Test.Edges())
		held := slices.Concat(split.Validation, split.Test)
		for ends := range slices.Chunk(held, 4) {
			require.NotContains(t, expected, [2]int32(ends[2:]))
			require.NotEqual(t, ends[2], ends[3])
		}
		for ends := range slices.Chunk(held, 4) {
			edge := [2]int32(ends)
			require.Contains(t, expected, edge)
			delete(expected, edge)
			delete(expected, [2]int32{edge[1], edge[0]})
		}
		require.Equal(t, expected, weights(&graph.Adjacency))
	})
}

func TestGraphsWithNothingToHoldOutAreRefused(t *testing.T) {
	for _, graph := range []*dataset.Graph{graphOf(t, 9, [2]int32{0, 1}), graphOf(t, 3, [2]int32{0, 1}, [2]int32{1, 2}, [2]int32{0, 2})} {
		_, err := Take(&graph.Adjacency, 0)
		require.True(t, fault.IsInput(err))
	}
}

func TestScore(t *testing.T) {
	embeddings := [][]float32{{1}, {2}, {0}, {3}}
	pairs := Pairs{0, 1, 0, 2, 1, 3, 0, 3} // dots 2, 6 against 0, 3
	auc, loss := Score(pairs.Dots(func(node int32) []float32 { return embeddings[node] }))
	require.Equal(t, 0.75, auc)
	require.InDelta(t, (math.Log1p(math.Exp(-2))+math.Log1p(math.Exp(-6))+math.Ln2+math.Log1p(math.Exp(3)))/2, loss, 1e-6)
}
