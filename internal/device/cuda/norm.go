//go:build kerfcuda

package cuda

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
)

// The moments of a batch norm are a row each of scales, shifts, means and variances, and then two rows of float64.
const normVectors, normRows = 4, 8

// BatchNorm implements device.Norms.
func (d *Device) BatchNorm(x device.Matrix, norm device.Norm) (y, moments device.Matrix) {
	defer d.done(x)
	cols, sums := x.Cols(), d.sumColumns(d.plain(x), x)
	m, parameters := d.newMatrix(normRows, cols), slices.Concat(norm.Gamma, norm.Beta)
	d.launch("normMoments", byItem(cols), x.Rows(), m.at, advance(m.at, normVectors*cols), sums, lend(d, parameters), norm.Epsilon)
	download(d, norm.Mean, advance(m.at, 2*cols))
	download(d, norm.Variance, advance(m.at, 3*cols))
	scaled := d.plain(x).alias()
	scaled.scale, scaled.shift = scaled.blocks.keep(m.blocks[0].retain()), advance(m.at, cols)
	return scaled, m
}

// BatchNormGrad implements device.Norms.
func (d *Device) BatchNormGrad(g, x, moments device.Matrix, norm device.Norm) device.Matrix {
	defer d.done(g, x, moments)
	cols, sums, saved := x.Cols(), d.sumColumns(g, x), d.values(moments)
	slopes := d.scratch(5 * cols)
	d.launch("normSlopes", byItem(cols), x.Rows(), slopes, sums, saved, advance(saved, normVectors*cols))
	download(d, norm.DGamma, advance(slopes, 3*cols))
	download(d, norm.DBeta, advance(slopes, 4*cols))
	right, left := d.values(x), d.readable(g)
	dx := left.successor()
	d.combine(dx, left, right, x.Rows(), slopes)
	return dx
}
