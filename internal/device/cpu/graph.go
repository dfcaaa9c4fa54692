package cpu

import (
	"fmt"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// edgeSet is edges by target and, once a gradient has needed them, by source.
type edgeSet struct {
	own, halo int
	nodes     []int32
	byTarget  kernel.Sparse // Values is nil without weights
	bySource  kernel.Sparse
	// origins gives, without weights, the place in byTarget of each edge of bySource.
	origins []int32
}

// Graph implements device.Neighbours.
func (d *Device) Graph(edges device.Edges) device.Graph {
	return &edgeSet{own: edges.Own, halo: edges.Halo, nodes: edges.Nodes, byTarget: asSparse(edges.Adjacency)}
}

func (g *edgeSet) Targets() int { return g.byTarget.Rows() }
func (g *edgeSet) Release()     {}

func (g *edgeSet) reversed() kernel.Sparse {
	if g.bySource.Offsets == nil {
		var reversed graph.Adjacency
		reversed, g.origins = device.Reverse(graph.Adjacency{Offsets: g.byTarget.Offsets, Sources: g.byTarget.Indices, Weights: g.byTarget.Values}, g.own+g.halo)
		g.bySource = asSparse(reversed)
	}
	return g.bySource
}

func asSparse(edges graph.Adjacency) kernel.Sparse {
	return kernel.Sparse{Offsets: edges.Offsets, Indices: edges.Sources, Values: edges.Weights}
}

func sourcesOf(edges kernel.Sparse, row int) []int32 {
	return edges.Indices[edges.Offsets[row]:edges.Offsets[row+1]]
}

// sources materialises own and halo. It checks their rows, since no kernel checks an edge.
func (d *Device) sources(edges device.Graph, own, halo device.Matrix) (kernel.Sources, []*matrix) {
	if g := edges.(*edgeSet); own.Rows() != g.own || halo.Rows() != g.halo {
		panic(fmt.Sprintf("cpu: the graph has %d own and %d halo sources, but got %d and %d rows", g.own, g.halo, own.Rows(), halo.Rows()))
	}
	held := []*matrix{d.materialised(own), d.materialised(halo)}
	return kernel.Sources{Own: held[0].whole(), Halo: held[1].whole()}, held
}

// bySources returns the own and the halo rows of a matrix with a row per
// source, which compute fills from the held matrices.
func (d *Device) bySources(g *edgeSet, reads randomReads, held []*matrix, compute fromWindow) (own, halo *matrix) {
	for _, m := range held {
		m.Retain()
	}
	rows := func(offset, count int) *matrix {
		return d.acrossEdges(count, reads.Own.Cols, reads, held, func(t *thread, first int, dst kernel.Dense, w window) {
			compute(t, offset+first, dst, w)
		})
	}
	return rows(0, g.own), rows(g.own, g.halo)
}

// summing sets dst = edges·sources.
func (d *Device) summing(edges kernel.Sparse, sources kernel.Sources) fromWindow {
	return func(t *thread, first int, dst kernel.Dense, w window) {
		due := w.loopsFirst(t, edges.RowRange(first, first+dst.Rows), first)
		d.kernels.Gather(dst, due.with(t, edges.Values), sources, w.adds())
	}
}

// Aggregate implements device.Neighbours.
func (d *Device) Aggregate(edges device.Graph, own, halo device.Matrix) device.Matrix {
	byTarget := edges.(*edgeSet).byTarget
	if len(byTarget.Values) < byTarget.Entries() {
		panic("cpu: Aggregate needs a graph with weights")
	}
	sources, held := d.sources(edges, own, halo)
	sum := d.acrossEdges(byTarget.Rows(), own.Cols(), randomReads{Sources: sources}, held, d.summing(byTarget, sources))
	sum.edgeOffsets = byTarget.Offsets
	return sum
}

// AggregateGrad implements device.Neighbours.
func (d *Device) AggregateGrad(edges device.Graph, gradient device.Matrix) (own, halo device.Matrix) {
	g := d.materialised(gradient)
	targets := kernel.Sources{Own: g.whole()}
	return d.bySources(edges.(*edgeSet), randomReads{Sources: targets}, []*matrix{g}, d.summing(edges.(*edgeSet).reversed(), targets))
}
