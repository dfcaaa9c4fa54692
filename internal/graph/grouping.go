package graph

import (
	"errors"
	"slices"
	"sort"
)

// Grouping sorts a list of a typed graph's nodes by type, and keeps their order within each.
type Grouping struct {
	Members [][]int32 // by type, the places in the list
	types   []uint16  // by place
	ranks   []int32   // by place, the index in its Members
}

// Group sorts some nodes by their sets.
func (sets NodeSets) Group(nodes []int32) Grouping {
	g := Grouping{Members: make([][]int32, len(sets)), types: make([]uint16, len(nodes)), ranks: make([]int32, len(nodes))}
	nodeType := 0
	for place, node := range nodes {
		if set := &sets[nodeType]; node < set.First || node >= set.First+set.Count {
			nodeType = sort.Search(len(sets)-1, func(i int) bool { return node < sets[i+1].First })
		}
		g.types[place], g.ranks[place] = uint16(nodeType), int32(len(g.Members[nodeType]))
		g.Members[nodeType] = append(g.Members[nodeType], int32(place))
	}
	return g
}

// Within returns, by type, the number that each of some grouped nodes has within its set.
func (sets NodeSets) Within(nodes []int32, g Grouping) [][]int32 {
	within := make([][]int32, len(sets))
	for nodeType, members := range g.Members {
		within[nodeType] = Pick(nodes, members)
		for i := range members {
			within[nodeType][i] -= sets[nodeType].First
		}
	}
	return within
}

// Among returns how many nodes of each type lie among the first so many of the list.
func (g Grouping) Among(first int) []int {
	counts := make([]int, len(g.Members))
	for nodeType, members := range g.Members {
		counts[nodeType], _ = slices.BinarySearch(members, int32(first))
	}
	return counts
}

// Split returns each relation's share of the edges into the first nodes of the list, with all ends numbered within their types.
func (g Grouping) Split(edges *Adjacency, relations []Relation) ([]Adjacency, error) {
	sizes, targets := make([]int, len(relations)), g.Among(edges.Nodes())
	if len(edges.Relations) != len(edges.Sources) {
		return nil, errStrayEdge
	}
	for _, relation := range edges.Relations {
		if int(relation) >= len(relations) {
			return nil, errStrayEdge
		}
		sizes[relation]++
	}
	split := make([]Adjacency, len(relations))
	for i, relation := range relations {
		split[i] = Adjacency{Offsets: make([]int32, targets[relation.To]+1), Sources: make([]int32, 0, sizes[i])}
		if edges.Weights != nil {
			split[i].Weights = make([]float32, 0, sizes[i])
		}
	}
	for target := range edges.Nodes() {
		for edge := edges.Offsets[target]; edge < edges.Offsets[target+1]; edge++ {
			relation, own, source := &relations[edges.Relations[edge]], &split[edges.Relations[edge]], edges.Sources[edge]
			if int(g.types[source]) != relation.From || int(g.types[target]) != relation.To {
				return nil, errStrayEdge
			}
			own.Offsets[g.ranks[target]+1]++
			own.Sources = append(own.Sources, g.ranks[source])
			if edges.Weights != nil {
				own.Weights = append(own.Weights, edges.Weights[edge])
			}
		}
	}
	for _, own := range split {
		for i := range own.Nodes() {
			own.Offsets[i+1] += own.Offsets[i]
		}
	}
	return split, nil
}

var errStrayEdge = errors.New("the graph's edges do not fit the relations of its schema")
