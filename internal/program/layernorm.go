package program

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/program/onnx"
)

// layerNorm is y = x̂·γ + β, where x̂ is x with each row at mean 0 and variance 1.
type layerNorm struct {
	rowWise
	gamma, beta *Tensor
}

// LayerNorm is the torch.nn.LayerNorm of the given name.
func (b *Builder) LayerNorm(name string, x *Node) *Node {
	op := layerNorm{gamma: b.constant(name+".weight", Vector, 1, x.Width), beta: b.constant(name+".bias", Vector, 0, x.Width)}
	return b.add(op, []*Node{x}, op.gamma, op.beta)
}

// Forward implements Op. dβ = Σ g, dγ = Σ g·x̂ and dx̂ = g·γ.
func (op layerNorm) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	x, gamma := in[0], c.weights(op.gamma)
	normal := c.Backend.LayerNorm(c.save(x), Epsilon)
	return c.Backend.Affine(c.save(normal), gamma, c.weights(op.beta)), func(g device.Matrix) ([]device.Matrix, error) {
		dNormal := c.Backend.AffineGrad(g, normal, gamma, c.gradient(op.gamma), c.gradient(op.beta))
		return []device.Matrix{c.Backend.LayerNormGrad(dNormal, x, Epsilon)}, nil
	}, nil
}

func (op layerNorm) Emit(e *Emitter, in []string) string {
	in = append(in, e.held(op.gamma), e.held(op.beta))
	return e.ApplyWith("LayerNormalization", in, onnx.Attributes{"epsilon": float32(Epsilon)})
}
