package device

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// leastSharedEdges pay for a core's reading all edges. Tests lower it.
var leastSharedEdges = 1 << 20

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
	// fill reads every edge, and writes those of some sources. The writes miss the cache, and are most of the work.
	fill := func(first, end int32) {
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
	if scratch.InFile(reversed.Sources) {
		const edgeBytes = 8
		for first, end := range scratch.Bands(offsets, reversed.Sources, edgeBytes) {
			fill(first, end)
		}
		return reversed, origins
	}
	// A core takes the sources whose lists begin in its stretch of the edges.
	spread.Over(edges, leastSharedEdges, func(firstEdge, endEdge int) {
		first, _ := slices.BinarySearch(offsets, int32(firstEdge))
		end, _ := slices.BinarySearch(offsets, int32(endEdge))
		fill(int32(first), int32(end))
	})
	return reversed, origins
}
