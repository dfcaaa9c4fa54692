package holdout

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

func graphOf(t require.TestingT, nodes int, edges ...[2]int32) *dataset.Graph {
	g, err := dataset.NewGraph(dataset.Dense(1, make([]float32, nodes)), dataset.Pairs(edges...), false)
	require.NoError(t, err)
	return g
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
		edges := ring(nodes)
		for _, pair := range rapid.SliceOfN(rapid.Int32Range(0, nodes*nodes-1), 0, 200).Draw(t, "edges") {
			edges = append(edges, [2]int32{pair / nodes, pair % nodes})
		}
		g := graphOf(t, nodes, edges...)
		for e := range g.Adjacency.Sources {
			g.Adjacency.Weights = append(g.Adjacency.Weights, float32(e))
		}
		expected := weights(&g.Adjacency)
		total := len(expected) / 2

		split, err := Take(&g.Adjacency, nil, rapid.Uint64().Draw(t, "seed"))
		require.NoError(t, err)
		require.Equal(t, max(total/20, 1), split.Validation.Edges())
		require.Equal(t, max(total/10, 1), split.Test.Edges())
		held := slices.Concat(split.Validation, split.Test)
		for ends := range slices.Chunk(held, 4) {
			require.NotContains(t, expected, [2]int32(ends[2:]))
			require.NotEqual(t, ends[2], ends[3])
			require.Equal(t, graph.Pick(split.Kinds, ends[:2]), graph.Pick(split.Kinds, ends[2:]))
		}
		for ends := range slices.Chunk(held, 4) {
			edge := [2]int32(ends)
			require.Contains(t, expected, edge)
			delete(expected, edge)
			delete(expected, [2]int32{edge[1], edge[0]})
		}
		require.Equal(t, expected, weights(&g.Adjacency))
	})
}

func TestGraphsWithNothingToHoldOutAreRefused(t *testing.T) {
	for _, g := range []*dataset.Graph{graphOf(t, 9, [2]int32{0, 1}), graphOf(t, 9, [][2]int32{{0, 1}, {0, 2}, {0, 3}, {0, 4}}...),
		graphOf(t, 3, [2]int32{0, 1}, [2]int32{1, 2}, [2]int32{0, 2})} {
		_, err := Take(&g.Adjacency, nil, 0)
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

func ring(nodes int32) (edges [][2]int32) {
	for node := range nodes {
		edges = append(edges, [2]int32{node, (node + 1) % nodes})
	}
	return edges
}

func TestNegativeSamplesHaveTheKindsOfTheirEdges(t *testing.T) {
	const users, items, idle = 600, 60, 200
	isItem := func(node int32) bool { return node >= users }
	declared := graph.NodeSets{{Count: users}, {First: users, Count: items + idle}}
	for name, c := range map[string]struct {
		sets        graph.NodeSets
		friendships int
		alike       float64
	}{
		"declared": {declared, 900, 1}, "two-sided": {nil, 0, 1}, "a few strays": {nil, 30, 0.95},
		"many strays": {nil, 900, 0.8}, // a user with more friends than items is taken for an item
	} {
		random := rand.New(rand.NewPCG(1, 2))
		var edges [][2]int32
		for range 6000 {
			edges = append(edges, [2]int32{random.Int32N(users), users + random.Int32N(items)})
		}
		for range c.friendships {
			edges = append(edges, [2]int32{random.Int32N(users), random.Int32N(users)})
		}
		split, err := Take(&graphOf(t, users+items+idle, edges...).Adjacency, c.sets, 0)
		require.NoError(t, err)
		alike := 0
		for ends := range slices.Chunk(split.Test, 4) {
			require.Less(t, slices.Max(ends), int32(users+items), "%s: a node without edges", name)
			if isItem(ends[0]) == isItem(ends[2]) && isItem(ends[1]) == isItem(ends[3]) {
				alike++
			}
		}
		require.GreaterOrEqual(t, float64(alike), c.alike*float64(split.Test.Edges()), name)
	}
}

func TestARandomGraphHasNoSides(t *testing.T) {
	for _, degree := range []int{3, 6, 20} {
		random, edges := rand.New(rand.NewPCG(3, 4)), make([][2]int32, 500*degree)
		for i := range edges {
			edges[i] = [2]int32{random.Int32N(1000), random.Int32N(1000)}
		}
		require.EqualValues(t, 1, slices.Max(kindsOf(&graphOf(t, 1000, edges...).Adjacency, nil)), degree)
	}
}
