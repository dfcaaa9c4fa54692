package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/backend"
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// share is this worker's rows of the graph as one stage of the run sees it.
type share struct {
	*partition.Local
	halo     *halo
	features backend.Matrix
	sparse   bool
}

// join builds the share that the given stage sees. It is collective.
func (e *Engine) join(parts []*partition.Part, stage dataset.Stage) (*share, error) {
	a := &e.assignment
	local := partition.Join(parts, partition.View{Stage: stage, Inductive: a.Inductive, DropCut: a.DropCut, Owners: a.Owners})
	a.Scaling.Apply(&local.Features)
	s := &share{Local: local, features: e.device.Load(local.Features), sparse: local.Features.Sparse()}
	local.Features = dataset.Features{}
	rows := rowsByNode(local.Nodes)
	var err error
	s.halo, err = newHalo(e.peers, e.device, local.Halo, local.HaloOwners, func(node int32) int32 { return rows[node] })
	return s, err
}

func rowsByNode(nodes []int32) []int32 {
	if len(nodes) == 0 {
		return nil
	}
	rows := make([]int32, slices.Max(nodes)+1)
	for row, node := range nodes {
		rows[node] = int32(row)
	}
	return rows
}

// view is a model laid over a share, ready for passes over all its rows.
type view struct {
	nodes, labels []int32
	splits        []dataset.Split

	program models.Program
	blocks  []steps.Block
	// start is the state after the first done steps, which no pass changes.
	start steps.State
	done  int
}

// newView is collective. dropped says that passes may drop input features.
func (e *Engine) newView(s *share, spec models.Spec, dropped bool) (*view, error) {
	v := &view{
		nodes: s.Nodes, labels: s.Labels, splits: s.Splits,
		program: spec.Program(models.Input{Sparse: s.sparse, Dropped: dropped, Reused: true}),
		start:   steps.State{X: s.features.Retain()},
	}
	if weighting := spec.Weighting(); weighting != steps.NoEdges {
		degrees := steps.Degrees(s.Adjacency)
		ofHalo, err := s.halo.values(degrees)
		if err != nil {
			return nil, err
		}
		graph := e.device.Graph(backend.Edges{
			Adjacency: weighting.Apply(s.Adjacency, append(degrees, ofHalo...)),
			Own:       len(s.Nodes), Halo: len(s.Halo), Nodes: slices.Concat(s.Nodes, s.Halo),
		})
		v.blocks = slices.Repeat([]steps.Block{{Graph: graph, Halo: s.halo}}, spec.Layers)
	}
	if dropped {
		return v, nil
	}
	var err error
	v.done = v.program.Prelude
	if v.start, err = steps.Run(v.pass(e.device, nil), v.program.Steps, v.done, v.start); err != nil {
		return nil, err
	}
	e.device.Settle(v.start.X)
	return v, nil
}

func (v *view) pass(device backend.Backend, weights []float32) steps.Pass {
	return steps.Pass{Backend: device, Weights: weights, Blocks: v.blocks, Nodes: v.nodes}
}

// runTo returns the state after the program's first count steps.
func (v *view) runTo(pass steps.Pass, count int) (steps.State, error) {
	return steps.Run(pass, v.program.Steps[v.done:], count-v.done, v.start.Retain())
}

// logits runs the whole model without dropout.
func (v *view) logits(device backend.Backend, weights []float32) (backend.Matrix, error) {
	state, err := v.runTo(v.pass(device, weights), len(v.program.Steps))
	return state.X, err
}

func (v *view) release() {
	v.start.Release()
	if v.blocks != nil {
		v.blocks[0].Graph.Release()
	}
}
