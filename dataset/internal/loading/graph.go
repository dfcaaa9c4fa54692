// Package loading holds what every reader of a graph shares: the options, the warnings, and the graph in the making
// with its classes and its split.
package loading

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/dataset/internal/rowgraph"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Graph has the fields of dataset.Graph, which explains them.
type Graph struct {
	Name             string
	Synthetic        bool
	Directed         bool
	Adjacency        graph.Adjacency
	Features         graph.Features
	TrainingFeatures graph.Features
	Labels           []int32
	Targets          graph.Targets
	Classes          []string
	Splits           []graph.Split
	Split            SplitRule
	Stages           []graph.Stage
	Times            []float64
	IDs              []string
	Global           []int32
	Sets             graph.NodeSets
	Schema           graph.Schema
	OtherFeatures    []graph.Features
	Rows             *rowgraph.Table
	Onward           *history.Onward
	Pairs            *graph.Pairs
	Warnings         []string
	Merged           arrays.Merged
	Encoding         *columns.Encoding
}

// NewGraph returns a graph with a node for each row of features, all of them
// unlabelled and in no split.
func NewGraph(features graph.Features, edges arrays.Edges, directed bool) (*Graph, error) {
	g := &Graph{Directed: directed, Features: features}
	if err := g.Connect(features.Rows, edges); err != nil {
		return nil, err
	}
	g.Labels = slices.Repeat([]int32{graph.Unlabelled}, features.Rows)
	g.Splits = make([]graph.Split, features.Rows)
	return g, nil
}

// Connect gives the graph its adjacency.
func (g *Graph) Connect(nodes int, edges arrays.Edges) (err error) {
	g.Adjacency, g.Merged, err = arrays.NewAdjacency(nodes, edges, g.Directed)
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

// Known returns what is known of the nodes before they have features. It leaves the edges alone, which may be in the making.
func (g *Graph) Known() columns.Nodes {
	labels, classes := g.Strata()
	return columns.Nodes{ID: g.ID, Labels: labels, Classes: classes, Splits: g.Splits, Stages: g.Stages, OfRows: g.Encoding.AnswersRows()}
}

// Encode makes the features from one input for each of the encoding's columns.
func (g *Graph) Encode(ctx context.Context, inputs []columns.Input, o *Options) (err error) {
	g.Features, err = columns.Encode(ctx, g.Encoding, o.Encoding != nil, g.Known(), inputs, o.Warnf)
	return err
}

// InventFeatures gives each node a random vector that depends on its id alone,
// so that prediction can make it again whatever became of the edges.
func (g *Graph) InventFeatures(ctx context.Context, o *Options) error {
	const width = 128
	if o.LeaveFeatureless {
		g.Features = graph.Features{Rows: len(g.Labels)}
		return nil
	}
	g.Encoding = cmp.Or(g.Encoding, &columns.Encoding{Version: columns.EncodingVersion})
	g.Encoding.Columns = []columns.Column{{Name: "id", Kind: columns.KindRandom, Width: width}}
	o.Notef("the nodes have no features: each gets a fixed random vector of %d numbers, made from its id", width)
	return g.Encode(ctx, []columns.Input{{}}, o)
}
