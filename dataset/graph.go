package dataset

import (
	"slices"
	"strconv"
)

// Graph is a data set in memory. Nodes are numbered from 0.
type Graph struct {
	Name      string
	Synthetic bool // generated, so its accuracy says nothing about real data
	Directed  bool // otherwise every edge is listed at both of its ends
	Adjacency Adjacency
	Features  Features
	Labels    []int32 // an index into Classes, or Unlabelled
	Classes   []string
	Splits    []Split
	Stages    []Stage   // nil when training may see every node
	Times     []float64 // nil unless the edges follow a Timing; dates are microseconds from 1970
	IDs       []string  // the user's ids; nil when they are the node numbers
	Sets      NodeSets  // nil when all nodes are of one kind

	Warnings []string  // sentences that a reader of the scores must see
	Merged   Merged    // what the edge list held beyond Adjacency
	Encoding *Encoding // how tables became Features; nil for a ready-made matrix
}

// NewGraph returns a graph with a node for each row of features, all of them
// unlabelled and in no split.
func NewGraph(features Features, edges Edges, directed bool) (*Graph, error) {
	g := &Graph{Directed: directed, Features: features}
	if err := g.connect(features.Rows, edges); err != nil {
		return nil, err
	}
	g.Labels = slices.Repeat([]int32{Unlabelled}, features.Rows)
	g.Splits = make([]Split, features.Rows)
	return g, nil
}

func (g *Graph) connect(nodes int, edges Edges) (err error) {
	g.Adjacency, g.Merged, err = NewAdjacency(nodes, edges, g.Directed)
	return err
}

// Nodes returns the number of nodes.
func (g *Graph) Nodes() int { return g.Adjacency.Nodes() }

// ID returns a node's id as the user wrote it.
func (g *Graph) ID(node int) string {
	if g.IDs == nil {
		return strconv.Itoa(node)
	}
	return g.IDs[node]
}

// mayFit reports whether statistics may be taken from a node's features: not
// from one that a split by time or an inductive run keeps out of training.
func (g *Graph) mayFit(node int) bool {
	return (g.Splits == nil || g.Splits[node] != Test) && (g.Stages == nil || g.Stages[node] == Training)
}
