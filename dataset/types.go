package dataset

import (
	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
	"github.com/kerf-gnn/kerf/internal/graph"
)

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
	// Curve is the part of a Scaling that maps one Feature through the knots From and To.
	Curve = graph.Curve
	// NodeSets lists the kinds of node, each with a Name and the First and Count of its range.
	NodeSets = graph.NodeSets
	// Targets holds a number for each node in Numbers, or a set of tags, which TagsOf returns.
	Targets = graph.Targets
	// LabelType says whether a label is a class, a number or tags.
	LabelType = graph.LabelType
	// PairRows has the Sources, Targets and Weights of the rows of a table of edges, and any Splits and Times.
	PairRows = graph.Pairs
	// Split says what a node's label is used for.
	Split = graph.Split
	// Stage says from which point of a run a node and its edges may be seen.
	Stage = graph.Stage

	// Edges is an edge list: edge i runs from Sources[i] to Targets[i]. Weights is nil when every edge weighs 1.
	Edges = arrays.Edges
	// Merged counts the SelfLoops and Repeats of an edge list, which an Adjacency does not hold.
	Merged = arrays.Merged

	// Encoding says how a table's columns become features. It is fitted once and stored with the model, so that
	// new tables are treated identically. Its EncodeNode gives the features of one new node.
	Encoding = columns.Encoding
	// Column turns the cells of one column into Width features.
	Column = columns.Column
	// GraphFeatures says how the edges become features: a spectral vector, and then the node's degrees.
	GraphFeatures = columns.GraphFeatures
	// Kind is a way of turning a cell into features.
	Kind = columns.Kind
	// NodeKind is one of two kinds of node: that of the edges' sources, or that of their targets.
	NodeKind = columns.NodeKind
	// Timing says how tables with times became a graph in which no node sees anything later than itself.
	Timing = columns.Timing
	// Link says which ways messages go between a new node and one of its neighbours: ToNew and FromNew.
	Link = tables.Link
	// NodeColumns are the user's own columns of the nodes, as text.
	NodeColumns = tables.NodeColumns
)

// The splits. A node in none of them is predicted but never scored.
const (
	NoSplit    = graph.NoSplit
	Train      = graph.Train
	Validation = graph.Validation
	Test       = graph.Test
)

// The types of label.
const (
	ClassLabel  = graph.ClassLabel
	NumberLabel = graph.NumberLabel
	TagLabels   = graph.TagLabels
	PairLabels  = graph.PairLabels
)

// The stages, in the order in which a run reaches them.
const (
	Training   = graph.Training
	Validating = graph.Validating
	Predicting = graph.Predicting
)

// The kinds of column.
const (
	KindNumber   = columns.KindNumber
	KindDate     = columns.KindDate
	KindBoolean  = columns.KindBoolean
	KindCategory = columns.KindCategory
	KindHashed   = columns.KindHashed
	KindWords    = columns.KindWords
	KindSet      = columns.KindSet
	KindList     = columns.KindList
	KindMatrix   = columns.KindMatrix
	KindIndices  = columns.KindIndices
	KindRandom   = columns.KindRandom
)

// The limits on input. Anything larger is refused before memory is set aside for it.
const (
	MaxNodes       = arrays.MaxNodes
	MaxEdges       = arrays.MaxEdges
	MaxFeatures    = arrays.MaxFeatures
	MaxClasses     = arrays.MaxClasses
	MaxValues      = arrays.MaxValues
	MaxDenseValues = arrays.MaxDenseValues
)

// Unlabelled is the label of a node without a class.
const Unlabelled = graph.Unlabelled

// Dense returns the matrix whose rows of cols values lie one after another in values.
func Dense(cols int, values []float32) Features { return graph.Dense(cols, values) }

// Pairs returns the edge list of some (source, target) pairs.
func Pairs(pairs ...[2]int32) Edges {
	var edges Edges
	for _, pair := range pairs {
		edges.Add(pair[0], pair[1])
	}
	return edges
}

// NewAdjacency sorts an edge list by target, then source. It drops self loops and merges repeats, whose
// weights add up. Unless directed, it lists every edge at both ends.
func NewAdjacency(nodes int, edges Edges, directed bool) (Adjacency, Merged, error) {
	return arrays.NewAdjacency(nodes, edges, directed)
}

// Lookalike returns a clause that explains why an id is not among those that it seems to be, or "".
func Lookalike(id string, known []string) string { return tables.Lookalike(id, known) }

// IsExportedName reports whether an export keeps a name for the run's own results.
func IsExportedName(name string) bool { return tables.IsExportedName(name) }
