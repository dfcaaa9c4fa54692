package program

import "github.com/kerf-gnn/kerf/internal/device"

// aggregate is y[i] = Σ_j w[i,j]·x[j].
type aggregate struct{ weighting Weighting }

// Aggregate sums each node's sources under a weighting of the kind Sum, Mean or Symmetric.
func (b *Builder) Aggregate(x *Node, weighting Weighting) *Node {
	return b.add(aggregate{weighting}, []*Node{x})
}

func (op aggregate) Reads() (Weighting, bool) { return op.weighting, true }

// Forward implements Op. dx[j] = Σ_i w[i,j]·g[i].
func (op aggregate) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	turns := c.turns()
	y, err := turns.sum(c.Backend, in[0])
	return y, func(g device.Matrix) ([]device.Matrix, error) {
		dx, err := turns.sumGrad(c.Backend, g)
		return []device.Matrix{dx}, err
	}, err
}

func (op aggregate) Emit(e *Emitter, in []string) string {
	edges := e.edges(op.weighting)
	return edges.sum(in[0], edges.weights)
}
