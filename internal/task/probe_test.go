package task

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/graph"
)

func evaluatorOf(labels []int32, splits []graph.Split, classes int) classEvaluator {
	return classEvaluator{Data: Data{Rows: Rows{Labels: labels, Splits: splits}, Classes: make([]string, classes)}}
}

func TestClassesOnALineAreToldApartAtAnyScale(t *testing.T) {
	const nodes, classes = 300, 3
	for _, splitCount := range []int{2, 3} { // without and with validation nodes
		random := rand.New(rand.NewPCG(1, 2))
		embeddings, labels, splits := NewTable(nodes, 2), make([]int32, nodes), make([]graph.Split, nodes)
		for node := range nodes {
			labels[node] = random.Int32N(classes)
			splits[node] = []graph.Split{graph.Train, graph.Test, graph.Validation}[node%splitCount]
			copy(embeddings.Row(int32(node)), []float32{5000 + 100*float32(labels[node]) + 10*random.Float32(), 50 * random.Float32()})
		}
		answers, err := evaluatorOf(labels, splits, classes).probe(t.Context(), embeddings)
		require.NoError(t, err)
		for node, split := range splits {
			if split == graph.Test {
				require.Equal(t, labels[node], int32(answers.Row(int32(node))[Class]))
			}
		}
	}
}

func TestAnInterruptedProbeSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := evaluatorOf([]int32{0, 1}, []graph.Split{graph.Train, graph.Train}, 2).probe(ctx, Table{1, []float32{0, 1}})
	require.ErrorIs(t, err, context.Canceled)
}
