package tables

import (
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// useMatrix makes an edge of each entry, from its row to its column.
func (o *Options) useMatrix(m *arrays.Sparse) error {
	twoKinds := o.twoKinds()
	switch {
	case m.Rows != m.Cols && !twoKinds:
		return fault.Inputf("%s has %d rows and %d columns, so it is no adjacency matrix. If they are two kinds of node, "+
			"pass --bipartite; if it holds the nodes' features, pass it with --features", m.Path, m.Rows, m.Cols)
	case o.Nodes == "" && !o.Predicting && !o.LabelsOptional:
		return fault.Inputf("%s is a matrix, and has no classes; "+
			"pass it with --edges beside a table of --nodes, or pass --task link", m.Path)
	case o.SourceColumn+o.TargetColumn == "":
		o.SourceColumn, o.TargetColumn = arrays.RowColumn, arrays.ColumnColumn
	}
	if o.Directed || twoKinds {
		m.Mirror()
	}
	o.Dataset, o.Edges, o.memory = "", m.Path, memoryTables{used: true}
	if twoKinds {
		o.memory.endIDs[targetEnd] = numerals(m.First, m.Cols)
	}
	if o.Nodes != "" {
		o.memory.matrix = m
		return nil
	}
	ids := numerals(m.First, m.Rows)
	o.memory.nameRows(m, ids)
	if twoKinds {
		return nil
	}
	o.Nodes = m.Path
	o.memory.nodes = &table.Memory{Names: []string{ownID}, Rows: m.Rows, Unit: "row", Fill: func(row int, cells []string) int {
		cells[0] = ids[row]
		return m.First + row
	}}
	return nil
}

func numerals(first, count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = strconv.Itoa(first + i)
	}
	return ids
}

// idsAmong returns the id of each row. A matrix only numbers its rows, and a table may count from 0 or from 1,
// or have other ids and the same order.
func idsAmong(m *arrays.Sparse, index *idIndex, o *Options) ([]string, error) {
	first := 1
	if index.find("0") >= 0 {
		first = 0
	}
	ids := numerals(first, m.Rows)
	numbered := !slices.ContainsFunc(ids, func(id string) bool { return index.find(id) < 0 })
	switch {
	// Only a Matrix Market file spells out numbers that could be the ids, whatever the table's order.
	case numbered && (slices.Equal(ids, index.ids[:m.Rows]) || first == 1 && m.First == 1):
		o.Notef("%s: its rows are the nodes with the ids %s to %s", m.Path, ids[0], ids[m.Rows-1])
		return ids, nil
	case numbered:
		return nil, fault.Inputf("%s has the ids %s to %s in another order, so the first row of %s could be node %[2]s or node %[5]q; "+
			"sort the table by id if the former, or else add a column that counts its rows and pass that as --id-column",
			o.Nodes, ids[0], ids[m.Rows-1], m.Path, index.ids[0])
	case len(index.ids) != m.Rows:
		return nil, fault.Inputf("%s has %d rows, but %s has %d nodes; give the table a row for each, in the matrix's order",
			m.Path, m.Rows, o.Nodes, len(index.ids))
	}
	o.Notef("%s: its rows are taken in the order of the nodes' table, so the first is node %.60q", m.Path, index.ids[0])
	return index.ids, nil
}
