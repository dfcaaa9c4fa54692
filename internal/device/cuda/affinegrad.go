//go:build kerfcuda

package cuda

import "github.com/kerf-gnn/kerf/internal/device"

// AffineGrad implements device.Elementwise.
func (d *Device) AffineGrad(g, x device.Matrix, scale, dScale, dShift []float32) device.Matrix {
	sums := d.fetchSums(d.sumColumns(d.plain(g), x), 2*len(scale))
	d.done(x)
	d.afterwards(func() {
		for c := range scale {
			dShift[c], dScale[c] = float32(sums[c]), float32(sums[len(scale)+c])
		}
	})
	return d.Affine(g, scale, nil)
}
