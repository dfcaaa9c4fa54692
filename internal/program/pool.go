package program

import "github.com/kerf-gnn/kerf/internal/device"

// pool is y[i] = max(0, max_j x[j]).
type pool struct{ relation int }

// Pool takes the maximum over each node's sources in a relation, and 0.
func (b *Builder) Pool(x *Node, relation int) *Node { return b.add(pool{relation}, []*Node{x}) }

func (op pool) Reads() (Weighting, bool) {
	return Weighting{Kind: unweighted, Relation: op.relation}, true
}

// Forward implements Op.
func (pool) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	x := in[0]
	halo, again, err := c.fetchTwice(x)
	if err != nil {
		return nil, nil, err
	}
	return c.Backend.Pool(c.edges, c.save(x), halo), func(g device.Matrix) ([]device.Matrix, error) {
		halo, err := again(g)
		if err != nil {
			return nil, err
		}
		return c.returnHalo(c.Backend.PoolGrad(c.edges, g, x, halo))
	}, nil
}

func (pool) Emit(e *Emitter, in []string) string {
	edges := e.edges(Weighting{Kind: unweighted})
	return edges.scatter("max", 0, e.Pick(in[0], edges.sources, 0), e.width)
}
