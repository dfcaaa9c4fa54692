package dataset

import (
	"cmp"
	"context"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/graphfile"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// resultNames are the attributes in which `coordinator export` writes what a run made of a node. Beside them it
// writes "class" and "split".
var resultNames = []string{"part", "prediction", "confidence", "score"}

// ExportedName returns the name under which a user's column stands beside a run's results.
func ExportedName(column string) string {
	if slices.Contains(resultNames, column) || column == "class" || column == "split" {
		return "input " + column
	}
	return column
}

// findExported returns the attributes of one of Kerf's own exports that would give the class away: the run's
// results, and every copy of the class but the label. It goes by their names, which outlast a pass through Gephi.
func (t *graphTables) findExported() map[int]bool {
	attributes, o := &t.file.NodeAttributes, t.options
	leftOut := map[int]bool{}
	if slices.ContainsFunc([]string{"part", "prediction", "class", "split"}, func(name string) bool { return attributes.Find(name) < 0 }) {
		return leftOut
	}
	class := attributes.Find("class")
	if !o.Predicting {
		o.LabelColumn = cmp.Or(o.LabelColumn, "class")
		t.named = o.namedColumns()
	}
	var names []string
	for i, attribute := range attributes.List {
		if leftOut[i] = slices.Contains(resultNames, attribute.Name) || t.copiesClass(i, class); leftOut[i] && t.named.Find(attribute.Name) < 0 {
			names = append(names, attribute.Name)
		}
	}
	if len(names) > 0 && !o.Predicting {
		o.notef("%s was exported from a run; left out, since they would give the class away: %s", t.file.Path, listNames(names))
	}
	return leftOut
}

// copiesClass reports whether an attribute equals the class wherever that is known.
func (t *graphTables) copiesClass(attribute, class int) bool {
	values := &t.file.NodeAttributes
	return t.allNodes(attribute, func(node *graphfile.Node) string {
		return cmp.Or(values.Value(&node.Element, class), values.Value(&node.Element, attribute))
	})
}

// NodeColumns are the user's own columns of the nodes, as text.
type NodeColumns struct {
	Path   string
	Names  []string
	fields []*field
	index  *idIndex
	kinds  []NodeKind
}

// ReadNodeColumns reads again the table, or the graph file, whose columns e encodes. It leaves out the ids and
// the split, and returns nil if the options name no such file.
func ReadNodeColumns(ctx context.Context, o Options, e *Encoding) (*NodeColumns, error) {
	o.Notes, o.Predicting, o.Encoding, o.Edges = nil, true, e, ""
	if err := o.makeTables(ctx); err != nil || o.Nodes == "" || e == nil {
		return nil, err
	}
	sheet, err := loadSheet(ctx, o.nodePaths(), &o)
	if err != nil {
		return nil, err
	}
	id, err := findColumn(sheet.Table, "the ids' column", e.IDColumn)
	if err != nil {
		return nil, err
	}
	c := &NodeColumns{Path: o.Nodes, kinds: e.Kinds, fields: fieldsOf(sheet, nil)}
	if c.index, err = readIDs(c.fields[id]); err != nil {
		return nil, err
	}
	c.fields = slices.DeleteFunc(c.fields, func(f *field) bool {
		return f.column == id || f.name == e.SplitColumn || f.name == "class" && e.LabelColumn == "class" || table.Fold(f.name) == ""
	})
	c.Names = namesOf(c.fields)
	return c, nil
}

// Row returns the row of a node, or -1.
func (c *NodeColumns) Row(id string) int {
	kind, own := graph.SplitID(id, c.kinds != nil)
	if c.kinds != nil && !slices.Contains(c.kinds, NodeKind{Name: kind, Listed: true}) {
		return -1
	}
	return int(c.index.find(own))
}

// Rows returns the number of nodes.
func (c *NodeColumns) Rows() int { return len(c.index.ids) }

// Cell returns a cell as the user wrote it.
func (c *NodeColumns) Cell(row, column int) string { return c.fields[column].cell(row) }
