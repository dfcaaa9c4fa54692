package cpu

import (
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

// AffineGrad implements device.Elementwise.
func (d *Device) AffineGrad(g, input device.Matrix, scale, dScale, dShift []float32) device.Matrix {
	x, totals, zeros := input.(*matrix), d.newColumnTotals(len(scale)), make([]float32, len(scale))
	return then(g, op{
		inputs: []*matrix{x},
		run: func(t *thread, first int, dst, src kernel.Dense) {
			totals.add(t, src, t.read(x, first))
			d.kernels.Affine(dst, src, scale, zeros)
		},
		finish: func() {
			sums := totals.total()
			for j := range scale {
				dShift[j], dScale[j] = float32(sums[j]), float32(sums[len(scale)+j])
			}
		},
	})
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
