package tables

import (
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// keptRows is the cells of a table of edges, for those who need more of it than the ends.
type keptRows struct {
	sheet *table.Sheet
	rows  []int32 // each edge's
}

// keepRows has read keep them.
func (e *edgeTable) keepRows() {
	e.kept = &keptRows{sheet: &table.Sheet{Table: e.Table}, rows: []int32{}}
}

// add takes a block, and which of its rows became edges. It may be called on nil.
func (k *keptRows) add(b *table.Block, rows []int32) {
	if k == nil {
		return
	}
	for _, row := range rows {
		k.rows = append(k.rows, int32(k.sheet.Rows())+row)
	}
	k.sheet.Append(b)
}

// fields returns the columns, with a cell for each edge.
func (k *keptRows) fields() []*columns.Field { return columns.FieldsOf(k.sheet, k.rows) }
