package dataset

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// featureFile is what --features names: a table's fields, or else a matrix with a row per node.
type featureFile struct {
	fields []*field
	matrix *Features
	kind   Kind // of matrix
}

// readFeatureFile tells a matrix, JSON and a table by their first bytes.
func readFeatureFile(ctx context.Context, g *Graph, index *idIndex, o *Options) (featureFile, error) {
	if isRegular(o.Features) && len(o.MoreFeatures) == 0 {
		if file, err := readFeatureMatrix(ctx, g, index, o); err != nil || file.matrix != nil {
			return file, err
		}
	}
	fields, err := readFeatureTable(ctx, g, index, o)
	return featureFile{fields: fields}, err
}

// readFeatureMatrix returns no matrix for a file that may be a table.
func readFeatureMatrix(ctx context.Context, g *Graph, index *idIndex, o *Options) (featureFile, error) {
	in, err := openInput(o.Features, o)
	if err != nil {
		return featureFile{}, err
	}
	defer in.close()
	if in.format == format.NPY {
		matrix, err := readNPY(ctx, io.NewSectionReader(in.file, 0, in.size), in.size, g, o)
		return featureFile{matrix: &matrix, kind: KindMatrix}, err
	}
	if in.format == format.JSON || in.format == (format.Format{}) && filepath.Ext(o.Features) == ".json" {
		matrix, err := readIndexLists(in.text, g, index, o)
		return featureFile{matrix: &matrix, kind: KindIndices}, err
	}
	sparse, err := in.matrix(ctx)
	if err != nil || sparse == nil {
		return featureFile{}, err
	}
	if sparse.rows != len(g.IDs) {
		return featureFile{}, fault.Inputf("%s has %d rows; it should have one for each of the %d nodes", o.Features, sparse.rows, len(g.IDs))
	}
	if err := g.checkRowOrder(o); err != nil {
		return featureFile{}, err
	}
	matrix, err := sparse.features()
	return featureFile{matrix: &matrix, kind: KindMatrix}, err
}

func readNPY(ctx context.Context, file io.Reader, size int64, g *Graph, o *Options) (Features, error) {
	a, err := npy.Open(o.Features, file, size)
	if err != nil {
		return Features{}, err
	}
	if rows, cols, err := a.Matrix(); err != nil || rows != len(g.IDs) || cols == 0 {
		return Features{}, a.WrongShape("[%d, features], a row for each node", len(g.IDs))
	}
	if err := g.checkRowOrder(o); err != nil {
		return Features{}, err
	}
	return readMatrix(ctx, a)
}

// checkRowOrder says how the rows of a matrix of features meet the nodes. Only a table of nodes gives them an order.
func (g *Graph) checkRowOrder(o *Options) error {
	if o.Nodes == "" && !slices.Equal(g.IDs, numerals(0, len(g.IDs))) {
		return fault.Inputf("%s has no ids, and %s gives the nodes no order; pass --nodes, a table of the ids in the order of its rows",
			o.Features, o.Edges)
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

// readIndexLists reads {"id": [index, ...], ...}: each node's features that are 1.
func readIndexLists(text io.Reader, g *Graph, index *idIndex, o *Options) (Features, error) {
	const form = `each id should have a list of feature indices, as in {"a": [3, 17]}`
	decoder := json.NewDecoder(text)
	lists := make([][]int32, len(g.IDs))
	f := Features{Offsets: []int32{0}}
	longest := 0
	opening, err := decoder.Token()
	if err == nil && opening != json.Delim('{') {
		return f, fault.Inputf("%s is not one JSON object; %s", o.Features, form)
	}
	for err == nil && decoder.More() {
		var key json.Token
		if key, err = decoder.Token(); err != nil {
			break
		}
		id, _ := key.(string)
		var cell json.RawMessage
		if err = decoder.Decode(&cell); err != nil {
			break
		}
		if string(cell) == "null" {
			continue
		}
		list, listed, err := parseIndices(string(cell))
		if err != nil {
			return f, fault.Inputf("%s, id %.60q: %.60q %w; %s", o.Features, id, strings.Join(strings.Fields(string(cell)), " "), err, form)
		}
		if longest = max(longest, listed); listed > 0 {
			f.Cols = max(f.Cols, int(list[len(list)-1])+1)
		}
		switch node := index.find(id); {
		case node < 0 && !o.DropDangling && !o.Predicting:
			return f, fault.Inputf("%s: id %.60q is not a node%s; fix it or pass --drop-dangling", o.Features, id, Lookalike(id, g.IDs))
		case node < 0:
		case lists[node] != nil:
			return f, fault.Inputf("%s: id %.60q comes twice; keep one list for each node", o.Features, id)
		default:
			lists[node] = list
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err != nil {
		return f, fault.Inputf("%s is not whole JSON near byte %d: %w", o.Features, decoder.InputOffset(), err)
	}
	if decoder.More() || !o.Predicting && (f.Cols == 0 || f.Cols <= 2 && longest > 2) {
		return f, fault.Inputf("%s: in one JSON object, %s; pass lists of values as a table or an .npy", o.Features, form)
	}
	absent := 0
	for _, list := range lists {
		if list == nil {
			absent++
		}
		if len(f.Columns) > MaxValues-len(list) {
			return f, errTooManyValues
		}
		f.Columns = append(f.Columns, list...)
		f.Offsets = append(f.Offsets, int32(len(f.Columns)))
	}
	f.Rows, f.Values = len(lists), slices.Repeat([]float32{1}, len(f.Columns))
	return f, noteAbsent(absent, len(lists), o)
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
