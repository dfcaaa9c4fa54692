package cpu

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
)

// Pool implements device.Neighbours.
func (d *Device) Pool(edges device.Graph, own, halo device.Matrix) device.Matrix {
	sources, held := d.sources(edges, own, halo)
	return d.acrossEdges(edges.Targets(), own.Cols(), randomReads{Sources: sources}, held, d.maxima(edges.(*edgeSet), sources))
}

func (d *Device) maxima(g *edgeSet, sources kernel.Sources) fromWindow {
	return func(t *thread, first int, dst kernel.Dense, w window) {
		edges := w.of(t, g.byTarget.RowRange(first, first+dst.Rows))
		w.accumulate(t, dst, d.kernels.Maximum, func(tile kernel.Dense) { d.kernels.Maxima(tile, edges.Sparse, sources) })
	}
}

// PoolGrad implements device.Neighbours:
// dx[j] = Σ_i g[i]/ties[i] over the targets i whose maximum equals x[j].
func (d *Device) PoolGrad(edges device.Graph, gradient, own, halo device.Matrix) (dOwn, dHalo device.Matrix) {
	g := edges.(*edgeSet)
	sources, held := d.sources(edges, own, halo)
	peaks, ties := d.peaksAndTies(g, sources)
	shares := d.materialised(then(gradient, op{inputs: []*matrix{ties}, run: func(t *thread, first int, dst, src kernel.Dense) {
		tile := t.read(ties, first)
		for i := range dst.Rows {
			d.kernels.Divide(dst.Row(i), src.Row(i), tile.Row(i))
		}
	}}))
	bySource, reads := g.reversed(), randomReads{Sources: kernel.Sources{Own: peaks.whole()}, twice: true}
	dOwn, dHalo = d.bySources(g, reads, append(held, peaks, shares), func(t *thread, first int, dst kernel.Dense, w window) {
		w.accumulate(t, dst, d.kernels.Add, func(tile kernel.Dense) {
			for j := range tile.Rows {
				copy(tile.Row(j), sources.Row(first+j))
			}
			d.kernels.PayMatches(tile, w.of(t, bySource.RowRange(first, first+tile.Rows)).Sparse, peaks.whole(), shares.whole())
		})
	})
	// Both read the halo, which must be free before the gradient is sent.
	return d.materialised(dOwn), d.materialised(dHalo)
}

// peaksAndTies returns each target's maxima, which are complete once ties has been read, and how many sources reach each.
func (d *Device) peaksAndTies(g *edgeSet, sources kernel.Sources) (peaks, ties *matrix) {
	reads, maxima := randomReads{Sources: sources}, d.maxima(g, sources)
	peaks = d.tiledMatrix(g.Targets(), sources.Own.Cols)
	ahead := reads.inFile() // otherwise both are found while a tile's sources are in cache
	if ahead {
		d.sweep(peaks.whole(), reads, maxima)
	}
	return peaks, d.acrossEdges(peaks.rows, peaks.cols, reads, nil, func(t *thread, first int, dst kernel.Dense, w window) {
		highest := peaks.whole().RowRange(first, first+dst.Rows)
		if !ahead {
			maxima(t, first, highest, w)
		}
		w.accumulate(t, dst, d.kernels.Add, func(tile kernel.Dense) {
			copy(tile.Data, highest.Data)
			d.kernels.CountMatches(tile, w.of(t, g.byTarget.RowRange(first, first+tile.Rows)).Sparse, sources)
		})
	})
}
