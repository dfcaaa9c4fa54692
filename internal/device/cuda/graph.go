//go:build kerfcuda

package cuda

import (
	"math"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
)

// edgeSet is edges by target and, once they have been needed, by source and the sources' numbers.
type edgeSet struct {
	edges              device.Edges
	byTarget, bySource *layout
	nodes              cu.DevicePtr
	// negatives is the arguments from which a kernel draws the sources of pairs.
	negatives []any
}

// Graph implements device.Neighbours.
func (d *Device) Graph(edges device.Edges) device.Graph {
	return &edgeSet{edges: edges, byTarget: d.newLayout(edges.Adjacency, nil)}
}

func (g *edgeSet) Targets() int { return g.byTarget.rows }
func (g *edgeSet) sources() int { return g.edges.Own + g.edges.Halo }

func (g *edgeSet) Release() {
	g.byTarget.release()
	g.forgetReversed()
}

func (g *edgeSet) forgetReversed() {
	if g.bySource != nil {
		g.bySource.release()
	}
	g.bySource = nil
}

// reversed lists the edges by source, where they were listed by target: on the host or on the device.
func (d *Device) reversed(g *edgeSet) *layout {
	switch {
	case g.bySource != nil:
	case g.edges.Offsets == nil:
		g.bySource = d.transpose(g.byTarget, g.sources())
	default:
		g.bySource = d.newLayout(device.Reverse(g.edges.Adjacency, g.sources()))
	}
	return g.bySource
}

// sources returns the arguments from which a kernel finds a source's row.
func (d *Device) sources(own, halo device.Matrix) []any {
	return []any{d.values(own), d.values(halo), own.Rows()}
}

// whole is sources for rows that lie in one matrix.
func whole(at cu.DevicePtr) []any { return []any{at, null, math.MaxInt32} }

// divide takes over a matrix with a row per source.
func (g *edgeSet) divide(m *matrix) (own, halo device.Matrix) {
	defer m.Release()
	return m.rowRange(0, g.edges.Own), m.rowRange(g.edges.Own, m.rows)
}

// Aggregate implements device.Neighbours.
func (d *Device) Aggregate(edges device.Graph, own, halo device.Matrix) device.Matrix {
	defer d.done(own, halo)
	l, y := edges.(*edgeSet).byTarget, d.newMatrix(edges.Targets(), own.Cols())
	var sources []any
	if c := own.(*matrix).cache; c != nil && halo.Rows() == 0 {
		sources = []any{d.slotsOf(c, l.indices, l.edges), c.sources()}
	} else {
		sources = []any{l.indices, d.sources(own, halo)}
	}
	d.reduce(l, summing("sumWeighted"), rowsAt(y.at, y.cols), sources, l.weights, 1)
	return y
}

// AggregateGrad implements device.Neighbours.
func (d *Device) AggregateGrad(edges device.Graph, gradient device.Matrix) (own, halo device.Matrix) {
	defer d.done(gradient)
	g := edges.(*edgeSet)
	l, dx := d.reversed(g), d.newMatrix(g.sources(), gradient.Cols())
	d.reduce(l, summing("sumWeighted"), rowsAt(dx.at, dx.cols), l.indices, whole(d.values(gradient)), l.weights, 1)
	return g.divide(dx)
}

var pooling = reduction{"poolSources", "poolPieces"}

// Pool implements device.Neighbours.
func (d *Device) Pool(edges device.Graph, own, halo device.Matrix) device.Matrix {
	defer d.done(own, halo)
	l, y := edges.(*edgeSet).byTarget, d.newMatrix(edges.Targets(), own.Cols())
	d.reduce(l, pooling, rowsAt(y.at, y.cols), l.indices, d.sources(own, halo))
	return y
}

// PoolGrad implements device.Neighbours.
func (d *Device) PoolGrad(edges device.Graph, gradient, own, halo device.Matrix) (dOwn, dHalo device.Matrix) {
	defer d.done(gradient, own, halo)
	g, cols, sources := edges.(*edgeSet), own.Cols(), d.sources(own, halo)
	peaks, ties := d.scratch(g.Targets()*cols), d.scratch(g.Targets()*cols)
	d.reduce(g.byTarget, pooling, rowsAt(peaks, cols), g.byTarget.indices, sources)
	d.reduce(g.byTarget, summing("countTies"), rowsAt(ties, cols), g.byTarget.indices, sources, peaks)
	l, dx := d.reversed(g), d.newMatrix(g.sources(), cols)
	d.reduce(l, summing("sharePeaks"), rowsAt(dx.at, cols), l.indices, sources, peaks, ties, d.values(gradient))
	return g.divide(dx)
}
