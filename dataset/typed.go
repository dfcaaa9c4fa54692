package dataset

import (
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/graph"
)

type (
	// Schema lists the Types of node and the Relations of a typed graph. The first type is the examples:
	// only they have labels, splits and answers.
	Schema = graph.Schema
	// NodeType has a Name and so many Features. One that is Through stands for edges with features.
	NodeType = graph.NodeType
	// Relation has a Name and leads From one type To another. Sum adds up its sources by the weights of their edges.
	Relation = graph.Relation
)

// NewTypedGraph returns a directed graph with a node for each row of each type's features, all of them unlabelled and
// in no split. There is an edge list for each relation, whose ends are numbered within their own types.
func NewTypedGraph(schema Schema, features []Features, edges []Edges) (*Graph, error) {
	g, err := loading.NewTypedGraph(schema, features, edges)
	return (*Graph)(g), err
}

// Examples returns how many nodes get an answer: all, or those of a typed graph's first type. They come first.
func (g *Graph) Examples() int {
	if g.Schema.Typed() {
		return int(g.Sets[0].Count)
	}
	return g.Nodes()
}

// TypeCounts is the size of each piece of a typed graph.
type TypeCounts struct {
	Nodes  []int `json:"nodes"`  // by type
	Values []int `json:"values"` // by type: the features that are not zero
	Edges  []int `json:"edges"`  // by relation
}

func (g *Graph) typeCounts() (counts TypeCounts) {
	if !g.Schema.Typed() {
		return counts
	}
	for _, set := range g.Sets {
		counts.Nodes = append(counts.Nodes, int(set.Count))
		counts.Values = append(counts.Values, int(g.Features.Offsets[set.First+set.Count]-g.Features.Offsets[set.First]))
	}
	counts.Edges = make([]int, len(g.Schema.Relations))
	for _, relation := range g.Adjacency.Relations {
		counts.Edges[relation]++
	}
	return counts
}

// Examples is as for the Graph.
func (s Summary) Examples() int {
	if s.Schema.Typed() {
		return s.Counts.Nodes[0]
	}
	return s.Nodes
}
