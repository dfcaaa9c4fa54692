package cpu

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
)

// Pool implements device.Neighbours.
func (d *Device) Pool(edges device.Graph, own, halo device.Matrix) device.Matrix {
	sources, held := d.sources(edges, own, halo)
	return d.newMatrix(edges.Targets(), own.Cols(), op{held: held, run: func(_ *thread, first int, dst, _ kernel.Dense) {
		d.kernels.Maxima(dst, edges.(*edgeSet).byTarget.RowRange(first, first+dst.Rows), sources)
	}})
}

// PoolGrad implements device.Neighbours:
// dx[j] = Σ_i g[i]/ties[i] over the targets i whose maximum equals x[j].
func (d *Device) PoolGrad(edges device.Graph, gradient, own, halo device.Matrix) (dOwn, dHalo device.Matrix) {
	g := edges.(*edgeSet)
	sources, held := d.sources(edges, own, halo)
	peaks := d.storedMatrix(g.Targets(), own.Cols())
	shares := d.materialised(then(gradient, op{run: func(t *thread, first int, dst, src kernel.Dense) {
		rows, tile, ties := g.byTarget.RowRange(first, first+dst.Rows), peaks.whole().RowRange(first, first+dst.Rows), t.dense(dst.Rows, dst.Cols)
		d.kernels.Maxima(tile, rows, sources)
		copy(ties.Data, tile.Data)
		d.kernels.CountMatches(ties, rows, sources)
		for i := range dst.Rows {
			d.kernels.Divide(dst.Row(i), src.Row(i), ties.Row(i))
		}
	}}))
	bySource := g.reversed()
	dOwn, dHalo = d.bySources(g, own.Cols(), append(held, peaks, shares), func(_ *thread, first int, dst kernel.Dense) {
		for j := range dst.Rows {
			copy(dst.Row(j), sources.Row(first+j))
		}
		d.kernels.PayMatches(dst, bySource.RowRange(first, first+dst.Rows), peaks.whole(), shares.whole())
	})
	// Both read the halo, which must be free before the gradient is sent.
	return d.materialised(dOwn), d.materialised(dHalo)
}
