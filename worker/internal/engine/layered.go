package engine

import (
	"runtime/debug"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/program"
)

// chunkSize is program.ChunkSize, which tests lower.
var chunkSize = program.ChunkSize

// outputs cuts the program at the ops that cross edges, and runs each piece a chunk of rows at a
// time. It stores all rows only of the values that live across a cut, and never a whole halo.
func (v *sampledView) outputs(weights []float32) (device.Matrix, error) {
	chunks, err := v.chunks()
	if err != nil {
		return nil, err
	}
	v.backend.Trim()
	p := v.layered
	whole := p.Start(v.features.Retain())
	from := p.Cut(1)
	err = p.Run(&program.Pass{Backend: v.backend, Weights: weights}, whole, 1, from)
	for ; from < len(p.Nodes) && err == nil; from = p.Cut(from + 1) {
		err = v.sweep(weights, whole, from, chunks)
		v.backend.Trim()
		if len(chunks) > 64 {
			debug.FreeOSMemory() // the layer before may be gigabytes
		}
	}
	return whole[p.Output().Index], err
}

// chunks returns the first row of each chunk and the end of the last. Every
// worker gets equally many, since each chunk is a collective round.
func (v *sampledView) chunks() ([]int, error) {
	bounds, size := []int{0}, 0
	for row := range v.Nodes {
		size += program.ChunkEdgesPerRow + len(v.adjacency.SourcesOf(row))
		if size >= chunkSize {
			bounds, size = append(bounds, row+1), 0
		}
	}
	counts, err := allGather(v.peers, []int32{int32(len(bounds))})
	if err != nil {
		return nil, err
	}
	return append(bounds, slices.Repeat([]int{len(v.Nodes)}, int(slices.Max(counts))+1-len(bounds))...), nil
}

// sweep takes whole, which has all rows, from the cut at one Index to the next cut.
func (v *sampledView) sweep(weights []float32, whole program.Values, from int, chunks []int) error {
	p := v.layered
	to := p.Cut(from + 1)
	live := p.LiveAfter(from, to)
	stores := make([][]float32, len(live))
	for i, node := range live {
		stores[i] = pages.Make[float32](len(v.Nodes) * node.Width)
	}
	weighting, _ := p.Nodes[from].Reads()
	for chunk, first := range chunks[:len(chunks)-1] {
		end := chunks[chunk+1]
		v.frontier.Restart(graph.Span(first, end))
		block, rows, err := v.widen(graph.EveryNeighbour, 0, weighting.ReadsInPlace(), weighting)
		if err != nil {
			return err
		}
		values, err := p.RunChunk(&program.Pass{Backend: v.backend, Weights: weights}, block, whole, rows, from, to)
		if err != nil {
			return err
		}
		for i, node := range live {
			v.backend.Read(values[node.Index], 0, stores[i][first*node.Width:end*node.Width])
		}
		values.Release()
		releaseBlocks(block)
	}
	whole.Drop(p.Nodes, to)
	for i, node := range live {
		whole[node.Index] = v.backend.Wrap(len(v.Nodes), node.Width, stores[i], nil)
	}
	return nil
}
