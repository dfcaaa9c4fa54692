package program

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
)

// scale is y = a·x for a constant a.
type scale struct {
	rowWise
	factor float32
}

// Scale returns factor·x.
func (b *Builder) Scale(factor float64, x *Node) *Node {
	return b.add(scale{factor: float32(factor)}, []*Node{x})
}

// Forward implements Op. dx = a·g.
func (op scale) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	factors := slices.Repeat([]float32{op.factor}, in[0].Cols())
	return c.Backend.Affine(in[0], factors, nil), func(g device.Matrix) ([]device.Matrix, error) {
		return []device.Matrix{c.Backend.Affine(g, factors, nil)}, nil
	}, nil
}

func (op scale) Emit(e *Emitter, in []string) string {
	return e.Apply("Mul", in[0], e.Scalar(op.factor))
}
