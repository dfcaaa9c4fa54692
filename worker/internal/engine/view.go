package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
)

// view is a model laid over a shard. Its methods are collective.
type view interface {
	rows() task.Rows
	// program is the model as training runs it.
	program() *program.Program
	// input returns what a training step needs for the outputs of the given own
	// rows. A view that does not sample always gives all rows.
	input(step int, rows []int32) (*input, error)
	// outputs runs the model on every row and all neighbours, without dropout.
	outputs(weights []float32) (device.Matrix, error)
	release()
}

// newView is collective.
func (e *Engine) newView(s *shard, spec program.Spec, dropout program.Rates) (view, error) {
	options := program.Options{Schedule: program.Repeated, Sparse: s.sparse, Dropout: dropout}
	if e.assignment.Fanout != nil {
		options.Schedule = program.Sampled
		return e.newSampledView(s, spec, options), nil
	}
	return e.newWholeView(s, program.Compile(spec, options))
}

// input is a pass without its weights, and the values that the program's static nodes have left.
type input struct {
	pass    program.Pass
	values  program.Values
	release func() // frees the blocks
}

// runStatic computes the static nodes from the given one on. No halo outlives it.
func (in *input) runStatic(p *program.Program, from int) error {
	if err := p.Run(&in.pass, in.values, from, p.Static); err != nil {
		return err
	}
	in.values.Each(in.pass.Backend.Materialise)
	return nil
}

// wholeView computes all rows of a layer at once.
type wholeView struct {
	known task.Rows
	model *program.Program
	start input // which no pass changes
	block program.Block
}

func (e *Engine) newWholeView(s *shard, p *program.Program) (*wholeView, error) {
	if p.SelfLoops() {
		if err := s.checkSelfLoops(); err != nil {
			return nil, err
		}
	}
	block := program.NewBlock(e.backend, program.Hop{
		Adjacency: s.adjacency, Own: len(s.Nodes), Halo: len(s.sources.owners),
		Degrees: func() []float32 { return s.degrees }, Nodes: func() []int32 { return s.sources.nodes },
	}, s.halo, p.Weightings...)
	v := &wholeView{known: s.Rows, model: p, block: block, start: input{
		pass:   program.Pass{Backend: e.backend, Blocks: slices.Repeat([]program.Block{block}, p.Hops()), Nodes: s.Nodes},
		values: p.Start(s.features.Retain()),
	}}
	return v, v.start.runStatic(p, 1)
}

func (v *wholeView) rows() task.Rows           { return v.known }
func (v *wholeView) program() *program.Program { return v.model }

func (v *wholeView) input(int, []int32) (*input, error) {
	return &input{pass: v.start.pass, values: v.start.values.Clone(), release: func() {}}, nil
}

func (v *wholeView) outputs(weights []float32) (device.Matrix, error) {
	pass, values := v.start.pass, v.start.values.Clone()
	pass.Weights = weights
	err := v.model.Run(&pass, values, v.model.Static, len(v.model.Nodes))
	return values[v.model.Output().Index], err
}

func (v *wholeView) release() {
	v.start.values.Release()
	v.block.Release()
}
