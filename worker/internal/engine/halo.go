package engine

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
)

// halo implements program.Halo for one set of halo nodes.
type halo struct {
	peers   *peers
	backend device.Backend

	// asks[a][b] counts the nodes of b in a's halo, and answers is its transpose.
	asks, answers exchange.Counts
	idle          bool // no worker has a halo
	remote        bool // some of it may cross the network

	// first[peer] is where peer's nodes start in this halo. served lists the own
	// rows in other workers' halos, and firstServed[peer] where peer's start.
	first, firstServed []int
	served             []int32
	// returning sums the gradients that come back for served into their rows.
	returning device.Graph
	listed    device.Matrix // served, for outboxes
}

// newHalo tells the owners of nodes, which are grouped by ascending owner,
// that this worker needs them. rowOf finds the own row of a node that a peer
// asks for. It is collective.
func newHalo(p *peers, backend device.Backend, nodes, owners []int32, rowOf func(node int32) int32) (*halo, error) {
	wanted := make([]int32, p.exchange.Size())
	for _, owner := range owners {
		wanted[owner]++
	}
	asks, err := p.agree(wanted)
	if err != nil {
		return nil, err
	}
	h := haloOf(p, backend, asks)
	if h.served, err = allToAll(p, asks, 1, func(owner int) []int32 { return nodes[h.first[owner]:h.first[owner+1]] }); err != nil {
		return nil, err
	}
	for i, node := range h.served {
		h.served[i] = rowOf(node)
	}
	return h, nil
}

// haloOf returns a halo that does not yet know which rows it serves.
func haloOf(p *peers, backend device.Backend, asks exchange.Counts) *halo {
	h := &halo{peers: p, backend: backend, asks: asks, answers: make(exchange.Counts, len(asks)), idle: true}
	for _, row := range asks {
		for owner, count := range row {
			h.answers[owner] = append(h.answers[owner], count)
			h.idle = h.idle && count == 0
		}
	}
	rank := p.exchange.Rank()
	h.first, h.firstServed, h.remote = starts(asks[rank]), starts(h.answers[rank]), p.exchange.Remote()
	return h
}

func (h *halo) size() int { return h.first[len(h.first)-1] }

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
	return allToAll(h.peers, h.answers, 1, func(peer int) []float32 { return graph.Pick(own, h.servedTo(peer)) })
}

// Fetch implements program.Halo.
func (h *halo) Fetch(x device.Matrix) (device.Matrix, error) {
	if h.idle {
		return h.backend.Wrap(0, x.Cols(), nil, nil), h.peers.ctx.Err()
	}
	if h.peers.outboxes != nil {
		if h.listed == nil {
			h.listed = h.peers.outboxes.List(h.served)
		}
		return h.peers.allToAllOnCards(h.answers, x, h.listed)
	}
	h.backend.Materialise(x)
	err := h.peers.start(h.answers, x.Cols(), func(peer int, rows []float32) { h.backend.Gather(x, h.servedTo(peer), rows) })
	if err != nil {
		return nil, err
	}
	return h.arrived(x.Cols())
}

func (h *halo) arrived(cols int) (device.Matrix, error) {
	rows, err := h.peers.wait()
	if err != nil {
		return nil, err
	}
	return h.backend.Wrap(len(rows)/cols, cols, rows, h.peers.exchange.Release), nil
}

// Return implements program.Halo.
func (h *halo) Return(own, halo device.Matrix) (device.Matrix, error) {
	if h.idle {
		halo.Release()
		return own, h.peers.ctx.Err()
	}
	returned, err := h.sendBack(own, halo)
	if err != nil {
		return nil, err
	}
	if h.returning == nil {
		h.returning = h.backend.Graph(returningEdges(h.served, own.Rows()))
	}
	return h.backend.Add(own, h.backend.Aggregate(h.returning, returned, h.backend.Wrap(0, own.Cols(), nil, nil))), nil
}

// sendBack takes over the halo's gradient, and returns that of the served rows.
func (h *halo) sendBack(own, halo device.Matrix) (device.Matrix, error) {
	if h.peers.outboxes != nil {
		defer halo.Release()
		return h.peers.allToAllOnCards(h.asks, halo, nil)
	}
	err := h.peers.start(h.asks, own.Cols(), func(peer int, rows []float32) { h.backend.Read(halo, h.first[peer], rows) })
	halo.Release()
	if err != nil {
		return nil, err
	}
	if h.remote {
		h.backend.Materialise(own) // while the rows travel
	}
	return h.arrived(own.Cols())
}

// returningEdges leads from each place in served to the row that it names.
func returningEdges(served []int32, rows int) device.Edges {
	returning, _ := device.Reverse(picking(served), rows)
	return device.Edges{Adjacency: returning, Own: len(served)}
}

// Release implements program.Halo.
func (h *halo) Release() {
	if h.returning != nil {
		h.returning.Release()
	}
	if h.listed != nil {
		h.listed.Release()
		h.listed = nil // a teacher's view and its student's share a halo
	}
}
