package cpu

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
)

// sparseDepth is how many rows of a 64-wide strip fit the first-level cache with room to spare.
const sparseDepth = 96

// skipsZeros reports whether a product of x with out columns is faster on x's
// non-zeros alone. A sparse term costs about 1.6 dense ones, and narrow strips
// cost as much as 48 columns.
func skipsZeros(x *matrix, out int) bool {
	return x.cols >= 32 && (1-x.zeros)*1.6*float64(max(out, 48)) < float64(out)
}

// skipsGradients reports whether g·wᵀ is faster as one dot product per non-zero of x.
func skipsGradients(x *matrix, out int) bool {
	return x.gated && (1-x.zeros)*(2*float64(out)+128) < float64(out)
}

// isNarrow reports whether a product has so few columns, as with a number or two classes,
// that a dense kernel would leave most of its lanes idle.
func isNarrow(in, out int) bool { return out <= 4 && in >= 32 }

type packer func(room []float32, b kernel.Dense) kernel.Panels

// packed returns the panels of w, and the matrix that holds them.
func (d *Device) packed(pack packer, w kernel.Dense) (kernel.Panels, *matrix) {
	room := d.storedMatrix(1, kernel.PackedLen(w.Rows, w.Cols))
	return pack(room.data, w), room
}

// multiplier returns the function that sets a tile to x·w, and the matrix that it needs.
func (d *Device) multiplier(w kernel.Dense, sparse bool) (func(t *thread, dst, x kernel.Dense), *matrix) {
	if isNarrow(w.Rows, w.Cols) {
		return d.narrowMultiplier(w)
	}
	if !sparse {
		panels, room := d.packed(d.kernels.PackForDense, w)
		return func(_ *thread, dst, x kernel.Dense) { d.kernels.Multiply(dst, x, panels, false) }, room
	}
	panels, room := d.packed(d.kernels.PackForSparse, w)
	return func(t *thread, dst, x kernel.Dense) {
		mark := t.mark()
		eachBlock(x.Cols, sparseDepth, func(from, to int) {
			d.kernels.MultiplySparse(dst, d.compress(&t.stacks, x.Columns(from, to)), panels, from, from > 0)
			t.rewind(mark)
		})
	}, room
}

func (d *Device) transposed(w kernel.Dense) *matrix {
	turned := d.storedMatrix(w.Cols, w.Rows)
	d.kernels.Transpose(turned.whole(), w)
	return turned
}

// narrowMultiplier takes one dot product for each value of x·w.
func (d *Device) narrowMultiplier(w kernel.Dense) (func(t *thread, dst, x kernel.Dense), *matrix) {
	turned := d.transposed(w)
	defer turned.Release()
	panels, room := d.packed(d.kernels.PackForDots, turned.whole())
	return func(t *thread, dst, x kernel.Dense) {
		mark := t.mark()
		all := d.compress(&t.stacks, kernel.NewDense(t.filled(dst.Rows*dst.Cols, 1), dst.Rows, dst.Cols))
		d.kernels.DotsSparse(all, x, panels)
		for i := range dst.Rows {
			copy(dst.Row(i), all.Values[i*dst.Cols:])
		}
		t.rewind(mark)
	}, room
}

// transposedMultiplier is multiplier for x·wᵀ.
func (d *Device) transposedMultiplier(w kernel.Dense, sparse bool) (func(t *thread, dst, x kernel.Dense), *matrix) {
	turned := d.transposed(w)
	defer turned.Release()
	return d.multiplier(turned.whole(), sparse)
}

// eachBlock cuts n into equal ranges of at most limit, in multiples of 8.
func eachBlock(n, limit int, visit func(first, end int)) {
	blocks := (n + limit - 1) / limit
	size := min(((n+blocks-1)/blocks+7)&^7, limit)
	for first := 0; first < n; first += size {
		visit(first, min(first+size, n))
	}
}

// Linear implements device.Products.
func (d *Device) Linear(input device.Matrix, rows int, weights []float32) device.Matrix {
	x := input.(*matrix)
	w := kernel.NewDense(weights, x.cols, len(weights)/x.cols)
	if x.sparse != nil {
		return d.sparseLinear(x, rows, w)
	}
	multiply, room := d.multiplier(w, skipsZeros(x, w.Cols))
	return d.newMatrix(rows, w.Cols, op{inputs: []*matrix{x}, held: []*matrix{room}, run: func(t *thread, first int, dst, _ kernel.Dense) {
		tile, busy := t.read(x, first).RowRange(0, dst.Rows), x.busyRows(t, first, dst.Rows)
		busy.set(t, dst, func(dst kernel.Dense) { multiply(t, dst, busy.of(t, tile)) })
	}})
}

// LinearGrad implements device.Products.
func (d *Device) LinearGrad(input, gradient device.Matrix, weights, dw []float32) device.Matrix {
	x, g := input.(*matrix), gradient.(*matrix)
	if x.sparse != nil {
		d.sparseLinearGrad(x, g, kernel.NewDense(dw, x.cols, g.cols))
		return nil
	}
	add, finish := d.weightGradient(x, g, kernel.NewDense(dw, x.cols, g.cols))
	addWeightGradient := func(t *thread, first int) (busy busyRows, xTile, gTile kernel.Dense) {
		gTile = t.read(g, first)
		busy = x.busyRows(t, first, gTile.Rows)
		xTile, gTile = busy.of(t, t.read(x, first).RowRange(0, gTile.Rows)), busy.of(t, gTile)
		if !busy.none() {
			mark := t.mark()
			add(t, xTile, gTile)
			t.rewind(mark)
		}
		return busy, xTile, gTile
	}
	if weights == nil {
		d.pass(g.rows, true, []*matrix{x, g}, func(t *thread, first int) { addWeightGradient(t, first) })
		finish()
		return nil
	}
	inputGradient, room := d.inputGradient(x, g, kernel.NewDense(weights, x.cols, g.cols))
	return d.newMatrix(g.rows, x.cols, op{
		inputs: []*matrix{x, g},
		held:   []*matrix{room},
		run: func(t *thread, first int, dst, _ kernel.Dense) {
			busy, xTile, gTile := addWeightGradient(t, first)
			busy.set(t, dst, func(dst kernel.Dense) { inputGradient(t, dst, xTile, gTile) })
		},
		finish: finish,
	})
}

// weightGradient returns the functions that add a tile's xᵀ·g to a sum, and that set dw to the sum.
// If g is narrow, or only g is mostly zero, the sum is kept transposed, so that g is the sparse side.
func (d *Device) weightGradient(x, g *matrix, dw kernel.Dense) (add func(t *thread, x, g kernel.Dense), finish func()) {
	sums := d.newPartials(len(dw.Data))
	if sparse := skipsZeros(x, g.cols); sparse || !skipsZeros(g, x.cols) && !isNarrow(x.cols, g.cols) {
		return func(t *thread, x, g kernel.Dense) {
			d.addOuterProduct(t, kernel.NewDense(sums.of(t), dw.Rows, dw.Cols), x, g, sparse)
		}, func() { sums.total(dw.Data) }
	}
	add = func(t *thread, x, g kernel.Dense) {
		d.addOuterProduct(t, kernel.NewDense(sums.of(t), dw.Cols, dw.Rows), g, x, true)
	}
	return add, func() {
		turned := d.storedMatrix(dw.Cols, dw.Rows)
		defer turned.Release()
		sums.total(turned.data)
		d.kernels.Transpose(dw, turned.whole())
	}
}

// addOuterProduct adds xᵀ·g to dw.
func (d *Device) addOuterProduct(t *thread, dw, x, g kernel.Dense, sparse bool) {
	if !sparse {
		d.kernels.MultiplyTransposed(dw, x, d.kernels.PackForDense(t.packRoom(g), g), true)
		return
	}
	panels := d.kernels.PackForSparse(t.packRoom(g), g)
	d.kernels.MultiplySparse(dw, d.nonzeros(t, x, byColumn), panels, 0, true)
}

// inputGradient returns the function that sets a tile dx to g·wᵀ, and the matrix that it needs.
func (d *Device) inputGradient(x, g *matrix, w kernel.Dense) (func(t *thread, dx, x, g kernel.Dense), *matrix) {
	if sparse := skipsZeros(g, x.cols); sparse || !skipsGradients(x, w.Cols) {
		multiply, room := d.transposedMultiplier(w, sparse)
		return func(t *thread, dx, _, g kernel.Dense) { multiply(t, dx, g) }, room
	}
	panels, room := d.packed(d.kernels.PackForDots, w)
	return func(t *thread, dx, x, g kernel.Dense) {
		wanted := d.nonzeros(t, x, byRow)
		wanted.Values = t.floats.take(wanted.Entries())
		d.kernels.DotsSparse(wanted, g, panels)
		for i := range dx.Rows {
			row, first, end := dx.Row(i), wanted.Offsets[i], wanted.Offsets[i+1]
			clear(row)
			values := wanted.Values[first:end]
			for e, column := range wanted.Indices[first:end] {
				row[column] = values[e]
			}
		}
	}, room
}
