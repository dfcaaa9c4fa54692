package holdout

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// Kinds says, by node, which nodes may stand in for each other in a negative sample. A pair that could never be
// an edge, such as two users in a graph of users and items, would be told from one without learning anything.
// Without Kinds all nodes are alike.
type Kinds []uint8

// unlinked is the kind of a node without edges.
const unlinked = 0

// Of returns a node's kind.
func (k Kinds) Of(node int32) uint8 {
	if k == nil {
		return unlinked + 1
	}
	return k[node]
}

// Group returns the nodes of each kind, in the order given.
func (k Kinds) Group(nodes []int32) (byKind [math.MaxUint8 + 1][]int32) {
	for _, node := range nodes {
		byKind[k.Of(node)] = append(byKind[k.Of(node)], node)
	}
	return byKind
}

// kindsOf takes the kinds from sets, or without those from the graph's two sides, if it has any.
func kindsOf(a *graph.Adjacency, sets graph.NodeSets) Kinds {
	kinds := make(Kinds, a.Nodes())
	for index, set := range sets {
		for node := range set.Count {
			kinds[set.First+node] = uint8(index)
		}
	}
	if len(sets) == 0 {
		if sides := colour(a); improve(a, sides) >= leastCrossing(a) {
			kinds = sides
		}
	}
	for node := range kinds {
		kinds[node]++
		if len(a.SourcesOf(node)) == 0 {
			kinds[node] = unlinked
		}
	}
	return kinds
}

// leastCrossing is the share of edges that must join two sides for those to be no accident. The best cut of
// a random graph of mean degree d has ½ + 0.76/√d of them (Dembo, Montanari and Sen, arXiv:1503.03923).
func leastCrossing(a *graph.Adjacency) float64 {
	linked := 0
	for node := range a.Nodes() {
		linked += min(len(a.SourcesOf(node)), 1)
	}
	return min(0.95, 0.5+0.8*math.Sqrt(float64(linked)/float64(len(a.Sources))))
}

// colour gives each node the side 0 or 1, by the parity of its distance from the first node of its component.
func colour(a *graph.Adjacency) []uint8 {
	sides, seen := make([]uint8, a.Nodes()), make([]bool, a.Nodes())
	var queue []int32
	for first := range int32(a.Nodes()) {
		if seen[first] {
			continue
		}
		queue, seen[first] = append(queue[:0], first), true
		for at := 0; at < len(queue); at++ {
			for _, next := range a.SourcesOf(int(queue[at])) {
				if !seen[next] {
					queue, seen[next], sides[next] = append(queue, next), true, 1-sides[queue[at]]
				}
			}
		}
	}
	return sides
}

// improve moves each node away from most of its neighbours, which undoes what stray edges within a side did
// to colour. It returns the share of edges that then cross.
func improve(a *graph.Adjacency, sides []uint8) float64 {
	const mostSweeps, settled = 20, 1000 // one node in so many may still move
	crossing := 0
	for range mostSweeps {
		moved := 0
		crossing = 0
		for node := range sides {
			neighbours, across := a.SourcesOf(node), 0
			for _, other := range neighbours {
				across += int(sides[other] ^ sides[node])
			}
			if 2*across < len(neighbours) {
				sides[node], across, moved = 1-sides[node], len(neighbours)-across, moved+1
			}
			crossing += across
		}
		if moved <= len(sides)/settled {
			break
		}
	}
	return float64(crossing) / float64(len(a.Sources))
}
