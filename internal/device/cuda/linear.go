//go:build kerfcuda

package cuda

import (
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
)

// product is the first rows of left times right, yet to be computed.
type product struct {
	left  *matrix
	right *block
}

func (p *product) release() {
	p.left.Release()
	p.right.release()
}

// newProduct takes over both factors.
func (d *Device) newProduct(left *matrix, right *block, rows, cols int) *matrix {
	return &matrix{device: d, rows: rows, cols: cols, references: 1, product: &product{d.readable(left), right}}
}

// Linear implements device.Products.
func (d *Device) Linear(input device.Matrix, rows int, w []float32) device.Matrix {
	x := input.(*matrix)
	if x.sparse == nil && x.cache == nil {
		defer d.done()
		return d.newProduct(x, upload(d, w), rows, len(w)/x.cols)
	}
	defer d.done(x)
	y := d.newMatrix(rows, len(w)/x.cols)
	if x.cache != nil {
		d.multiplyCached(y.at, x, lend(d, w), rows, y.cols)
	} else {
		d.multiplySparse(y.at, x, cut{rows: rows}, lend(d, w), y.cols)
	}
	return y
}

// LinearGrad implements device.Products.
func (d *Device) LinearGrad(input, gradient device.Matrix, w, dw []float32) device.Matrix {
	defer d.done(input)
	x, g, sums := d.readable(input), d.plain(gradient), d.scratch(len(dw))
	if x.sparse != nil {
		d.multiplySparse(sums, x, cut{rows: g.rows, transposed: true}, g.at, g.cols)
	} else {
		d.multiplyTransposed(sums, x, g.at, g.rows, g.cols)
	}
	download(d, dw, sums)
	if w == nil {
		g.Release()
		return nil
	}
	return d.newProduct(g, d.transposed(lend(d, w), x.cols, g.cols), g.rows, x.cols)
}

// transposed returns the transpose of a small matrix of the given shape.
func (d *Device) transposed(at cu.DevicePtr, rows, cols int) *block {
	turned := d.take(rows * cols)
	d.launch("transpose", byColumn(cols, rows, 1), rows, turned.at, at)
	return turned
}
