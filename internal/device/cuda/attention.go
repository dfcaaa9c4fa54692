//go:build kerfcuda

package cuda

import (
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
)

// attending is one layer's attention, in scratch memory.
type attending struct {
	*edgeSet
	device      *Device
	own, halo   *matrix
	heads, cols int

	// scorer is the [cols, 2·heads] matrix that gives a node's scores: as a
	// source in each head, then as a target.
	scorer cu.DevicePtr
	// softmax is the arguments from which a kernel finds an edge's α.
	softmax []any
	dropped cu.DevicePtr // dropout(α), [edges, heads]
}

func (d *Device) attending(edges device.Graph, own, halo device.Matrix, attention device.Attention) *attending {
	heads, cols := attention.Heads, own.Cols()
	a := &attending{edgeSet: edges.(*edgeSet), device: d, own: d.plain(own), halo: d.plain(halo), heads: heads, cols: cols}
	scorer := make([]float32, cols*2*heads)
	for c := range cols {
		scorer[a.inScorer(c)], scorer[a.inScorer(c)+heads] = attention.Source[c], attention.Target[c]
	}
	a.scorer = lend(d, scorer)
	scores := d.scratch(a.sources() * 2 * heads)
	d.multiply(scores, a.own, a.scorer, a.own.rows, 2*heads, false)
	d.multiply(advance(scores, a.own.rows*2*heads), a.halo, a.scorer, a.halo.rows, 2*heads, false)

	l, slope, softmaxes := a.byTarget, float32(device.AttentionSlope), d.scratch(a.Targets()*2*heads)
	d.reduce(l, reduction{"softmaxEdges", "softmaxPieces"}, a.byHead(softmaxes, 2*heads, 2*heads), l.indices, scores, slope)
	a.softmax = []any{l.indices, scores, softmaxes, slope}

	dropout := attention.Dropout
	if a.nodes == null && dropout.Probability > 0 {
		a.nodes = l.keep(upload(d, a.edges.Nodes))
	}
	a.dropped = a.perEdge()
	d.launch("coefficients", byTeam(l.segmentCount*heads), l.segments, heads, a.dropped, a.softmax,
		uint64(dropout.Key), mask{a.nodes, dropout.Probability}.arguments())
	return a
}

// inScorer is the place of a column's weight in its head's source score.
func (a *attending) inScorer(column int) int { return column*2*a.heads + column/(a.cols/a.heads) }

func (a *attending) perEdge() cu.DevicePtr { return a.device.scratch(a.byTarget.edges * a.heads) }

// byHead is the result of a kernel that has a team for each head.
func (a *attending) byHead(at cu.DevicePtr, cols, stride int) result {
	return result{at, cols, stride, byTeam(a.heads)}
}

// Attend implements device.Neighbours.
func (d *Device) Attend(edges device.Graph, own, halo device.Matrix, attention device.Attention) device.Matrix {
	defer d.done(own, halo)
	a := d.attending(edges, own, halo, attention)
	y := d.newMatrix(a.Targets(), a.cols)
	out := result{y.at, a.cols, a.cols, byColumn(1, a.cols, a.cols/a.heads)}
	d.reduce(a.byTarget, summing("sumWeighted"), out, a.byTarget.indices, d.sources(own, halo), a.dropped, a.heads)
	return y
}

// AttendGrad implements device.Neighbours: dx[j] = Σ_i α[i,j]·g[i] + dScores[j]·scorerᵀ,
// and the score vectors' gradients lie in xᵀ·dScores.
func (d *Device) AttendGrad(
	edges device.Graph, gradient, own, halo device.Matrix, attention device.Attention, dSource, dTarget []float32,
) (dOwn, dHalo device.Matrix) {
	defer d.done(gradient, own, halo)
	a, g := d.attending(edges, own, halo, attention), d.values(gradient)
	l, dx, dots := d.reversed(a.edgeSet), d.newMatrix(a.sources(), a.cols), a.perEdge()
	d.reduce(l, summing("returnAttention"), a.byHead(dx.at, a.cols, a.cols), l.indices, l.origins, d.sources(own, halo), g, a.dropped, a.heads, dots)

	dScores := d.matrixIn(a.scoreGradients(dots), a.sources(), 2*a.heads)
	defer dScores.Release()
	d.multiply(dx.at, dScores, d.borrow(d.transposed(a.scorer, a.cols, dScores.cols)), dx.rows, a.cols, true)

	size := a.cols * dScores.cols
	dScorers, sums := make([]float32, 2*size), d.scratch(2*size)
	d.multiplyTransposed(sums, a.own, dScores.at, a.own.rows, dScores.cols)
	d.multiplyTransposed(advance(sums, size), a.halo, advance(dScores.at, a.own.rows*dScores.cols), a.halo.rows, dScores.cols)
	download(d, dScorers, sums)
	d.afterwards(func() {
		total := func(i int) float32 { return dScorers[i] + dScorers[size+i] }
		for c := range a.cols {
			dSource[c], dTarget[c] = total(a.inScorer(c)), total(a.inScorer(c)+a.heads)
		}
	})
	return a.divide(dx)
}

// scoreGradients adds the gradient of each edge's raw score to the scores of both its ends. It overwrites dots.
func (a *attending) scoreGradients(dots cu.DevicePtr) *block {
	d, heads := a.device, a.heads
	expected, dScores := d.scratch(a.Targets()*heads), d.take(a.sources()*2*heads)
	d.reduce(a.byTarget, summing("sumEdges"), a.byHead(expected, heads, heads), dots, null)
	d.zero(dScores.at, a.sources()*2*heads) // not every source is a target
	d.reduce(a.byTarget, summing("scoreGradients"), a.byHead(advance(dScores.at, heads), heads, 2*heads), a.softmax, dots, expected)
	d.reduce(a.bySource, summing("sumEdges"), a.byHead(dScores.at, heads, 2*heads), dots, a.bySource.origins)
	return dScores
}
