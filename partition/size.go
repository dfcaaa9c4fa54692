package partition

import (
	"math"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// maxPartEntries bounds the edges that end in one part, and the feature values that it stores.
const maxPartEntries = math.MaxInt32

// LeastParts returns the smallest k at which a graph's parts are within the limits, with room for uneven ones.
func LeastParts(graph *dataset.Graph) int {
	entries := int64(max(len(graph.Adjacency.Sources), len(graph.Features.Values)))
	if entries <= maxPartEntries {
		return 1
	}
	return int((entries+entries/8)/maxPartEntries) + 1
}

// largestPart returns the most edges that end in one of some groups of nodes, and the most feature values of one.
func largestPart(graph *dataset.Graph, members [][]int32) (edges, values int64) {
	offsets := graph.Adjacency.Offsets
	for _, nodes := range members {
		var ending int64
		for _, node := range nodes {
			ending += int64(offsets[node+1] - offsets[node])
		}
		edges = max(edges, ending)
		if !graph.Features.Sparse() { // all the values of sparse ones are within the limit
			values = max(values, int64(len(examplesAmong(nodes, &graph.Features)))*int64(graph.Features.Cols))
		}
	}
	return edges, values
}

func errLargePart(k, enough int) error {
	return fault.Inputf("k=%d: a part would have more than the limit of %d edges or feature values; pass --k %d or more",
		k, maxPartEntries, enough)
}
