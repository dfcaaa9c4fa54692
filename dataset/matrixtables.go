package dataset

import (
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// The columns of a matrix as a table of edges.
const (
	rowColumn    = "row"
	columnColumn = "column"
	valueColumn  = "value"
)

// useMatrix makes an edge of each entry, from its row to its column.
func (o *Options) useMatrix(m *sparseMatrix) error {
	twoKinds := o.twoKinds()
	switch {
	case m.rows != m.cols && !twoKinds:
		return fault.Inputf("%s has %d rows and %d columns, so it is no adjacency matrix. If they are two kinds of node, "+
			"pass --bipartite; if it holds the nodes' features, pass it with --features", m.path, m.rows, m.cols)
	case o.Nodes == "" && !o.Predicting && !o.LabelsOptional:
		return fault.Inputf("%s is a matrix, and has no classes; "+
			"pass it with --edges beside a table of --nodes, or pass --task link", m.path)
	case o.SourceColumn+o.TargetColumn == "":
		o.SourceColumn, o.TargetColumn = rowColumn, columnColumn
	}
	if o.Directed || twoKinds {
		m.mirror()
	}
	o.Dataset, o.Edges, o.memory = "", m.path, &memoryTables{}
	if twoKinds {
		o.memory.endIDs[targetEnd] = numerals(m.first, m.cols)
	}
	if o.Nodes != "" {
		o.memory.matrix = m
		return nil
	}
	ids := numerals(m.first, m.rows)
	o.memory.nameRows(m, ids)
	if twoKinds {
		return nil
	}
	o.Nodes, o.memory.nodesPath = m.path, m.path
	o.memory.nodes = &table.Memory{Names: []string{ownID}, Rows: m.rows, Unit: "row", Fill: func(row int, cells []string) int {
		cells[0] = ids[row]
		return m.first + row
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
func (m *sparseMatrix) idsAmong(index *idIndex, o *Options) ([]string, error) {
	first := 1
	if index.find("0") >= 0 {
		first = 0
	}
	ids := numerals(first, m.rows)
	numbered := !slices.ContainsFunc(ids, func(id string) bool { return index.find(id) < 0 })
	switch {
	// Only a Matrix Market file spells out numbers that could be the ids, whatever the table's order.
	case numbered && (slices.Equal(ids, index.ids[:m.rows]) || first == 1 && m.first == 1):
		o.notef("%s: its rows are the nodes with the ids %s to %s", m.path, ids[0], ids[m.rows-1])
		return ids, nil
	case numbered:
		return nil, fault.Inputf("%s has the ids %s to %s in another order, so the first row of %s could be node %[2]s or node %[5]q; "+
			"sort the table by id if the former, or else add a column that counts its rows and pass that as --id-column",
			o.Nodes, ids[0], ids[m.rows-1], m.path, index.ids[0])
	case len(index.ids) != m.rows:
		return nil, fault.Inputf("%s has %d rows, but %s has %d nodes; give the table a row for each, in the matrix's order",
			m.path, m.rows, o.Nodes, len(index.ids))
	}
	o.notef("%s: its rows are taken in the order of the nodes' table, so the first is node %.60q", m.path, index.ids[0])
	return index.ids, nil
}

func (m *sparseMatrix) edgeTable(rowIDs, columnIDs []string) *table.Memory {
	names := []string{rowColumn, columnColumn}
	if m.valued {
		names = append(names, valueColumn)
	}
	return &table.Memory{Names: names, Rows: len(m.entries), Unit: m.unit, Fill: func(row int, cells []string) int {
		entry := m.entries[row]
		cells[0], cells[1] = rowIDs[entry.row], columnIDs[entry.col]
		if m.valued {
			cells[2] = strconv.FormatFloat(float64(entry.value), 'g', -1, 32)
		}
		return int(entry.place)
	}}
}
