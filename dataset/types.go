package dataset

import "github.com/kerf-gnn/kerf/internal/graph"

type (
	// Adjacency lists, for each node, the nodes that send it messages. Node i's sources are
	// Sources[Offsets[i]:Offsets[i+1]], without self loops or repeats. Weights has one value
	// per source, or is nil when every edge weighs 1.
	Adjacency = graph.Adjacency
	// Features is a matrix of Rows by Cols Values: row-major when dense, and compressed sparse
	// rows when it has Offsets and Columns.
	Features = graph.Features
	// Scaling is a feature normalisation, fitted once and stored with the model.
	Scaling = graph.Scaling
	// NodeSets lists the kinds of node, each with a Name and the First and Count of its range.
	NodeSets = graph.NodeSets
	// Split says what a node's label is used for.
	Split = graph.Split
	// Stage says from which point of a run a node and its edges may be seen.
	Stage = graph.Stage
)

// The splits. A node in none of them is predicted but never scored.
const (
	NoSplit    = graph.NoSplit
	Train      = graph.Train
	Validation = graph.Validation
	Test       = graph.Test
)

// The stages, in the order in which a run reaches them.
const (
	Training   = graph.Training
	Validating = graph.Validating
	Predicting = graph.Predicting
)

// Unlabelled is the label of a node without a class.
const Unlabelled = graph.Unlabelled

// Dense returns the matrix whose rows of cols values lie one after another in values.
func Dense(cols int, values []float32) Features { return graph.Dense(cols, values) }
