package export

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

// These tests need no Python. scripts/agreement.py runs the files in onnxruntime.

func TestTheOperatorsGiveTheModelsLogitsAtAnySize(t *testing.T) {
	modeltest.Each(t, 9, func(t *testing.T, model *models.Model, random *rand.Rand) {
		graph := convert(model)
		_, err := checkONNX(t.Context(), graph, model)
		require.NoError(t, err)
		for _, nodes := range []int{1, 3, 30} {
			data := modeltest.Graph(t, random, model, nodes)
			want, err := model.Logits(t.Context(), data)
			require.NoError(t, err)
			require.InDeltaSlice(t, want, graph.Evaluate(data.Features, data.Adjacency), 1e-4)
		}
	})
}

func TestNeighbourMeansAndHugeAttentionScores(t *testing.T) {
	data, cases := modeltest.OnAPath(t)
	for _, worked := range cases {
		require.InDeltaSlice(t, worked.Logits, convert(worked.Model).Evaluate(data.Features, data.Adjacency), 1e-5)
	}
}

func TestCheckFindsAWrongOperator(t *testing.T) {
	_, cases := modeltest.OnAPath(t)
	graph := convert(cases[0].Model)
	graph.Apply("Exp", "logits")
	graph.Finish()
	_, err := checkONNX(t.Context(), graph, cases[0].Model)
	require.ErrorContains(t, err, "differ")
}

// fields returns the contents of a message's nested fields at a path of field numbers.
func fields(t *testing.T, m []byte, path ...protowire.Number) (found []string) {
	if len(path) == 0 {
		return []string{string(m)}
	}
	for len(m) > 0 {
		number, _, size := protowire.ConsumeField(m)
		require.Positive(t, size)
		if _, _, tag := protowire.ConsumeTag(m); number == path[0] {
			content, _ := protowire.ConsumeBytes(m[tag:])
			found = append(found, fields(t, content, path[1:]...)...)
		}
		m = m[size:]
	}
	return found
}

func TestTheFileNamesItsInputsAndLeavesNAndEFree(t *testing.T) {
	_, cases := modeltest.OnAPath(t)
	file := convert(cases[1].Model).Marshal()
	const graph, node, initializer, input, output = 7, 1, 5, 11, 12
	require.Equal(t, []string{"x", "edge_index"}, fields(t, file, graph, input, 1))
	require.Equal(t, []string{"N", "E"}, fields(t, file, graph, input, 2, 1, 2, 1, 2))
	require.Equal(t, []string{"logits"}, fields(t, file, graph, output, 1))
	defined := slices.Concat(fields(t, file, graph, input, 1), fields(t, file, graph, initializer, 8), fields(t, file, graph, node, 2))
	require.Subset(t, defined, append(fields(t, file, graph, node, 1), "logits"))
}
