//go:build kerfcuda

package cuda

import (
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/backend"
)

// attending is one layer's attention, in scratch memory.
type attending struct {
	*graph
	device      *Device
	own, halo   factor
	heads, cols int

	// scorer is the [cols, 2·heads] matrix that gives a node's scores: as a
	// source in each head, then as a target.
	scorer factor
	// softmax is the arguments from which a kernel finds an edge's α.
	softmax []any
	dropped cu.DevicePtr // dropout(α), [edges, heads]
}

func (d *Device) attending(edges backend.Graph, own, halo backend.Matrix, attention backend.Attention) *attending {
	heads, cols := attention.Heads, own.Cols()
	a := &attending{
		graph: edges.(*graph), device: d, heads: heads, cols: cols,
		own: dense(d.values(own), own.Rows(), cols), halo: dense(d.values(halo), halo.Rows(), cols),
	}
	scorer := make([]float32, cols*2*heads)
	for c := range cols {
		scorer[a.inScorer(c)], scorer[a.inScorer(c)+heads] = attention.Source[c], attention.Target[c]
	}
	a.scorer = dense(lend(d, scorer), cols, 2*heads)
	scores := d.scratch(a.sources() * 2 * heads)
	d.multiply(scores, a.own, a.scorer, 0)
	d.multiply(advance(scores, a.own.rows*2*heads), a.halo, a.scorer, 0)

	l, slope := a.byTarget, float32(backend.AttentionSlope)
	softmaxes := result{d.scratch(a.Targets() * 2 * heads), 2 * heads, 2 * heads, a.byHead().lanes}
	d.reduce(l, reduction{"softmaxEdges", "softmaxPieces"}, softmaxes, l.indices, scores, slope)
	a.softmax = []any{l.indices, scores, softmaxes.at, slope}

	if a.nodes == null && attention.Dropout.Probability > 0 {
		a.nodes = l.keep(upload(d, a.edges.Nodes))
	}
	a.dropped = a.perEdge()
	d.launch("coefficients", a.byHead(), l.segments, heads, a.dropped, a.softmax, maskOver(a.nodes, attention.Dropout))
	return a
}

// inScorer is the place of a column's weight in its head's source score.
func (a *attending) inScorer(column int) int { return column*2*a.heads + column/(a.cols/a.heads) }

func (a *attending) perEdge() cu.DevicePtr { return a.device.scratch(a.byTarget.edges * a.heads) }
func (a *attending) byHead() grid          { return byColumn(a.byTarget.segmentCount, a.heads, 1) }

// weigh returns the sums of sources over the edges of l, weighted by dropout(α).
func (a *attending) weigh(l *layout, rows int, sources []any) *matrix {
	y := a.device.newMatrix(rows, a.cols)
	out := result{y.at, a.cols, a.cols, byColumn(0, a.cols, a.cols/a.heads).lanes}
	a.device.reduce(l, summing("sumWeighted"), out, l.indices, sources, a.dropped, l.origins, a.heads)
	return y
}

// Attend implements backend.Neighbours.
func (d *Device) Attend(edges backend.Graph, own, halo backend.Matrix, attention backend.Attention) backend.Matrix {
	defer d.done(own, halo)
	a := d.attending(edges, own, halo, attention)
	return a.weigh(a.byTarget, a.Targets(), d.sources(own, halo))
}

// AttendGrad implements backend.Neighbours: dx[j] = Σ_i α[i,j]·g[i] + dScores[j]·scorerᵀ,
// and the score vectors' gradients lie in xᵀ·dScores.
func (d *Device) AttendGrad(
	edges backend.Graph, gradient, own, halo backend.Matrix, attention backend.Attention, dSource, dTarget []float32,
) (dOwn, dHalo backend.Matrix) {
	defer d.done(gradient, own, halo)
	a, g := d.attending(edges, own, halo, attention), d.values(gradient)
	dScores := a.scoreGradients(g, d.sources(own, halo))
	dx := a.weigh(d.reversed(a.graph), a.sources(), whole(g))
	d.multiply(dx.at, dense(dScores, dx.rows, 2*a.heads), a.scorer.transposed(), 1)

	dScorer := make([]float32, a.cols*2*a.heads)
	sums := d.scratch(len(dScorer))
	d.multiply(sums, a.own.transposed(), dense(dScores, a.own.rows, 2*a.heads), 0)
	d.multiply(sums, a.halo.transposed(), dense(advance(dScores, a.own.rows*2*a.heads), a.halo.rows, 2*a.heads), 1)
	download(d, dScorer, sums)
	d.afterwards(func() {
		for c := range a.cols {
			dSource[c], dTarget[c] = dScorer[a.inScorer(c)], dScorer[a.inScorer(c)+a.heads]
		}
	})
	return a.divide(dx)
}

// scoreGradients adds the gradient of each edge's raw score to the scores of both its ends.
func (a *attending) scoreGradients(g cu.DevicePtr, sources []any) cu.DevicePtr {
	d, l, heads := a.device, a.byTarget, a.heads
	dots, expected, dRaw := a.perEdge(), d.scratch(a.Targets()*heads), a.perEdge()
	d.launch("edgeDots", grid{l.segmentCount, teamLanes, heads}, l.segments, a.cols, heads, dots, l.indices, sources, g, a.dropped)
	d.reduce(l, summing("sumEdges"), rowsAt(expected, heads), dots, null)
	d.launch("scoreGradients", a.byHead(), l.segments, heads, dRaw, a.softmax, dots, expected)

	dScores := d.scratch(a.sources() * 2 * heads)
	d.zero(dScores, a.sources()*2*heads) // not every source is a target
	for half, ends := range []*layout{d.reversed(a.graph), l} {
		out := rowsAt(advance(dScores, half*heads), heads)
		out.stride = 2 * heads
		d.reduce(ends, summing("sumEdges"), out, dRaw, ends.origins)
	}
	return dScores
}
