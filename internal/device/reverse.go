package device

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Reverse lists the targets of each source. The weights follow their edges;
// without weights, origins gives the place that each edge had.
func Reverse(forward graph.Adjacency, sources int) (reversed graph.Adjacency, origins []int32) {
	edges := len(forward.Sources)
	offsets := make([]int32, sources+1)
	for run := range scratch.Runs(forward.Sources) {
		for _, source := range run {
			offsets[source+1]++
		}
	}
	for i := range sources {
		offsets[i+1] += offsets[i]
	}
	reversed = graph.Adjacency{Offsets: offsets, Sources: scratch.Beside[int32](forward.Sources, edges)}
	if forward.Weights != nil {
		reversed.Weights = scratch.Beside[float32](forward.Sources, edges)
	} else {
		origins = scratch.Beside[int32](forward.Sources, edges)
	}
	const edgeBytes = 8
	for first, end := range scratch.Bands(offsets, reversed.Sources, edgeBytes) {
		next := slices.Clone(offsets[first:end])
		for target := range forward.Nodes() {
			scratch.Pace(target)
			for e := forward.Offsets[target]; e < forward.Offsets[target+1]; e++ {
				source := forward.Sources[e] - first
				if uint(source) >= uint(len(next)) {
					continue
				}
				place := next[source]
				next[source]++
				reversed.Sources[place] = int32(target)
				if origins == nil {
					reversed.Weights[place] = forward.Weights[e]
				} else {
					origins[place] = e
				}
			}
		}
	}
	return reversed, origins
}
