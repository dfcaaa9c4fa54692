package engine

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// cache puts a share of a type's dense features on the device: those of the rows that are the source of most edges.
func (s *shard) cache(resident device.Resident, nodeType int, features graph.Features, share float64) device.Matrix {
	uses := make([]int32, len(s.types[nodeType].sources.nodes))
	for _, r := range s.relations {
		if r.From != nodeType {
			continue
		}
		for _, source := range r.adjacency.Sources {
			uses[source]++
		}
	}
	order := graph.Span(0, features.Rows)
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b)) })
	return resident.Cache(features, order, int(share*float64(features.Rows)))
}
