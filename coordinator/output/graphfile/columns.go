package graphfile

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/output/export"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// ReadColumns reads the user's own columns from the file that a run's settings name, since the run keeps only
// their features. It returns nil if they name none.
func ReadColumns(ctx context.Context, folder export.Folder) (*dataset.NodeColumns, error) {
	summary, err := folder.ReadSummary()
	if err != nil {
		return nil, err
	}
	parts, err := export.Parts(folder, summary)
	if err != nil || parts.Encoding == nil || parts.Encoding.IDColumn == "" {
		return nil, err
	}
	data, err := config.DataOf(folder.Config())
	if err != nil {
		return nil, err
	}
	return dataset.ReadNodeColumns(ctx, data, parts.Encoding)
}

// withColumns appends an attribute for each of the user's columns, which may be nil.
func withColumns(results []attribute, columns *dataset.NodeColumns) []attribute {
	if columns == nil {
		return results
	}
	attributes := slices.Clone(results)
	for column, name := range columns.Names {
		title := name
		if dataset.IsExportedName(name) || slices.ContainsFunc(results, func(a attribute) bool { return a.name == name }) {
			title = "input " + name
		}
		kind := typeOf(columns, column)
		value := func(node *runfolder.Prediction) string {
			row := columns.Row(node.ID())
			if row < 0 || kind != text && columns.Missing(row, column) {
				return ""
			}
			return columns.Cell(row, column)
		}
		attributes = append(attributes, attribute{name: "column" + strconv.Itoa(column), title: title, kind: kind, value: value})
	}
	return attributes
}

// A number is one that every reader takes back unchanged, so neither 007 nor a code of 20 digits.
var (
	wholeNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})$`)
	anyNumber   = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]?\d{1,2})?$`)
)

// typeOf tells numbers from text, since Gephi can rank nodes only by the former.
func typeOf(columns *dataset.NodeColumns, column int) valueType {
	kind := text
	for row := range columns.Rows() {
		switch cell := columns.Cell(row, column); {
		case columns.Missing(row, column):
		case kind != double && wholeNumber.MatchString(cell):
			kind = long
		case anyNumber.MatchString(cell):
			kind = double
		default:
			return text
		}
	}
	return kind
}
