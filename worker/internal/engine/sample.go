package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
)

// sampledView computes, at each hop, only the rows that a batch needs.
type sampledView struct {
	*shard
	backend  device.Backend
	peers    *peers
	frontier *frontier
	fanout   []int
	key      keyed.Key

	model, layered *program.Program
}

func (e *Engine) newSampledView(s *shard, spec program.Spec, options program.Options) *sampledView {
	s.features.Retain()
	return &sampledView{
		shard: s, backend: e.backend, peers: e.peers, frontier: e.newFrontier(s.sources),
		fanout: e.assignment.Fanout, key: keyed.New(e.assignment.Seed, keyed.Sampling),
		model:   program.Compile(spec, options),
		layered: program.Compile(spec, program.Options{Schedule: program.Layered, Sparse: s.sparse}),
	}
}

func (v *sampledView) rows() task.Rows           { return v.Rows }
func (v *sampledView) program() *program.Program { return v.model }
func (v *sampledView) release()                  { v.features.Release() }

// widen draws the sources of the frontier's rows, and adds them to it. It returns their block, and the own
// rows that a pass over it must select: a block in place reads the rest where they lie. It is collective.
func (v *sampledView) widen(fanout int, key keyed.Key, inPlace bool, weightings ...program.Weighting) (program.Block, []int32, error) {
	targets := v.frontier.Rows
	drawn := v.adjacency.Sample(targets, fanout, func(row int32) uint32 { return key.Of(v.Nodes[row]) })
	h, members, err := v.frontier.admit(drawn.Sources)
	if err != nil {
		return program.Block{}, nil, err
	}
	rows := v.frontier.Rows
	hop := program.Hop{
		Adjacency: drawn, Own: len(rows), Halo: len(members),
		Degrees: func() []float32 { return graph.Pick(v.degrees, slices.Concat(rows, members)) },
		Nodes:   func() []int32 { return graph.Pick(v.sources.nodes, slices.Concat(rows, members)) },
		Count:   func(target int) int { return len(v.adjacency.SourcesOf(int(targets[target]))) },
	}
	if !inPlace {
		return program.NewBlock(v.backend, hop, h, weightings...), rows, nil
	}
	h.served = graph.Pick(rows, h.served)
	hop.InPlace = func(edges *device.Edges) {
		for i, source := range edges.Sources {
			if int(source) < len(rows) {
				edges.Sources[i] = rows[source]
			} else {
				edges.Sources[i] = source + int32(len(v.Nodes)-len(rows))
			}
		}
		edges.Own = len(v.Nodes)
	}
	return program.NewBlock(v.backend, hop, h, weightings...), targets, nil
}

func releaseBlocks(blocks ...program.Block) {
	for _, block := range blocks {
		block.Release()
		block.Halo.(*halo).Release()
	}
}

func (v *sampledView) input(step int, rows []int32) (_ *input, err error) {
	p := v.model
	v.frontier.Restart(rows)
	blocks := make([]program.Block, p.Hops())
	for hop := range blocks {
		weightings, inPlace := p.Weightings, hop == len(blocks)-1 && p.StartsInPlace()
		if inPlace {
			first, _ := p.Nodes[1].Reads()
			weightings = []program.Weighting{first}
		}
		fanout := v.fanout[min(hop, len(v.fanout)-1)]
		if blocks[hop], rows, err = v.widen(fanout, v.key.With(step).With(hop), inPlace, weightings...); err != nil {
			return nil, err
		}
	}
	in := &input{
		pass:    program.Pass{Backend: v.backend, Blocks: blocks, Nodes: graph.Pick(v.Nodes, rows)},
		release: func() { releaseBlocks(blocks...) },
	}
	var next int
	if in.values, next, err = p.Select(&in.pass, p.Start(v.features), rows, 1, len(p.Nodes)); err != nil {
		return nil, err
	}
	return in, in.runStatic(p, next)
}
