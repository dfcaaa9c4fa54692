package engine

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// frontier is a graph.Frontier that grows together with those of the other workers.
type frontier struct {
	*graph.Frontier
	peers   *peers
	backend device.Backend
	sources *numbering
}

func (e *Engine) newFrontier(sources *numbering) *frontier {
	return &frontier{Frontier: graph.NewFrontier(sources.own, len(sources.nodes)), peers: e.peers, backend: e.backend, sources: sources}
}

// admit is Admit, which also adds the rows that peers ask for. It returns the halo and its members, and is collective.
func (f *frontier) admit(sources []int32) (h *halo, members []int32, err error) {
	f.Admit(sources, func(wanted []int32) {
		members = wanted
		owners := make([]int32, len(members)) // they ascend with the members
		for i, member := range members {
			owners[i] = f.sources.owners[int(member)-f.sources.own]
		}
		rowOf := func(node int32) int32 { return f.Include(f.sources.number(node)) }
		h, err = newHalo(f.peers, f.backend, graph.Pick(f.sources.nodes, members), owners, rowOf)
	})
	return h, members, err
}
