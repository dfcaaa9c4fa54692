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

	// distances is set for a whole graph, whose routes are worth planning. A batch sends its halo as it is.
	distances []uint8
	routes    map[routeKey]routes
}

// divider returns the Divide of a hop whose halo is h. Only a whole graph's targets have distances.
func (h *halo) divider(distances []uint8) func(*device.Edges) program.Remote {
	if !h.peers.divides {
		return nil
	}
	return func(edges *device.Edges) program.Remote { return h.divide(edges, distances) }
}

// divide takes the weighted edges from other hosts out of some whose halo is h.
func (h *halo) divide(edges *device.Edges, distances []uint8) *remote {
	r := &remote{near: h.part(false), far: h.part(true), own: edges.Own, distances: distances, routes: map[routeKey]routes{}}
	// A node of this host gets its number among the near sources, and any other the complement of its place in far.
	numbers := make([]int32, edges.Halo)
	for peer := range h.peers.exchange.Size() {
		for i := range h.first[peer+1] - h.first[peer] {
			numbers[h.first[peer]+i] = int32(edges.Own + r.near.first[peer] + i)
			if h.peers.exchange.IsRemote(peer) {
				numbers[h.first[peer]+i] = ^int32(r.far.first[peer] + i)
			}
		}
	}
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
	return r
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
	if r.distances != nil {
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
	return sources.packed(need.Zeros, r.distances != nil), sums.dense(), nil
}

// Release implements program.Remote.
func (r *remote) Release() {
	r.near.Release()
	for _, routes := range r.routes {
		routes.sources.release()
		routes.sums.release()
	}
}
