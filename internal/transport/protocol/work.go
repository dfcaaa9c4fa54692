package protocol

import (
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/optimiser"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/task"
)

// Assignment is what a worker needs, besides its parts and peers, to answer
// the steps of one model. Everything it holds is rebuilt from this.
type Assignment struct {
	Owners    []int32 // for each part of the graph, the rank that holds it
	DropCut   bool    // local and isolated modes
	Inductive bool
	Scaling   graph.Scaling
	Sets      graph.NodeSets // the nodes of each type, if the model has a schema

	Model   program.Spec
	Dropout program.Rates
	Seed    uint64

	// Fanout, if set, trains on batches of BatchSize seed nodes in all. It gives,
	// from the last layer to the first, how many neighbours a node samples; -1 takes all.
	Fanout    []int
	BatchSize int

	Task         task.Spec
	Distillation *Distillation // nil without a teacher

	Memory Memory // may differ between the workers of a job
}

// Memory is how a worker meets its budget. It changes no result but for the order of sums.
type Memory struct {
	scratch.Plan
	ChunkSize int  // of a layered pass; 0 is program.ChunkSize
	Tight     bool // some worker of the job keeps arrays in files
	Turns     int  // in which the halo of a whole graph arrives, the same for all workers; 0 is 1
	// EdgesOnHost says that a GPU has no room for the edges, so the host draws its batches.
	EdgesOnHost bool
	// FeaturesOnHost is the share of a sampled graph's dense features for which a GPU has no room.
	FeaturesOnHost float64
}

// Distillation is the model whose outputs the objective is given.
type Distillation struct {
	Teacher program.Spec
	Weights []float32
}

// Optimiser is a copy of a job's, as it is when a generation begins.
type Optimiser struct {
	Adam                      optimiser.Adam
	LearningRate, WeightDecay float64
}

// Step asks for the gradient at Weights, which follow the model's layout.
type Step struct {
	Number  int // from 1; keys the dropout masks and picks the batch
	Weights []float32
	// Validated says that an Evaluate follows the last step of this epoch.
	Validated bool
}

// Gradient is one worker's answer to a Step. Summed over a job's engines, Loss and Values give the whole loss and
// its gradient. The workers add up Values among themselves, and each replies with its rank's Shard of the sum.
type Gradient struct {
	Loss   float64
	Values []float32 // one per trainable weight
	// MidEpoch says that the epoch has more batches.
	MidEpoch bool
	// Statistics holds this batch's means and unbiased variances, laid out as
	// the weights that follow the trainable ones. All engines give the same, and rank 0 sends them.
	Statistics []float32
}

// Evaluate asks for predictions without dropout.
type Evaluate struct {
	Weights []float32
	// All asks for every node, on the whole graph. Otherwise the validation
	// nodes are predicted, on the graph that validation may see.
	All         bool
	Want        Want
	Calibration task.Calibration // for Answers
}

// Want is the content of the reply to an Evaluate.
type Want uint8

// What an Evaluate may want.
const (
	Scores  Want = iota // of the validation examples, from the task's Objective
	Outputs             // of the model, a row for each node
	Answers             // of the task's Decoder, a row for each node
)

// Predictions is one worker's answer to an Evaluate, for its own nodes only.
type Predictions = task.Partial
