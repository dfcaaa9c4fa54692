//go:build kerfcuda

package cuda

import (
	"slices"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
)

// Add implements device.Elementwise. A product is computed straight into the sum.
func (d *Device) Add(left, right device.Matrix) device.Matrix {
	x, y := left.(*matrix), right.(*matrix)
	if sum := d.sumOfProducts(x, y); sum != nil {
		d.done(x, y)
		return sum
	}
	if y.product == nil && x.rows == y.rows {
		x, y = y, x
	}
	if y.product == nil || x.references > 1 || d.plain(x).blocks[0].references > 1 {
		return d.Combine(x, y, nil, nil, nil)
	}
	defer d.done(y)
	d.multiply(x.at, y.product.left, y.product.right.at, min(x.rows, y.rows), x.cols, true)
	return x
}

// Combine implements device.Elementwise.
func (d *Device) Combine(x, y device.Matrix, a, b, c []float32) device.Matrix {
	defer d.done(x, y)
	right, left := d.values(y), d.readable(x)
	sum := left.successor()
	d.combine(sum, left, right, y.Rows(), lend(d, slices.Concat(a, b, c)))
	return sum
}

// combine sets out = x·a + y·b + c. coefficients is the three vectors one after the other, or null for 1, 1 and 0.
func (d *Device) combine(out, x *matrix, y cu.DevicePtr, yRows int, coefficients cu.DevicePtr) {
	const rowsPerThread = 8
	d.launch("combine", byColumn(ceilDiv(x.rows, rowsPerThread), x.cols, x.cols), rowsPerThread,
		x.rows, x.cols, out.at, x.arguments(), y, yRows, coefficients)
}

// Affine implements device.Elementwise.
func (d *Device) Affine(x device.Matrix, scale, shift []float32) device.Matrix {
	defer d.done(x)
	y, both := d.plain(x).alias(), append(slices.Repeat([]float32{1}, x.Cols()), make([]float32, x.Cols())...)
	copy(both, scale)
	copy(both[y.cols:], shift)
	y.scale = y.blocks.keep(upload(d, both))
	y.shift = advance(y.scale, y.cols)
	return y
}

// rowBits returns the random bits of the first rows under a dropout.
func (d *Device) rowBits(dropout device.Dropout, rows int) *block {
	var nodes cu.DevicePtr
	if dropout.Drawn != nil {
		nodes = d.values(dropout.Drawn)
	} else {
		nodes = remember(d, dropout.Nodes[:rows])
	}
	bits := d.take(rows)
	d.launch("drawRowBits", byItem(rows), bits.at, nodes, uint64(dropout.Key))
	return bits
}

// activated returns a new matrix that reads x through f and dropout.
func (d *Device) activated(source device.Matrix, f device.Function, dropout device.Dropout) *matrix {
	x := d.readable(source)
	if x.pending != (pending{scale: x.scale, shift: x.shift}) {
		d.plain(x)
	}
	y := x.alias()
	y.function = f
	if dropout.Probability > 0 {
		y.mask = mask{y.blocks.keep(d.rowBits(dropout, y.rows)), dropout.Probability}
	}
	return y
}

// Activate implements device.Elementwise.
func (d *Device) Activate(input device.Matrix, f device.Function, dropout device.Dropout) device.Matrix {
	x := input.(*matrix)
	if f == device.Identity && dropout.Probability == 0 {
		return x
	}
	defer d.done(x)
	if x.sparse != nil {
		return d.dropSparse(x, dropout)
	}
	return d.activated(x, f, dropout)
}

// ActivateGrad implements device.Elementwise.
func (d *Device) ActivateGrad(g, x device.Matrix, f device.Function, dropout device.Dropout) device.Matrix {
	defer d.done(g, x)
	y, forward := d.plain(g).alias(), d.activated(x, f, dropout)
	y.pending, y.blocks = forward.pending, append(y.blocks, forward.blocks...)
	y.gate = forward.at
	return y
}

func (d *Device) layerNorm(x device.Matrix, g cu.DevicePtr, epsilon float32) *matrix {
	y := d.newMatrix(x.Rows(), x.Cols())
	d.launch("layerNorm", byTeam(y.rows), y.cols, y.at, d.values(x), g, epsilon)
	return y
}

// LayerNorm implements device.Elementwise.
func (d *Device) LayerNorm(x device.Matrix, epsilon float32) device.Matrix {
	defer d.done(x)
	return d.layerNorm(x, null, epsilon)
}

// LayerNormGrad implements device.Elementwise.
func (d *Device) LayerNormGrad(g, x device.Matrix, epsilon float32) device.Matrix {
	defer d.done(g, x)
	return d.layerNorm(x, d.values(g), epsilon)
}
