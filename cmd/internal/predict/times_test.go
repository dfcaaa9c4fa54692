package predict

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/partition/metis"
)

func TestANewNodeSeesWhatItWouldInTheTables(t *testing.T) {
	nodes, edges := "id,x,label,joined\n", "source,target,made\n"
	for node := range 12 {
		nodes += fmt.Sprintf("n%d,%d.5,%c,2024-01-%02d\n", node, node*7%5, 'a'+node%2, 1+node/2)
		edges += fmt.Sprintf("n%d,n%d,2024-01-01\n", node, (node+1)%12)
	}
	data := dataset.Options{Nodes: write(t, nodes), Edges: write(t, edges)}
	timed := data
	timed.TimeColumn = "joined"
	graph, err := dataset.Load(t.Context(), timed)
	require.NoError(t, err)
	spec := models.Spec{Architecture: "gcn", Features: graph.Features.Cols, Classes: 2, Layers: 2, Hidden: 8, Norm: "none"}
	model := models.Model{Spec: spec, Weights: spec.Initial(1), Classes: graph.Classes, Encoding: graph.Encoding, Directed: true}
	path := filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, model.Save(path))
	parts, err := partition.Create(t.Context(), t.TempDir(), graph, partition.Options{K: 1}, metis.Split)
	require.NoError(t, err)

	// Its neighbours are earlier, of its own day, later, and earlier but linked later.
	grown := dataset.Options{
		Nodes: write(t, nodes+"new,9,,2024-01-04\n"),
		Edges: write(t, edges+"new,n1,2024-01-02\nnew,n6,2024-01-04\nnew,n11,2024-01-01\nnew,n3,2024-01-05\n"),
	}
	want := numbers(t, rowsOf(t, Table{Source: Source{Model: path, Data: grown}, IDs: []string{"new"}, Logits: true})[1][4:])
	const request = `{"logits": true, "node": {"columns": {"x": 9, "joined": "2024-01-04"},
		"neighbours": ["n1", "n6", "n11", "n3"], "times": ["2024-01-02", "2024-01-04", "2024-01-01", "2024-01-05"]}}`
	for _, source := range []Source{{Model: path, Data: data}, {Model: path, Part: parts.PartPath(0)}} {
		p, err := source.open(t.Context(), io.Discard, true)
		require.NoError(t, err)
		s, err := newService(t.Context(), p)
		require.NoError(t, err)
		ask := func(body string) ([]float32, error) {
			r, err := parseRequest([]byte(body))
			require.NoError(t, err)
			node, err := s.resolve(r.Node)
			if err != nil {
				return nil, err
			}
			return s.model.LogitsOfNew(t.Context(), s.graph, node)
		}
		got, err := ask(request)
		require.NoError(t, err)
		require.InDeltaSlice(t, want, got, 1e-5)
		_, err = ask(strings.Replace(request, `, "joined": "2024-01-04"`, "", 1))
		require.ErrorContains(t, err, `no column "joined"`)
		_, err = ask(strings.Replace(request, `"2024-01-02", `, "", 1))
		require.ErrorContains(t, err, "4 neighbours and 3 times")
	}
}

func TestANewNodeSeesItsNeighboursLaterEdges(t *testing.T) {
	nodes, edges := "id,x,label,joined\n", "source,target,made\n"
	for node := range 12 {
		nodes += fmt.Sprintf("n%d,%d.5,%c,2024-01-%02d\n", node, node*7%5, 'a'+node%2, 1+node)
		edges += fmt.Sprintf("n%d,n%d,2024-01-%02d\n", node, node/3, 2+2*node)
	}
	data := dataset.Options{Nodes: write(t, nodes), Edges: write(t, edges)}
	graph, err := dataset.Load(t.Context(), dataset.Options{Nodes: data.Nodes, Edges: data.Edges, TimeColumn: "joined", Onward: true})
	require.NoError(t, err)
	require.True(t, graph.Encoding.HasOnward())
	spec := models.Spec{Architecture: "sage", Features: graph.Features.Cols, Classes: 2, Layers: 2, Hidden: 8, Norm: "none"}
	model := models.Model{Spec: spec, Weights: spec.Initial(1), Classes: graph.Classes, Encoding: graph.Encoding, Directed: true}
	path := filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, model.Save(path))

	grown := dataset.Options{
		Nodes: write(t, nodes+"new,9,,2024-01-17\n"), Edges: write(t, edges+"new,n1,2024-01-17\nnew,n2,2024-01-17\n"),
	}
	want := numbers(t, rowsOf(t, Table{Source: Source{Model: path, Data: grown}, IDs: []string{"new"}, Logits: true})[1][4:])
	p, err := Source{Model: path, Data: data}.open(t.Context(), io.Discard, true)
	require.NoError(t, err)
	s, err := newService(t.Context(), p)
	require.NoError(t, err)
	r, err := parseRequest([]byte(`{"node": {"columns": {"x": 9, "joined": "2024-01-17"}, "neighbours": ["n1", "n2"]}}`))
	require.NoError(t, err)
	node, err := s.resolve(r.Node)
	require.NoError(t, err)
	got, err := s.model.LogitsOfNew(t.Context(), s.graph, node)
	require.NoError(t, err)
	require.InDeltaSlice(t, want, got, 1e-5)
}
