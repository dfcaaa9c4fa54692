package coarsen

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// With rows of 1 KB, a smallest cluster and what it reads fit the L2 cache, and
// rows within strayDistance of each other share the L3.
const (
	smallestCluster = 192
	strayDistance   = 2000
	strayRounds     = 2
)

// Order returns g's nodes in an order that keeps neighbours close together:
// the node of each row. Neighbours numbered beyond g's nodes are ignored, and
// g need not be symmetric. It must not be one that Spills.
func Order(g *Graph) []int32 {
	places := inverse(order(g, slices.Repeat([]int32{1}, g.Nodes()), smallestCluster, int32(g.Nodes())))
	for range strayRounds {
		moveStrays(g, places)
	}
	return slices.Concat(Groups(places, len(places))...)
}

// moveStrays moves each node that has most of its neighbours far to one side to
// the place of their median. Label propagation leaves many such nodes behind,
// in the cluster of a long-range neighbour.
func moveStrays(g *Graph, places []int32) {
	newChooser := func() func(node int32) int32 {
		var around []int32
		return func(node int32) int32 {
			around = around[:0]
			place := places[node]
			var before, after int32
			for _, neighbour := range g.neighboursOf(node) {
				if int(neighbour) < len(places) {
					other := places[neighbour]
					around = append(around, other)
					before, after = before+isNegative(other-place+strayDistance), after+isNegative(place-other+strayDistance)
				}
			}
			if int(max(before, after)) <= len(around)/2 {
				return place
			}
			slices.Sort(around)
			return around[len(around)/2]
		}
	}
	moveEach(graph.Span(0, len(places)), true, newChooser, func(node, place int32) { places[node] = place })
}

// inverse returns the place of each number in a permutation.
func inverse(permutation []int32) []int32 {
	places := make([]int32, len(permutation))
	for place, number := range permutation {
		places[number] = int32(place)
	}
	return places
}

// isNegative returns 1 or 0, without a branch to mispredict.
func isNegative(x int32) int32 { return int32(uint32(x) >> 31) }

// order clusters g, orders the clusters, and lays out their members in turn.
func order(g *Graph, sizes []int32, maxSize, totalSize int32) []int32 {
	if maxSize >= totalSize {
		return graph.Span(0, g.Nodes())
	}
	level, _ := Coarsening{MaxSize: maxSize, MaxDegree: 16, Rounds: 2, InBatches: true}.Coarsen(g, sizes) // g does not spill
	clusters := order(level.Graph, level.Sizes, 2*maxSize, totalSize)
	places := graph.Pick(inverse(clusters), level.Labels)
	pulls := make([]float32, g.Nodes())
	spread.Over(len(pulls), leastBatched/16, func(first, end int) {
		for node := first; node < end; node++ {
			pulls[node] = pull(g, int32(node), places)
		}
	})
	groups := Groups(places, len(clusters))
	for _, members := range groups {
		slices.SortFunc(members, func(a, b int32) int { return cmp.Or(cmp.Compare(pulls[a], pulls[b]), int(a-b)) })
	}
	return slices.Concat(groups...)
}

// pull is the share of a node's edges that lead to later clusters, less the
// share that lead to earlier ones.
func pull(g *Graph, node int32, places []int32) float32 {
	var forward, total int64
	for edge := g.Offsets[node]; edge < g.Offsets[node+1]; edge++ {
		if neighbour := g.Neighbours[edge]; int(neighbour) < len(places) {
			weight := int64(g.weight(edge))
			forward += weight * int64(max(-1, min(1, places[neighbour]-places[node])))
			total += weight
		}
	}
	return float32(forward) / float32(total+1)
}
