package engine

import (
	"slices"
	"sync"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/partition"
)

// numbering numbers the nodes that one worker reads: its own rows, then a halo.
type numbering struct {
	own    int
	nodes  []int32             // the global number of each source
	owners []int32             // of the halo's nodes, ascending
	index  func() *graph.Index // of nodes; a worker without peers may never need it
}

func newNumbering(own, halo, owners []int32) *numbering {
	n := &numbering{own: len(own), nodes: own, owners: owners}
	if len(halo) > 0 {
		n.nodes = slices.Concat(own, halo)
	}
	n.index = sync.OnceValue(func() *graph.Index { return graph.NewIndex(n.nodes) })
	return n
}

// number returns the source that has a global number, or -1.
func (n *numbering) number(node int32) int32 { return n.index().Find(node) }

// shard is this worker's rows of the graph as one stage of the run sees it.
type shard struct {
	task.Rows
	*frontier
	adjacency graph.Adjacency
	degrees   []float32 // of every source, in the whole graph
	halo      *halo
	features  device.Matrix
	sparse    bool
	byStage   [graph.Predicting + 1]int
}

// join builds the shard that the given stage sees. It is collective.
func (e *Engine) join(stage graph.Stage) (*shard, error) {
	a := &e.assignment
	local, err := partition.Join(e.parts, partition.View{Stage: stage, Inductive: a.Inductive, DropCut: a.DropCut, Owners: a.Owners})
	if err != nil {
		return nil, err
	}
	a.Scaling.Apply(&local.Features)
	if needsDense(a.Model) || a.Distillation != nil && needsDense(a.Distillation.Teacher) {
		local.Features = local.Features.ToDense()
	}
	s := &shard{
		Rows:      task.Rows{Nodes: local.Nodes, Labels: local.Labels, Targets: local.Targets, Splits: local.Splits},
		frontier:  e.newFrontier(newNumbering(local.Nodes, local.Halo, local.HaloOwners)),
		adjacency: local.Adjacency, degrees: local.Adjacency.Degrees(),
		features: e.backend.Load(local.Features), sparse: local.Features.Sparse(), byStage: local.ByStage,
	}
	s.halo, err = newHalo(e.peers, e.backend, local.Halo, local.HaloOwners, s.sources.number)
	if err != nil {
		return nil, err
	}
	ofHalo, err := s.halo.values(s.degrees)
	s.degrees = append(s.degrees, ofHalo...)
	return s, err
}

func needsDense(spec program.Spec) bool {
	return program.Compile(spec, program.Options{Sparse: true}).Dense
}

// view is a model laid over a shard, and what is known of the shard's rows.
type view struct {
	*program.View
	known  task.Rows
	labels *labelColumns // nil unless the model reads them
}

// newView is collective.
func (e *Engine) newView(s *shard, spec program.Spec, dropout program.Rates) (view, error) {
	v, err := program.NewView(spec, s, program.Setting{
		Backend: e.backend, Features: s.features, Sparse: s.sparse, Dropout: dropout,
		Fanout: e.assignment.Fanout, Key: keyed.New(e.assignment.Seed, keyed.Sampling),
	})
	return view{v, s.Rows, e.newLabelColumns(spec, s.Rows)}, err
}
