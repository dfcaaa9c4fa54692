package shapes

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
)

// eager gives a result memory at once, unless the back end is tiled and all its sources are in memory.
func (d *Device) eager(m *matrix) device.Matrix {
	if !d.Tiled || slices.ContainsFunc(m.held, func(source *matrix) bool { return source.inFile }) {
		materialised(m)
	}
	return m
}

// factor returns x as a product with so many columns reads it.
func (d *Device) factor(input device.Matrix, cols int, transposed bool) *matrix {
	x := d.readable(input)
	if s := x.sparse; s != nil {
		laidOut := &s.byRow
		if transposed {
			laidOut = &s.byColumn
		}
		if !*laidOut {
			s.owner.reserve(2 * s.values)
		}
		*laidOut = true
	} else if !d.Tiled && (!d.TensorCores || x.cols%4 != 0 || cols%4 != 0) {
		materialised(x)
	}
	return x
}

func (d *Device) product(rows, cols int, factors ...*matrix) *matrix {
	m := d.computed(rows, cols)
	m.streamed = factors
	return m
}

// Linear implements device.Products.
func (d *Device) Linear(x device.Matrix, rows int, w []float32) device.Matrix {
	cols := len(w) / x.Cols()
	return d.product(rows, cols, d.factor(x, cols, false))
}

// LinearGrad implements device.Products.
func (d *Device) LinearGrad(input, gradient device.Matrix, w, _ []float32) device.Matrix {
	x, g := d.factor(input, gradient.Cols(), true), gradient.(*matrix)
	if !d.Tiled || x.sparse != nil {
		materialised(g)
	}
	if d.TensorCores && x.sparse == nil { // partial sums: one for 128 rows, up to a tile for each of 132 multiprocessors
		d.take(min(g.rows/128*x.cols*g.cols, 132*128*128), false).taken = false
	}
	switch {
	case w == nil:
		read(true, x, g)
		x.Release()
		g.Release()
		return nil
	case !d.Tiled:
		x.Release()
		return d.product(g.rows, x.cols, g)
	}
	return d.product(g.rows, x.cols, x, g)
}

// Add implements device.Elementwise. A GPU computes a product straight into the sum, but does pending work first.
func (d *Device) Add(x, y device.Matrix) device.Matrix {
	if !d.Tiled && y.(*matrix).view {
		materialised(y)
	}
	return d.eager(d.elementwise(x.(*matrix), y.(*matrix)))
}

// Affine implements device.Elementwise.
func (d *Device) Affine(x device.Matrix, _, _ []float32) device.Matrix {
	return d.elementwise(d.readable(x))
}

// AffineGrad implements device.Elementwise.
func (d *Device) AffineGrad(g, x device.Matrix, _, _, _ []float32) device.Matrix {
	if d.Tiled {
		return d.BiasGrad(d.elementwise(g.(*matrix), x.(*matrix)), nil)
	}
	d.ColumnSums(g, x)
	x.Release()
	return d.Affine(g, nil, nil)
}

// Combine implements device.Elementwise.
func (d *Device) Combine(x, y device.Matrix, _, _, _ []float32) device.Matrix { return d.Add(x, y) }

// ColumnSums implements device.Elementwise.
func (*Device) ColumnSums(x, y device.Matrix) []float64 {
	read(false, x.(*matrix), y.(*matrix))
	return make([]float64, 2*x.Cols())
}

// BiasGrad implements device.Elementwise.
func (d *Device) BiasGrad(g device.Matrix, _ []float32) device.Matrix {
	if !d.Tiled {
		return materialised(g)
	}
	same := d.elementwise(g.(*matrix))
	same.view = false // the sums must not be taken twice
	return same
}

// LayerNorm implements device.Elementwise.
func (d *Device) LayerNorm(x device.Matrix, _ float32) device.Matrix { return d.byRow(x) }

// LayerNormGrad implements device.Elementwise.
func (d *Device) LayerNormGrad(g, x device.Matrix, _ float32) device.Matrix {
	return d.byRow(g, x.(*matrix))
}

// Loss implements device.Backend.
func (d *Device) Loss(logits device.Matrix, _ device.Targets, _ *float64) device.Matrix {
	return materialised(d.byRow(logits))
}

// byRow is work that reads whole rows, which a GPU does not do in place.
func (d *Device) byRow(x device.Matrix, others ...*matrix) device.Matrix {
	if d.Tiled {
		return d.elementwise(x.(*matrix), others...)
	}
	y := d.computed(x.Rows(), x.Cols(), x)
	y.streamed = others
	return materialised(y)
}

// Activate implements device.Elementwise.
func (d *Device) Activate(input device.Matrix, f device.Function, dropout device.Dropout) device.Matrix {
	x := d.readable(input)
	if x.sparse != nil || f == device.Identity && dropout.Probability == 0 {
		return x
	}
	return d.elementwise(x)
}

// ActivateGrad implements device.Elementwise.
func (d *Device) ActivateGrad(g, x device.Matrix, _ device.Function, _ device.Dropout) device.Matrix {
	return d.elementwise(d.readable(g), x.(*matrix))
}
