package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/spread"
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/models"
)

// everyNeighbour is the fan-out that samples nothing away.
const everyNeighbour = -1

// draw returns up to fanout of the edges of each given row, without
// replacement. The choice depends on key and on the row's global number alone.
func (s *share) draw(rows []int32, fanout int, key keyed.Key) dataset.Adjacency {
	whole := &s.adjacency
	drawn := dataset.Adjacency{Offsets: make([]int32, len(rows)+1)}
	for i, row := range rows {
		count := whole.Offsets[row+1] - whole.Offsets[row]
		if fanout != everyNeighbour {
			count = int32(min(int(count), fanout))
		}
		drawn.Offsets[i+1] = drawn.Offsets[i] + count
	}
	if drawn.Sources = make([]int32, drawn.Offsets[len(rows)]); whole.Weights != nil {
		drawn.Weights = make([]float32, len(drawn.Sources))
	}
	const leastRows = 2048
	spread.Over(len(rows), leastRows, func(first, end int) {
		// The edges are chosen first and read afterwards, so that the cache misses overlap.
		for i := first; i < end; i++ {
			choose(drawn.SourcesOf(i), whole.Offsets[rows[i]], whole.Offsets[rows[i]+1], key.Of(s.nodes[rows[i]]))
		}
		for at := drawn.Offsets[first]; at < drawn.Offsets[end]; at++ {
			edge := drawn.Sources[at]
			if drawn.Sources[at] = whole.Sources[edge]; whole.Weights != nil {
				drawn.Weights[at] = whole.Weights[edge]
			}
		}
	})
	return drawn
}

// choose fills chosen with distinct numbers from first up to end, by Floyd's algorithm.
func choose(chosen []int32, first, end int32, bits uint32) {
	spare := end - first - int32(len(chosen))
	for i := range int32(len(chosen)) {
		chosen[i] = first + spare + i
		if spare > 0 {
			candidate := first + int32(uint64(keyed.At(bits, i))*uint64(spare+i+1)>>32)
			if !slices.Contains(chosen[:i], candidate) {
				chosen[i] = candidate
			}
		}
	}
}

// sampledView computes, in each layer, only the rows that a batch needs.
type sampledView struct {
	*share
	backend  device.Backend
	peers    *peers
	frontier *frontier
	spec     models.Spec
	model    models.Program
	dropped  bool
	fanout   []int
	key      keyed.Key
}

func (e *Engine) newSampledView(s *share, spec models.Spec, dropped bool) *sampledView {
	s.features.Retain()
	return &sampledView{
		share: s, backend: e.backend, peers: e.peers, frontier: e.newFrontier(s.sources),
		spec: spec, model: spec.Program(models.Input{Sparse: s.sparse, Dropped: dropped, Narrowing: true}), dropped: dropped,
		fanout: e.assignment.Fanout, key: keyed.New(e.assignment.Seed, keyed.Sampling),
	}
}

func (v *sampledView) rows() labelling         { return v.labelling }
func (v *sampledView) program() models.Program { return v.model }
func (v *sampledView) release()                { v.features.Release() }

// layer is a block that is not on the device yet.
type layer struct {
	edges device.Edges
	halo  *halo
}

// widen draws the sources of the frontier's rows, and adds them to it. It is collective.
func (v *sampledView) widen(fanout int, key keyed.Key) (layer, error) {
	targets, weighting := v.frontier.rows, v.spec.Weighting()
	drawn := v.draw(targets, fanout, key)
	h, members, err := v.frontier.admit(drawn.Sources)
	if err != nil {
		return layer{}, err
	}
	edges := device.Edges{Own: len(v.frontier.rows), Halo: len(members)}
	var degrees []float32
	switch weighting {
	case steps.Mean:
		degrees = steps.Degrees(drawn)
	case steps.Symmetric:
		degrees = pick(v.degrees, slices.Concat(v.frontier.rows, members))
		v.compensate(&drawn, targets)
	case steps.Looped:
		edges.Nodes = pick(v.sources.nodes, slices.Concat(v.frontier.rows, members))
	}
	edges.Adjacency = weighting.Apply(drawn, degrees)
	return layer{edges, h}, nil
}

// compensate lets the drawn edges stand in for all, so that the expected sum is the whole one.
func (v *sampledView) compensate(drawn *dataset.Adjacency, targets []int32) {
	if drawn.Weights == nil {
		drawn.Weights = slices.Repeat([]float32{1}, len(drawn.Sources))
	}
	for i, row := range targets {
		weights := drawn.Weights[drawn.Offsets[i]:drawn.Offsets[i+1]]
		for e := range weights {
			weights[e] *= float32(len(v.adjacency.SourcesOf(int(row)))) / float32(len(weights))
		}
	}
}

// readInPlace turns the latest layer to a matrix with all own rows, which saves
// copying the frontier's. Attention cannot be read so, and nothing can be differentiated.
func (v *sampledView) readInPlace(l *layer) {
	rows, own := v.frontier.rows, int32(l.edges.Own)
	for i, source := range l.edges.Sources {
		if source < own {
			l.edges.Sources[i] = rows[source]
		} else {
			l.edges.Sources[i] = source - own + int32(len(v.nodes))
		}
	}
	l.edges.Own, l.halo.served = len(v.nodes), pick(rows, l.halo.served)
}

// place puts layers on the device, and returns the way to free them.
func place(backend device.Backend, layers ...layer) ([]steps.Block, func()) {
	blocks := make([]steps.Block, len(layers))
	for i, l := range layers {
		blocks[i] = steps.Block{Graph: backend.Graph(l.edges), Halo: l.halo}
	}
	return blocks, func() {
		for i, l := range layers {
			blocks[i].Graph.Release()
			l.halo.release()
		}
	}
}

func (v *sampledView) input(step int, rows []int32) (*input, error) {
	v.frontier.restart(rows)
	var layers []layer
	if v.spec.NeedsEdges() {
		layers = make([]layer, v.spec.Layers)
	}
	for hop := range layers {
		var err error
		rows = v.frontier.rows
		if layers[len(layers)-1-hop], err = v.widen(v.fanout[min(hop, len(v.fanout)-1)], v.key.With(step).With(hop)); err != nil {
			return nil, err
		}
	}
	in := &input{}
	prelude := v.model.Steps[:v.model.Prelude]
	if v.dropped || !slices.ContainsFunc(prelude, steps.ReadsNeighbours) {
		in.blocks, in.release = place(v.backend, layers...)
		in.nodes, in.state.X = pick(v.nodes, v.frontier.rows), v.backend.Select(v.features, v.frontier.rows)
		return in, nil
	}
	// The first layer begins by aggregating the features, so only its targets are ever copied.
	v.readInPlace(&layers[0])
	in.blocks, in.release = place(v.backend, layers...)
	in.nodes, in.state.X = pick(v.nodes, rows), v.features.Retain()
	if err := in.runTo(in.pass(v.backend, nil), v.model.Steps, len(prelude)); err != nil {
		return nil, err
	}
	v.backend.Settle(in.state.X)
	if in.state.Kept != nil {
		in.state.Kept.Release()
		in.state.Kept = v.backend.Select(v.features, rows)
	}
	return in, nil
}
