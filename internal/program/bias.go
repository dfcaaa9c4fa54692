package program

import "github.com/kerf-gnn/kerf/internal/device"

// bias is y = x + b.
type bias struct {
	rowWise
	bias *Tensor
}

// Bias adds a vector whose fresh values lie within ±bound.
func (b *Builder) Bias(name string, x *Node, bound float64) *Node {
	vector := b.Tensor(name, Vector, bound, x.Width)
	return b.add(bias{bias: vector}, []*Node{x}, vector)
}

// Forward implements Op. db = Σ_rows g.
func (op bias) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	return c.Backend.Affine(in[0], nil, c.weights(op.bias)), func(g device.Matrix) ([]device.Matrix, error) {
		return []device.Matrix{c.Backend.BiasGrad(g, c.gradient(op.bias))}, nil
	}, nil
}

func (op bias) Emit(e *Emitter, in []string) string { return e.Apply("Add", in[0], e.held(op.bias)) }
