package tables

import (
	"maps"
	"math"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/rowgraph"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// EncodeRow returns the features of a row that the graph does not have, and the rows that send it messages. cells
// are its own, with its ends and its time. ends are those of each end that the table of nodes does not have.
func EncodeRow(g *loading.Graph, cells map[string]any, ends [2]map[string]any) (features []float32, sources []int32, err error) {
	e := g.Encoding
	if g.Rows == nil {
		return nil, nil, fault.Inputf("a new row is answered from the rows before it, so the table must be loaded with --edges")
	}
	row, own := rowgraph.NewRow{Time: math.NaN()}, maps.Clone(cells)
	for end, name := range []string{e.Rows.Ends.SourceColumn, e.Rows.Ends.TargetColumn} {
		id, _ := columns.FindCell(cells, name)
		if id == "" {
			return nil, nil, fault.Inputf("the row has no %q, the id of its %s", name, endRoles[end])
		}
		maps.DeleteFunc(own, func(given string, _ any) bool { return table.IsNamed(given, []string{name}) })
		row.Ends[end] = g.Rows.Find(end, id)
		if row.Nodes[end], err = encodeEnd(e.Rows, end, id, row.Ends[end] >= 0, ends[end]); err != nil {
			return nil, nil, err
		}
	}
	if row.Own, err = e.EncodeNode("", own); err != nil {
		return nil, nil, err
	}
	if e.Time != nil {
		at, err := readOwnTime(e.Time, spanOf(g.Times), cells)
		if err != nil {
			return nil, nil, err
		}
		row.Time = at.time
	}
	features, sources = g.Rows.Add(row)
	return features, sources, nil
}

// encodeEnd returns the features of an end that is not known.
func encodeEnd(e *columns.RowEncoding, end int, id string, known bool, cells map[string]any) (graph.Features, error) {
	role, needed := endRoles[end], !known && e.Described(end) && len(e.Ends.Columns) > 0
	switch {
	case !needed && cells != nil:
		return graph.Features{}, fault.Inputf("the %s %.60q needs no columns: only one does that the model's table of nodes would list, "+
			"and does not", role, id)
	case !needed:
		return graph.Features{Rows: 1}, nil
	case cells == nil:
		return graph.Features{}, fault.Inputf("the %s %.60q is not in the table of nodes; give its columns under %[1]q", role, id)
	}
	features, err := e.Ends.EncodeNode(id, cells)
	if err != nil {
		err = fault.Inputf("the %s %.60q: %w", role, id, err)
	}
	return features, err
}
