package arrays

import (
	"context"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// ReadDense reads a dense array as features.
func ReadDense(ctx context.Context, a *npy.Array) (graph.Features, error) {
	rows, cols, err := a.Matrix()
	if err != nil {
		return graph.Features{}, err
	}
	if rows == 0 || cols == 0 {
		return graph.Features{Rows: rows}, nil
	}
	if err := CheckLimit("features", cols, MaxFeatures); err != nil {
		return graph.Features{}, fmt.Errorf("%s: %w", a.Name, err)
	}
	name := a.Name
	if a.Fortran {
		rows, cols, name = cols, rows, name+", transposed"
	}
	builder := NewBuilder(rows, cols)
	row := make([]float32, cols)
	for i := range rows {
		if i%1024 == 0 && ctx.Err() != nil {
			return graph.Features{}, ctx.Err()
		}
		if err := a.Float32s(row); err != nil {
			return graph.Features{}, err
		}
		if err := builder.Add(row); err != nil {
			return graph.Features{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	features, err := builder.Finish()
	if !a.Fortran || err != nil {
		return features, err
	}
	defer features.Free()
	if features.Sparse() {
		return Transpose(features), nil
	}
	values, err := scratch.Make[float32](len(features.Values))
	if err != nil {
		return graph.Features{}, err
	}
	transposeDense(values, features)
	return graph.Dense(features.Rows, values), nil
}

// ReadIndices reads a whole array of numbers from 0 to limit-1.
func ReadIndices(a *npy.Array, limit int) ([]int32, error) {
	if err := CheckLimit("entries", a.Len, MaxEdges); err != nil {
		return nil, fmt.Errorf("%s: %w", a.Name, err)
	}
	indices, err := scratch.Make[int32](a.Len)
	if err != nil {
		return nil, err
	}
	return indices, a.Indices(indices, limit)
}

// ReadCompressed reads SciPy's compressed sparse rows. Without withValues it
// leaves the data unread.
func ReadCompressed(open func(key string) *npy.Array, rows, cols int, withValues bool) (f graph.Features, err error) {
	f = graph.Features{Rows: rows, Cols: cols}
	indices, pointers := open("indices"), open("indptr")
	if f.Columns, err = ReadIndices(indices, cols); err != nil {
		return f, err
	}
	if rows < 0 || pointers.Len != rows+1 {
		return f, pointers.WrongShape("of size %d, one more than the rows", rows+1)
	}
	if f.Offsets, err = ReadIndices(pointers, indices.Len+1); err != nil {
		return f, err
	}
	if f.Offsets[0] != 0 || int(f.Offsets[rows]) != indices.Len || !slices.IsSorted(f.Offsets) {
		return f, fault.Inputf("%s should rise from 0 to %d, the number of entries", pointers.Name, indices.Len)
	}
	if !withValues {
		return f, nil
	}
	data := open("data")
	if data.Len != indices.Len {
		return f, data.WrongShape("[%d], like the indices", indices.Len)
	}
	if err := CheckLimit("features", cols, MaxFeatures); err != nil {
		return f, fmt.Errorf("%s: %w", data.Name, err)
	}
	if f.Values, err = scratch.Make[float32](data.Len); err != nil {
		return f, err
	}
	if err := data.Float32s(f.Values); err != nil {
		return f, err
	}
	if i := slices.IndexFunc(f.Values, notFinite); i >= 0 {
		return f, fault.Inputf("%s entry %d is %v; features must be finite in float32", data.Name, i, f.Values[i])
	}
	return f, nil
}
