package cluster

import (
	"cmp"
	"slices"
)

var (
	firstSize  int32 = 32
	growth     int32 = 4
	keptDegree       = 16
	rounds           = 2
)

// Order returns g's nodes in an order that keeps neighbours close together:
// the node of each row. Neighbours numbered beyond g's nodes are ignored, and
// g need not be symmetric.
func Order(g *Graph) []int32 {
	return order(g, slices.Repeat([]int32{1}, g.Nodes()), firstSize)
}

// order clusters g, orders the clusters, and lays out their members in turn.
func order(g *Graph, sizes []int32, maxSize int32) []int32 {
	if g.Nodes() <= 2 {
		return identity(g.Nodes())
	}
	level := Coarsening{MaxSize: maxSize, MaxDegree: keptDegree, Rounds: rounds}.Coarsen(g, sizes)
	if maxSize > 1<<28 {
		return identity(g.Nodes())
	}
	clusters := order(level.Graph, level.Sizes, maxSize*growth)
	ranks := make([]int32, len(clusters))
	for rank, label := range clusters {
		ranks[label] = int32(rank)
	}
	places := level.Labels
	for node, label := range places {
		places[node] = ranks[label]
	}
	pulls := make([]float32, g.Nodes())
	for node := range pulls {
		pulls[node] = pull(g, int32(node), places)
	}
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
