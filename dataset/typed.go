package dataset

import (
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/graph"
)

type (
	// Schema lists the Types of node and the Relations of a typed graph. The first type is the examples:
	// only they have labels, splits and answers.
	Schema = graph.Schema
	// NodeType has a Name and so many Features.
	NodeType = graph.NodeType
	// Relation has a Name and leads From one type To another.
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

// FeaturesByType returns a matrix for each type of node, or the one of a plain graph.
func (g *Graph) FeaturesByType() []Features {
	return append([]Features{g.Features}, g.OtherFeatures...)
}

// TypeCounts is the size of each piece of a typed graph.
type TypeCounts struct {
	Nodes  []int  `json:"nodes"`  // by type
	Values []int  `json:"values"` // by type: its features as stored, so without the zeros if they are Sparse
	Sparse []bool `json:"sparse"`
	Edges  []int  `json:"edges"` // by relation
}

func (g *Graph) typeCounts() (counts TypeCounts) {
	if !g.Schema.Typed() {
		return counts
	}
	for _, features := range g.FeaturesByType() {
		counts.Nodes = append(counts.Nodes, features.Rows)
		counts.Values = append(counts.Values, len(features.Values))
		counts.Sparse = append(counts.Sparse, features.Sparse())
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

// DescribeNodes counts the nodes in words.
func (s Summary) DescribeNodes() string {
	return graph.DescribeNodes(s.Nodes, s.Examples(), s.Noun(), strconv.Itoa)
}
