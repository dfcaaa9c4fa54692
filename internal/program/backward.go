package program

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
)

// Loss takes over a program's output, and returns the loss's gradient with respect to it.
type Loss func(output device.Matrix) (device.Matrix, error)

// Accumulate takes over two gradients of one value, of which either may be nil, and returns their sum.
func Accumulate(backend device.Backend, a, b device.Matrix) device.Matrix {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.Rows() < b.Rows():
		return backend.Add(b, a)
	}
	return backend.Add(a, b)
}

// Differentiate runs the nodes from an Index on, and then back, and returns the features' gradient if they
// are Learned. Workers use a Gorgonia tape; this plain walk checks that, and serves where nothing is computed.
func (p *Program) Differentiate(pass *Pass, values Values, from int, loss Loss) (_ device.Matrix, err error) {
	backwards, gradients := make([]Backward, len(p.Nodes)), make(Values, len(p.Nodes))
	for _, node := range p.Nodes[from:] {
		if backwards[node.Index], err = p.Forward(pass, values, node); err != nil {
			return nil, err
		}
	}
	last := p.Output().Index
	if gradients[last], err = loss(values[last]); err != nil {
		return nil, err
	}
	for index, backward := range slices.Backward(backwards) {
		if backward == nil {
			continue
		}
		terms, err := backward(gradients[index])
		if err != nil {
			return nil, err
		}
		for i, input := range p.Nodes[index].In {
			if input.Learned {
				gradients[input.Index] = Accumulate(pass.Backend, gradients[input.Index], terms[i])
			}
		}
	}
	return gradients[0], nil
}
