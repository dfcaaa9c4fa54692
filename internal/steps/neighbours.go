package steps

import "github.com/kerf-gnn/kerf/internal/device"

// ReadsNeighbours reports whether step crosses edges.
func ReadsNeighbours(step Step) bool {
	switch step.(type) {
	case Aggregate, Pool, Attend:
		return true
	}
	return false
}

// Aggregate is y[i] = Σ_j w[i,j]·x[j], with the weights of the layer's graph.
type Aggregate struct{ Layer int }

// Forward implements Step. dx[j] = Σ_i w[i,j]·g[i].
func (s Aggregate) Forward(pass *Pass, x, _ device.Matrix) (device.Matrix, Backward, error) {
	block := pass.Blocks[s.Layer]
	halo, err := block.Halo.Fetch(x)
	if err != nil {
		return nil, nil, err
	}
	y := pass.Backend.Aggregate(block.Graph, x, halo)
	if !pass.training() {
		return y, nil, nil
	}
	return y, func(g device.Matrix) (_, _ device.Matrix, _ error) {
		dx, err := block.Halo.Return(pass.Backend.AggregateGrad(block.Graph, g))
		return dx, nil, err
	}, nil
}

// Pool is y[i] = max_j x[j] for x ≥ 0, and 0 for a node without sources.
type Pool struct{ Layer int }

// Forward implements Step.
func (s Pool) Forward(pass *Pass, x, _ device.Matrix) (device.Matrix, Backward, error) {
	block := pass.Blocks[s.Layer]
	return nonlinear(pass, block, x,
		func(own, halo device.Matrix) device.Matrix { return pass.Backend.Pool(block.Graph, own, halo) },
		func(g, own, halo device.Matrix) (_, _ device.Matrix) {
			return pass.Backend.PoolGrad(block.Graph, g, own, halo)
		})
}

// Attend is multi-head graph attention; see device.Neighbours.
type Attend struct {
	Layer, Heads   int
	Source, Target Span
}

// Forward implements Step.
func (s Attend) Forward(pass *Pass, x, _ device.Matrix) (device.Matrix, Backward, error) {
	block := pass.Blocks[s.Layer]
	attention := device.Attention{
		Heads:   s.Heads,
		Source:  s.Source.In(pass.Weights),
		Target:  s.Target.In(pass.Weights),
		Dropout: pass.dropout(s.Layer, AtAttention),
	}
	return nonlinear(pass, block, x,
		func(own, halo device.Matrix) device.Matrix {
			return pass.Backend.Attend(block.Graph, own, halo, attention)
		},
		func(g, own, halo device.Matrix) (_, _ device.Matrix) {
			return pass.Backend.AttendGrad(block.Graph, g, own, halo, attention, s.Source.In(pass.Gradient), s.Target.In(pass.Gradient))
		})
}

// nonlinear runs an operation whose gradient needs its sources again. The
// halo is fetched a second time, which is cheaper than holding it.
func nonlinear(
	pass *Pass, block Block, x device.Matrix,
	forward func(own, halo device.Matrix) device.Matrix,
	backward func(g, own, halo device.Matrix) (dOwn, dHalo device.Matrix),
) (device.Matrix, Backward, error) {
	halo, err := block.Halo.Fetch(x)
	if err != nil {
		return nil, nil, err
	}
	if !pass.training() {
		return forward(x, halo), nil, nil
	}
	return forward(x.Retain(), halo), func(g device.Matrix) (_, _ device.Matrix, _ error) {
		pass.Backend.Settle(g) // it may still be reading the last exchange
		halo, err := block.Halo.Fetch(x)
		if err != nil {
			return nil, nil, err
		}
		dOwn, dHalo := backward(g, x, halo)
		dx, err := block.Halo.Return(dOwn, dHalo)
		return dx, nil, err
	}, nil
}
