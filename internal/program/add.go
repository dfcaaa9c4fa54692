package program

import "github.com/kerf-gnn/kerf/internal/device"

// add is y = x + z.
type add struct{ rowWise }

// Add returns x + z. In a sampled batch it is cheapest if z is the one that a farther hop needs too.
func (b *Builder) Add(x, z *Node) *Node { return b.add(add{}, []*Node{x, z}) }

// Forward implements Op. Both inputs get g.
func (add) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	return c.Backend.Add(in[0], in[1]), func(g device.Matrix) ([]device.Matrix, error) {
		return []device.Matrix{g, g.Retain()}, nil
	}, nil
}

func (add) Emit(e *Emitter, in []string) string { return e.Apply("Add", in...) }
