package cpu

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Add implements device.Elementwise.
func (d *Device) Add(x, addend device.Matrix) device.Matrix {
	y := addend.(*matrix)
	return then(x, op{inputs: []*matrix{y}, run: func(t *thread, first int, dst, src kernel.Dense) {
		shared := 0
		if first < y.rows {
			tile := t.read(y, first)
			shared = min(len(tile.Data), len(dst.Data))
			d.kernels.Add(dst.Data[:shared], src.Data, tile.Data)
		}
		copy(dst.Data[shared:], src.Data[shared:])
	}})
}

// Affine implements device.Elementwise.
func (d *Device) Affine(x device.Matrix, scale, shift []float32) device.Matrix {
	if scale == nil {
		scale = fill(make([]float32, x.Cols()), 1)
	}
	if shift == nil {
		shift = make([]float32, x.Cols())
	}
	return then(x, op{run: func(_ *thread, _ int, dst, src kernel.Dense) { d.kernels.Affine(dst, src, scale, shift) }})
}

// Combine implements device.Elementwise.
func (d *Device) Combine(x, other device.Matrix, a, b, c []float32) device.Matrix {
	y := other.(*matrix)
	return then(x, op{inputs: []*matrix{y}, run: func(t *thread, first int, dst, src kernel.Dense) {
		d.kernels.Combine(dst, src, t.read(y, first), a, b, c)
	}})
}

// columnTotals holds, for each thread, the sums and then the dots of some columns.
type columnTotals struct {
	kernels *kernel.Set
	cols    int
	threads [][]float64
}

func (d *Device) newColumnTotals(cols int) columnTotals {
	totals := columnTotals{kernels: d.kernels, cols: cols}
	for range d.threads {
		totals.threads = append(totals.threads, make([]float64, 2*(cols+kernel.Slack)))
	}
	return totals
}

func (c columnTotals) add(t *thread, x, y kernel.Dense) {
	own := c.threads[t.index]
	c.kernels.ColumnSums(own, own[len(own)/2:], x, y)
}

func (c columnTotals) total() []float64 {
	total := make([]float64, 2*c.cols)
	for _, own := range c.threads {
		for j := range c.cols {
			total[j] += own[j]
			total[c.cols+j] += own[len(own)/2+j]
		}
	}
	return total
}

// ColumnSums implements device.Elementwise.
func (d *Device) ColumnSums(left, right device.Matrix) []float64 {
	x, y := left.(*matrix), right.(*matrix)
	totals := d.newColumnTotals(x.cols)
	d.pass(x.rows, false, []*matrix{x, y}, func(t *thread, first int) { totals.add(t, t.read(x, first), t.read(y, first)) })
	return totals.total()
}

// BiasGrad implements device.Elementwise.
func (d *Device) BiasGrad(g device.Matrix, db []float32) device.Matrix {
	totals, zeros := d.newColumnTotals(g.Cols()), g.(*matrix).zeros
	same := then(g, op{
		run: func(t *thread, _ int, dst, src kernel.Dense) {
			totals.add(t, src, src)
			copy(dst.Data, src.Data)
		},
		finish: func() {
			for j, sum := range totals.total()[:len(db)] {
				db[j] = float32(sum)
			}
		},
	})
	same.zeros = zeros
	return same
}

// rowMoments returns the mean and 1/σ of each row of x.
func (d *Device) rowMoments(t *thread, x kernel.Dense, epsilon float32) (mean, inverse []float64) {
	mean, inverse = t.doubles.take(x.Rows), t.doubles.take(x.Rows)
	d.kernels.RowSums(mean, inverse, x, x)
	for i := range mean {
		mean[i] /= float64(x.Cols)
		inverse[i] = 1 / math.Sqrt(max(inverse[i]/float64(x.Cols)-mean[i]*mean[i], 0)+float64(epsilon))
	}
	return mean, inverse
}

// LayerNorm implements device.Elementwise.
func (d *Device) LayerNorm(x device.Matrix, epsilon float32) device.Matrix {
	return then(x, op{run: func(t *thread, _ int, dst, src kernel.Dense) {
		mean, inverse := d.rowMoments(t, src, epsilon)
		scale, shift := t.floats.take(src.Rows), t.floats.take(src.Rows)
		for i := range scale {
			scale[i], shift[i] = float32(inverse[i]), float32(-mean[i]*inverse[i])
		}
		d.kernels.CombineRows(dst, src, src, scale, t.filled(src.Rows, 0), shift)
	}})
}

// LayerNormGrad implements device.Elementwise: dx = (g − mean(g) − x̂·mean(g·x̂))/σ in each row.
func (d *Device) LayerNormGrad(g, input device.Matrix, epsilon float32) device.Matrix {
	x := input.(*matrix)
	return then(g, op{inputs: []*matrix{x}, run: func(t *thread, first int, dst, src kernel.Dense) {
		tile, rows, width := t.read(x, first), src.Rows, float64(src.Cols)
		mean, inverse := d.rowMoments(t, tile, epsilon)
		sums, dots := t.doubles.take(rows), t.doubles.take(rows)
		d.kernels.RowSums(sums, dots, src, tile)
		ofG, ofX, offset := t.floats.take(rows), t.floats.take(rows), t.floats.take(rows)
		for i, scale := range inverse {
			slope := -scale * scale * scale * (dots[i] - mean[i]*sums[i]) / width
			ofG[i], ofX[i], offset[i] = float32(scale), float32(slope), float32(-scale*sums[i]/width-slope*mean[i])
		}
		d.kernels.CombineRows(dst, src, tile, ofG, ofX, offset)
	}})
}

// maskOf returns dropout's mask for as many rows from first on as room holds.
func maskOf(dropout device.Dropout, first int, room []uint32) kernel.Mask {
	threshold := keyed.Threshold(dropout.Probability)
	if threshold == 0 {
		return kernel.Mask{}
	}
	for i := range room {
		room[i] = dropout.Key.Of(dropout.Nodes[first+i])
	}
	return kernel.Mask{RowBits: room, Threshold: threshold, Scale: float32(1 / (1 - dropout.Probability))}
}

var activations = [...]struct{ forward, backward kernel.Activation }{
	device.Identity: {kernel.Identity, kernel.Identity},
	device.ReLU:     {kernel.ReLU, kernel.ReLUGrad},
	device.ELU:      {kernel.ELU, kernel.ELUGrad},
}

// Activate implements device.Elementwise.
func (d *Device) Activate(x device.Matrix, f device.Function, dropout device.Dropout) device.Matrix {
	if f == device.Identity && dropout.Probability == 0 {
		return x
	}
	if m := x.(*matrix); m.sparse != nil {
		return d.dropSparse(m, dropout)
	}
	y := then(x, op{run: func(t *thread, first int, dst, src kernel.Dense) {
		d.kernels.Activate(dst, src, src, activations[f].forward, maskOf(dropout, first, t.bits.take(dst.Rows)))
	}})
	y.zeros, y.gated = expectedZeros(f, dropout), f == device.ReLU
	return y
}

// expectedZeros is the share of zeros in an activation and in its gradient. A ReLU passes about half.
func expectedZeros(f device.Function, dropout device.Dropout) float64 {
	if f == device.ReLU {
		return (1 + dropout.Probability) / 2
	}
	return dropout.Probability
}

// ActivateGrad implements device.Elementwise.
func (d *Device) ActivateGrad(g, input device.Matrix, f device.Function, dropout device.Dropout) device.Matrix {
	x := input.(*matrix)
	dx := then(g, op{inputs: []*matrix{x}, run: func(t *thread, first int, dst, src kernel.Dense) {
		at := src // the identity's gradient is the identity on g
		if f != device.Identity {
			at = t.read(x, first)
		}
		d.kernels.Activate(dst, at, src, activations[f].backward, maskOf(dropout, first, t.bits.take(dst.Rows)))
	}})
	dx.zeros = expectedZeros(f, dropout)
	return dx
}
