// Package autodiff turns a program into a Gorgonia graph. Gorgonia derives the backward pass,
// adds up the gradients of a value that has several readers, and orders it all on a tape; the program's ops compute.
package autodiff

import (
	"fmt"
	"runtime"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/program"
)

// Tape runs one program forward and backward, any number of times.
type Tape struct {
	program *program.Program
	machine gorgonia.VM
	handles *handles

	// The rest belongs to one run.
	pass      *program.Pass
	values    program.Values
	loss      program.Loss
	backwards []program.Backward
	terms     [][]device.Matrix // by node, the gradients of its inputs
	// err is the cause of a failed run; Gorgonia's own error hides it from errors.Is.
	err error
}

// New compiles all of a program but its static nodes.
func New(p *program.Program) (*Tape, error) {
	t := &Tape{
		program: p, handles: &handles{Engine: tensor.StdEng{}},
		backwards: make([]program.Backward, len(p.Nodes)), terms: make([][]device.Matrix, len(p.Nodes)),
	}
	graph := gorgonia.NewGraph()
	// All parameters are one input, whose gradient is empty: the ops write the real one. To
	// ask for it makes Gorgonia run the backward pass of whatever depends on a parameter.
	weights := gorgonia.NewMatrix(graph, tensor.Float32, gorgonia.WithName("weights"), gorgonia.WithValue(t.handles.of(nil)))
	applied, previous := make(gorgonia.Nodes, len(p.Nodes)), weights
	for _, node := range p.Nodes[p.Static:] {
		inputs := gorgonia.Nodes{previous}
		for _, input := range node.In {
			if input.Learned {
				inputs = append(inputs, applied[input.Index])
			}
		}
		if len(node.Params) > 0 {
			inputs = append(inputs, weights)
		}
		var err error
		if previous, err = gorgonia.ApplyOp(t.forwardOp(node, len(inputs)), inputs...); err != nil {
			return nil, fmt.Errorf("build node %d of the model: %w", node.Index, err)
		}
		applied[node.Index] = previous
	}
	seed, err := gorgonia.ApplyOp(t.op("loss", 1, t.lossGradient), previous)
	if err != nil {
		return nil, fmt.Errorf("build the loss: %w", err)
	}
	gradients, err := gorgonia.Backpropagate(gorgonia.Nodes{previous}, gorgonia.Nodes{seed}, gorgonia.Nodes{weights})
	if err != nil {
		return nil, fmt.Errorf("differentiate the model: %w", err)
	}
	t.machine = gorgonia.NewTapeMachine(graph.SubgraphRoots(gradients...), gorgonia.WithEngine(t.handles))
	return t, nil
}

func (t *Tape) lossGradient([]gorgonia.Value) (device.Matrix, error) {
	return t.loss(t.values[t.program.Output().Index])
}

// Run takes over the values that the static nodes left, and fills pass.Gradient. After
// an error the back end holds the abandoned matrices until it is reset.
func (t *Tape) Run(pass *program.Pass, values program.Values, loss program.Loss) error {
	t.pass, t.values, t.loss, t.err = pass, values, loss, nil
	t.handles.reset(pass.Backend)
	defer t.machine.Reset()
	if err := t.machine.RunAll(); t.err == nil {
		return err
	}
	return t.err
}

// Close frees the tape.
func (t *Tape) Close() error {
	// The machine's ops point back at it, and a cycle with a finalizer is never collected, nor the features that it reaches.
	runtime.SetFinalizer(t.machine, nil)
	return t.machine.Close()
}
