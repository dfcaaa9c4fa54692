package partition

import "github.com/kerf-gnn/kerf/dataset"

// Part is one share of a graph: its own nodes with all their incoming edges.
// The halo is the nodes of other parts that those edges come from.
type Part struct {
	Index int

	Nodes    []int32 // global numbers of the own nodes, ascending
	Labels   []int32
	Targets  dataset.Targets
	Splits   []dataset.Split
	Stages   []dataset.Stage
	Features dataset.Features // as loaded, not yet scaled
	// OtherFeatures has a matrix for each type of a typed graph after the first. Nodes are those of one type after another.
	OtherFeatures []dataset.Features
	// TrainingFeatures is as in dataset.Graph.
	TrainingFeatures dataset.Features
	Times            []float64 // of a graph with times, where the ids were read
	Encoding         int32     // the Fingerprint of what made the features, where it was read

	// Adjacency has a row per own node. Source s is Nodes[s] when
	// s < len(Nodes), else Halo[s-len(Nodes)].
	Adjacency dataset.Adjacency

	Halo       []int32 // global numbers, ascending
	HaloParts  []int32
	HaloSplits []dataset.Split
	HaloStages []dataset.Stage
}

// View says which nodes and edges of some parts are joined into a Local.
type View struct {
	// Stage is the latest stage whose nodes are kept. Later ones are left out
	// with their edges.
	Stage dataset.Stage
	// Inductive puts test nodes in the last stage.
	Inductive bool
	// DropCut leaves out every edge between two parts, even two joined ones.
	DropCut bool
	// Owners gives, for each part of the graph, the rank of the worker that
	// holds it. It is not read when DropCut is set.
	Owners []int32
	// Unordered leaves the rows in the parts' order, which saves time where neighbours need not lie close.
	Unordered bool
}

// Local is the graph that one worker computes on. Its rows are ordered so
// that neighbours lie close in memory.
type Local struct {
	Nodes    []int32 // global number of each own row
	Labels   []int32
	Targets  dataset.Targets
	Splits   []dataset.Split
	Features dataset.Features // a copy that the caller may change
	// OtherFeatures is as in a Part, and the rows too are those of one type after another. Targets has only the first type's.
	OtherFeatures []dataset.Features

	// Adjacency has a row per own node, whose sources are in the order of the
	// whole graph, so that sums and samples do not depend on the parts. Source s
	// is Nodes[s] when s < len(Nodes), else Halo[s-len(Nodes)].
	Adjacency dataset.Adjacency

	Halo       []int32 // global numbers, grouped by ascending owner
	HaloOwners []int32 // the rank that owns each halo node

	// ByStage counts the parts' own nodes, kept or not, by the first stage that sees them.
	ByStage [dataset.Predicting + 1]int
}
