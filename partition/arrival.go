package partition

import (
	"cmp"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// SplitInTime cuts a graph with times. Wherever cut edges are dropped, a node's answer depends on its part, so its
// part must not depend on anything later. Nodes are therefore placed in the order of their times, each with most
// of its sources, by linear deterministic greedy streaming. That also balances every period on its own.
// In a typed graph only the examples are placed so, and each takes along the other nodes that it is the first to need.
func SplitInTime(data *dataset.Graph, k int) []int32 {
	order := graph.Span(0, data.Examples())
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(data.Times[a], data.Times[b]), cmp.Compare(a, b)) })

	const unplaced = -1
	owners := slices.Repeat([]int32{unplaced}, data.Nodes())
	sizes, sources := make([]int, k), make([]int, k)
	var near []int32   // the parts that have sources of the node
	var placed []int32 // the nodes whose sources may still follow them
	least, smallest := 0, int32(0)
	for _, node := range order {
		for sizes[smallest] > least {
			smallest = (smallest + 1) % int32(k)
			if smallest == 0 {
				least++
			}
		}
		for _, source := range data.Adjacency.SourcesOf(int(node)) {
			if part := owners[source]; part != unplaced {
				if sources[part] == 0 {
					near = append(near, part)
				}
				sources[part]++
			}
		}
		// score = sources · room, where no part may lead the smallest by more than 3%, or a square root early on.
		lead := 1 + max(0.03*float64(least), math.Sqrt(float64(least)))
		best, bestScore := smallest, 0.0
		for _, part := range near {
			if score := float64(sources[part]) * (lead - float64(sizes[part]-least)); score > bestScore {
				best, bestScore = part, score
			}
			sources[part] = 0
		}
		near = near[:0]
		owners[node] = best
		for placed = append(placed[:0], node); len(placed) > 0; sizes[best]++ {
			last := placed[len(placed)-1]
			placed = placed[:len(placed)-1]
			for _, source := range data.Adjacency.SourcesOf(int(last)) {
				if owners[source] == unplaced && int(source) >= len(order) {
					owners[source], placed = best, append(placed, source)
				}
			}
		}
	}
	for node, part := range owners {
		if part == unplaced { // it reaches no example
			owners[node] = 0
		}
	}
	return owners
}
