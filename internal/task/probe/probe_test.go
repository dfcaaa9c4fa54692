package probe

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/graph"
)

func TestClassesOnALineAreToldApartAtAnyScale(t *testing.T) {
	const nodes, classes = 300, 3
	for _, splitCount := range []int{2, 3} { // without and with validation nodes
		random := rand.New(rand.NewPCG(1, 2))
		embeddings, labels, splits := make([][]float32, nodes), make([]int32, nodes), make([]graph.Split, nodes)
		for node := range nodes {
			labels[node] = random.Int32N(classes)
			splits[node] = []graph.Split{graph.Train, graph.Test, graph.Validation}[node%splitCount]
			embeddings[node] = []float32{5000 + 100*float32(labels[node]) + 10*random.Float32(), 50 * random.Float32()}
		}
		answers, err := Answers(t.Context(), func(node int32) []float32 { return embeddings[node] }, labels, splits, classes)
		require.NoError(t, err)
		for node, split := range splits {
			if split == graph.Test {
				require.Equal(t, labels[node], answers[node])
			}
		}
	}
}

func TestAnInterruptedProbeSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	embedding := func(node int32) []float32 { cancel(); return []float32{float32(node)} }
	_, err := Answers(ctx, embedding, []int32{0, 1}, []graph.Split{graph.Train, graph.Train}, 2)
	require.ErrorIs(t, err, context.Canceled)
}
