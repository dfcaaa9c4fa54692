package device

import "github.com/kerf-gnn/kerf/internal/graph"

// Reverse lists the targets of each source. The weights follow their edges;
// without weights, origins gives the place that each edge had.
func Reverse(forward graph.Adjacency, sources int) (reversed graph.Adjacency, origins []int32) {
	edges := len(forward.Sources)
	next := make([]int32, sources+2) // counted two places on, so that filling leaves the offsets behind
	for _, source := range forward.Sources {
		next[source+2]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	reversed = graph.Adjacency{Offsets: next[:sources+1], Sources: make([]int32, edges)}
	if forward.Weights != nil {
		reversed.Weights = make([]float32, edges)
	} else {
		origins = make([]int32, edges)
	}
	for target := range forward.Nodes() {
		for e := forward.Offsets[target]; e < forward.Offsets[target+1]; e++ {
			place := &next[forward.Sources[e]+1]
			reversed.Sources[*place] = int32(target)
			if origins == nil {
				reversed.Weights[*place] = forward.Weights[e]
			} else {
				origins[*place] = e
			}
			*place++
		}
	}
	return reversed, origins
}
