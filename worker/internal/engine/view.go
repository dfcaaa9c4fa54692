package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/models"
)

// view is a model laid over a share. Its methods are collective.
type view interface {
	rows() labelling
	// program is the model as training runs it.
	program() models.Program
	// input returns what a training step needs for the logits of the given own
	// rows. A view that does not sample always gives all rows.
	input(step int, rows []int32) (*input, error)
	// logits runs the model on every row and all neighbours, without dropout.
	logits(weights []float32) (device.Matrix, error)
	release()
}

// newView is collective. dropped says that training drops input features.
func (e *Engine) newView(s *share, spec models.Spec, dropped bool) (view, error) {
	if e.assignment.Fanout != nil {
		return e.newSampledView(s, spec, dropped), nil
	}
	return e.newWholeView(s, spec, dropped)
}

// input is the graphs of one pass and its state after the first done steps.
type input struct {
	blocks  []steps.Block
	nodes   []int32
	state   steps.State
	done    int
	release func() // frees the graphs
}

func (in *input) pass(backend device.Backend, weights []float32) steps.Pass {
	return steps.Pass{Backend: backend, Weights: weights, Blocks: in.blocks, Nodes: in.nodes}
}

// runTo takes the state on, through the first count steps of chain.
func (in *input) runTo(pass steps.Pass, chain []steps.Step, count int) (err error) {
	in.state, err = steps.Run(pass, chain[in.done:], count-in.done, in.state)
	in.done = count
	return err
}

// wholeView computes all rows of a layer at once.
type wholeView struct {
	labelling
	backend device.Backend
	model   models.Program
	start   input // which no pass changes
}

func (e *Engine) newWholeView(s *share, spec models.Spec, dropped bool) (*wholeView, error) {
	if spec.Weighting().Loops() {
		if err := s.checkEdges(len(s.nodes), "self loops"); err != nil {
			return nil, err
		}
	}
	v := &wholeView{
		labelling: s.labelling, backend: e.backend,
		model: spec.Program(models.Input{Sparse: s.sparse, Dropped: dropped, Reused: true}),
		start: input{nodes: s.nodes, state: steps.State{X: s.features.Retain()}, release: func() {}},
	}
	if spec.NeedsEdges() {
		graph := e.backend.Graph(device.Edges{
			Adjacency: spec.Weighting().Apply(s.adjacency, s.degrees),
			Own:       len(s.nodes), Halo: len(s.sources.owners), Nodes: s.sources.nodes,
		})
		v.start.blocks = slices.Repeat([]steps.Block{{Graph: graph, Halo: s.halo}}, spec.Layers)
	}
	if dropped {
		return v, nil
	}
	if err := v.start.runTo(v.start.pass(e.backend, nil), v.model.Steps, v.model.Prelude); err != nil {
		return nil, err
	}
	e.backend.Settle(v.start.state.X)
	return v, nil
}

func (v *wholeView) rows() labelling         { return v.labelling }
func (v *wholeView) program() models.Program { return v.model }

func (v *wholeView) input(int, []int32) (*input, error) {
	in := v.start
	in.state.Retain()
	return &in, nil
}

func (v *wholeView) logits(weights []float32) (device.Matrix, error) {
	in, _ := v.input(0, nil)
	err := in.runTo(in.pass(v.backend, weights), v.model.Steps, len(v.model.Steps))
	return in.state.X, err
}

func (v *wholeView) release() {
	v.start.state.Release()
	if v.start.blocks != nil {
		v.start.blocks[0].Graph.Release()
	}
}
