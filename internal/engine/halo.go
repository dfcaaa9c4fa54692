package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/backend"
	"github.com/kerf-gnn/kerf/internal/exchange"
)

// halo implements steps.Halo for one set of halo nodes.
type halo struct {
	peers  *peers
	device backend.Backend

	// asks[a][b] counts the nodes of b in a's halo, and answers is its transpose.
	asks, answers exchange.Counts
	idle          bool // no worker has a halo

	// first[peer] is where peer's nodes start in this halo. served lists the own
	// rows in other workers' halos, and firstServed[peer] where peer's start.
	first, firstServed []int
	served             []int32
	// returning sums the gradients that come back for served into their rows.
	returning backend.Graph
}

// newHalo tells the owners of nodes, which are grouped by ascending owner,
// that this worker needs them. rowOf finds the own row of a node that a peer
// asks for. It is collective.
func newHalo(p *peers, device backend.Backend, nodes, owners []int32, rowOf func(node int32) int32) (*halo, error) {
	size, rank := p.exchange.Size(), p.exchange.Rank()
	wanted := make([]int32, size)
	for _, owner := range owners {
		wanted[owner]++
	}
	asks, err := p.agree(wanted)
	if err != nil {
		return nil, err
	}
	h := &halo{peers: p, device: device, asks: asks, answers: make(exchange.Counts, size), idle: true}
	for _, row := range asks {
		for owner, count := range row {
			h.answers[owner] = append(h.answers[owner], count)
			h.idle = h.idle && count == 0
		}
	}
	h.first, h.firstServed = starts(asks[rank]), starts(h.answers[rank])
	if h.served, err = swap(p, asks, 1, func(owner int) []int32 { return nodes[h.first[owner]:h.first[owner+1]] }); err != nil {
		return nil, err
	}
	for i, node := range h.served {
		h.served[i] = rowOf(node)
	}
	return h, nil
}

func starts(counts []int) []int {
	offsets := make([]int, len(counts)+1)
	for i, count := range counts {
		offsets[i+1] = offsets[i] + count
	}
	return offsets
}

func (h *halo) servedTo(peer int) []int32 { return h.served[h.firstServed[peer]:h.firstServed[peer+1]] }

// values returns the halo's entries of a vector with an entry per own row.
func (h *halo) values(own []float32) ([]float32, error) {
	return swap(h.peers, h.answers, 1, func(peer int) []float32 { return pick(own, h.servedTo(peer)) })
}

// Fetch implements steps.Halo.
func (h *halo) Fetch(x backend.Matrix) (backend.Matrix, error) {
	if h.idle {
		return h.device.Wrap(0, x.Cols(), nil, nil), h.peers.ctx.Err()
	}
	h.device.Settle(x)
	err := h.peers.start(h.answers, x.Cols(), func(peer int, rows []float32) { h.device.Gather(x, h.servedTo(peer), rows) })
	if err != nil {
		return nil, err
	}
	return h.arrived(x.Cols())
}

func (h *halo) arrived(cols int) (backend.Matrix, error) {
	rows, err := h.peers.wait()
	if err != nil {
		return nil, err
	}
	return h.device.Wrap(len(rows)/cols, cols, rows, h.peers.exchange.Release), nil
}

// Return implements steps.Halo.
func (h *halo) Return(own, halo backend.Matrix) (backend.Matrix, error) {
	if h.idle {
		halo.Release()
		return own, h.peers.ctx.Err()
	}
	err := h.peers.start(h.asks, own.Cols(), func(peer int, rows []float32) { h.device.Read(halo, h.first[peer], rows) })
	if halo.Release(); err != nil {
		return nil, err
	}
	if h.peers.exchange.Remote() {
		h.device.Settle(own) // while the rows travel
	}
	returned, err := h.arrived(own.Cols())
	if err != nil {
		return nil, err
	}
	if h.returning == nil {
		h.returning = h.device.Graph(returningEdges(h.served, own.Rows()))
	}
	return h.device.Add(own, h.device.Aggregate(h.returning, returned, h.device.Wrap(0, own.Cols(), nil, nil))), nil
}

// returningEdges leads from each place in served to the row that it names.
func returningEdges(served []int32, rows int) backend.Edges {
	sending := dataset.Adjacency{Offsets: span(0, len(served)+1), Sources: served, Weights: slices.Repeat([]float32{1}, len(served))}
	returning, _ := backend.Reverse(sending, rows)
	return backend.Edges{Adjacency: returning, Own: len(served)}
}

func (h *halo) release() {
	if h.returning != nil {
		h.returning.Release()
	}
}
