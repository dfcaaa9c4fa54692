package program

import "github.com/kerf-gnn/kerf/internal/device"

// linear is y = x·W.
type linear struct {
	rowWise
	weight *Tensor
	rows   Span // W, among the weight's values
}

// Linear returns x·weight.
func (b *Builder) Linear(x *Node, weight *Tensor) *Node {
	out := int(weight.Count() / int64(x.Width))
	product := func(x *Node, firstRow int) *Node {
		weight.used = weight.used && firstRow == 0 // each half sets the gradient of its own rows
		y := b.add(linear{weight: weight, rows: Span{firstRow * out, x.Width * out}}, []*Node{x}, weight)
		y.Width = out
		return y
	}
	if x.halves == nil {
		return product(x, 0)
	}
	return b.Add(product(x.halves[0], 0), product(x.halves[1], x.halves[0].Width))
}

// Dense is the torch.nn.Linear of the given name: x·W + b.
func (b *Builder) Dense(name string, x *Node, out int) *Node {
	bound := Kaiming(x.Width)
	return b.Bias(name+".bias", b.Linear(x, b.Weight(name+".weight", x.Width, out, bound)), bound)
}

// Forward implements Op. dW = xᵀ·g and dx = g·Wᵀ.
func (op linear) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	x, w := in[0], op.rows.In(c.weights(op.weight))
	return c.Backend.Linear(c.save(x), c.Rows, w), func(g device.Matrix) ([]device.Matrix, error) {
		if !c.node.In[0].Learned {
			w = nil
		}
		return []device.Matrix{c.Backend.LinearGrad(x, g, w, op.rows.In(c.gradient(op.weight)))}, nil
	}, nil
}

func (op linear) Emit(e *Emitter, in []string) string {
	return e.Apply("MatMul", in[0], e.Floats(op.rows.In(op.weight.Span.In(e.weights)), op.rows.Len/e.width, e.width))
}
