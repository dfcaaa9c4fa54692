package predict

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
)

func TestServeTellsTwoKindsApart(t *testing.T) {
	source := Source{
		Model: "../../coordinator/testdata/format2/kinds/teacher.safetensors",
		Data:  dataset.Options{Nodes: write(t, "user\n1\n2\n"), Edges: write(t, "user,film\n1,2\n2,1\n")},
	}
	rows, address := rowsOf(t, Table{Source: source, IDs: []string{"user:1", "film:1"}}), serve(t, source)
	known := post(t, address, `{"ids": ["user:1", "film:1"]}`, http.StatusOK).Predictions
	for i, kind := range []string{"user", "film"} {
		require.Equal(t, []any{"1", kind, rows[1+i][2]}, []any{string(known[i].Node), known[i].Kind, known[i].Prediction})
	}
	require.NotEqual(t, known[0].Confidence, known[1].Confidence)

	added := post(t, address, `{"node": {"id": "user:3", "neighbours": ["film:1"]}}`, http.StatusOK).Predictions[0]
	require.Equal(t, []string{"3", "user"}, []string{string(added.Node), added.Kind})
	for body, want := range map[string]string{
		`{"ids": [1]}`: `write "user:ID" or "film:ID"`,
		`{"node": {"id": "3", "neighbours": ["film:1"]}}`:      "which kind",
		`{"node": {"id": "user:3", "neighbours": ["user:1"]}}`: "own kind",
	} {
		require.Contains(t, post(t, address, body, http.StatusBadRequest).Error, want)
	}
}
