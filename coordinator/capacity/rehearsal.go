package capacity

import (
	"cmp"
	"slices"
	"sync"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/shapes"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
)

// rehearsal runs a job's programs on a back end of shapes, where nothing can fail. It is their program.Shard, and has only counts.
type rehearsal struct {
	Job
	share   Share
	backend *shapes.Device
	rows    []float64 // by type, that the batch has so far

	halos     map[int]float64 // the most rows that have crossed at each width
	objective task.Footprint
}

func (r *rehearsal) load() (features []device.Matrix) {
	for _, t := range r.types(r.share) {
		if t.sparse {
			features = append(features, r.backend.Sparse(int(t.nodes), t.width, int(t.values)))
		} else if onHost := r.Memory.FeaturesOnHost; onHost > 0 {
			features = append(features, r.backend.Cached(int(t.nodes), t.width, 1-onHost))
		} else {
			features = append(features, r.backend.Dense(int(t.nodes), t.width))
		}
	}
	return features
}

func (r *rehearsal) view(features []device.Matrix, spec program.Spec, dropout program.Rates) *program.View {
	if spec.Labels > 0 { // the table from which each pass picks them
		r.backend.Resident(int(r.trainingRows(r.share)), spec.Labels)
	}
	v, _ := program.NewView(spec, r, program.Setting{
		Backend: r.backend, Features: features, Sparse: r.Graph.Sparse, Rows: r.Graph.Counts.Nodes, Dropout: dropout, Fanout: r.Fanout,
		Hosts: r.Hosts && r.Memory.Least == 0,
	})
	return v.Showing(func(rows []int32) device.Matrix {
		if rows == nil {
			return r.backend.Dense(int(r.examples(r.share)), spec.Labels)
		}
		return r.backend.Dense(len(rows), spec.Labels)
	})
}

// prepare has a teacher, if there is one, give its outputs, and returns the view that training uses.
func (r *rehearsal) prepare() *program.View {
	features := r.load()
	defer program.Values(features).Release()
	if r.Distillation != nil {
		teacher := r.view(features, r.Distillation.Teacher, program.Rates{})
		evaluate(teacher)
		teacher.Release()
	}
	return r.view(features, r.Model, r.Dropout)
}

// spareWeights spares a search over many plans the clearing of a large model's weights for each.
var spareWeights = sync.Pool{New: func() any { return new([]float32) }}

// weightsOf returns weights that are hardly touched, and so take no memory. They go back to spareWeights.
func weightsOf(v *program.View) *[]float32 {
	weights := spareWeights.Get().(*[]float32)
	if cap(*weights) < v.Layout.Size {
		*weights = make([]float32, v.Layout.Size)
	}
	*weights = (*weights)[:v.Layout.Size]
	return weights
}

func evaluate(v *program.View) {
	weights := weightsOf(v)
	defer spareWeights.Put(weights)
	outputs, _ := v.Outputs(*weights)
	outputs.Release()
}

func (r *rehearsal) step(v *program.View) {
	work, s := r.Task.Task(), r.share
	counts := task.Counts{Rows: int(r.examples(s)), Edges: int(s.Edges), BatchEdges: int(s.Edges), Nodes: r.Graph.Examples(), Distils: r.Distillation != nil}
	counts.OnCards = !r.backend.Tiled && !r.Hosts
	if r.Fanout != nil {
		seeds := counts.Nodes
		if !counts.Distils && work.Traits().Supervised {
			seeds = r.Graph.TrainNodes
		}
		counts.BatchEdges = counts.Rows * min(r.BatchSize, seeds) / counts.Nodes
	}
	in, _ := v.Input(1, make([]int32, min(counts.BatchEdges*max(work.Traits().RowsPerSeed, 1), counts.Rows)))
	defer in.Release()
	pass, weights := in.Pass, weightsOf(v)
	defer spareWeights.Put(weights)
	pass.Weights = *weights
	pass.Gradient, pass.AllReduce = pass.Weights, func([]float64) error { return nil }
	if v.Hosts {
		pass.RemoteGradient = pass.Weights
	}
	_, _ = v.Differentiate(&pass, in.Values, v.Static, func(outputs device.Matrix) (gradient device.Matrix, _ error) {
		if r.Model.Labels > 0 && r.Fanout == nil { // the loss reads a copy of the rows that hide their labels
			defer r.backend.Dense(int(r.trainingRows(s)/2), outputs.Cols()).Release()
		}
		gradient, r.objective = work.Rehearse(r.backend, outputs, counts)
		r.crosses(gradient.Cols(), float64(r.objective.HaloRows))
		return gradient, nil
	})
}

func (r *rehearsal) crosses(width int, rows float64) { r.halos[width] = max(r.halos[width], rows) }

// block returns that of a hop for each of the weightings' relations.
func (r *rehearsal) block(targets, own []float64, hops map[int]hop, weightings []program.Weighting) program.Block {
	block := program.NewBlock(make([]int, len(own)), make([]int, len(own)))
	for nodeType := range own {
		block.Targets[nodeType], block.Own[nodeType] = int(targets[nodeType]), int(own[nodeType])
	}
	for _, weighting := range weightings {
		h, s := hops[weighting.Relation], r.relation(r.share, weighting.Relation)
		block.Halos[weighting.Relation], block.Remotes[weighting] = halo{r, h}, halo{r, h}
		counts := shapes.Counts{
			Targets: block.Targets[s.to], Own: block.Own[s.from] + weighting.Stacked(block.Targets[s.to]), Halo: int(h.halo),
			Edges: int(h.edges + h.targets), LargestDegree: int(min(s.LargestDegree, h.edges)),
			InFile: r.Fanout == nil && r.edgesInFile(r.share),
		}
		if r.Memory.Turns > 1 && weighting.Weighs() {
			block.Graphs[weighting] = r.inTurns(h, counts)
		} else {
			block.Graphs[weighting] = r.backend.GraphOf(counts)
		}
	}
	return block
}

// inTurns divides a hop's halo. The first turn stands for all edges.
func (r *rehearsal) inTurns(h hop, counts shapes.Counts) program.Turns {
	h.halo, h.served = h.halo/float64(r.Memory.Turns), h.served/float64(r.Memory.Turns)
	counts.Halo = int(h.halo)
	turns := program.Turns{{Halo: halo{r, h}, Edges: r.backend.GraphOf(counts)}}
	for len(turns) < r.Memory.Turns {
		edges := r.backend.GraphOf(shapes.Counts{Targets: counts.Targets, Own: counts.Halo})
		turns = append(turns, program.Turn{Halo: halo{r, h}, Edges: edges})
	}
	return turns
}

// allRows returns the worker's, by type.
func (r *rehearsal) allRows() (rows []float64) {
	for _, t := range r.types(r.share) {
		rows = append(rows, t.nodes)
	}
	return rows
}

func (r *rehearsal) Whole(weightings []program.Weighting) (program.Block, error) {
	hops := map[int]hop{}
	for _, relation := range program.Relations(weightings) {
		s := r.relation(r.share, relation)
		hops[relation] = hop{targets: s.Nodes, halo: s.Halo, served: s.Served, edges: s.Edges}
	}
	return r.block(r.allRows(), r.allRows(), hops, weightings), nil
}

func (r *rehearsal) Restart(nodeType int, rows []int32) {
	r.rows = make([]float64, len(r.allRows()))
	r.rows[nodeType] = float64(len(rows))
}

func (r *rehearsal) Widen(fanout int, _ keyed.Key, inPlace bool, weightings []program.Weighting) (program.Block, [][]int32, error) {
	targets, own, hops := r.rows, slices.Clone(r.rows), map[int]hop{}
	for _, relation := range program.Relations(weightings) {
		s := r.relation(r.share, relation)
		hops[relation] = s.around(targets[s.to], own[s.from], fanout)
		own[s.from] = hops[relation].own
	}
	if inPlace {
		own = r.allRows()
	} else {
		r.rows = own
	}
	block, rows := r.block(targets, own, hops, weightings), make([][]int32, len(own))
	block.InPlace = inPlace
	for nodeType, count := range r.rows {
		rows[nodeType] = make([]int32, int(count))
	}
	return block, rows, nil
}

func (r *rehearsal) WholeHalo() (program.Halo, error) {
	if r.Graph.Schema.Typed() || r.Memory.FeaturesOnHost > 0 || r.share.Halo > program.MostHeldHalo*r.share.Nodes {
		return nil, nil
	}
	return halo{r, hop{halo: r.share.Halo, served: r.share.Served}}, nil
}

func (r *rehearsal) WidenWithin(fanout int, _ keyed.Key, weightings []program.Weighting, held program.Halo) (program.Block, [][]int32) {
	h := r.relation(r.share, 0).around(r.rows[0], r.rows[0], fanout)
	h.halo = r.share.Halo
	block := r.block(r.rows, r.allRows(), map[int]hop{0: h}, weightings)
	block.Halos[0], block.InPlace = held, true
	return block, [][]int32{make([]int32, int(r.rows[0]))}
}

func (*rehearsal) Numbers(int, []int32) []int32 { return nil }

// Chunks returns only one, which stands for the largest.
func (r *rehearsal) Chunks(relation int) ([]int, error) {
	s := r.relation(r.share, relation)
	return []int{0, int(min(float64(cmp.Or(r.Memory.ChunkSize, program.ChunkSize))/(program.ChunkEdgesPerRow+s.Edges/max(s.Nodes, 1)), s.Nodes))}, nil
}

func (r *rehearsal) Store(nodeType, width int) (func(device.Matrix, int), func() device.Matrix) {
	store := r.backend.Dense(int(r.allRows()[nodeType]), width)
	return func(chunk device.Matrix, _ int) { r.backend.Read(chunk, 0, nil) }, func() device.Matrix { return store }
}

// halo implements program.Halo, and notes how many rows cross. As a program.Remote it takes all of them for near ones.
type halo struct {
	*rehearsal
	hop
}

func (h halo) Fetch(x device.Matrix) (device.Matrix, error) {
	h.crosses(x.Cols(), max(h.halo, h.served))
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
	returned := h.backend.Wrap(int(h.served), own.Cols(), nil, nil)
	return h.backend.Add(own, h.backend.Aggregate(edges, returned, h.backend.Wrap(0, own.Cols(), nil, nil))), nil
}

func (h halo) Near() program.Halo { return h }

func (halo) Routes(program.Need) (packed, dense program.Route, _ error) { return nil, nil, nil }

func (halo) Release() {}
