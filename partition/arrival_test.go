package partition

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/dataset"
)

// growing returns the first nodes of a graph in which each hears three earlier ones of its own community.
func growing(t require.TestingT, seed uint64, nodes, communities int) *dataset.Graph {
	random, times := rand.New(rand.NewPCG(seed, 0)), make([]float64, nodes)
	var pairs [][2]int32
	for node := range nodes {
		times[node] = float64(node)
		for i := 0; i < 3 && node >= communities; i++ {
			pairs = append(pairs, [2]int32{int32(node - communities*(1+random.IntN(node/communities))), int32(node)})
		}
	}
	graph, err := dataset.NewGraph(dataset.Dense(1, make([]float32, nodes)), dataset.Pairs(pairs...), true)
	require.NoError(t, err)
	graph.Times = times
	return graph
}

func TestANodesPartDependsOnNothingLater(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, nodes := rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 300).Draw(t, "nodes")
		communities := rapid.IntRange(1, 5).Draw(t, "communities")
		k, earlier := rapid.IntRange(1, nodes).Draw(t, "k"), rapid.IntRange(1, nodes).Draw(t, "earlier")
		owners := SplitInTime(growing(t, seed, nodes, communities), k)
		require.Equal(t, owners[:earlier], SplitInTime(growing(t, seed, earlier, communities), k))

		sizes := make([]int, k)
		for _, part := range owners {
			sizes[part]++
		}
		least := slices.Min(sizes)
		require.Positive(t, least)
		require.LessOrEqual(t, float64(slices.Max(sizes)-least), 2+math.Sqrt(float64(least)))
	})
}

func TestCommunitiesStayTogetherAsTheyGrow(t *testing.T) {
	graph := growing(t, 1, 4000, 8)
	owners := SplitInTime(graph, 4)
	for node, part := range owners {
		for _, source := range graph.Adjacency.SourcesOf(node) {
			require.Equal(t, part, owners[source])
		}
	}
}
