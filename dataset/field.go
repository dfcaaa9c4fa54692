package dataset

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// field is one column of a table, seen node by node.
type field struct {
	name   string
	sheet  *table.Sheet
	column int
	rows   []int32 // each node's row, or -1; nil when the rows are the nodes
}

func fieldsOf(sheet *table.Sheet, rows []int32) []*field {
	fields := make([]*field, len(sheet.Names))
	for column, name := range sheet.Names {
		fields[column] = &field{name, sheet, column, rows}
	}
	return fields
}

func (f *field) row(node int) int {
	if f.rows == nil {
		return node
	}
	return int(f.rows[node])
}

func (f *field) cell(node int) string {
	if row := f.row(node); row >= 0 {
		return f.sheet.Cell(row, f.column)
	}
	return ""
}

// cells returns every node's cell, in scratch if it has room.
func (f *field) cells(scratch []string) []string {
	nodes := f.sheet.Rows()
	if f.rows != nil {
		nodes = len(f.rows)
	}
	cells := slices.Grow(scratch[:0], nodes)[:nodes]
	for node := range cells {
		cells[node] = f.cell(node)
	}
	return cells
}

// nameOrEmpty may be called on nil.
func (f *field) nameOrEmpty() string {
	if f == nil {
		return ""
	}
	return f.name
}

// errorf blames a node's cell. The message reads on from the quoted cell.
func (f *field) errorf(node int, format string, args ...any) error {
	problem := fmt.Sprintf("column %q: %.60q %s", f.name, f.cell(node), fmt.Sprintf(format, args...))
	if f.row(node) < 0 {
		return fault.Inputf("%s has no row for a node, so %s", f.sheet.Path, problem)
	}
	return f.sheet.Errorf(f.sheet.Line(f.row(node)), "%s", problem)
}

// findColumn returns the column that a flag names.
func findColumn(t *table.Table, flag, name string) (int, error) {
	column := t.Find(name)
	if column < 0 {
		return 0, fault.Inputf("%s %q: %s has no such column; %s", flag, name, t.Path, describeColumns(t))
	}
	return column, nil
}

func describeColumns(t *table.Table) string {
	if !t.Headed {
		return fmt.Sprintf("it has no header, so its columns are named 1 to %d", len(t.Names))
	}
	return "its columns are " + listNames(t.Names)
}

// listNames quotes the first and last few names.
func listNames(names []string) string {
	const shown = 20
	if len(names) > shown {
		return fmt.Sprintf("%s, … %s (%d in all)", listNames(names[:3]), listNames(names[len(names)-2:]), len(names))
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.60q", name)
	}
	return strings.Join(quoted, ", ")
}

// isNamed reports whether a name is among some, in any letter case and punctuation.
func isNamed(name string, usual []string) bool {
	return slices.ContainsFunc(usual, func(other string) bool { return table.Fold(other) == table.Fold(name) })
}

// namesRowNumber reports whether a column is named as pandas, R or a spreadsheet names its row numbers.
func namesRowNumber(name string) bool {
	return slices.Contains([]string{"", "unnamed0", "index", "idx", "row", "rownumber", "indexlevel0"}, table.Fold(name))
}

// namesCode reports whether a column's name says that its numbers are not amounts: store_id, zipCode.
func namesCode(name string) bool {
	return slices.Contains([]string{"id", "key", "code", "zip", "zipcode", "postcode", "phone"}, lastWord(name))
}

// namesTitle reports whether a column is named as what a node is called, or where it is found.
func namesTitle(name string) bool {
	word := lastWord(name)
	return strings.HasSuffix(word, "name") ||
		slices.Contains([]string{"names", "handle", "label", "title", "email", "mail", "url", "uri", "uuid", "guid"}, word)
}

// namesSerial reports whether a column is named like CustomerNo or account_number, which may also be a count.
func namesSerial(name string) bool {
	return slices.Contains([]string{"no", "nr", "num", "number"}, lastWord(name))
}

func lastWord(name string) string {
	start, previous := 0, ' '
	for i, r := range name {
		if unicode.IsLetter(r) && !unicode.IsLetter(previous) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			start = i
		}
		previous = r
	}
	return table.Fold(name[start:])
}

// countValues counts the distinct cells that are not empty, and gives up beyond limit.
func countValues(cells []string, limit int) (distinct, present int) {
	seen := map[string]struct{}{}
	for _, cell := range cells {
		if cell != "" {
			if present++; len(seen) <= limit {
				seen[cell] = struct{}{}
			}
		}
	}
	return len(seen), present
}
