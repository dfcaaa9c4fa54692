package dataset

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// readFeatureTable joins a table to the nodes by its ids or, if it has none, by the order of its rows.
func readFeatureTable(ctx context.Context, g *Graph, index *idIndex, o *Options) ([]*field, error) {
	sheet, err := loadSheet(ctx, o.featurePaths(), o)
	if err != nil {
		return nil, err
	}
	fields := fieldsOf(sheet, nil)
	if !sheet.Headed {
		for _, f := range fields {
			f.name = matrixName + ":" + f.name
		}
	}
	ids, err := findKey(sheet, fields, g.Encoding.IDColumn, index)
	if err != nil {
		return nil, err
	}
	fields = slices.DeleteFunc(fields, func(f *field) bool { return f == ids })
	if ids == nil {
		if err := g.requireOrder(o); err != nil {
			return nil, err
		}
		o.notef("%s has no ids: its rows are taken in the order of the nodes' table%s", sheet.Path, describeLayout(sheet.Table))
		return fields, nil
	}
	rows, err := matchRows(ids, index, o)
	if err != nil {
		return nil, err
	}
	absent := 0
	for _, row := range rows {
		if row < 0 {
			absent++
		}
	}
	for _, f := range fields {
		f.rows = rows
	}
	o.notef("%s: joined to the nodes on its column %q%s", sheet.Path, sheet.Names[ids.column], describeLayout(sheet.Table))
	return fields, noteAbsent(absent, len(rows), o)
}

// matchRows returns each node's row, or -1.
func matchRows(ids *field, index *idIndex, o *Options) ([]int32, error) {
	if _, err := readIDs(ids); err != nil {
		return nil, err
	}
	rows, strangers := slices.Repeat([]int32{-1}, len(index.ids)), 0
	for row := range ids.sheet.Rows() {
		switch node := findNumberOrID(index, ids.cell(row)); {
		case node >= 0 && rows[node] >= 0:
			return nil, ids.errorf(row, "is the same node as %.60q; keep one row for each node", ids.cell(int(rows[node])))
		case node >= 0:
			rows[node] = int32(row)
		case o.DropDangling || o.Predicting:
			strangers++
		default:
			if lookalike := Lookalike(ids.cell(row), index.ids); lookalike != "" {
				return nil, ids.errorf(row, "is not a node%s; spell them alike", lookalike)
			}
			return nil, ids.errorf(row, "is not a node; fix it or, if the table has rows for others too, pass --drop-dangling")
		}
	}
	if strangers > 0 {
		o.notef("%s: left out %d rows that are of no node", ids.sheet.Path, strangers)
	}
	return rows, nil
}

// findNumberOrID also finds the node 12 for 12.0, as a table of floats writes its ids.
func findNumberOrID(index *idIndex, cell string) int32 {
	node := index.find(cell)
	if node < 0 && strings.ContainsAny(cell, ".+") {
		node = index.find(plainSpelling(cell))
	}
	return node
}

// findKey returns the column that holds the nodes' ids, or nil if the order of the rows must join the tables.
func findKey(sheet *table.Sheet, fields []*field, idColumn string, index *idIndex) (*field, error) {
	first, aligned := fields[0], sheet.Rows() == len(index.ids)
	if !sheet.Headed {
		if aligned && !mostlyIDs(first, index) && !misspellsIDs(first, index) {
			return nil, nil
		}
		return first, nil
	}
	if column := sheet.Find(append([]string{idColumn}, idNames...)...); column >= 0 {
		return fields[column], nil
	}
	if !namesRowNumber(first.name) && mostlyIDs(first, index) {
		return first, nil
	}
	keys := slices.DeleteFunc(slices.Clone(fields), func(f *field) bool { return !holdsIDs(f, index) })
	if len(keys) == 1 && keys[0] == first { // row numbers name nodes by chance, if the ids are numbers too
		if err := refuseStrangeKey(fields, index); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(keys, func(f *field) bool { return namesCode(f.name) }) {
		keys = slices.DeleteFunc(keys, func(f *field) bool { return !namesCode(f.name) })
	} else if len(fields) > 1 && namesRowNumber(first.name) && namesCode(fields[1].name) && mostlyIDs(fields[1], index) {
		return fields[1], nil // it has a repeat, which is an error
	}
	keys = slices.CompactFunc(keys, sameCells)
	switch {
	case len(keys) == 0 && aligned:
		return nil, refuseStrangeKey(fields, index)
	case len(keys) == 0:
		return first, nil
	case len(keys) > 1:
		return nil, fault.Inputf("%s: the nodes' ids may be in any of the columns %s; name the right one \"id\"",
			sheet.Path, listNames(namesOf(keys)))
	case !aligned:
		return keys[0], nil
	}
	return weighAgainstOrder(keys[0], index)
}

// refuseStrangeKey refuses to go by the order of the rows if a column seems meant as their key.
func refuseStrangeKey(fields []*field, index *idIndex) error {
	for _, f := range fields[:min(len(fields), 2)] {
		cells := f.cells(nil)
		distinct, _ := countValues(cells, len(cells))
		if distinct == len(cells) && namesCode(f.name) || !namesRowNumber(f.name) && misspellsIDs(f, index) {
			return f.errorf(0, "looks like an id, but the column does not hold the nodes' ids%s; spell them alike or, "+
				"if the rows are in the order of the nodes' table, delete the column", Lookalike(cells[0], index.ids))
		}
	}
	return nil
}

// misspellsIDs reports whether a column begins with different ids, but for letter case or leading zeros.
func misspellsIDs(f *field, index *idIndex) bool {
	const enoughRows = 10
	seen := map[string]bool{}
	for row := range min(f.sheet.Rows(), enoughRows) {
		cell := f.cell(row)
		if seen[cell] || Lookalike(cell, index.ids) == "" {
			return false
		}
		seen[cell] = true
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(seen)), func(cell string) bool { return findNumberOrID(index, cell) < 0 })
}

// weighAgainstOrder decides between the order of the rows and the one column that holds ids without being named so.
func weighAgainstOrder(key *field, index *idIndex) (*field, error) {
	cells := key.cells(nil)
	counts := namesRowNumber(key.name) && countsRows(cells)
	// A rank or a count may hit the nodes' numbers by chance.
	mayBeRank := !namesCode(key.name) && !namesRowNumber(key.name) && numberRows(index.ids)
	switch {
	case slices.Equal(cells, index.ids), !counts && !mayBeRank:
		return key, nil
	case counts && slices.ContainsFunc(cells, func(cell string) bool { return index.find(cell) < 0 }):
		return nil, nil
	}
	return nil, fault.Inputf("%s: its column %q may hold the nodes' ids, or its rows may be in the order of the nodes' table, "+
		"and the two differ; name that column \"id\", or add a column \"id\"", key.sheet.Path, key.name)
}

// countsRows reports whether cells count up from 0 or 1, as pandas and R number rows.
func countsRows(cells []string) bool {
	start := 0
	if cells[0] == "1" {
		start = 1
	}
	for row, cell := range cells {
		if cell != strconv.Itoa(start+row) {
			return false
		}
	}
	return true
}

// holdsIDs reports whether a column never repeats, and mostly names nodes. It gives up early on one that does not.
func holdsIDs(f *field, index *idIndex) bool {
	const fewRows = 4 // in fewer, any small numbers could pass
	seen, unknown := map[int32]bool{}, 0
	for row := range f.sheet.Rows() {
		node := findNumberOrID(index, f.cell(row))
		if node < 0 {
			unknown++
		} else if seen[node] {
			return false
		}
		seen[node] = true
		if unknown > kindSample && unknown > row/2 {
			return false
		}
	}
	return 2*unknown < f.sheet.Rows() && (f.sheet.Rows() >= fewRows || !isDigits(f.cell(0)))
}

// mostlyIDs reports whether a column names more than half as many nodes as it has cells.
func mostlyIDs(f *field, index *idIndex) bool {
	cells := f.cells(nil)
	count := len(cells)
	distinct, _ := countValues(slices.DeleteFunc(cells, func(cell string) bool { return findNumberOrID(index, cell) < 0 }), count)
	return 2*distinct > count
}

func sameCells(a, b *field) bool { return slices.Equal(a.cells(nil), b.cells(nil)) }
