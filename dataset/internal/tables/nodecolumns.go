package tables

import (
	"cmp"
	"context"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// NodeColumns are the user's own columns of the nodes, as text.
type NodeColumns struct {
	Path   string
	Names  []string
	fields []*columns.Field
	index  *idIndex
	kinds  []columns.NodeKind
}

// ReadNodeColumns reads the table of nodes whose columns o.Encoding encodes.
func ReadNodeColumns(ctx context.Context, o *Options) (*NodeColumns, error) {
	e := o.Encoding
	if o.Nodes == "" {
		return nil, fault.Inputf("%s is not at hand", cmp.Or(o.Dataset, "the table that the parts were cut from"))
	}
	sheet, err := loadSheet(ctx, o.nodePaths(), o)
	if err != nil {
		return nil, err
	}
	id, err := findColumn(sheet.Table, "the ids' column", e.IDColumn)
	if err != nil {
		return nil, err
	}
	c := &NodeColumns{Path: o.Nodes, kinds: e.Kinds, fields: columns.FieldsOf(sheet, nil)}
	if c.index, err = readIDs(c.fields[id]); err != nil {
		return nil, err
	}
	c.fields = slices.DeleteFunc(c.fields, func(f *columns.Field) bool {
		// An export spells numbers and tags anew, so whoever reads it back would not know their column for a copy.
		exported := f.Name == e.LabelColumn && (f.Name == "class" || e.LabelType != graph.ClassLabel)
		return f.Column == id || f.Name == e.SplitColumn || exported || table.Fold(f.Name) == ""
	})
	c.Names = columns.NamesOf(c.fields)
	return c, nil
}

// Row returns the row of a node, or -1.
func (c *NodeColumns) Row(id string) int {
	kind, own := graph.SplitID(id, c.kinds != nil)
	if c.kinds != nil && !slices.Contains(c.kinds, columns.NodeKind{Name: kind, Listed: true}) {
		return -1
	}
	return int(c.index.find(own))
}

// Rows returns the number of nodes.
func (c *NodeColumns) Rows() int { return len(c.index.ids) }

// Cell returns a cell as the user wrote it.
func (c *NodeColumns) Cell(row, column int) string { return c.fields[column].Cell(row) }

// Missing reports whether a cell would be no value among numbers, as NA is.
func (c *NodeColumns) Missing(row, column int) bool { return table.Missing(c.Cell(row, column)) }
