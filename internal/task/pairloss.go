package task

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// pairLoss is a function of the products z[u]·z[j] of some pairs. It replaces each by the loss's derivative for it.
type pairLoss func(dots []float32) float64

// pairBatch returns the batch of a loss over pairs, which lists the global numbers of each seed's partners.
// A device.Resident computes the same loss from its description. It is collective.
func pairBatch(s Shard, seeds []int32, pairs graph.Adjacency, loss pairLoss, described device.PairLoss) (Batch, error) {
	rows, h, err := s.Peers.Halo(seeds, pairs.Sources)
	return Batch{Rows: rows, Loss: func(z device.Matrix, total *float64) (device.Matrix, error) {
		defer h.Release()
		fetched, err := h.Fetch(z)
		if err != nil {
			return nil, err
		}
		edges := device.Edges{Adjacency: pairs, Own: z.Rows(), Halo: fetched.Rows()}
		var weighted device.Graph
		var seedRows device.Matrix
		if resident, ok := s.Backend.(device.Resident); ok {
			weighted, seedRows = resident.Pairs(edges, nil), resident.Slice(z, 0, pairs.Nodes())
			resident.WeighPairs(weighted, z, fetched, described, total)
		} else {
			weighted, seedRows = loss.weigh(s.Backend, edges, z, fetched, total)
		}
		defer weighted.Release()
		return pairGradient(s.Backend, weighted, seedRows, z, fetched, h)
	}}, err
}

// weigh gives each pair (u, j) the weight c = ∂loss/∂(z[u]·z[j]). It borrows z and fetched, and also returns the seeds' rows.
func (f pairLoss) weigh(b device.Backend, pairs device.Edges, z, fetched device.Matrix, total *float64) (device.Graph, device.Matrix) {
	onHost := func(m device.Matrix) kernel.Dense { return kernel.NewDense(ReadAll(b, m).Values, m.Rows(), m.Cols()) }
	sources := kernel.Sources{Own: onHost(z), Halo: onHost(fetched)}
	seeds := sources.Own.RowRange(0, pairs.Adjacency.Nodes())
	pairs.Weights = make([]float32, len(pairs.Sources))
	kernel.Best().Dots(kernel.Sparse{Offsets: pairs.Offsets, Indices: pairs.Sources, Values: pairs.Weights}, seeds, sources)
	*total += f(pairs.Weights)
	return b.Graph(pairs), b.Wrap(seeds.Rows, seeds.Cols, seeds.Data, nil)
}

// pairGradient gives u the sum Σ c·z[j], an aggregation, and j the sum Σ c·z[u], that aggregation's gradient.
func pairGradient(b device.Backend, weighted device.Graph, seeds, z, fetched device.Matrix, h Halo) (device.Matrix, error) {
	ofSeeds := b.Aggregate(weighted, z, fetched)
	b.Materialise(ofSeeds)
	gradient, err := h.Return(b.AggregateGrad(weighted, seeds))
	if err != nil {
		return nil, err
	}
	gradient = b.Add(gradient, ofSeeds)
	b.Materialise(gradient)
	return gradient, nil
}

// rehearsePairs stands in for a loss over so many pairs, of which so many are negative samples.
func rehearsePairs(b device.Backend, z device.Matrix, c Counts, pairs, negatives int) (device.Matrix, Footprint) {
	b.Materialise(z)
	// Each of the others' nodes is among the negative samples with a chance of 1 − e^(−negatives/nodes).
	fetched := int(float64(c.Nodes-c.Rows) * -math.Expm1(-float64(negatives)/float64(c.Nodes)))
	lists, own, halo := 8*pairs, 4*z.Cols()*z.Rows(), 4*z.Cols()*fetched
	// A card lists the pairs in both directions, sorts them, and has a row of room for a piece of every 64.
	onCard := pairs * (32 + z.Cols()/16)
	const perNode, perEdge = 20, 4 // the numbering of all nodes; the own edges
	return z, Footprint{Host: perNode*c.Nodes + perEdge*c.Edges + lists + own + halo, Device: onCard + 2*own + halo, HaloRows: fetched}
}

// below turns 32 random bits into a number below n.
func below(n int, bits uint32) uint64 { return uint64(bits) * uint64(n) >> 32 }
