package cpu

import (
	"github.com/kerf-gnn/kerf/internal/backend"
	"github.com/kerf-gnn/kerf/internal/kernel"
)

func (d *Device) pool(dst kernel.Dense, edges kernel.Sparse, first int, sources kernel.Sources) {
	clear(dst.Data)
	for i := range dst.Rows {
		peak := dst.Row(i)
		for _, j := range sourcesOf(edges, first+i) {
			d.kernels.Maximum(peak, peak, sources.Row(int(j)))
		}
	}
}

// Pool implements backend.Neighbours.
func (d *Device) Pool(edges backend.Graph, own, halo backend.Matrix) backend.Matrix {
	sources, held := d.sources(edges, own, halo)
	return d.newMatrix(edges.Targets(), own.Cols(), stage{held: held, run: func(_ *thread, first int, dst, _ kernel.Dense) {
		d.pool(dst, edges.(*graph).byTarget, first, sources)
	}})
}

// PoolGrad implements backend.Neighbours:
// dx[j] = Σ_i g[i]/ties[i] over the targets i whose maximum equals x[j].
func (d *Device) PoolGrad(edges backend.Graph, gradient, own, halo backend.Matrix) (dOwn, dHalo backend.Matrix) {
	g := edges.(*graph)
	sources, held := d.sources(edges, own, halo)
	peaks := d.storedMatrix(g.Targets(), own.Cols())
	shares := d.settled(then(gradient, stage{run: func(t *thread, first int, dst, src kernel.Dense) {
		tile := peaks.whole().RowRange(first, first+dst.Rows)
		d.pool(tile, g.byTarget, first, sources)
		ones, ties := t.filled(dst.Cols, 1), t.floats.take(dst.Cols)
		for i := range dst.Rows {
			clear(ties)
			for _, j := range sourcesOf(g.byTarget, first+i) {
				d.kernels.AddWhereEqual(ties, ones, tile.Row(i), sources.Row(int(j)))
			}
			d.kernels.Share(dst.Row(i), src.Row(i), ties)
		}
	}}))
	bySource := g.reversed()
	dOwn, dHalo = d.bySources(g, own.Cols(), append(held, peaks, shares), func(_ *thread, first int, dst kernel.Dense) {
		clear(dst.Data)
		for j := range dst.Rows {
			for _, i := range sourcesOf(bySource, first+j) {
				d.kernels.AddWhereEqual(dst.Row(j), shares.whole().Row(int(i)), peaks.whole().Row(int(i)), sources.Row(first+j))
			}
		}
	})
	// Both read the halo, which must be free before the gradient is sent.
	return d.settled(dOwn), d.settled(dHalo)
}
