package dataset

import (
	"slices"
	"strconv"
)

// Split says what a node's label is used for.
type Split uint8

// The splits. A node in none of them is predicted but never scored.
const (
	NoSplit Split = iota
	Train
	Validation
	Test
)

// String returns the split's name in tables: train, val, test or nothing.
func (s Split) String() string { return [...]string{"", "train", "val", "test"}[s] }

// Stage says from which point of a run a node and its edges may be seen.
type Stage uint8

// The stages, in the order in which a run reaches them.
const (
	Training Stage = iota
	Validating
	Predicting
)

// Unlabelled is the label of a node without a class.
const Unlabelled = -1

// Adjacency lists, for each node, the nodes that send it messages. Node i's
// sources are Sources[Offsets[i]:Offsets[i+1]], without self loops or repeats.
type Adjacency struct {
	Offsets []int32
	Sources []int32
	Weights []float32 // one per source; nil when every edge weighs 1
}

// Nodes returns the number of nodes that have a list of sources.
func (a *Adjacency) Nodes() int { return len(a.Offsets) - 1 }

// SourcesOf returns the nodes that send messages to node.
func (a *Adjacency) SourcesOf(node int) []int32 {
	return a.Sources[a.Offsets[node]:a.Offsets[node+1]]
}

// Remove takes out, in place, the edges for whose place in Sources gone is true.
func (a *Adjacency) Remove(gone func(edge int32) bool) {
	var kept, edge int32
	for node := range a.Nodes() {
		for ; edge < a.Offsets[node+1]; edge++ {
			if gone(edge) {
				continue
			}
			if a.Sources[kept] = a.Sources[edge]; a.Weights != nil {
				a.Weights[kept] = a.Weights[edge]
			}
			kept++
		}
		a.Offsets[node+1] = kept
	}
	if a.Sources = a.Sources[:kept]; a.Weights != nil {
		a.Weights = a.Weights[:kept]
	}
}

// Features is a matrix with a row per node: row-major when dense, compressed
// sparse rows with ascending columns otherwise.
type Features struct {
	Rows, Cols int
	Values     []float32
	Offsets    []int32 // Rows+1 entries; nil when dense
	Columns    []int32 // one per value; nil when dense
}

// Sparse reports whether only the non-zero values are held.
func (f *Features) Sparse() bool { return f.Offsets != nil }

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
	Stages    []Stage  // nil when training may see every node
	IDs       []string // the user's ids; nil when they are the node numbers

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
