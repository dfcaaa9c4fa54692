package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// readMatrix reads a dense array as features.
func readMatrix(ctx context.Context, a *npy.Array) (Features, error) {
	rows, cols, err := a.Matrix()
	if err != nil {
		return Features{}, err
	}
	if rows == 0 || cols == 0 {
		return Features{Rows: rows}, nil
	}
	if err := checkLimit("features", cols, MaxFeatures); err != nil {
		return Features{}, fmt.Errorf("%s: %w", a.Name, err)
	}
	name := a.Name
	if a.Fortran {
		rows, cols, name = cols, rows, name+", transposed"
	}
	builder := newFeatureBuilder(rows, cols)
	row := make([]float32, cols)
	for i := range rows {
		if i%1024 == 0 && ctx.Err() != nil {
			return Features{}, ctx.Err()
		}
		if err := a.Float32s(row); err != nil {
			return Features{}, err
		}
		if err := builder.add(row); err != nil {
			return Features{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	features, err := builder.finish()
	if a.Fortran && err == nil {
		features = transpose(features)
	}
	return features, err
}

// readIndices reads a whole array of numbers from 0 to limit-1.
func readIndices(a *npy.Array, limit int) ([]int32, error) {
	if err := checkLimit("entries", a.Len, 2*MaxEdges); err != nil {
		return nil, fmt.Errorf("%s: %w", a.Name, err)
	}
	indices := make([]int32, a.Len)
	return indices, a.Indices(indices, limit)
}

// readEdgeArray reads an array of shape [2, E] or, if byRow, [E, 2].
func readEdgeArray(a *npy.Array, nodes int, byRow bool) (Edges, error) {
	if a.Len == 0 {
		return Edges{}, nil
	}
	if len(a.Shape) != 2 || !slices.Contains(a.Shape, 2) {
		return Edges{}, a.WrongShape("[2, edges] or [edges, 2]")
	}
	if a.Shape[0] != a.Shape[1] {
		byRow = a.Shape[1] == 2
	}
	count := a.Len / 2
	if err := checkLimit("edges", count, MaxEdges); err != nil {
		return Edges{}, fmt.Errorf("%s: %w", a.Name, err)
	}
	edges := Edges{Sources: make([]int32, count), Targets: make([]int32, count)}
	if byRow == a.Fortran {
		if err := a.Indices(edges.Sources, nodes); err != nil {
			return Edges{}, err
		}
		return edges, a.Indices(edges.Targets, nodes)
	}
	pairs := make([]int32, 4096)
	for first := 0; first < count; first += len(pairs) / 2 {
		pairs = pairs[:min(len(pairs), 2*(count-first))]
		if err := a.Indices(pairs, nodes); err != nil {
			return Edges{}, err
		}
		for i := range len(pairs) / 2 {
			edges.Sources[first+i], edges.Targets[first+i] = pairs[2*i], pairs[2*i+1]
		}
	}
	return edges, nil
}

// readCompressed reads SciPy's compressed sparse rows. Without withValues it
// leaves the data unread.
func readCompressed(open func(key string) (*npy.Array, error), rows, cols int, withValues bool) (Features, error) {
	f := Features{Rows: rows, Cols: cols}
	indices, err := open("indices")
	if err != nil {
		return f, err
	}
	if f.Columns, err = readIndices(indices, cols); err != nil {
		return f, err
	}
	pointers, err := open("indptr")
	if err != nil {
		return f, err
	}
	if rows < 0 || pointers.Len != rows+1 {
		return f, pointers.WrongShape("of size %d, one more than the rows", rows+1)
	}
	if f.Offsets, err = readIndices(pointers, indices.Len+1); err != nil {
		return f, err
	}
	if f.Offsets[0] != 0 || int(f.Offsets[rows]) != indices.Len || !slices.IsSorted(f.Offsets) {
		return f, fault.Inputf("%s should rise from 0 to %d, the number of entries", pointers.Name, indices.Len)
	}
	if !withValues {
		return f, nil
	}
	data, err := open("data")
	if err != nil {
		return f, err
	}
	if data.Len != indices.Len {
		return f, data.WrongShape("[%d], like the indices", indices.Len)
	}
	if err := checkLimit("features", cols, MaxFeatures); err != nil {
		return f, fmt.Errorf("%s: %w", data.Name, err)
	}
	f.Values = make([]float32, data.Len)
	if err := data.Float32s(f.Values); err != nil {
		return f, err
	}
	if i := slices.IndexFunc(f.Values, notFinite); i >= 0 {
		return f, fault.Inputf("%s entry %d is %v; features must be finite in float32", data.Name, i, f.Values[i])
	}
	return f, nil
}

// readLabels reads a class for each node, as numbers, as text or as one-hot rows.
func (g *Graph) readLabels(ctx context.Context, a *npy.Array) error {
	rows, cols, err := a.Matrix()
	if err != nil || cols == 0 || rows != len(g.Labels) {
		return a.WrongShape("[%d], one class for each node", len(g.Labels))
	}
	if cols > 1 {
		return g.readOneHot(ctx, a)
	}
	if a.Text() {
		names, err := a.Strings()
		if err != nil {
			return err
		}
		return g.setClasses(a.Name, names)
	}
	numbers := make([]float64, a.Len)
	if err := a.Float64s(numbers); err != nil {
		return err
	}
	return g.setNumberedClasses(a.Name, numbers)
}

// readOneHot takes the column of each row's 1 as the class. A row of zeros has none.
func (g *Graph) readOneHot(ctx context.Context, a *npy.Array) error {
	matrix, err := readMatrix(ctx, a)
	if err != nil {
		return err
	}
	matrix = matrix.ToSparse()
	numbers := slices.Repeat([]float64{math.NaN()}, matrix.Rows)
	for node := range numbers {
		columns, values := matrix.Row(node)
		if len(values) > 1 || len(values) == 1 && values[0] != 1 {
			return fault.Inputf("%s has shape %v but is not one-hot: row %d holds %v; save one class for each node",
				a.Name, a.Shape, node, values[:min(len(values), 4)])
		}
		if len(columns) == 1 {
			numbers[node] = float64(columns[0])
		}
	}
	return g.setNumberedClasses(a.Name, numbers)
}

// setNumberedClasses labels the nodes. A negative number or NaN is no class.
func (g *Graph) setNumberedClasses(source string, numbers []float64) error {
	names := make([]string, len(numbers))
	for node, number := range numbers {
		switch {
		case number < 0 || math.IsNaN(number):
		case number != math.Trunc(number) || number > 1<<53:
			return fault.Inputf("%s: node %d has class %v, but classes are whole numbers", source, node, number)
		default:
			names[node] = strconv.FormatInt(int64(number), 10)
		}
	}
	return g.setClasses(source, names)
}
