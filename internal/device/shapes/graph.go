package shapes

import "github.com/kerf-gnn/kerf/internal/device"

// Counts describes a graph.
type Counts struct {
	Targets, Own, Halo, Edges int
	LargestDegree             int
	InFile                    bool // its edges, but not their offsets
}

// edgeSet holds the memory of edges by target and, once a gradient has needed them, by source.
type edgeSet struct {
	Counts
	memory   *matrix
	reversed bool
}

func (g *edgeSet) Targets() int { return g.Counts.Targets }
func (g *edgeSet) Release()     { g.memory.Release() }

// layOut reserves an index and a weight for each edge, and for each row an offset, or a GPU's segment.
func (g *edgeSet) layOut(rows int) {
	if !g.memory.device.Tiled {
		rows *= 4
	}
	g.memory.reserve(rows)
	g.memory.memory = append(g.memory.memory, g.memory.device.take(2*g.Edges, g.InFile))
}

// GraphOf returns a graph of which only the counts are known.
func (d *Device) GraphOf(counts Counts) device.Graph {
	g := &edgeSet{Counts: counts, memory: d.computed(0, 0)}
	g.layOut(counts.Targets)
	return g
}

// Graph implements device.Neighbours.
func (d *Device) Graph(edges device.Edges) device.Graph {
	return d.GraphOf(Counts{Targets: edges.Adjacency.Nodes(), Own: edges.Own, Halo: edges.Halo, Edges: len(edges.Sources)})
}

// bySources returns the own and the halo rows of a gradient that is computed from the held matrices.
func (d *Device) bySources(edges device.Graph, cols int, held ...device.Matrix) (own, halo device.Matrix) {
	g := edges.(*edgeSet)
	if !g.reversed {
		g.layOut(g.Own + g.Halo)
	}
	g.reversed = true
	for _, m := range held {
		m.Retain()
	}
	return d.eager(d.computed(g.Own, cols, held...)), d.eager(d.computed(g.Halo, cols, held...))
}

// Aggregate implements device.Neighbours.
func (d *Device) Aggregate(edges device.Graph, own, halo device.Matrix) device.Matrix {
	return d.eager(d.computed(edges.Targets(), own.Cols(), own, halo))
}

// AggregateGrad implements device.Neighbours.
func (d *Device) AggregateGrad(edges device.Graph, g device.Matrix) (own, halo device.Matrix) {
	return d.bySources(edges, g.Cols(), g)
}

// Pool implements device.Neighbours.
func (d *Device) Pool(edges device.Graph, own, halo device.Matrix) device.Matrix {
	return d.Aggregate(edges, own, halo)
}

// PoolGrad implements device.Neighbours. It finds the maxima again, and a GPU also stores their ties.
func (d *Device) PoolGrad(edges device.Graph, g, own, halo device.Matrix) (dOwn, dHalo device.Matrix) {
	held := []device.Matrix{materialised(own), halo, d.Dense(g.Rows(), g.Cols()), d.elementwise(g.(*matrix))}
	if !d.Tiled {
		held = append(held, d.Dense(g.Rows(), g.Cols()))
	}
	dOwn, dHalo = d.bySources(edges, g.Cols(), held...)
	return materialised(dOwn), materialised(dHalo)
}

// scores returns what attention holds beside its inputs: some numbers for each head and source,
// and for each head and edge. The CPU keeps an edge's only for a tile of rows, which may have a hub.
func (d *Device) scores(edges device.Graph, heads, perSource, perEdge int) device.Matrix {
	g := edges.(*edgeSet)
	scores := d.computed(0, 0)
	scores.reserve(perSource * heads * (g.Own + g.Halo))
	if d.Tiled {
		perEdge--
		scores.reserve((1 + 2*perEdge) * heads * g.LargestDegree)
	}
	scores.reserve(perEdge * heads * g.Edges)
	return scores
}

// Attend implements device.Neighbours.
func (d *Device) Attend(edges device.Graph, own, halo device.Matrix, attention device.Attention) device.Matrix {
	return d.eager(d.computed(edges.Targets(), own.Cols(), own, halo, d.scores(edges, attention.Heads, 2, 1)))
}

// AttendGrad implements device.Neighbours.
func (d *Device) AttendGrad(edges device.Graph, g, own, halo device.Matrix, attention device.Attention, _, _ []float32) (_, _ device.Matrix) {
	materialised(g)
	defer materialised(own).Release()
	defer halo.Release()
	return d.bySources(edges, g.Cols(), g, d.scores(edges, attention.Heads, 6, 2))
}
