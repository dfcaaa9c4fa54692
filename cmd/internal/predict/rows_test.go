package predict

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/models"
)

// untrainedOn saves a model with random weights for some data, and returns its path.
func untrainedOn(t *testing.T, data dataset.Options) string {
	graph, err := dataset.Load(t.Context(), data)
	require.NoError(t, err)
	spec := models.Spec{Architecture: "sage", Features: graph.Features.Cols, Classes: 2, Layers: 2, Hidden: 8, Norm: "none"}
	model := models.Model{Spec: spec, Weights: spec.Initial(1), Classes: graph.Classes, Encoding: graph.Encoding, Directed: graph.Directed}
	path := filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, model.Save(path))
	return path
}

// shoppers returns a table of nodes and one of edges, each with a label and a time.
func shoppers() (nodes, edges string) {
	nodes, edges = "id,age,churned,joined\n", "source,target,amount,fraud,time\n"
	for i := range 12 {
		nodes += fmt.Sprintf("n%d,%d,%d,%d\n", i, 20+i*7%5, i%2, i)
		edges += fmt.Sprintf("n%d,n%d,%d,%d,%d\n", i%5, i*5%12, i*3%7-3, i%3/2, i/2)
	}
	return nodes, edges
}

func TestANewRowIsAnsweredAsInTheTable(t *testing.T) {
	nodes, edges := shoppers()
	data := dataset.Options{Nodes: write(t, nodes), Edges: write(t, edges)}
	model := untrainedOn(t, dataset.Options{
		Nodes: data.Nodes, Edges: data.Edges, EdgeRows: true, LabelColumn: "fraud", TimeColumn: "time", LabelDelay: "0",
		IgnoreColumns: []string{"churned", "joined"},
	})
	grown := dataset.Options{Nodes: write(t, nodes+"new,50,,\n"), Edges: write(t, edges+"n1,n2,-4,,7\nn1,new,2,,4\n")}
	want := rowsOf(t, Table{Source: Source{Model: model, Data: grown}, Logits: true})
	require.Equal(t, []string{"row", "prediction"}, want[0][:2])
	withoutLast := dataset.Options{Nodes: data.Nodes, Edges: write(t, edges+"n1,n2,-4,,7\n")}
	between := rowsOf(t, Table{Source: Source{Model: model, Data: withoutLast}, Logits: true, IDs: []string{"12"}})[1]

	address := serve(t, Source{Model: model, Data: data})
	const newEnd = `{"logits": true, "row": {"columns": {"source": "n1", "target": "new", "amount": 2, "time": 4}, "target": {"age": 50}}}`
	for request, row := range map[string][]string{
		`{"logits": true, "ids": [3]}`: want[1+3],
		`{"logits": true, "row": {"columns": {"source": "n1", "target": "n2", "amount": -4, "time": 7}}}`: between,
		newEnd: want[1+13],
	} {
		requireSame(t, append([]string{""}, row[1:]...), post(t, address, request, http.StatusOK).Predictions[0])
	}
	for cause, request := range map[string]string{
		"give its columns":   strings.Replace(newEnd, `, "target": {"age": 50}`, "", 1),
		"needs no columns":   strings.Replace(newEnd, `"new"`, `"n2"`, 1),
		`no column "time"`:   strings.Replace(newEnd, `, "time": 4`, "", 1),
		`no column "amount"`: strings.Replace(newEnd, `"amount": 2,`, "", 1),
		`no "source"`:        strings.Replace(newEnd, `"source": "n1",`, "", 1),
		`give "row"`:         `{"node": {"columns": {}}}`,
	} {
		require.Contains(t, post(t, address, request, http.StatusBadRequest).Error, cause)
	}
}

func TestANewNodeHasTheFeaturesOfTheEdgesThatItKnows(t *testing.T) {
	nodes, edges := shoppers()
	data := dataset.Options{Nodes: write(t, nodes), Edges: write(t, edges)}
	model := untrainedOn(t, dataset.Options{
		Nodes: data.Nodes, Edges: data.Edges, LabelColumn: "churned", TimeColumn: "joined",
		EdgeTimeColumn: "time", EdgeFeatures: []string{"amount"},
	})
	grown := dataset.Options{Nodes: write(t, nodes+"new,30,,8.5\n"), Edges: write(t, edges+"new,n11,9,0,1\nnew,n1,-2,0,3\nn1,new,1,0,4\nnew,n2,9,0,9\n")}
	want := rowsOf(t, Table{Source: Source{Model: model, Data: grown}, IDs: []string{"new"}, Logits: true})[1]
	const request = `{"logits": true, "node": {"id": "new", "columns": {"age": 30, "joined": 8.5}, "neighbours": ["n11", "n1", "n1", "n2"],
		"times": [1, 3, 4, 9], "edge_columns": [{"amount": 9}, {"amount": -2}, {"amount": 1}, {"amount": 9}]}}`
	address := serve(t, Source{Model: model, Data: data})
	requireSame(t, want, post(t, address, request, http.StatusOK).Predictions[0])
	require.Contains(t, post(t, address, strings.Replace(request, `{"amount": 1}, `, "", 1), http.StatusBadRequest).Error, "each of the 4")
}
