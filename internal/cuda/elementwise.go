//go:build kerfcuda

package cuda

import (
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/backend"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Add implements backend.Elementwise.
func (d *Device) Add(x, y backend.Matrix) backend.Matrix { return d.Combine(x, y, nil, nil, nil) }

// Combine implements backend.Elementwise.
func (d *Device) Combine(x, y backend.Matrix, a, b, c []float32) backend.Matrix {
	defer d.done(x, y)
	sum := d.newMatrix(x.Rows(), x.Cols())
	d.launch("combine", sum.byColumn(), sum.cols, sum.at, d.values(x), d.values(y), y.Rows(), lend(d, a), lend(d, b), lend(d, c))
	return sum
}

// Affine implements backend.Elementwise. It leaves the work to whatever reads the result.
func (d *Device) Affine(x backend.Matrix, scale, shift []float32) backend.Matrix {
	defer d.done(x)
	d.values(x)
	y := x.(*matrix).rowRange(0, x.Rows())
	y.scale, y.shift = scale, shift
	return y
}

// maskOver returns the arguments from which a kernel draws dropout's mask.
func maskOver(nodes cu.DevicePtr, dropout backend.Dropout) []any {
	return []any{nodes, uint64(dropout.Key), int(keyed.Threshold(dropout.Probability)), float32(1 / (1 - dropout.Probability))}
}

func (d *Device) mask(dropout backend.Dropout, rows int) []any {
	if dropout.Probability == 0 {
		return maskOver(null, dropout)
	}
	return maskOver(lend(d, dropout.Nodes[:rows]), dropout)
}

// activate scales, shifts, activates and drops in one pass. Given g, it returns the gradient.
func (d *Device) activate(x *matrix, g cu.DevicePtr, f backend.Function, dropout backend.Dropout) *matrix {
	y := d.newMatrix(x.rows, x.cols)
	d.launch("activate", y.byColumn(), y.cols, y.at, x.at, g, lend(d, x.scale), lend(d, x.shift), int(f), d.mask(dropout, y.rows))
	return y
}

// Activate implements backend.Elementwise.
func (d *Device) Activate(input backend.Matrix, f backend.Function, dropout backend.Dropout) backend.Matrix {
	x := input.(*matrix)
	if f == backend.Identity && dropout.Probability == 0 {
		return x
	}
	defer d.done(x)
	if x.sparse != nil {
		return d.dropSparse(x, dropout)
	}
	return d.activate(x, null, f, dropout)
}

// ActivateGrad implements backend.Elementwise.
func (d *Device) ActivateGrad(g, x backend.Matrix, f backend.Function, dropout backend.Dropout) backend.Matrix {
	defer d.done(g, x)
	return d.activate(x.(*matrix), d.values(g), f, dropout)
}

func (d *Device) standardise(x backend.Matrix, g cu.DevicePtr, epsilon float32) *matrix {
	y := d.newMatrix(x.Rows(), x.Cols())
	d.launch("standardise", byTeam(y.rows), y.cols, y.at, d.values(x), g, epsilon)
	return y
}

// Standardise implements backend.Elementwise.
func (d *Device) Standardise(x backend.Matrix, epsilon float32) backend.Matrix {
	defer d.done(x)
	return d.standardise(x, null, epsilon)
}

// StandardiseGrad implements backend.Elementwise.
func (d *Device) StandardiseGrad(g, x backend.Matrix, epsilon float32) backend.Matrix {
	defer d.done(g, x)
	return d.standardise(x, d.values(g), epsilon)
}
