package cpu

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
)

// rowMoments holds, for each row of a matrix x, the scale 1/σ and the shift −μ/σ that give x̂. A normalised matrix is
// computed again by each of its readers, and these are most of the work, so a matrix that is kept keeps them too.
type rowMoments struct {
	epsilon      float32
	scale, shift []float32
	known        []bool // by tile; nil if nothing is kept
	free         func()
}

// momentsOf borrows x. They are valid for as long as it stays as it is.
func (d *Device) momentsOf(x *matrix, epsilon float32) *rowMoments {
	if x.moments != nil && x.moments.epsilon == epsilon {
		return x.moments
	}
	if x.references == 1 || x.moments != nil {
		return &rowMoments{epsilon: epsilon}
	}
	room, free := d.take(2*x.rows, false)
	x.moments = &rowMoments{epsilon, room[:x.rows], room[x.rows:], make([]bool, (x.rows+tileRows-1)/tileRows), free}
	return x.moments
}

func (m *matrix) forgetMoments() {
	if m.moments != nil {
		m.moments.free()
		m.moments = nil
	}
}

// of returns those of x, the tile that starts at row first.
func (r *rowMoments) of(kernels *kernel.Set, t *thread, first int, x kernel.Dense) (scale, shift []float32) {
	if r.known == nil {
		scale, shift = t.floats.take(x.Rows), t.floats.take(x.Rows)
	} else {
		scale, shift = r.scale[first:][:x.Rows], r.shift[first:][:x.Rows]
		if r.known[first/tileRows] {
			return scale, shift
		}
		r.known[first/tileRows] = true
	}
	sums, squares, perColumn := t.doubles.take(x.Rows), t.doubles.take(x.Rows), 1/float64(x.Cols)
	kernels.RowSums(sums, squares, x, x)
	for i, sum := range sums {
		mean := sum * perColumn
		inverse := 1 / math.Sqrt(max(squares[i]*perColumn-mean*mean, 0)+float64(r.epsilon))
		scale[i], shift[i] = float32(inverse), float32(-mean*inverse)
	}
	return scale, shift
}

// LayerNorm implements device.Elementwise.
func (d *Device) LayerNorm(input device.Matrix, epsilon float32) device.Matrix {
	x := input.(*matrix)
	if x.references == 1 {
		x.forgetMoments() // it is about to be overwritten
	}
	moments, zeros := d.momentsOf(x, epsilon), make([]float32, tileRows)
	return then(x, op{run: func(t *thread, first int, dst, src kernel.Dense) {
		scale, shift := moments.of(d.kernels, t, first, src)
		d.kernels.CombineRows(dst, src, src, scale, zeros, shift)
	}})
}

// LayerNormGrad implements device.Elementwise: dx = (g − mean(g) − x̂·mean(g·x̂))/σ in each row.
func (d *Device) LayerNormGrad(g, input device.Matrix, epsilon float32) device.Matrix {
	x := input.(*matrix)
	moments, perColumn := d.momentsOf(x, epsilon), 1/float64(x.cols)
	return then(g, op{inputs: []*matrix{x}, run: func(t *thread, first int, dst, src kernel.Dense) {
		tile, rows := t.read(x, first), src.Rows
		scale, shift := moments.of(d.kernels, t, first, tile)
		sums, dots := t.doubles.take(rows), t.doubles.take(rows)
		d.kernels.RowSums(sums, dots, src, tile)
		ofX, offset := t.floats.take(rows), t.floats.take(rows)
		for i, sum := range sums {
			a, b := float64(scale[i]), float64(shift[i])
			along := (a*dots[i] + b*sum) * perColumn // mean(g·x̂)
			ofX[i], offset[i] = float32(-a*a*along), float32(-a*(sum*perColumn+b*along))
		}
		d.kernels.CombineRows(dst, src, tile, scale, ofX, offset)
	}})
}
