package dataset

import "slices"

// Dense returns the matrix whose rows of cols values lie one after another in values.
func Dense(cols int, values []float32) Features {
	return Features{Rows: len(values) / cols, Cols: cols, Values: values}
}

// Row returns a row's stored values, and their columns when the matrix is sparse.
func (f *Features) Row(row int) (columns []int32, values []float32) {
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
			nonZero, _ := inspect(matrix.Values)
			stored += nonZero
		} else {
			stored += matrix.Rows * matrix.Cols
		}
	}
	if out.Values = slices.Grow(out.Values, stored); out.Sparse() {
		out.Columns = slices.Grow(out.Columns, stored)
	}
	for _, matrix := range matrices {
		for row := range matrix.Rows {
			out.AppendRow(matrix, row)
		}
	}
	return out
}

// AppendRow adds a row of another matrix of the same width, dense or sparse.
func (f *Features) AppendRow(from *Features, row int) {
	columns, values := from.Row(row)
	switch {
	case !from.Sparse():
		f.appendDense(values)
	case f.Sparse():
		f.Columns, f.Values = append(f.Columns, columns...), append(f.Values, values...)
		f.endRow()
	default:
		f.Values = append(f.Values, make([]float32, f.Cols)...)
		from.CopyRow(f.Values[f.Rows*f.Cols:], row)
		f.Rows++
	}
}

func (f *Features) appendDense(row []float32) {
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
	f.endRow()
}

// endRow makes a row of the values that were appended to a sparse matrix since the last one.
func (f *Features) endRow() {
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
