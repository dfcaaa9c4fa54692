package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Tests lower these. mostEdges is what the offsets of an adjacency can count.
var (
	chunkSize       = program.ChunkSize
	mostEdges int64 = math.MaxInt32
)

// Whole implements program.Shard.
func (s *shard) Whole(weightings []program.Weighting) (program.Block, error) {
	counts := make([]int, len(s.types))
	for index, t := range s.types {
		counts[index] = len(t.nodes)
	}
	block := program.NewBlock(counts, counts)
	var crossings []crossing
	for _, index := range program.Relations(weightings) {
		r := s.relations[index]
		from, to := s.types[r.From], s.types[r.To]
		if edges := len(r.adjacency.Sources); program.SelfLoops(weightings) && int64(edges)+int64(len(to.nodes)) > mostEdges {
			return block, fmt.Errorf("a worker's %d edges and %d self loops are more than its limit of %d; use more workers, or --fanout",
				edges, len(to.nodes), mostEdges)
		}
		hop, h := program.Hop{
			Adjacency: r.adjacency, Own: len(from.nodes), Halo: len(from.sources.owners), Degrees: func() []float32 { return r.degrees },
			Nodes: func() []int32 { return from.sources.nodes }, Targets: func() []int32 { return to.nodes },
		}, r.halo
		if h == nil {
			var err error
			if h, err = from.narrowHalo(&hop); err != nil {
				return block, err
			}
		}
		hop.Turns = h.inTurns()
		crossings = append(crossings, crossing{index, r.Relation, hop, h})
	}
	if err := s.divideWhole(crossings); err != nil {
		return block, err
	}
	for _, c := range crossings {
		block.Add(s.backend, c.index, c.hop, c.halo, weightings)
	}
	return block, nil
}

// narrowHalo leaves a hop from all of the type's rows with only the halo that its edges read. It is collective.
func (t *nodeType) narrowHalo(hop *program.Hop) (*halo, error) {
	t.Restart(graph.Span(0, len(t.nodes)))
	hop.Sources = slices.Clone(hop.Sources)
	h, members, err := t.admit(hop.Sources)
	hop.Halo, hop.Nodes = len(members), func() []int32 { return slices.Concat(t.nodes, graph.Pick(t.sources.nodes, members)) }
	return h, err
}

// Restart implements program.Shard.
func (s *shard) Restart(nodeType int, rows []int32) {
	for index, t := range s.types {
		if index == nodeType {
			t.Restart(rows)
		} else {
			t.Restart(nil)
		}
	}
}

// reached returns the batch's rows so far, and how many they are, by type.
func (s *shard) reached() (rows [][]int32, counts []int) {
	for _, t := range s.types {
		rows, counts = append(rows, t.Rows), append(counts, len(t.Rows))
	}
	return rows, counts
}

// draw is a sample of one relation's edges. Its sources are places among the first own rows of the batch, and then among members.
type draw struct {
	graph.Adjacency
	own     int
	members []int32
	halo    *halo
}

// sample draws a relation's edges into some rows, by the key of their hop.
func (s *shard) sample(relation int, targets []int32, fanout int, hop keyed.Key) graph.Adjacency {
	r, key := s.relations[relation], program.RelationKey(hop, relation)
	nodes := s.types[r.To].nodes
	return r.adjacency.Sample(targets, fanout, func(row int32) uint32 { return key.Of(nodes[row]) })
}

// Widen implements program.Shard.
func (s *shard) Widen(fanout int, key keyed.Key, inPlace bool, weightings []program.Weighting) (_ program.Block, _ [][]int32, err error) {
	targets, targetCounts := s.reached()
	relations := program.Relations(weightings)
	draws := make([]draw, len(relations))
	// Without a halo the sources are in place as drawn, unless a weighting needs them numbered like the targets.
	asDrawn := inPlace && s.peers.alone() && !slices.ContainsFunc(weightings, func(w program.Weighting) bool {
		return w.SelfLoops || w.Kind == program.Symmetric
	})
	for i, index := range relations {
		r, d := s.relations[index], &draws[i]
		from := s.types[r.From]
		d.Adjacency = s.sample(index, targets[r.To], fanout, key)
		admitted := d.Sources
		if asDrawn {
			admitted = nil
		}
		if d.halo, d.members, err = from.admit(admitted); err != nil {
			return program.Block{}, nil, err
		}
		d.own = len(from.Rows)
	}
	rows, counts := s.reached()
	block := program.NewBlock(targetCounts, counts)
	for i, index := range relations {
		r := s.relations[index]
		hop := s.hopOf(r, draws[i], targets[r.To], rows[r.From])
		if inPlace {
			block.Own[r.From] = len(s.types[r.From].nodes)
		}
		if asDrawn {
			hop.InPlace = func(edges *device.Edges) { edges.Own = block.Own[r.From] }
		} else if inPlace {
			leaveInPlace(&hop, draws[i].halo, rows[r.From], block.Own[r.From])
		}
		hop.Divide = draws[i].halo.divider(nil)
		block.Add(s.backend, index, hop, draws[i].halo, weightings)
	}
	if inPlace {
		return block, targets, nil
	}
	return block, rows, nil
}

// hopOf returns a draw for some targets as a hop from rows, to which later draws may have added.
func (s *shard) hopOf(r *relation, d draw, targets, rows []int32) program.Hop {
	if added := int32(len(rows) - d.own); added > 0 && len(d.members) > 0 {
		for i, source := range d.Sources {
			if int(source) >= d.own {
				d.Sources[i] += added
			}
		}
	}
	return program.Hop{
		Adjacency: d.Adjacency, Own: len(rows), Halo: len(d.members),
		Degrees: func() []float32 { return graph.Pick(r.degrees, slices.Concat(rows, d.members)) },
		Nodes:   func() []int32 { return graph.Pick(s.types[r.From].sources.nodes, slices.Concat(rows, d.members)) },
		Targets: func() []int32 { return graph.Pick(s.types[r.To].nodes, targets) },
		Count:   func(target int) int { return len(r.adjacency.SourcesOf(int(targets[target]))) },
	}
}

// leaveInPlace has a hop and its halo read the batch's rows where they lie among all.
func leaveInPlace(hop *program.Hop, h *halo, rows []int32, all int) {
	h.served = graph.Pick(rows, h.served)
	hop.InPlace = func(edges *device.Edges) {
		for i, source := range edges.Sources {
			if int(source) < len(rows) {
				edges.Sources[i] = rows[source]
			} else {
				edges.Sources[i] = source + int32(all-len(rows))
			}
		}
		edges.Own = all
	}
}

// WholeHalo implements program.Shard.
func (s *shard) WholeHalo() (program.Halo, error) {
	if s.relations[0].halo == nil { // the graph is typed
		return nil, nil
	}
	whole := s.relations[0].halo
	fits, err := s.peers.all(!s.featuresOnHost && whole.size() <= program.MostHeldHalo*len(s.Nodes))
	if !fits {
		return nil, err
	}
	return whole, nil
}

// WidenWithin implements program.Shard. Each drawn edge counts as a source of its own until it is put in place.
func (s *shard) WidenWithin(fanout int, key keyed.Key, weightings []program.Weighting, halo program.Halo) (program.Block, [][]int32) {
	rows, counts := s.reached()
	r, targets := s.relations[0], rows[0]
	d := draw{Adjacency: s.sample(0, targets, fanout, key), own: len(targets)}
	d.members, d.Sources = d.Sources, graph.Span(len(targets), len(targets)+len(d.Sources))
	hop := s.hopOf(r, d, targets, targets)
	hop.InPlace = func(edges *device.Edges) {
		for i, source := range edges.Sources {
			if int(source) < len(targets) {
				edges.Sources[i] = targets[source]
			} else {
				edges.Sources[i] = d.members[int(source)-len(targets)]
			}
		}
		edges.Own, edges.Halo = len(s.Nodes), r.halo.size()
	}
	block := program.NewBlock(counts, []int{len(s.Nodes)})
	block.Add(s.backend, 0, hop, halo, weightings)
	return block, rows
}

// Numbers implements program.Shard.
func (s *shard) Numbers(nodeType int, rows []int32) []int32 {
	if rows == nil {
		return s.types[nodeType].nodes
	}
	return graph.Pick(s.types[nodeType].nodes, rows)
}

// Chunks implements program.Shard. Every worker gets equally many, since each chunk is a collective round.
func (s *shard) Chunks(relation int) ([]int, error) {
	edges := &s.relations[relation].adjacency
	bounds, size := []int{0}, 0
	for row := range edges.Nodes() {
		size += program.ChunkEdgesPerRow + len(edges.SourcesOf(row))
		if size >= s.chunkSize {
			bounds, size = append(bounds, row+1), 0
		}
	}
	counts, err := allGather(s.peers, []int32{int32(len(bounds))})
	if err != nil {
		return nil, err
	}
	return append(bounds, slices.Repeat([]int{edges.Nodes()}, int(slices.Max(counts))+1-len(bounds))...), nil
}

// Store implements program.Shard.
func (s *shard) Store(nodeType, width int) (func(device.Matrix, int), func() device.Matrix) {
	rows := len(s.types[nodeType].nodes)
	if resident, ok := s.backend.(device.Resident); ok {
		all := resident.Blank(rows, width)
		return func(chunk device.Matrix, first int) { resident.Fill(all, first, chunk) }, func() device.Matrix { return all }
	}
	values := scratch.Array[float32](rows * width)
	return func(chunk device.Matrix, first int) {
			s.backend.Read(chunk, 0, values[first*width:][:chunk.Rows()*width])
		},
		func() device.Matrix { return load(s.backend, graph.Features{Rows: rows, Cols: width, Values: values}) }
}
