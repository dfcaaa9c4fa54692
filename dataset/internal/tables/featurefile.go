package tables

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// featureFile is what --features names: a table's fields, or else a matrix with a row per node.
type featureFile struct {
	fields []*columns.Field
	matrix *graph.Features
	kind   columns.Kind // of matrix
}

// readFeatureFile tells matrices, JSON and tables by their first bytes. The rows of several files are appended.
func readFeatureFile(ctx context.Context, idColumn string, index *idIndex, o *Options) (featureFile, error) {
	files, err := table.Files(o.featurePaths())
	if err != nil {
		return featureFile{}, err
	}
	parts := featureParts{lists: indexLists{index: index}}
	for i, file := range files {
		isMatrix, err := parts.add(ctx, file.Path, o)
		switch {
		case err != nil:
			return featureFile{}, err
		case !isMatrix && i == 0:
			fields, err := readFeatureTable(ctx, idColumn, index, o)
			return featureFile{fields: fields}, err
		case !isMatrix || parts.matrices != nil && parts.lists.byNode != nil:
			return featureFile{}, fault.Inputf("--features: %s and %s are of different formats, so their rows cannot be appended",
				files[0].Path, file.Path)
		}
	}
	if parts.matrices == nil {
		matrix, err := parts.lists.matrix(o)
		return featureFile{matrix: &matrix, kind: columns.KindIndices}, err
	}
	matrix, err := parts.stack(index.ids, o)
	return featureFile{matrix: matrix, kind: columns.KindMatrix}, err
}

// featureParts collects the files of --features that are not tables.
type featureParts struct {
	matrices []*graph.Features
	rows     int // in the matrices
	lists    indexLists
}

// add reports false for a file that may be a table.
func (p *featureParts) add(ctx context.Context, path string, o *Options) (bool, error) {
	if !arrays.IsRegular(path) {
		return false, nil
	}
	in, err := arrays.Open(path, o.TextEncoding)
	if err != nil {
		return false, err
	}
	defer in.Close()
	if in.Format == format.JSON || in.Format == (format.Format{}) && filepath.Ext(path) == ".json" {
		return true, p.lists.read(path, in.Text, o)
	}
	matrix, err := in.Features(ctx, len(p.lists.index.ids), p.rows)
	if err != nil || matrix == nil {
		return false, err
	}
	p.matrices, p.rows = append(p.matrices, matrix), p.rows+matrix.Rows
	if first := p.matrices[0]; matrix.Cols != first.Cols {
		return true, fault.Inputf("%s has %d features, and the file before it %d; the rows of --features are appended, not its columns",
			path, matrix.Cols, first.Cols)
	}
	return true, nil
}

func (p *featureParts) stack(ids []string, o *Options) (*graph.Features, error) {
	if p.rows != len(ids) {
		return nil, arrays.ErrRowCount(strings.Join(o.featurePaths(), " + "), p.rows, len(ids))
	}
	if err := checkRowOrder(ids, o); err != nil || len(p.matrices) == 1 {
		return p.matrices[0], err
	}
	matrix, err := arrays.Join(p.matrices)
	return &matrix, err
}

// requireOrder refuses rows without ids unless a table of nodes gives them an order.
func requireOrder(ids []string, o *Options) error {
	if o.Nodes == "" && !slices.Equal(ids, numerals(0, len(ids))) {
		return fault.Inputf("%s has no ids, and %s gives the nodes no order; pass --nodes, a table of the ids in the order of its rows",
			o.Features, o.Edges)
	}
	return nil
}

// checkRowOrder says how the rows of a matrix of features meet the nodes.
func checkRowOrder(ids []string, o *Options) error {
	if err := requireOrder(ids, o); err != nil {
		return err
	}
	for node, id := range ids {
		if id == strconv.Itoa(node) {
			continue
		}
		const order = "%s: its rows are taken in the order of the nodes' table, so row %d is node %q"
		if numberRows(ids) {
			o.Warnf(order+"; if the ids are the row numbers, sort the table by id", o.Features, node, id)
		} else {
			o.Notef(order, o.Features, node, id)
		}
		break
	}
	return nil
}

// numberRows reports whether distinct ids are the numbers from 0, in any order.
func numberRows(ids []string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool {
		number, err := strconv.Atoi(id)
		return err != nil || number < 0 || number >= len(ids)
	})
}

func noteAbsent(absent, nodes int, o *Options) error {
	if absent == nodes {
		return fault.Inputf("%s has none of the nodes' ids", o.Features)
	}
	if absent > 0 {
		o.Warnf("%s lacks %d of the nodes; their features count as missing", o.Features, absent)
	}
	return nil
}
