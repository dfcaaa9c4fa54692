package capacity

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/shapes"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
)

// rehearsal makes an engine's calls on a back end of shapes, none of which can fail.
type rehearsal struct {
	Job
	backend   *shapes.Device
	halos     map[int]float64 // the most rows that have crossed at each width
	objective struct{ host, device float64 }
}

// view is a model laid over a share, as the engine's is.
type view struct {
	*rehearsal
	share    Share
	spec     program.Spec
	program  *program.Program
	pass     program.Pass
	features device.Matrix  // if it samples
	static   program.Values // if it does not
}

func (r *rehearsal) load(s Share) device.Matrix {
	if r.Graph.Sparse {
		return r.backend.Sparse(int(s.Nodes), r.Model.Features, int(s.FeatureValues))
	}
	return r.backend.Dense(int(s.Nodes), r.Model.Features)
}

// prepare has a teacher, if there is one, give its outputs, and returns the view that training uses.
func (r *rehearsal) prepare(s Share) *view {
	features := r.load(s)
	if r.Distillation != nil {
		teacher := r.view(features.Retain(), s, r.Distillation.Teacher, program.Rates{})
		teacher.outputs().Release()
		teacher.release()
	}
	return r.view(features, s, r.Model, r.Dropout)
}

// view takes over features.
func (r *rehearsal) view(features device.Matrix, s Share, spec program.Spec, dropout program.Rates) *view {
	weights := make([]float32, spec.Layout().Size) // hardly touched
	v := &view{rehearsal: r, share: s, spec: spec, pass: program.Pass{Backend: r.backend, Weights: weights}}
	options := program.Options{Schedule: program.Sampled, Sparse: r.Graph.Sparse, Dropout: dropout}
	if r.Fanout != nil {
		v.program, v.features = program.Compile(spec, options), features
		return v
	}
	options.Schedule = program.Repeated
	v.program = program.Compile(spec, options)
	whole := v.block(hop{targets: s.Nodes, own: s.Nodes, halo: s.Halo, served: s.Served, edges: s.Edges}, false)
	v.pass.Blocks, v.static = slices.Repeat([]program.Block{whole}, v.program.Hops()), v.program.Start(features)
	v.runStatic(&v.pass, v.static, 1)
	return v
}

func (v *view) runStatic(pass *program.Pass, values program.Values, from int) {
	_ = v.program.Run(pass, values, from, v.program.Static)
	values.Each(v.backend.Materialise)
}

func (v *view) release() {
	if v.features != nil {
		v.features.Release()
	}
	v.static.Release()
	releaseBlocks(v.pass.Blocks)
}

func releaseBlocks(blocks []program.Block) {
	for _, block := range blocks {
		block.Release()
		clear(block.Graphs) // a whole graph's block stands at every hop
	}
}

func (v *view) block(h hop, inPlace bool) program.Block {
	if inPlace {
		h.own = v.share.Nodes
	}
	block := program.Block{
		Graphs: map[program.Weighting]device.Graph{}, Halo: halo{v.rehearsal, h},
		Targets: int(h.targets), Own: int(h.own), InPlace: inPlace,
	}
	for _, weighting := range v.program.Weightings {
		block.Graphs[weighting] = v.backend.GraphOf(shapes.Counts{
			Targets: block.Targets, Own: block.Own, Halo: int(h.halo), Edges: int(h.edges + h.targets),
			LargestDegree: int(min(v.share.LargestDegree, h.edges)),
		})
	}
	return block
}

func (v *view) step() {
	p, pass, values, edges := v.program, v.pass, v.static.Clone(), v.share.Edges
	if v.Fanout != nil {
		edges = v.seeds(v.share)
		rows := min(edges*float64(max(task.Of(v.Task.Name).Traits().RowsPerSeed, 1)), v.share.Nodes)
		for i := range p.Hops() {
			h, inPlace := v.share.around(rows, v.Fanout[min(i, len(v.Fanout)-1)]), i == p.Hops()-1 && p.StartsInPlace()
			pass.Blocks = append(pass.Blocks, v.block(h, inPlace))
			if !inPlace {
				rows = h.own
			}
		}
		defer releaseBlocks(pass.Blocks)
		var next int
		values, next, _ = p.Select(&pass, p.Start(v.features), make([]int32, int(rows)), 1, len(p.Nodes))
		v.runStatic(&pass, values, next)
	}
	pass.Gradient, pass.AllReduce = pass.Weights, func([]float64) error { return nil }
	_, _ = p.Differentiate(&pass, values, p.Static, func(outputs device.Matrix) (device.Matrix, error) {
		width := outputs.Cols()
		gradient, held := task.Of(v.Task.Name).Rehearse(v.backend, outputs, task.Counts{
			Rows: int(v.share.Nodes), Edges: int(v.share.Edges), BatchEdges: int(edges), Nodes: v.Graph.Nodes, Distils: v.Distillation != nil,
		})
		v.objective.host, v.objective.device = float64(held.Host), float64(held.Device)
		v.halos[width] = max(v.halos[width], float64(held.HaloRows))
		return gradient, nil
	})
}

// seeds returns how many of a batch's a worker has.
func (j Job) seeds(s Share) float64 {
	seeds := j.Graph.Nodes
	if j.Distillation == nil && task.Of(j.Task.Name).Traits().Supervised {
		seeds = j.Graph.TrainNodes
	}
	return s.Nodes * float64(min(j.BatchSize, seeds)) / float64(j.Graph.Nodes)
}

// outputs runs the model on every row.
func (v *view) outputs() device.Matrix {
	p, pass, values := v.program, v.pass, v.static.Clone()
	if v.Fanout == nil {
		_ = p.Run(&pass, values, p.Static, len(p.Nodes))
	} else {
		p = program.Compile(v.spec, program.Options{Schedule: program.Layered, Sparse: v.Graph.Sparse})
		values = v.layered(p)
	}
	v.backend.Materialise(values[p.Output().Index])
	return values[p.Output().Index]
}

// layered runs one chunk between each two cuts: one with the largest hub in it.
func (v *view) layered(p *program.Program) program.Values {
	s, pass, whole := v.share, v.pass, p.Start(v.features.Retain())
	chunk := s.around(min(program.ChunkSize/(program.ChunkEdgesPerRow+s.Edges/max(s.Nodes, 1)), s.Nodes), graph.EveryNeighbour)
	v.backend.Trim()
	_ = p.Run(&pass, whole, 1, p.Cut(1))
	for from := p.Cut(1); from < len(p.Nodes); from = p.Cut(from + 1) {
		to, stores := p.Cut(from+1), make(program.Values, len(whole))
		weighting, _ := p.Nodes[from].Reads()
		block, rows := v.block(chunk, weighting.ReadsInPlace()), chunk.own
		if block.InPlace {
			rows = chunk.targets
		}
		for _, node := range p.LiveAfter(from, to) {
			stores[node.Index] = v.backend.Dense(int(s.Nodes), node.Width)
		}
		values, _ := p.RunChunk(&pass, block, whole, make([]int32, int(rows)), from, to)
		whole.Drop(p.Nodes, to)
		for _, node := range p.LiveAfter(from, to) {
			v.backend.Read(values[node.Index], 0, nil)
			whole[node.Index] = stores[node.Index]
		}
		values.Release()
		block.Release()
		v.backend.Trim()
	}
	return whole
}

// halo implements program.Halo, and notes how many rows cross.
type halo struct {
	*rehearsal
	hop
}

func (h halo) Fetch(x device.Matrix) (device.Matrix, error) {
	h.halos[x.Cols()] = max(h.halos[x.Cols()], h.halo, h.served)
	return h.backend.Wrap(int(h.halo), x.Cols(), nil, nil), nil
}

func (h halo) Return(own, others device.Matrix) (device.Matrix, error) {
	h.backend.Read(others, 0, nil)
	others.Release()
	if h.served == 0 {
		return own, nil
	}
	edges := h.backend.GraphOf(shapes.Counts{Targets: own.Rows(), Edges: int(h.served)})
	defer edges.Release()
	returned := h.backend.Aggregate(edges, h.backend.Wrap(int(h.served), own.Cols(), nil, nil), h.backend.Wrap(0, own.Cols(), nil, nil))
	return h.backend.Add(own, returned), nil
}
