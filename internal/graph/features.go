package graph

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Features is a matrix with a row per node: row-major when dense, compressed
// sparse rows with ascending columns otherwise.
type Features struct {
	Rows, Cols int
	Values     []float32
	Offsets    []int32 // Rows+1 entries; nil when dense
	Columns    []int32 // one per value; nil when dense
}

// Sparse reports whether only the non-zero values are held.
func (f *Features) Sparse() bool { return f.Offsets != nil }

// Dense returns the matrix whose rows of cols values lie one after another in values.
func Dense(cols int, values []float32) Features {
	return Features{Rows: len(values) / cols, Cols: cols, Values: values}
}

// Row returns a row's stored values, and their columns when the matrix is sparse.
func (f *Features) Row(row int) (columns []int32, values []float32) {
	scratch.Visit()
	if !f.Sparse() {
		return nil, f.Values[row*f.Cols : (row+1)*f.Cols]
	}
	from, to := f.Offsets[row], f.Offsets[row+1]
	return f.Columns[from:to], f.Values[from:to]
}

// CopyRow writes a row, zeros included, to dense[:f.Cols].
func (f *Features) CopyRow(dense []float32, row int) {
	columns, values := f.Row(row)
	if !f.Sparse() {
		copy(dense, values)
		return
	}
	clear(dense[:f.Cols])
	for i, column := range columns {
		dense[column] = values[i]
	}
}

// Select returns a copy of some rows, in the order given.
func (f *Features) Select(rows []int32) Features {
	return Gather(f, len(rows), func(i int) (*Features, int) { return f, int(rows[i]) })
}

// Pick returns a dense copy of some columns.
func (f *Features) Pick(columns []int32) Features {
	out := Features{Rows: f.Rows, Cols: len(columns), Values: make([]float32, 0, f.Rows*len(columns))}
	whole := make([]float32, f.Cols)
	for row := range f.Rows {
		f.CopyRow(whole, row)
		for _, column := range columns {
			out.Values = append(out.Values, whole[column])
		}
	}
	return out
}

// Gather copies count rows from several matrices into one with the width and
// the layout, dense or sparse, of like. It calls from twice for each row.
func Gather(like *Features, count int, from func(i int) (matrix *Features, row int)) Features {
	out := Features{Cols: like.Cols}
	if like.Sparse() {
		stored := 0
		for i := range count {
			matrix, row := from(i)
			_, values := matrix.Row(row)
			stored += len(values)
		}
		out.Offsets = make([]int32, 1, count+1)
		out.Columns, out.Values = make([]int32, 0, stored), make([]float32, 0, stored)
	} else {
		out.Values = make([]float32, 0, count*like.Cols)
	}
	for i := range count {
		out.AppendRow(from(i))
	}
	return out
}

// Concat returns the rows of one or more matrices, laid out as the first is.
func Concat(matrices ...*Features) Features {
	out := Gather(matrices[0], 0, nil)
	stored := 0
	for _, matrix := range matrices {
		if out.Sparse() {
			nonZero, _ := Inspect(matrix.Values)
			stored += nonZero
		} else {
			stored += matrix.Rows * matrix.Cols
		}
	}
	out.Values = slices.Grow(out.Values, stored)
	if out.Sparse() {
		out.Columns = slices.Grow(out.Columns, stored)
	}
	for _, matrix := range matrices {
		for row := range matrix.Rows {
			out.AppendRow(matrix, row)
		}
	}
	return out
}

// Beside returns each row of left followed by that of right, which is dense.
func Beside(left, right Features, sparse bool) Features {
	out, stored := roomBeside(left, right, sparse)
	out.Values = make([]float32, 0, stored)
	if sparse {
		out.Columns = make([]int32, 0, stored)
	}
	out.appendBeside(left, right)
	return out
}

// BesideInBudget is Beside, in scratch files if the budget has no room.
func BesideInBudget(left, right Features, sparse bool) (Features, error) {
	out, stored := roomBeside(left, right, sparse)
	if err := out.Reserve(stored); err != nil {
		return Features{}, err
	}
	out.appendBeside(left, right)
	return out, nil
}

// roomBeside returns the result of Beside without its rows, and how many values those store.
func roomBeside(left, right Features, sparse bool) (out Features, stored int) {
	out.Cols = left.Cols + right.Cols
	if !sparse {
		return out, left.Rows * out.Cols
	}
	out.Offsets, stored = make([]int32, 1, left.Rows+1), len(left.Values)
	if !left.Sparse() {
		stored, _ = Inspect(left.Values)
	}
	return out, stored + len(right.Values)
}

func (f *Features) appendBeside(left, right Features) {
	shifted := Span(left.Cols, f.Cols)
	for row := range left.Rows {
		_, more := right.Row(row)
		if f.Sparse() {
			f.AppendRow(&left, row)
			f.Columns, f.Values = append(f.Columns, shifted...), append(f.Values, more...)
			f.Offsets[f.Rows] = int32(len(f.Values))
			continue
		}
		f.Values = f.Values[:(row+1)*f.Cols]
		left.CopyRow(f.Values[row*f.Cols:], row)
		copy(f.Values[row*f.Cols+left.Cols:], more)
		f.Rows++
	}
}

// Reserve makes room to append so many values, in scratch files if the budget has none.
func (f *Features) Reserve(values int) (err error) {
	if f.Values, err = scratch.Grow(f.Values, values); err == nil && f.Sparse() {
		f.Columns, err = scratch.Grow(f.Columns, values)
	}
	return err
}

// Free gives back the scratch files that the matrix lies in, if any.
func (f *Features) Free() {
	scratch.Free(f.Values)
	scratch.Free(f.Offsets, f.Columns)
}

// AppendRow adds a row of another matrix of the same width, dense or sparse.
func (f *Features) AppendRow(from *Features, row int) {
	columns, values := from.Row(row)
	switch {
	case !from.Sparse():
		f.AppendDense(values)
	case f.Sparse():
		f.Columns, f.Values = append(f.Columns, columns...), append(f.Values, values...)
		f.EndRow()
	default:
		f.Values = append(f.Values, make([]float32, f.Cols)...)
		from.CopyRow(f.Values[f.Rows*f.Cols:], row)
		f.Rows++
	}
}

// AppendDense adds a row that is given with its zeros.
func (f *Features) AppendDense(row []float32) {
	if !f.Sparse() {
		f.Values = append(f.Values, row...)
		f.Rows++
		return
	}
	for column, value := range row {
		if value != 0 {
			f.Columns, f.Values = append(f.Columns, int32(column)), append(f.Values, value)
		}
	}
	f.EndRow()
}

// EndRow makes a row of the values that were appended to a sparse matrix since the last one.
func (f *Features) EndRow() {
	f.Offsets = append(f.Offsets, int32(len(f.Values)))
	f.Rows++
}

// ToDense returns the matrix with its zeros written out: itself, if it is dense.
func (f *Features) ToDense() Features {
	if !f.Sparse() {
		return *f
	}
	return Gather(&Features{Cols: f.Cols}, f.Rows, func(i int) (*Features, int) { return f, i })
}

// ToSparse returns the matrix without its zeros: itself, if it is sparse.
func (f *Features) ToSparse() Features {
	if f.Sparse() {
		return *f
	}
	out := Features{Cols: f.Cols, Offsets: make([]int32, 1, f.Rows+1)}
	for row := range f.Rows {
		out.AppendRow(f, row)
	}
	return out
}

// Inspect counts the values that are not zero, without a branch for any of them.
func Inspect(values []float32) (nonZero int, finite bool) {
	var carries uint32
	for run := range scratch.Runs(values) {
		count, carry := inspect(run)
		nonZero, carries = nonZero+count, carries|carry
	}
	return nonZero, carries>>31 == 0
}

func inspect(values []float32) (nonZero int, carries uint32) {
	const magnitude, lowestExponent = 1<<31 - 1, 1 << 23
	for _, value := range values {
		bits := math.Float32bits(value) & magnitude
		nonZero += int((bits + magnitude) >> 31)
		carries |= bits + lowestExponent // only an exponent of all ones reaches the sign
	}
	return nonZero, carries
}
