package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/program"
)

// remote implements program.Remote.
type remote struct {
	near, far *halo
	own       int             // the rows of a matrix that is summed
	edges     graph.Adjacency // from far's nodes

	// whole is set for a whole graph, whose routes are worth planning. A batch sends its halo as it is.
	whole  *survey
	routes map[routeKey]routes
}

// divider returns the Divide of a hop whose halo is h.
func (h *halo) divider(whole *survey) func(*device.Edges) program.Remote {
	if !h.peers.divides {
		return nil
	}
	return func(edges *device.Edges) program.Remote {
		r := &remote{near: h.part(false), far: h.part(true), own: edges.Own, whole: whole, routes: map[routeKey]routes{}}
		r.divide(edges, r.renumber(h))
		return r
	}
}

// renumber returns, for each node of h, its number among the near sources or the complement of its place in far. In a
// whole graph far follows the order of its owners' rows, so that those pack what leaves in one pass over them.
func (r *remote) renumber(h *halo) []int32 {
	numbers := make([]int32, h.size())
	for peer, rows := range spans(h.first) {
		places := graph.Span(rows.first, rows.end)
		if !h.peers.exchange.IsRemote(peer) {
			for i, place := range places {
				numbers[place] = int32(r.own + r.near.first[peer] + i)
			}
			continue
		}
		if r.whole != nil {
			slices.SortFunc(places, func(a, b int32) int { return int(r.whole.ownersRows[a] - r.whole.ownersRows[b]) })
		}
		for i, place := range places {
			numbers[place] = ^int32(r.far.first[peer] + i)
		}
	}
	if r.whole != nil {
		for peer := range spans(r.far.firstServed) {
			slices.Sort(r.far.servedTo(peer))
		}
	}
	return numbers
}

// divide takes over those of some weighted edges that come from other hosts.
func (r *remote) divide(edges *device.Edges, numbers []int32) {
	all, targets := edges.Adjacency, edges.Adjacency.Nodes()
	near := graph.Adjacency{
		Offsets: make([]int32, 1, targets+1), Sources: pages.Make[int32](len(all.Sources))[:0], Weights: all.Weights[:0],
	}
	r.edges = graph.NoLists()
	for target := range targets {
		for edge := all.Offsets[target]; edge < all.Offsets[target+1]; edge++ {
			source := all.Sources[edge]
			if int(source) >= edges.Own {
				source = numbers[int(source)-edges.Own]
			}
			if source < 0 {
				r.edges.Add(^source, all.Weights[edge])
			} else {
				near.Add(source, all.Weights[edge])
			}
		}
		near.EndRow()
		r.edges.EndRow()
	}
	edges.Adjacency, edges.Halo = near, r.near.size()
}

// part returns the halo of the peers on other hosts, or that of the peers on this one.
func (h *halo) part(remote bool) *halo {
	peers := h.peers.exchange
	asks := make([][]int, len(h.asks))
	for asker, row := range h.asks {
		asks[asker] = slices.Clone(row)
		for owner := range row {
			if remote != (peers.IsRemote(asker) || peers.IsRemote(owner)) {
				asks[asker][owner] = 0
			}
		}
	}
	part := haloOf(h.peers, h.backend, asks)
	part.remote = remote
	for peer := range asks {
		if peers.IsRemote(peer) == remote {
			part.served = append(part.served, h.servedTo(peer)...)
		}
	}
	return part
}

// Near implements program.Remote.
func (r *remote) Near() program.Halo { return r.near }

// Routes implements program.Remote.
func (r *remote) Routes(need program.Need) (packed, dense program.Route, _ error) {
	key := routeKey{reach: farthest}
	if r.whole != nil {
		key = routeKey{reach: uint8(min(need.Reach, farthest)), denseCost: need.DenseCost}
	}
	if _, known := r.routes[key]; !known {
		routes, err := r.plan(key)
		if err != nil {
			return nil, nil, err
		}
		r.routes[key] = routes
	}
	sources, sums := r.routes[key].sources, r.routes[key].sums
	if need.Zeros == 0 {
		return nil, sources.dense(), nil
	}
	return sources.packed(need.Zeros, r.whole != nil), sums.dense(), nil
}

// Release implements program.Remote.
func (r *remote) Release() {
	r.near.Release()
	for _, routes := range r.routes {
		routes.sources.release()
		routes.sums.release()
	}
}
