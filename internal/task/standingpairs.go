package task

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
)

// standingPairs is the pairs of a whole graph on a device.Resident, which draws each step's negative samples itself.
type standingPairs struct {
	resident device.Resident
	pairs    device.Graph
	loss     device.PairLoss
}

// keepsPairs reports whether a shard's can stand. With peers, the samples of each step decide its halo.
func (s Shard) keepsPairs() bool {
	_, resident := s.Backend.(device.Resident)
	return resident && s.Alone && !s.Sampled
}

// negativesOf says how a task draws its negative samples; see device.Negatives.
type negativesOf struct {
	pools  [][]int32 // of global numbers
	stride int
	// poolAt returns the pool of a node that is listed at some place among a seed's pairs, or -1 if it is no sample.
	poolAt func(place int, node int32) int32
}

// newStandingPairs takes over the pairs of all rows in any one step.
func newStandingPairs(s Shard, pairs graph.Adjacency, n negativesOf, loss device.PairLoss) *standingPairs {
	rows := graph.NewIndex(s.Nodes)
	for seed := range pairs.Nodes() {
		partners := pairs.SourcesOf(seed)
		for place, node := range partners {
			if pool := n.poolAt(place, node); pool >= 0 {
				partners[place] = ^pool
			} else {
				partners[place] = rows.Find(node)
			}
		}
	}
	negatives := device.Negatives{Pools: make([][]int32, len(n.pools)), Nodes: s.Nodes, Stride: n.stride}
	for p, pool := range n.pools {
		for _, node := range pool {
			negatives.Pools[p] = append(negatives.Pools[p], rows.Find(node))
		}
	}
	resident := s.Backend.(device.Resident)
	return &standingPairs{resident, resident.Pairs(device.Edges{Adjacency: pairs, Own: len(s.Nodes)}, &negatives), loss}
}

// batch returns that of the step whose samples a key draws.
func (p *standingPairs) batch(key keyed.Key) Batch {
	return Batch{Loss: func(z device.Matrix, total *float64) (device.Matrix, error) {
		none := p.resident.Wrap(0, z.Cols(), nil, nil)
		p.resident.DrawNegatives(p.pairs, key)
		p.resident.WeighPairs(p.pairs, z, none, p.loss, total)
		return pairGradient(p.resident, p.pairs, z.Retain(), z, none, program.NoHalo{Backend: p.resident})
	}}
}
