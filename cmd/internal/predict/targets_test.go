package predict

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func sampleOf(labelType string) Source {
	folder := "../../coordinator/testdata/format2/" + labelType
	return Source{Model: folder + "/student.safetensors", Part: folder + "/partitions/part-0.zst"}
}

func TestTheServerGivesAnAmountWithItsInterval(t *testing.T) {
	rows := rowsOf(t, Table{Source: sampleOf("number"), IDs: []string{"p3"}})
	require.Equal(t, []string{"node", "prediction", "low", "high"}, rows[0])
	p := post(t, serve(t, sampleOf("number")), `{"ids": ["p3"]}`, http.StatusOK).Predictions[0]
	require.InEpsilonSlice(t, numbers(t, rows[1][1:]), []float32{float32(p.Prediction.(float64)), *p.Low, *p.High}, 1e-5)
}

func TestTheServerGivesTagsWithTheirProbabilities(t *testing.T) {
	rows := rowsOf(t, Table{Source: sampleOf("tags"), IDs: []string{"p3"}})
	require.Equal(t, []string{"node", "prediction", "p_good", "p_odd", "p_page"}, rows[0])
	address := serve(t, sampleOf("tags"))
	p := post(t, address, `{"ids": ["p3"]}`, http.StatusOK).Predictions[0]
	require.Equal(t, []any{rows[1][1], rows[1][1]}, []any{p.Prediction, strings.Join(p.Tags, "|")})
	require.InDeltaSlice(t, numbers(t, rows[1][2:]), []float32{p.Probabilities["good"], p.Probabilities["odd"], p.Probabilities["page"]}, 1e-5)

	added := `{"node": {"id": "new", "columns": {"quality": 2, "odd": 1}, "neighbours": ["p0", "p2"]}}`
	require.Equal(t, []string{"good", "odd", "page"}, post(t, address, added, http.StatusOK).Predictions[0].Tags)
}
