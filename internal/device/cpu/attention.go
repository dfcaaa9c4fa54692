package cpu

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// attending is one layer's attention. Nothing is kept per edge between the
// passes: the coefficients of a tile follow from two scores per node and head.
type attending struct {
	device.Attention
	device  *Device
	graph   *edgeSet
	sources kernel.Sources
	width   int // of one head

	// scorer is the [features, 2·heads] matrix that gives a node's scores:
	// as a source in each head, then as a target.
	scorer kernel.Dense
	scores *matrix
}

func (d *Device) attending(edges device.Graph, own, halo device.Matrix, attention device.Attention) (*attending, []*matrix) {
	sources, held := d.sources(edges, own, halo)
	cols, heads := own.Cols(), attention.Heads
	a := &attending{Attention: attention, device: d, graph: edges.(*edgeSet), sources: sources, width: cols / heads}
	a.scorer = kernel.NewDense(make([]float32, cols*2*heads), cols, 2*heads)
	for c := range cols {
		a.scorer.Row(c)[c/a.width], a.scorer.Row(c)[heads+c/a.width] = attention.Source[c], attention.Target[c]
	}
	a.scores = d.storedMatrix(own.Rows()+halo.Rows()+kernel.ScoreSlack, 2*heads)
	panels, room := d.packed(d.kernels.PackForDense, a.scorer)
	defer room.Release()
	a.eachSourceTile(func(_ *thread, first int, tile kernel.Dense) {
		d.kernels.Multiply(a.scores.whole().RowRange(first, first+tile.Rows), tile, panels, false)
	})
	return a, append(held, a.scores)
}

func (a *attending) eachSourceTile(visit func(t *thread, first int, tile kernel.Dense)) {
	offset := 0
	for _, rows := range []kernel.Dense{a.sources.Own, a.sources.Halo} {
		a.device.eachTile(rows.Rows, func(t *thread, first int) {
			visit(t, offset+first, rows.RowRange(first, min(first+tileRows, rows.Rows)))
		})
		offset += rows.Rows
	}
}

// edgeTile is the edges of a range of rows, numbered from 0.
type edgeTile struct {
	kernel.Sparse
	firstRow, firstEdge int
}

func tileOf(t *thread, edges kernel.Sparse, first, rows int) edgeTile {
	offsets, start := t.ints.take(rows+1), edges.Offsets[first]
	for i := range offsets {
		offsets[i] = edges.Offsets[first+i] - start
	}
	return edgeTile{kernel.Sparse{Offsets: offsets, Indices: edges.Indices[start:]}, first, int(start)}
}

func (e edgeTile) with(values []float32) kernel.Sparse {
	e.Values = values
	return e.Sparse
}

// byHead returns a row per head with the first values of each given row of m.
// Most rows are not in cache, and only a loop as short as pickStrided, with all
// its variables in registers, overlaps many misses.
func (a *attending) byHead(t *thread, m *matrix, rows []int32) kernel.Dense {
	out, stride := t.dense(a.Heads, len(rows)), m.cols
	for h := 0; h < a.Heads && len(rows) > 0; h++ {
		pickStrided(out.Row(h), m.data[h:], stride, rows)
	}
	return out
}

//go:noinline
func pickStrided(dst, src []float32, stride int, rows []int32) {
	for e, row := range rows[:len(dst)] {
		dst[e] = src[int(row)*stride]
	}
}

// coefficients returns a row per head with the softmax of each target's scores, and what the kernels made it from.
func (a *attending) coefficients(t *thread, edges edgeTile) (kernel.Dense, kernel.Attention) {
	scored := kernel.Attention{
		Edges: edges.Sparse, FirstRow: edges.firstRow, Scores: a.scores.whole(), Slope: device.AttentionSlope,
		Room: t.floats.take(kernel.AttentionRoom * edges.Entries()),
	}
	alpha := t.dense(a.Heads, edges.Entries())
	a.device.kernels.Coefficients(alpha, scored)
	return alpha, scored
}

// drop applies a head's dropout mask to values, one per edge.
func (a *attending) drop(edges edgeTile, head int, values []float32) {
	threshold := keyed.Threshold(a.Dropout.Probability)
	if threshold == 0 {
		return
	}
	key, nodes := a.Dropout.Key.With(head), a.graph.nodes
	factors := [2]float32{0, float32(1 / (1 - a.Dropout.Probability))}
	for i := range edges.Rows() {
		bits, row := key.Of(nodes[edges.firstRow+i]), values[edges.Offsets[i]:]
		for e, j := range sourcesOf(edges.Sparse, i) {
			row[e] *= factors[keyed.Kept(keyed.At(bits, nodes[j]), threshold)]
		}
	}
}

func (a *attending) head(h int) (first, end int) { return h * a.width, (h + 1) * a.width }

// Attend implements device.Neighbours.
func (d *Device) Attend(edges device.Graph, own, halo device.Matrix, attention device.Attention) device.Matrix {
	a, held := d.attending(edges, own, halo, attention)
	return d.acrossEdges(edges.Targets(), own.Cols(), randomReads{Sources: a.sources}, held, func(t *thread, first int, dst kernel.Dense, w window) {
		tile := tileOf(t, a.graph.byTarget, first, dst.Rows)
		alpha, _ := a.coefficients(t, tile)
		due := w.of(t, tile.Sparse)
		for h := range a.Heads {
			a.drop(tile, h, alpha.Row(h))
			d.kernels.Gather(dst.Columns(a.head(h)), due.with(t, alpha.Row(h)), a.sources.Columns(a.head(h)), w.adds())
		}
	})
}

// AttendGrad implements device.Neighbours: dx[j] = Σ_i α[i,j]·g[i] + dScores[j]·scorerᵀ.
func (d *Device) AttendGrad(
	edges device.Graph, gradient, own, halo device.Matrix, attention device.Attention, dSource, dTarget []float32,
) (dOwn, dHalo device.Matrix) {
	g := d.materialised(gradient)
	a, held := d.attending(edges, own, halo, attention)
	alphas, dScores := a.scoreGradients(g.whole())
	a.scorerGradient(dScores.whole(), dSource, dTarget)
	for _, m := range held {
		m.Release()
	}

	bySource, heads := a.graph.reversed(), a.Heads
	unscore, room := d.transposedMultiplier(a.scorer, false)
	targets := randomReads{Sources: kernel.Sources{Own: g.whole()}}
	return d.bySources(a.graph, targets, []*matrix{g, alphas, dScores, room}, func(t *thread, first int, dst kernel.Dense, w window) {
		tile := tileOf(t, bySource, first, dst.Rows)
		if !w.adds() {
			unscore(t, dst, dScores.whole().RowRange(first, first+dst.Rows))
		}
		alpha, due := a.byHead(t, alphas, a.graph.origins[tile.firstEdge:][:tile.Entries()]), w.of(t, tile.Sparse)
		for h := range heads {
			d.kernels.Gather(dst.Columns(a.head(h)), due.with(t, alpha.Row(h)), targets.Columns(a.head(h)), true)
		}
	})
}

// scoreGradients returns each edge's coefficients after dropout, and the
// gradient of the scores, which follows from dα[i,j] = dropout(g[i]·x[j]).
func (a *attending) scoreGradients(g kernel.Dense) (alphas, dScores *matrix) {
	d, heads := a.device, a.Heads
	alphas = d.storedMatrix(a.graph.byTarget.Entries(), heads)
	sums, dotsAhead := d.newPartials(len(a.scores.data)), randomReads{Sources: a.sources}.inFile()
	if dotsAhead {
		a.sweepDots(alphas.whole(), g)
	}
	d.eachTile(g.Rows, func(t *thread, first int) {
		rows := g.RowRange(first, min(first+tileRows, g.Rows))
		tile := tileOf(t, a.graph.byTarget, first, rows.Rows)
		alpha, scored := a.coefficients(t, tile)
		change := t.dense(heads, tile.Entries())
		ofEdges := alphas.whole().RowRange(tile.firstEdge, tile.firstEdge+alpha.Cols)
		if dotsAhead {
			d.kernels.Transpose(change, ofEdges)
		}
		for h := range heads {
			if !dotsAhead {
				d.kernels.Dots(tile.with(change.Row(h)), rows.Columns(a.head(h)), a.sources.Columns(a.head(h)))
			}
			a.drop(tile, h, change.Row(h))
		}
		d.kernels.ScoreGradients(kernel.NewDense(sums.of(t), a.scores.rows, a.scores.cols), alpha, change, scored)
		for h := range heads {
			a.drop(tile, h, alpha.Row(h))
		}
		d.kernels.Transpose(ofEdges, alpha)
	})
	dScores = d.storedMatrix(a.scores.rows, a.scores.cols)
	sums.total(dScores.data)
	return alphas, dScores
}

// sweepDots sets dots[e, h] = g[i]·x[j] in head h, for each edge e from j to i.
func (a *attending) sweepDots(dots, g kernel.Dense) {
	a.device.sweep(g, randomReads{Sources: a.sources}, func(t *thread, first int, rows kernel.Dense, w window) {
		tile := tileOf(t, a.graph.byTarget, first, rows.Rows)
		due := w.of(t, tile.Sparse)
		due.Values = t.floats.take(due.Entries())
		for h := range a.Heads {
			a.device.kernels.Dots(due.Sparse, rows.Columns(a.head(h)), a.sources.Columns(a.head(h)))
			for e, dot := range due.Values {
				dots.Row(tile.firstEdge + due.place(e))[h] = dot
			}
		}
	})
}

// scorerGradient takes the two vectors' gradients out of xᵀ·dScores.
func (a *attending) scorerGradient(dScores kernel.Dense, dSource, dTarget []float32) {
	rows, cols := a.scorer.Rows, a.scorer.Cols
	sums := a.device.newPartials(rows * cols)
	a.eachSourceTile(func(t *thread, first int, tile kernel.Dense) {
		a.device.addOuterProduct(t, kernel.NewDense(sums.of(t), rows, cols), tile, dScores.RowRange(first, first+tile.Rows), false)
	})
	total := kernel.NewDense(make([]float32, rows*cols), rows, cols)
	sums.total(total.Data)
	for c := range rows {
		dSource[c], dTarget[c] = total.Row(c)[c/a.width], total.Row(c)[a.Heads+c/a.width]
	}
}
