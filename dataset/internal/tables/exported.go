package tables

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/graphfile"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// resultNames are the attributes in which `coordinator export` writes what a run made of a node. Beside them it
// writes "class" and "split".
var resultNames = []string{"part", "prediction", "confidence", "score"}

// IsExportedName reports whether a name is one that a user's column must not have in an export, or it would be
// taken for the run's own when that is read back.
func IsExportedName(name string) bool {
	return slices.Contains(resultNames, name) || name == "class" || name == "split"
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
	}
	named := o.namedColumns(columnNames(attributes, nil))
	var names []string
	for i, attribute := range attributes.List {
		leftOut[i] = slices.Contains(resultNames, attribute.Name) || t.copiesClass(i, class)
		if leftOut[i] && !named[i] {
			names = append(names, attribute.Name)
		}
	}
	if len(names) > 0 && !o.Predicting {
		o.Notef("%s was exported from a run; left out, since they would give the class away: %s", t.file.Path, table.ListNames(names))
	}
	return leftOut
}

// copiesClass reports whether an attribute equals the class wherever that is known.
func (t *graphTables) copiesClass(attribute, class int) bool {
	values := &t.file.NodeAttributes
	return !slices.ContainsFunc(t.file.Nodes, func(node graphfile.Node) bool {
		known := values.Value(&node.Element, class)
		return known != "" && columns.PlainSpelling(known) != columns.PlainSpelling(values.Value(&node.Element, attribute))
	})
}
