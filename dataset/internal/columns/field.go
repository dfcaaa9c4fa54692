package columns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Field is one column of a table, seen node by node.
type Field struct {
	Name   string
	Sheet  *table.Sheet
	Column int
	Rows   []int32 // each node's row, or -1; nil when the rows are the nodes
}

// FieldsOf returns a field for each column.
func FieldsOf(sheet *table.Sheet, rows []int32) []*Field {
	fields := make([]*Field, len(sheet.Names))
	for column, name := range sheet.Names {
		fields[column] = &Field{name, sheet, column, rows}
	}
	return fields
}

// Row returns -1 for a node that the table lacks.
func (f *Field) Row(node int) int {
	if f.Rows == nil {
		return node
	}
	return int(f.Rows[node])
}

// Cell is empty for a node that the table lacks.
func (f *Field) Cell(node int) string {
	if row := f.Row(node); row >= 0 {
		return f.Sheet.Cell(row, f.Column)
	}
	return ""
}

// Cells returns every node's cell, in room if it is large enough.
func (f *Field) Cells(room []string) []string {
	nodes := f.Sheet.Rows()
	if f.Rows != nil {
		nodes = len(f.Rows)
	}
	cells := slices.Grow(room[:0], nodes)[:nodes]
	var copies shortCopies
	for node := range cells {
		if f.Rows == nil {
			scratch.Pace(node)
		} else {
			scratch.Visit()
		}
		cells[node] = f.Cell(node)
		if f.Sheet.InFile {
			cells[node] = copies.of(cells[node])
		}
	}
	return cells
}

// shortCopies moves short cells from a file to the heap, so that a column can be read again without a pass over
// the whole table. Long ones, such as lists, are most of a table, and stay.
type shortCopies struct{ text strings.Builder }

func (c *shortCopies) of(cell string) string {
	const longest, pieceBytes = 64, 1 << 16
	if len(cell) > longest {
		return cell
	}
	if c.text.Cap()-c.text.Len() < len(cell) {
		c.text.Reset()
		c.text.Grow(pieceBytes)
	}
	c.text.WriteString(cell)
	return c.text.String()[c.text.Len()-len(cell):]
}

// NameOrEmpty may be called on nil.
func (f *Field) NameOrEmpty() string {
	if f == nil {
		return ""
	}
	return f.Name
}

// Errorf blames a node's cell. The message reads on from the quoted cell.
func (f *Field) Errorf(node int, format string, args ...any) error {
	problem := fmt.Sprintf("column %q: %.60q %s", f.Name, f.Cell(node), fmt.Sprintf(format, args...))
	if f.Row(node) < 0 {
		return fault.Inputf("%s has no row for a node, so %s", f.Sheet.Path, problem)
	}
	return f.Sheet.Errorf(f.Sheet.Line(f.Row(node)), "%s", problem)
}

// CountValues counts the distinct cells that are not empty, and gives up beyond limit.
func CountValues(cells []string, limit int) (distinct, present int) {
	seen := map[string]struct{}{}
	for _, cell := range cells {
		if cell != "" {
			present++
			if len(seen) <= limit {
				seen[cell] = struct{}{}
			}
		}
	}
	return len(seen), present
}

// NamesOf returns the fields' names.
func NamesOf(fields []*Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
