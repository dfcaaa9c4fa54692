package columns

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

func TestNoiseIsNoLeakHoweverSkewedTheClasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, classes := rapid.IntRange(100, 1000).Draw(t, "nodes"), rapid.IntRange(2, 12).Draw(t, "classes")
		commonest, values := rapid.Float64Range(0, 0.99).Draw(t, "commonest"), rapid.IntRange(1, 50).Draw(t, "values")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		g := Nodes{Classes: make([]string, classes), Labels: make([]int32, nodes), Splits: make([]graph.Split, nodes)}
		column := make([]int, nodes)
		for node := range nodes {
			g.Splits[node], column[node] = graph.Train, random.IntN(values)
			if random.Float64() > commonest {
				g.Labels[node] = random.Int32N(int32(classes))
			}
		}
		require.Empty(t, leakOf(newLeakProbe(g), column))
	})
}
