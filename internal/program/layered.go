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

// cut returns the Index at which the piece ends that begins at another: that of the next node which
// crosses edges or is of another type, or the number of nodes.
func (p *Program) cut(from int) int {
	ends := func(node *Node) bool { return node.crosses() || node.Type != p.Nodes[from].Type }
	if i := slices.IndexFunc(p.Nodes[from+1:], ends); i >= 0 {
		return from + 1 + i
	}
	return len(p.Nodes)
}

// runLayered cuts the program at the ops that cross edges, and runs each piece a chunk of rows at
// a time. It stores all rows only of the values that live across a cut, and never a whole halo.
func (v *View) runLayered(pass Pass) (_ Values, err error) {
	v.Backend.Trim()
	p := v.layered
	whole := v.start(p)
	p.Show(whole, v.labels, nil)
	for from := p.inputs(); from < len(p.Nodes) && err == nil; from = p.cut(from) {
		if p.Nodes[from].crosses() {
			err = v.sweep(pass, whole, from, p.cut(from))
		} else {
			err = p.Run(&pass, whole, from, p.cut(from))
		}
	}
	return whole, err
}

// sweep takes whole, which has all rows, from one cut to the next.
func (v *View) sweep(pass Pass, whole Values, from, to int) error {
	p := v.layered
	nodeType := p.Nodes[from].Type
	weighting, _ := p.Nodes[from].Reads()
	chunks, err := v.shard.Chunks(weighting.Relation)
	if err != nil {
		return err
	}
	live := slices.DeleteFunc(slices.Clone(p.Nodes[from:to]), func(node *Node) bool { return node.LastRead < to })
	fills, takes := make([]func(device.Matrix, int), len(live)), make([]func() device.Matrix, len(live))
	for i, node := range live {
		fills[i], takes[i] = v.shard.Store(nodeType, node.Width)
	}
	hop := widening{fanout: graph.EveryNeighbour, inPlace: weighting.Kind < attention, weightings: []Weighting{weighting}}
	for chunk, first := range chunks[:len(chunks)-1] {
		b, err := v.chunk(nodeType, first, chunks[chunk+1], hop)
		if err != nil {
			return err
		}
		pass.Blocks = slices.Repeat(b.blocks, p.Hops()+1)
		values, next, err := p.gather(&pass, whole, b, from, to)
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
		b.release()
	}
	whole.drop(p.Nodes, to)
	for i, node := range live {
		whole[node.Index] = takes[i]()
	}
	v.Backend.Trim()
	if len(chunks) > 64 {
		debug.FreeOSMemory() // the layer before may be gigabytes
	}
	return nil
}
