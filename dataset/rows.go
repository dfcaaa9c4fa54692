package dataset

import (
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/dataset/internal/rowgraph"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
)

// RowTable is what EncodeRow needs of a table of edges whose rows are a graph's nodes.
type RowTable = rowgraph.Table

// OnwardEdges is what EncodeOnward needs of a graph's edges.
type OnwardEdges = history.Onward

// EncodeRow returns, for a graph that was loaded with EdgeRows, the features that a new row would have and the rows
// that would send it messages. cells are as for EncodeNode, and include its ends and its time. source and target are
// the cells of an end that the table of nodes lacks, and otherwise nil.
func (g *Graph) EncodeRow(cells, source, target map[string]any) (features []float32, sources []int32, err error) {
	return tables.EncodeRow(g.inner(), cells, [2]map[string]any{source, target})
}

// EncodeEdges returns the features that a model with EdgeFeatures gives a new node after those of its own columns.
// cells has, for each neighbour, those of the edge from it.
func (g *Graph) EncodeEdges(e *Encoding, neighbours []int32, cells []map[string]any) ([]float32, error) {
	return tables.EncodeEdges(g.inner(), e.Edges, neighbours, cells)
}

// EncodeOnward returns the features that follow those if the encoding HasOnward. values are as for LinkNew, and the
// neighbours are those that the node hears.
func (g *Graph) EncodeOnward(e *Encoding, values map[string]any, neighbours []int32) ([]float32, error) {
	return tables.EncodeOnward(g.inner(), e, values, neighbours)
}
