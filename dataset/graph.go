package dataset

import (
	"cmp"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Graph is a data set in memory. Nodes are numbered from 0.
type Graph struct {
	Name      string
	Synthetic bool // generated, so its accuracy says nothing about real data
	Directed  bool // otherwise every edge is listed at both of its ends
	Adjacency Adjacency
	Features  Features
	// TrainingFeatures, if it has rows, is Features as they are made without the test nodes and their edges.
	TrainingFeatures Features
	Labels           []int32  // an index into Classes, or Unlabelled; beside Targets, 0 or Unlabelled
	Targets          Targets  // empty unless the labels are numbers or tags
	Classes          []string // the names of the classes or the tags, or that of the number
	Splits           []Split
	Split            SplitRule    // how Splits came about
	Stages           []Stage      // nil when training may see every node
	Times            []float64    // nil unless the edges follow a Timing; dates are microseconds from 1970
	IDs              []string     // the user's ids; nil when they are the node numbers
	Global           []int32      // of one part of a graph: each node's number in the whole
	Sets             NodeSets     // nil when all nodes are of one kind
	Schema           Schema       // empty unless the Sets are types, each with weights of its own
	OtherFeatures    []Features   // of each type after the first; Features then has only the rows of that one
	Rows             *RowTable    // nil unless the nodes are the rows of a table of edges
	Onward           *OnwardEdges // nil unless a model that reads the neighbours' edges predicts
	Pairs            *PairRows    // nil unless a table of edges was read with Options.Pairs

	Warnings []string  // sentences that a reader of the scores must see
	Merged   Merged    // what the edge list held beyond Adjacency
	Encoding *Encoding // how tables became Features; nil for a ready-made matrix
}

// Nodes returns the number of nodes.
func (g *Graph) Nodes() int { return g.Adjacency.Nodes() }

// FeaturesInTraining returns those that an inductive run trains on.
func (g *Graph) FeaturesInTraining() *Features {
	if g.TrainingFeatures.Rows > 0 {
		return &g.TrainingFeatures
	}
	return &g.Features
}

// Spill moves the edges and the features to scratch files, which last as long as the memory budget.
func (g *Graph) Spill() error {
	a, f := &g.Adjacency, &g.Features
	return cmp.Or(scratch.Move(&a.Sources), scratch.Move(&a.Weights), scratch.Move(&f.Columns), scratch.Move(&f.Values))
}

// NewGraph returns a graph with a node for each row of features, all of them
// unlabelled and in no split.
func NewGraph(features Features, edges Edges, directed bool) (*Graph, error) {
	g, err := loading.NewGraph(features, edges, directed)
	return (*Graph)(g), err
}

// inner gives the graph the methods of its readers. The conversion compiles only while the two have the same fields.
func (g *Graph) inner() *loading.Graph { return (*loading.Graph)(g) }

// ID returns a node's id as the user wrote it.
func (g *Graph) ID(node int) string { return g.inner().ID(node) }

// Strata returns a class for each training node, whatever the labels are: a band of the numbers, or the rarest tag.
func (g *Graph) Strata() []int32 {
	labels, _ := g.inner().Strata()
	return labels
}

// SplitAtRandom splits the labelled nodes 60/20/20, class by class. The draw depends
// on the seed and the nodes' ids, not on their order.
func (g *Graph) SplitAtRandom(seed uint64) { g.inner().SplitAtRandom(seed) }

// LinkNew applies a model's timing to a node that g does not have. values are as for EncodeNode, and a missing time
// is the present. edgeTimes has a cell for each neighbour, or is nil if every edge is known by the node's time.
func (g *Graph) LinkNew(t *Timing, values map[string]any, neighbours []int32, edgeTimes []string) ([]Link, error) {
	return tables.LinkNew(t, g.Times, values, neighbours, edgeTimes)
}
