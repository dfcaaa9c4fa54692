package engine

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// linking is GraphSAGE's unsupervised objective: the mean, over edges (u, v)
// and a random node n for each, of −log σ(z[u]·z[v]) − log σ(−z[u]·z[n]).
// A whole graph gives all its edges, and a batch one edge of each seed.
type linking struct {
	share   *share
	peers   *peers
	backend device.Backend
	sampled bool
	key     keyed.Key

	// frontier's halo is every node of every other worker, since any may be drawn.
	frontier *frontier
	everyone []int32 // global numbers, ascending
}

// newLinking is collective.
func (e *Engine) newLinking(s *share) (*linking, error) {
	if e.assignment.Fanout == nil {
		if err := s.checkEdges(len(s.adjacency.Sources), "random pairs"); err != nil {
			return nil, err
		}
	}
	everyone, lengths, err := e.peers.pool(s.nodes)
	if err != nil {
		return nil, err
	}
	var others, owners []int32
	for rank, first := range starts(lengths)[:len(lengths)] {
		if rank != e.peers.exchange.Rank() {
			others = append(others, everyone[first:][:lengths[rank]]...)
			owners = append(owners, slices.Repeat([]int32{int32(rank)}, lengths[rank])...)
		}
	}
	slices.Sort(everyone)
	return &linking{
		share: s, peers: e.peers, backend: e.backend, sampled: e.assignment.Fanout != nil, key: keyed.New(e.assignment.Seed, keyed.Pairing),
		frontier: e.newFrontier(newNumbering(s.nodes, others, owners)), everyone: everyone,
	}, nil
}

func (l *linking) seeds() []int32 {
	return slices.DeleteFunc(span(0, len(l.share.nodes)), func(row int32) bool { return len(l.share.adjacency.SourcesOf(int(row))) == 0 })
}

func (l *linking) terms(step int, seeds []int32) (terms, error) {
	edges, key := l.share.adjacency, l.key.With(step)
	if l.sampled {
		edges = l.share.draw(seeds, 1, key.With(0))
	} else {
		seeds = span(0, len(l.share.nodes))
	}
	// Each seed's sources alternate: a neighbour, then a random node.
	pairs := dataset.Adjacency{Offsets: make([]int32, 1, len(seeds)+1), Sources: make([]int32, 0, 2*len(edges.Sources))}
	number := l.frontier.sources.number
	for i, row := range seeds {
		bits := key.With(1).Of(l.share.nodes[row])
		for e, neighbour := range edges.SourcesOf(i) {
			stranger := l.everyone[uint64(keyed.At(bits, int32(e)))*uint64(len(l.everyone))>>32]
			pairs.Sources = append(pairs.Sources, number[l.share.sources.nodes[neighbour]], number[stranger])
		}
		pairs.Offsets = append(pairs.Offsets, int32(len(pairs.Sources)))
	}
	weight, err := l.peers.normalise(float64(len(edges.Sources)))
	if err != nil {
		return terms{}, err
	}
	l.frontier.restart(seeds)
	h, _, err := l.frontier.admit(pairs.Sources)
	return terms{rows: l.frontier.rows, loss: func(z device.Matrix) (float64, device.Matrix, error) { return l.loss(z, pairs, h, weight) }}, err
}

// loss gives each pair (u, j) the weight c = ∂loss/∂(z[u]·z[j]). Then u gets
// Σ c·z[j], an aggregation, and j gets Σ c·z[u], that aggregation's gradient.
func (l *linking) loss(z device.Matrix, pairs dataset.Adjacency, h *halo, weight float64) (float64, device.Matrix, error) {
	defer h.release()
	fetched, err := h.Fetch(z)
	if err != nil {
		return 0, nil, err
	}
	sources := kernel.Sources{Own: l.onHost(z), Halo: l.onHost(fetched)}
	seeds := sources.Own.RowRange(0, pairs.Nodes())
	pairs.Weights = make([]float32, len(pairs.Sources))
	kernel.Best().Dots(kernel.Sparse{Offsets: pairs.Offsets, Indices: pairs.Sources, Values: pairs.Weights}, seeds, sources)
	loss := 0.0
	for e, dot := range pairs.Weights {
		sign := float64(1 - 2*(e%2))
		margin := sign * float64(dot)
		loss += weight * score.LogisticLoss(margin)
		pairs.Weights[e] = float32(-sign * weight / (1 + math.Exp(min(margin, 50))))
	}

	graph := l.backend.Graph(device.Edges{Adjacency: pairs, Own: z.Rows(), Halo: fetched.Rows()})
	defer graph.Release()
	ofSeeds := l.backend.Aggregate(graph, z, fetched)
	l.backend.Settle(ofSeeds)
	gradient, err := h.Return(l.backend.AggregateGrad(graph, l.backend.Wrap(seeds.Rows, seeds.Cols, seeds.Data, nil)))
	if err != nil {
		return 0, nil, err
	}
	gradient = l.backend.Add(gradient, ofSeeds)
	l.backend.Settle(gradient)
	return loss, gradient, nil
}

func (l *linking) onHost(m device.Matrix) kernel.Dense {
	host := kernel.NewDense(make([]float32, m.Rows()*m.Cols()), m.Rows(), m.Cols())
	l.backend.Settle(m)
	l.backend.Read(m, 0, host.Data)
	return host
}
