//go:build kerfcuda

package cuda

import (
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// List implements device.Lists.
func (d *Device) List(numbers []int32) device.Matrix {
	return d.matrixIn(upload(d, numbers), len(numbers), 1)
}

// Span implements device.Lists.
func (d *Device) Span(first, end int) device.Matrix {
	list := d.newMatrix(end-first, 1)
	d.launch("countFrom", byItem(list.rows), list.at, first)
	return list
}

// Pick implements device.Lists.
func (d *Device) Pick(m, rows device.Matrix) device.Matrix {
	defer d.done()
	if sparse := m.(*matrix).sparse; sparse != nil {
		return d.pickSparse(sparse, rows.(*matrix))
	}
	return d.pick(m.(*matrix), d.values(rows), rows.Rows())
}

func (d *Device) pick(m *matrix, rows cu.DevicePtr, count int) *matrix {
	if m.cache != nil {
		return d.pickCached(m, d.slotsOf(m.cache, rows, count), count)
	}
	y := d.newMatrix(count, m.cols)
	d.pickRows(y.at, d.values(m), rows, count, y.cols)
	return y
}

func (d *Device) pickRows(out, from, rows cu.DevicePtr, count, cols int) {
	d.launch("pickRows", byColumn(count, cols, cols), cols, out, from, rows)
}

// Scatter implements device.Lists.
func (d *Device) Scatter(m, rows device.Matrix, count int) device.Matrix {
	defer d.done()
	y := d.newMatrix(count, m.Cols())
	d.zero(y.at, count*y.cols)
	d.launch("scatterRows", byColumn(m.Rows(), y.cols, 1), y.cols, y.at, d.values(m), d.values(rows))
	return y
}

// Slice implements device.Lists. The first rows of a matrix keep its pending work.
func (d *Device) Slice(m device.Matrix, first, end int) device.Matrix {
	if x := m.(*matrix); x.sparse != nil {
		y := d.sparseMatrix(x.sparse, x.dropouts)
		y.rows = end
		return y
	}
	defer d.done()
	if first > 0 {
		d.plain(m)
	}
	return d.readable(m).rowRange(first, end)
}

// Blank implements device.Lists.
func (d *Device) Blank(rows, cols int) device.Matrix { return d.newMatrix(rows, cols) }

// Fill implements device.Lists.
func (d *Device) Fill(blank device.Matrix, first int, m device.Matrix) {
	defer d.done()
	d.copyWithin(advance(d.values(blank), first*m.Cols()), d.values(m), m.Rows()*m.Cols())
}

// copyWithin copies so many words from one place on a card to another.
func (d *Device) copyWithin(to, from cu.DevicePtr, count int) {
	if count > 0 {
		d.call("copy", func() error { return cu.MemcpyAsync(to, from, 4*int64(count), stream) })
	}
}

// Conceal implements device.Lists.
func (d *Device) Conceal(numbers, nodes device.Matrix, key keyed.Key, fold, folds uint32) device.Matrix {
	list := d.newMatrix(numbers.Rows(), 1)
	d.launch("concealFold", byItem(list.rows), list.at, d.values(numbers), d.values(nodes), uint64(key), int(fold), int(folds))
	return list
}

// scan replaces each of count numbers by the sum of those before it.
func (d *Device) scan(at cu.DevicePtr, count int) {
	runs, starts := runsOf(count), null
	if runs > 1 {
		starts = d.scratch(runs)
		d.launch("sumRuns", byItem(runs), runLength, count, starts, at)
		d.scan(starts, runs)
	}
	d.launch("scanRuns", byItem(runs), runLength, count, at, starts)
}

// zeros is scratch that is cleared.
func (d *Device) zeros(count int) cu.DevicePtr {
	at := d.scratch(count)
	d.zero(at, count)
	return at
}
