package program

import (
	"runtime/debug"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// A chunk of a layered pass ends when its edges, and so many for each of its rows, reach ChunkSize. That bounds its halo.
const (
	ChunkSize        = 1 << 18
	ChunkEdgesPerRow = 8
)

// cut returns the Index of the first node from the given one on that crosses edges, or the number of nodes.
func (p *Program) cut(from int) int {
	if i := slices.IndexFunc(p.Nodes[from:], (*Node).crosses); i >= 0 {
		return from + i
	}
	return len(p.Nodes)
}

// runLayered cuts the program at the ops that cross edges, and runs each piece a chunk of rows at
// a time. It stores all rows only of the values that live across a cut, and never a whole halo.
func (v *View) runLayered(pass Pass) (Values, error) {
	chunks, err := v.shard.Chunks()
	if err != nil {
		return nil, err
	}
	v.Backend.Trim()
	p := v.layered
	whole := p.Start(v.Features.Retain())
	p.Show(whole, v.labels, nil)
	err = p.Run(&pass, whole, 1, p.cut(1))
	for from := p.cut(1); from < len(p.Nodes) && err == nil; from = p.cut(from + 1) {
		err = v.sweep(pass, whole, from, p.cut(from+1), chunks)
		v.Backend.Trim()
		if len(chunks) > 64 {
			debug.FreeOSMemory() // the layer before may be gigabytes
		}
	}
	return whole, err
}

// sweep takes whole, which has all rows, from one cut to the next.
func (v *View) sweep(pass Pass, whole Values, from, to int, chunks []int) error {
	p := v.layered
	live := slices.DeleteFunc(slices.Clone(p.Nodes[from:to]), func(node *Node) bool { return node.LastRead < to })
	fills, takes := make([]func(device.Matrix, int), len(live)), make([]func() device.Matrix, len(live))
	for i, node := range live {
		fills[i], takes[i] = v.shard.Store(node.Width)
	}
	weighting, _ := p.Nodes[from].Reads()
	for chunk, first := range chunks[:len(chunks)-1] {
		v.shard.Restart(graph.Span(first, chunks[chunk+1]))
		block, rows, err := v.shard.Widen(graph.EveryNeighbour, 0, weighting.Kind != attention, []Weighting{weighting})
		if err != nil {
			return err
		}
		pass.Blocks = slices.Repeat([]Block{block}, p.Hops()+1)
		values, next, err := p.gather(&pass, whole, rows, from, to)
		if err != nil {
			return err
		}
		if err := p.Run(&pass, values, next, to); err != nil {
			return err
		}
		for i, node := range live {
			fills[i](values[node.Index], first)
		}
		values.Release()
		block.Release()
	}
	whole.drop(p.Nodes, to)
	for i, node := range live {
		whole[node.Index] = takes[i]()
	}
	return nil
}
