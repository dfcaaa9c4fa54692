package dataset

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// featureFile is what --features names: a table's fields, or else a matrix with a row per node.
type featureFile struct {
	fields []*field
	matrix *Features
	kind   Kind // of matrix
}

// readFeatureFile tells matrices, JSON and tables by their first bytes. The rows of several files are appended.
func readFeatureFile(ctx context.Context, g *Graph, index *idIndex, o *Options) (featureFile, error) {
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
			fields, err := readFeatureTable(ctx, g, index, o)
			return featureFile{fields: fields}, err
		case !isMatrix || parts.matrices != nil && parts.lists.byNode != nil:
			return featureFile{}, fault.Inputf("--features: %s and %s are of different formats, so their rows cannot be appended",
				files[0].Path, file.Path)
		}
	}
	if parts.matrices == nil {
		matrix, err := parts.lists.matrix(o)
		return featureFile{matrix: &matrix, kind: KindIndices}, err
	}
	matrix, err := parts.stack(g, o)
	return featureFile{matrix: matrix, kind: KindMatrix}, err
}

// featureParts collects the files of --features that are not tables.
type featureParts struct {
	matrices []*Features
	rows     int // in the matrices
	lists    indexLists
}

// add reports false for a file that may be a table.
func (p *featureParts) add(ctx context.Context, path string, o *Options) (bool, error) {
	if !isRegular(path) {
		return false, nil
	}
	in, err := openInput(path, o)
	if err != nil {
		return false, err
	}
	defer in.close()
	if in.format == format.JSON || in.format == (format.Format{}) && filepath.Ext(path) == ".json" {
		return true, p.lists.read(path, in.text, o)
	}
	matrix, err := in.features(ctx, len(p.lists.index.ids), p.rows)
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

// features returns nil for a file that is no matrix. Of all the nodes, some are done in earlier files.
func (in *inputFile) features(ctx context.Context, nodes, done int) (*Features, error) {
	if in.format == format.NPY {
		a, err := npy.Open(in.path, io.NewSectionReader(in.file, 0, in.size), in.size)
		if err != nil {
			return nil, err
		}
		if rows, cols, err := a.Matrix(); err != nil || rows > nodes-done || cols == 0 {
			return nil, a.WrongShape("[%d, features], a row for each node", nodes-done)
		}
		matrix, err := readMatrix(ctx, a)
		return &matrix, err
	}
	sparse, err := in.matrix(ctx)
	if err != nil || sparse == nil {
		return nil, err
	}
	if sparse.rows > nodes-done {
		return nil, errRowCount(in.path, done+sparse.rows, nodes)
	}
	matrix, err := sparse.features()
	return &matrix, err
}

func errRowCount(path string, rows, nodes int) error {
	return fault.Inputf("%s has %d rows; it should have one for each of the %d nodes", path, rows, nodes)
}

func (p *featureParts) stack(g *Graph, o *Options) (*Features, error) {
	if p.rows != len(g.IDs) {
		return nil, errRowCount(strings.Join(o.featurePaths(), " + "), p.rows, len(g.IDs))
	}
	if err := g.checkRowOrder(o); err != nil || len(p.matrices) == 1 {
		return p.matrices[0], err
	}
	matrix, err := join(p.matrices)
	return &matrix, err
}

// requireOrder refuses rows without ids unless a table of nodes gives them an order.
func (g *Graph) requireOrder(o *Options) error {
	if o.Nodes == "" && !slices.Equal(g.IDs, numerals(0, len(g.IDs))) {
		return fault.Inputf("%s has no ids, and %s gives the nodes no order; pass --nodes, a table of the ids in the order of its rows",
			o.Features, o.Edges)
	}
	return nil
}

// checkRowOrder says how the rows of a matrix of features meet the nodes.
func (g *Graph) checkRowOrder(o *Options) error {
	if err := g.requireOrder(o); err != nil {
		return err
	}
	for node, id := range g.IDs {
		if id == strconv.Itoa(node) {
			continue
		}
		const order = "%s: its rows are taken in the order of the nodes' table, so row %d is node %q"
		if numberRows(g.IDs) {
			o.warnf(order+"; if the ids are the row numbers, sort the table by id", o.Features, node, id)
		} else {
			o.notef(order, o.Features, node, id)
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
		o.warnf("%s lacks %d of the nodes; their features count as missing", o.Features, absent)
	}
	return nil
}
