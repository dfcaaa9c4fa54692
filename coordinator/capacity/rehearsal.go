package capacity

import (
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
	rows    float64 // that the batch has so far

	halos     map[int]float64 // the most rows that have crossed at each width
	objective task.Footprint
}

func (r *rehearsal) load() device.Matrix {
	if r.Graph.Sparse {
		return r.backend.Sparse(int(r.share.Nodes), r.Model.Features, int(r.share.FeatureValues))
	}
	return r.backend.Dense(int(r.share.Nodes), r.Model.Features)
}

func (r *rehearsal) view(features device.Matrix, spec program.Spec, dropout program.Rates) *program.View {
	if spec.Labels > 0 { // the table from which each pass picks them
		r.backend.Dense(int(r.trainingRows(r.share)), spec.Labels)
	}
	v, _ := program.NewView(spec, r, program.Setting{
		Backend: r.backend, Features: features, Sparse: r.Graph.Sparse, Dropout: dropout, Fanout: r.Fanout,
	})
	return v.Showing(func(rows []int32) device.Matrix {
		if rows == nil {
			return r.backend.Dense(int(r.share.Nodes), spec.Labels)
		}
		return r.backend.Dense(len(rows), spec.Labels)
	})
}

// prepare has a teacher, if there is one, give its outputs, and returns the view that training uses.
func (r *rehearsal) prepare() *program.View {
	features := r.load()
	defer features.Release()
	if r.Distillation != nil {
		teacher := r.view(features, r.Distillation.Teacher, program.Rates{})
		evaluate(teacher)
		teacher.Release()
	}
	return r.view(features, r.Model, r.Dropout)
}

// weightsOf returns weights that are hardly touched, and so take no memory.
func weightsOf(v *program.View) []float32 { return make([]float32, v.Layout.Size) }

func evaluate(v *program.View) {
	outputs, _ := v.Outputs(weightsOf(v))
	outputs.Release()
}

func (r *rehearsal) step(v *program.View) {
	work, s := r.Task.Task(), r.share
	counts := task.Counts{Rows: int(s.Nodes), Edges: int(s.Edges), BatchEdges: int(s.Edges), Nodes: r.Graph.Nodes, Distils: r.Distillation != nil}
	if r.Fanout != nil {
		seeds := r.Graph.Nodes
		if !counts.Distils && work.Traits().Supervised {
			seeds = r.Graph.TrainNodes
		}
		counts.BatchEdges = counts.Rows * min(r.BatchSize, seeds) / r.Graph.Nodes
	}
	in, _ := v.Input(1, make([]int32, min(counts.BatchEdges*max(work.Traits().RowsPerSeed, 1), counts.Rows)))
	defer in.Release()
	pass := in.Pass
	pass.Weights = weightsOf(v)
	pass.Gradient, pass.AllReduce = pass.Weights, func([]float64) error { return nil }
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

func (r *rehearsal) block(h hop, inPlace bool, weightings []program.Weighting) program.Block {
	block := program.Block{
		Graphs: map[program.Weighting]device.Graph{}, Halo: halo{r, h}, Targets: int(h.targets), Own: int(h.own), InPlace: inPlace,
	}
	for _, weighting := range weightings {
		block.Graphs[weighting] = r.backend.GraphOf(shapes.Counts{
			Targets: block.Targets, Own: block.Own, Halo: int(h.halo), Edges: int(h.edges + h.targets),
			LargestDegree: int(min(r.share.LargestDegree, h.edges)),
		})
	}
	return block
}

func (r *rehearsal) Whole(weightings []program.Weighting) (program.Block, error) {
	s := r.share
	return r.block(hop{targets: s.Nodes, own: s.Nodes, halo: s.Halo, served: s.Served, edges: s.Edges}, false, weightings), nil
}

func (r *rehearsal) Restart(rows []int32) { r.rows = float64(len(rows)) }

func (r *rehearsal) Widen(fanout int, _ keyed.Key, inPlace bool, weightings []program.Weighting) (program.Block, []int32, error) {
	h := r.share.around(r.rows, fanout)
	if inPlace {
		h.own = r.share.Nodes
	} else {
		r.rows = h.own
	}
	return r.block(h, inPlace, weightings), make([]int32, int(r.rows)), nil
}

func (*rehearsal) Numbers([]int32) []int32 { return nil }

// Chunks returns only one, which stands for the largest.
func (r *rehearsal) Chunks() ([]int, error) {
	s := r.share
	return []int{0, int(min(program.ChunkSize/(program.ChunkEdgesPerRow+s.Edges/max(s.Nodes, 1)), s.Nodes))}, nil
}

func (r *rehearsal) Store(width int) (func(device.Matrix, int), func() device.Matrix) {
	store := r.backend.Dense(int(r.share.Nodes), width)
	return func(chunk device.Matrix, _ int) { r.backend.Read(chunk, 0, nil) }, func() device.Matrix { return store }
}

// halo implements program.Halo, and notes how many rows cross.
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

func (halo) Release() {}
