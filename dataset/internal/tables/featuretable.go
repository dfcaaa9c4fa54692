package tables

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// readFeatureTable joins a table to the nodes by its ids or, if it has none, by the order of its rows.
func readFeatureTable(ctx context.Context, idColumn string, index *idIndex, o *Options) ([]*columns.Field, error) {
	sheet, err := loadSheet(ctx, o.featurePaths(), o)
	if err != nil {
		return nil, err
	}
	fields := columns.FieldsOf(sheet, nil)
	if !sheet.Headed {
		for _, f := range fields {
			f.Name = columns.MatrixName + ":" + f.Name
		}
	}
	ids, err := findKey(sheet, fields, idColumn, index)
	if err != nil {
		return nil, err
	}
	fields = slices.DeleteFunc(fields, func(f *columns.Field) bool { return f == ids })
	if ids == nil {
		if err := requireOrder(index.ids, o); err != nil {
			return nil, err
		}
		o.Notef("%s has no ids: its rows are taken in the order of the nodes' table%s", sheet.Path, describeLayout(sheet.Table))
		return fields, nil
	}
	if rival := rivalKey(ids, fields); rival != nil {
		return nil, fault.Inputf("%s: the nodes' ids may be those of %q, which numbers the rows, or the same numbers in %q; "+
			"delete the wrong one", sheet.Path, ids.Name, rival.Name)
	}
	rows, matched, err := matchRows(ids, index, o)
	if err != nil {
		return nil, err
	}
	for _, f := range fields {
		f.Rows = rows
	}
	o.Notef("%s: joined to the nodes on its column %q%s", sheet.Path, sheet.Names[ids.Column], describeLayout(sheet.Table))
	return fields, noteAbsent(len(rows)-matched, len(rows), o)
}

// matchRows returns each node's row, or -1, and how many nodes have one.
func matchRows(ids *columns.Field, index *idIndex, o *Options) ([]int32, int, error) {
	if _, err := readIDs(ids); err != nil {
		return nil, 0, err
	}
	rows, unmatched := slices.Repeat([]int32{-1}, len(index.ids)), 0
	var unknown []string // the first few
	for row := range ids.Sheet.Rows() {
		switch node := findNumberOrID(index, ids.Cell(row)); {
		case node >= 0 && rows[node] >= 0:
			return nil, 0, ids.Errorf(row, "is the same node as %.60q; keep one row for each node", ids.Cell(int(rows[node])))
		case node >= 0:
			rows[node] = int32(row)
		case o.DropDangling || o.Predicting:
			unmatched++
			if len(unknown) < keptUnknown {
				unknown = append(unknown, ids.Cell(row))
			}
		default:
			if lookalike := Lookalike(ids.Cell(row), index.ids); lookalike != "" {
				return nil, 0, ids.Errorf(row, "is not a node%s; spell them alike", lookalike)
			}
			return nil, 0, ids.Errorf(row, "is not a node; fix it or, if the table has rows for others too, pass --drop-dangling")
		}
	}
	if unmatched > 0 {
		lacking := slices.DeleteFunc(slices.Clone(index.ids), func(id string) bool { return rows[index.find(id)] >= 0 })
		if clause := lookalikes(unknown, lacking); clause != "" && !o.trusted() {
			return nil, 0, fault.Inputf("%s: %d rows are of no node%s. Spell the ids alike in both tables; if they really are "+
				"other nodes, pass --edges-as-given", ids.Sheet.Path, unmatched, clause)
		}
		o.Notef("%s: left out %d rows that are of no node", ids.Sheet.Path, unmatched)
	}
	return rows, ids.Sheet.Rows() - unmatched, nil
}

// findNumberOrID also finds the node 12 for 12.0, as a table of floats writes its ids.
func findNumberOrID(index *idIndex, cell string) int32 {
	node := index.find(cell)
	if node < 0 && strings.ContainsAny(cell, ".+") {
		node = index.find(columns.PlainSpelling(cell))
	}
	return node
}

// findKey returns the column that holds the nodes' ids, or nil if the order of the rows must join the tables.
func findKey(sheet *table.Sheet, fields []*columns.Field, idColumn string, index *idIndex) (*columns.Field, error) {
	first, aligned := fields[0], sheet.Rows() == len(index.ids)
	if !sheet.Headed {
		return findBareKey(fields, aligned, index)
	}
	if column := sheet.Find(append([]string{idColumn}, idNames...)...); column >= 0 {
		return fields[column], nil
	}
	if !table.NamesRowNumber(first.Name) && mostlyIDs(first, index) {
		return first, nil
	}
	keys := slices.DeleteFunc(slices.Clone(fields), func(f *columns.Field) bool { return !holdsIDs(f, index) })
	if len(keys) == 1 && keys[0] == first { // row numbers name nodes by chance, if the ids are numbers too
		if err := refuseStrangeKey(fields, index); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(keys, func(f *columns.Field) bool { return table.NamesCode(f.Name) }) {
		keys = slices.DeleteFunc(keys, func(f *columns.Field) bool { return !table.NamesCode(f.Name) })
	} else if len(fields) > 1 && table.NamesRowNumber(first.Name) && table.NamesCode(fields[1].Name) && mostlyIDs(fields[1], index) {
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
			sheet.Path, table.ListNames(columns.NamesOf(keys)))
	case !aligned:
		return keys[0], nil
	}
	return weighAgainstOrder(keys[0], index)
}

// findBareKey is findKey for a table without a header, whose ids come first or last.
func findBareKey(fields []*columns.Field, aligned bool, index *idIndex) (*columns.Field, error) {
	first, last := fields[0], fields[len(fields)-1]
	// In a few rows, any small numbers could pass for ids.
	lastIsKey := holdsIDs(last, index) && (last.Sheet.Rows() >= enoughRows || !isPlainNumber(last.Cell(0)))
	switch {
	case holdsIDs(first, index):
		return first, nil
	case lastIsKey && aligned:
		return weighAgainstOrder(last, index)
	case lastIsKey:
		return last, nil
	case aligned && !mostlyIDs(first, index) && !misspellsIDs(first, index):
		return nil, nil
	}
	return first, nil
}

// refuseStrangeKey refuses to go by the order of the rows if a column seems meant as their key.
func refuseStrangeKey(fields []*columns.Field, index *idIndex) error {
	for _, f := range fields[:min(len(fields), 2)] {
		cells := f.Cells(nil)
		distinct, _ := columns.CountValues(cells, len(cells))
		if distinct == len(cells) && table.NamesCode(f.Name) || !table.NamesRowNumber(f.Name) && misspellsIDs(f, index) {
			return f.Errorf(0, "looks like an id, but the column does not hold the nodes' ids%s; spell them alike or, "+
				"if the rows are in the order of the nodes' table, delete the column", Lookalike(cells[0], index.ids))
		}
	}
	return nil
}

// misspellsIDs reports whether a column begins with different ids, but for letter case or leading zeros.
func misspellsIDs(f *columns.Field, index *idIndex) bool {
	const enoughRows = 10
	seen := map[string]bool{}
	for row := range min(f.Sheet.Rows(), enoughRows) {
		cell := f.Cell(row)
		if seen[cell] || Lookalike(cell, index.ids) == "" {
			return false
		}
		seen[cell] = true
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(seen)), func(cell string) bool { return findNumberOrID(index, cell) < 0 })
}

// weighAgainstOrder decides between the order of the rows and the one column that holds ids without being named so.
func weighAgainstOrder(key *columns.Field, index *idIndex) (*columns.Field, error) {
	cells := key.Cells(nil)
	counts := table.NamesRowNumber(key.Name) && countsRows(cells)
	// A rank or a count may hit the nodes' numbers by chance.
	mayBeRank := !table.NamesCode(key.Name) && !table.NamesRowNumber(key.Name) && numberRows(index.ids)
	switch {
	case slices.Equal(cells, index.ids), !counts && !mayBeRank:
		return key, nil
	case counts && slices.ContainsFunc(cells, func(cell string) bool { return index.find(cell) < 0 }):
		return nil, nil
	}
	return nil, fault.Inputf("%s: its column %q may hold the nodes' ids, or its rows may be in the order of the nodes' table, "+
		"and the two differ; name that column \"id\", or add a column \"id\"", key.Sheet.Path, key.Name)
}

// rivalKey returns a column of ids that has the key's numbers in another order, if the key only counts the rows.
// Either would match every edge, so the wrong one would go unnoticed.
func rivalKey(key *columns.Field, others []*columns.Field) *columns.Field {
	if key.Sheet.Rows() < enoughRows || table.NamesCode(key.Name) && kindIn(key.Name) != "" {
		return nil
	}
	var numbers *idIndex
	for i, f := range others {
		if !table.NamesCode(f.Name) && (key.Sheet.Headed || i > 0) || namesRole(f.Name) {
			continue
		}
		if numbers == nil {
			cells := key.Cells(nil)
			if !countsRows(cells) {
				return nil
			}
			numbers = indexOf(cells)
		}
		isStrange := func(cell string) bool { return numbers.find(cell) < 0 }
		if holdsIDs(f, numbers) && !sameCells(f, key) && !slices.ContainsFunc(f.Cells(nil), isStrange) {
			return f
		}
	}
	return nil
}

// countsRows reports whether cells count up from 0 or 1, as pandas and R number rows.
func countsRows(cells []string) bool {
	return slices.Equal(cells, numerals(0, len(cells))) || slices.Equal(cells, numerals(1, len(cells)))
}

// holdsIDs reports whether a column never repeats, and mostly names nodes. It gives up early on one that does not.
func holdsIDs(f *columns.Field, index *idIndex) bool {
	const fewRows = 4 // in fewer, any small numbers could pass
	seen, unknown := map[int32]bool{}, 0
	for row := range f.Sheet.Rows() {
		node := findNumberOrID(index, f.Cell(row))
		if node < 0 {
			unknown++
		} else if seen[node] {
			return false
		}
		seen[node] = true
		if unknown > columns.KindSample && unknown > row/2 {
			return false
		}
	}
	return 2*unknown < f.Sheet.Rows() && (f.Sheet.Rows() >= fewRows || !columns.IsDigits(f.Cell(0)))
}

// mostlyIDs reports whether a column names more than half as many nodes as it has cells.
func mostlyIDs(f *columns.Field, index *idIndex) bool {
	cells := f.Cells(nil)
	count := len(cells)
	distinct, _ := columns.CountValues(slices.DeleteFunc(cells, func(cell string) bool { return findNumberOrID(index, cell) < 0 }), count)
	return 2*distinct > count
}

func sameCells(a, b *columns.Field) bool { return slices.Equal(a.Cells(nil), b.Cells(nil)) }
