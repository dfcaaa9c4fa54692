package predict

import (
	"encoding/csv"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/spreadsheet"
	"github.com/kerf-gnn/kerf/models"
)

func TestTheServerGivesTheCommandsReasons(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Table{Source: people, IDs: []string{"p4"}}.Explain(t.Context(), &out, io.Discard))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	require.NoError(t, err)

	address := serve(t, people)
	explain := func(body string, status int) outcome {
		return send(t, httptest.NewRequest(http.MethodPost, address+"/explain", strings.NewReader(body)), status)
	}
	served := [][]string{explanationColumns}
	for _, r := range explain(`{"ids": ["p4"]}`, http.StatusOK).Predictions[0].Reasons {
		served = append(served, []string{"p4", r.Kind, r.Name, spreadsheet.Number(r.Effect)})
	}
	require.Greater(t, len(rows), 3)
	require.Equal(t, rows, served)

	var names []string
	newcomer := explain(`{"node": {"columns": {"age": 33, "town": "hills"}, "neighbours": ["p4", "p7"]}}`, http.StatusOK)
	for _, r := range newcomer.Predictions[0].Reasons {
		names = append(names, r.Name)
	}
	require.ElementsMatch(t, []string{"age", "town", "p4", "p7"}, names)
	require.Contains(t, explain(`{"ids": [`+strings.Repeat(`"p4",`, maxExplained)+`"p4"]}`, http.StatusBadRequest).Error, "at most 100")
	require.Nil(t, post(t, address, `{"ids": ["p4"]}`, http.StatusOK).Predictions[0].Reasons)
}

func TestTheServerFlagsAnUnusualNode(t *testing.T) {
	model, err := models.Load(people.Model)
	require.NoError(t, err)
	graph, err := model.LoadGraph(t.Context(), people.Data)
	require.NoError(t, err)
	model.Profile = graph.Profile()
	profiled := Source{Model: filepath.Join(t.TempDir(), "model.safetensors"), Data: people.Data}
	require.NoError(t, model.Save(profiled.Model))

	address := serve(t, profiled)
	driftAt := func(age string) []string {
		body := `{"node": {"columns": {"age": ` + age + `, "town": "hills"}, "neighbours": ["p4"]}}`
		return post(t, address, body, http.StatusOK).Predictions[0].Drift
	}
	require.Empty(t, driftAt("33"))
	require.Len(t, driftAt("12045"), 1)
	require.Contains(t, driftAt("12045")[0], `column "age" is 1204`)
}
