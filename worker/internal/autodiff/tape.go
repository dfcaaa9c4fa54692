// Package autodiff turns a chain of steps into a Gorgonia graph. Gorgonia
// derives the backward pass and its tape orders both; the steps compute.
package autodiff

import (
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// Loss takes over the logits and returns the loss's gradient with respect to them.
type Loss func(logits device.Matrix) (device.Matrix, error)

// Tape runs one chain forward and backward, any number of times.
type Tape struct {
	machine       gorgonia.VM
	x, kept, seed *gorgonia.Node

	pass *steps.Pass
	loss Loss
	// err is the cause of a failed run; Gorgonia's own error hides it from errors.Is.
	err error
}

// New compiles chain, whose first step is the first with weights.
func New(chain []steps.Step) (*Tape, error) {
	graph := gorgonia.NewGraph()
	input := func(name string) *gorgonia.Node {
		return gorgonia.NewMatrix(graph, tensor.Float32, gorgonia.WithShape(opaqueShape...), gorgonia.WithName(name))
	}
	t := &Tape{x: input("x"), kept: input("kept"), seed: input("seed")}
	current, kept := t.x, t.kept
	var keeper *forwardOp
	for i, step := range append(chain[:len(chain):len(chain)], lossStep{t}) {
		op := &forwardOp{node: node{tape: t, name: fmt.Sprintf("%d %T", i, step), arity: 1}, step: step}
		inputs := gorgonia.Nodes{current}
		if _, joining := step.(steps.Joining); joining {
			op.arity, op.keeper, op.keptLater = 2, keeper, steps.JoinsLater(chain[i+1:])
			inputs = append(inputs, kept)
		}
		var err error
		if current, err = gorgonia.ApplyOp(op, inputs...); err != nil {
			return nil, fmt.Errorf("build step %s: %w", op.name, err)
		}
		if _, keeps := step.(steps.Keep); keeps {
			kept, keeper = current, op
		}
	}
	gradients, err := gorgonia.Backpropagate(gorgonia.Nodes{current}, gorgonia.Nodes{t.seed}, gorgonia.Nodes{t.x})
	if err != nil {
		return nil, fmt.Errorf("differentiate the model: %w", err)
	}
	t.machine = gorgonia.NewTapeMachine(graph.SubgraphRoots(gradients...))
	return t, nil
}

// Run takes over state and fills pass.Gradient. After an error the back end
// holds the abandoned matrices until it is reset.
func (t *Tape) Run(pass *steps.Pass, state steps.State, loss Loss) error {
	t.pass, t.loss, t.err = pass, loss, nil
	defer t.machine.Reset()
	for input, matrix := range map[*gorgonia.Node]device.Matrix{t.x: state.X, t.kept: state.Kept, t.seed: nil} {
		if err := gorgonia.Let(input, &value{matrix: matrix, kept: matrix}); err != nil {
			return err
		}
	}
	if err := t.machine.RunAll(); t.err == nil {
		return err
	}
	return t.err
}

// Close frees the tape.
func (t *Tape) Close() error { return t.machine.Close() }

// lossStep ends the chain. Its result is not needed, only its gradient.
type lossStep struct{ tape *Tape }

func (s lossStep) Forward(_ *steps.Pass, logits, _ device.Matrix) (device.Matrix, steps.Backward, error) {
	gradient, err := s.tape.loss(logits)
	return nil, func(device.Matrix) (_, _ device.Matrix, _ error) { return gradient, nil, nil }, err
}
