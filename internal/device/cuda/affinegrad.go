//go:build kerfcuda

package cuda

import "github.com/kerf-gnn/kerf/internal/device"

// AffineGrad implements device.Elementwise.
func (d *Device) AffineGrad(g, x device.Matrix, scale, dScale, dShift []float32) device.Matrix {
	sums := d.ColumnSums(g, x)
	x.Release()
	for c := range scale {
		dShift[c], dScale[c] = float32(sums[c]), float32(sums[len(scale)+c])
	}
	return d.Affine(g, scale, nil)
}
