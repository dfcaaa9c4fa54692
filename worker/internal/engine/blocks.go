package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
)

// Tests lower these. mostEdges is what the offsets of an adjacency can count.
var (
	chunkSize       = program.ChunkSize
	mostEdges int64 = math.MaxInt32
)

// Whole implements program.Shard.
func (s *shard) Whole(weightings []program.Weighting) (program.Block, error) {
	if edges := len(s.adjacency.Sources); program.SelfLoops(weightings) && int64(edges)+int64(len(s.Nodes)) > mostEdges {
		return program.Block{}, fmt.Errorf("a worker's %d edges and %d self loops are more than its limit of %d; use more workers, or --fanout",
			edges, len(s.Nodes), mostEdges)
	}
	return program.NewBlock(s.backend, program.Hop{
		Adjacency: s.adjacency, Own: len(s.Nodes), Halo: len(s.sources.owners),
		Degrees: func() []float32 { return s.degrees }, Nodes: func() []int32 { return s.sources.nodes },
	}, s.halo, weightings), nil
}

// Widen implements program.Shard.
func (s *shard) Widen(fanout int, key keyed.Key, inPlace bool, weightings []program.Weighting) (program.Block, []int32, error) {
	targets := s.frontier.Rows
	drawn := s.adjacency.Sample(targets, fanout, func(row int32) uint32 { return key.Of(s.Nodes[row]) })
	h, members, err := s.admit(drawn.Sources)
	if err != nil {
		return program.Block{}, nil, err
	}
	rows := s.frontier.Rows
	hop := program.Hop{
		Adjacency: drawn, Own: len(rows), Halo: len(members),
		Degrees: func() []float32 { return graph.Pick(s.degrees, slices.Concat(rows, members)) },
		Nodes:   func() []int32 { return graph.Pick(s.sources.nodes, slices.Concat(rows, members)) },
		Count:   func(target int) int { return len(s.adjacency.SourcesOf(int(targets[target]))) },
	}
	if !inPlace {
		return program.NewBlock(s.backend, hop, h, weightings), rows, nil
	}
	h.served = graph.Pick(rows, h.served)
	hop.InPlace = func(edges *device.Edges) {
		for i, source := range edges.Sources {
			if int(source) < len(rows) {
				edges.Sources[i] = rows[source]
			} else {
				edges.Sources[i] = source + int32(len(s.Nodes)-len(rows))
			}
		}
		edges.Own = len(s.Nodes)
	}
	return program.NewBlock(s.backend, hop, h, weightings), targets, nil
}

// Numbers implements program.Shard.
func (s *shard) Numbers(rows []int32) []int32 {
	if rows == nil {
		return s.Nodes
	}
	return graph.Pick(s.Nodes, rows)
}

// Chunks implements program.Shard. Every worker gets equally many, since each chunk is a collective round.
func (s *shard) Chunks() ([]int, error) {
	bounds, size := []int{0}, 0
	for row := range s.Nodes {
		size += program.ChunkEdgesPerRow + len(s.adjacency.SourcesOf(row))
		if size >= chunkSize {
			bounds, size = append(bounds, row+1), 0
		}
	}
	counts, err := allGather(s.peers, []int32{int32(len(bounds))})
	if err != nil {
		return nil, err
	}
	return append(bounds, slices.Repeat([]int{len(s.Nodes)}, int(slices.Max(counts))+1-len(bounds))...), nil
}

// Store implements program.Shard, in the host's memory.
func (s *shard) Store(width int) (func(device.Matrix, int), func() device.Matrix) {
	values := pages.Make[float32](len(s.Nodes) * width)
	return func(chunk device.Matrix, first int) {
			s.backend.Read(chunk, 0, values[first*width:][:chunk.Rows()*width])
		},
		func() device.Matrix { return s.backend.Wrap(len(s.Nodes), width, values, nil) }
}
