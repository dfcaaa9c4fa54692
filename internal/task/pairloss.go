package task

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// pairLoss is a function of the products z[u]·z[j] of some pairs. It replaces each by the loss's derivative for it.
type pairLoss func(dots []float32) float64

// pairBatch returns the batch of a loss over pairs, which lists the global numbers of each seed's partners. It is collective.
func pairBatch(s Shard, seeds []int32, pairs graph.Adjacency, loss pairLoss) (Batch, error) {
	rows, h, err := s.Peers.Halo(seeds, pairs.Sources)
	return Batch{Rows: rows, Loss: func(z device.Matrix) (float64, device.Matrix, error) {
		defer h.Release()
		return loss.differentiate(s.Backend, z, pairs, h)
	}}, err
}

// differentiate gives each pair (u, j) the weight c = ∂loss/∂(z[u]·z[j]). Then u gets
// Σ c·z[j], an aggregation, and j gets Σ c·z[u], that aggregation's gradient.
func (f pairLoss) differentiate(b device.Backend, z device.Matrix, pairs graph.Adjacency, h Halo) (float64, device.Matrix, error) {
	fetched, err := h.Fetch(z)
	if err != nil {
		return 0, nil, err
	}
	onHost := func(m device.Matrix) kernel.Dense { return kernel.NewDense(ReadAll(b, m).Values, m.Rows(), m.Cols()) }
	sources := kernel.Sources{Own: onHost(z), Halo: onHost(fetched)}
	seeds := sources.Own.RowRange(0, pairs.Nodes())
	pairs.Weights = make([]float32, len(pairs.Sources))
	kernel.Best().Dots(kernel.Sparse{Offsets: pairs.Offsets, Indices: pairs.Sources, Values: pairs.Weights}, seeds, sources)
	loss := f(pairs.Weights)

	weighted := b.Graph(device.Edges{Adjacency: pairs, Own: z.Rows(), Halo: fetched.Rows()})
	defer weighted.Release()
	ofSeeds := b.Aggregate(weighted, z, fetched)
	b.Materialise(ofSeeds)
	gradient, err := h.Return(b.AggregateGrad(weighted, b.Wrap(seeds.Rows, seeds.Cols, seeds.Data, nil)))
	if err != nil {
		return 0, nil, err
	}
	gradient = b.Add(gradient, ofSeeds)
	b.Materialise(gradient)
	return loss, gradient, nil
}

// rehearsePairs stands in for a loss over so many pairs, of which so many are negative samples.
func rehearsePairs(b device.Backend, z device.Matrix, c Counts, pairs, negatives int) (device.Matrix, Footprint) {
	b.Materialise(z)
	// Each of the others' nodes is among the negative samples with a chance of 1 − e^(−negatives/nodes).
	fetched := int(float64(c.Nodes-c.Rows) * -math.Expm1(-float64(negatives)/float64(c.Nodes)))
	lists, own, halo := 8*pairs, 4*z.Cols()*z.Rows(), 4*z.Cols()*fetched
	const perNode, perEdge = 20, 4 // the numbering of all nodes; the own edges
	return z, Footprint{Host: perNode*c.Nodes + perEdge*c.Edges + lists + own + halo, Device: lists + 2*own + halo, HaloRows: fetched}
}

// below turns 32 random bits into a number below n.
func below(n int, bits uint32) uint64 { return uint64(bits) * uint64(n) >> 32 }
