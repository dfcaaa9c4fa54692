// Package job is the training protocol as a state machine. A job is one model,
// its optimiser, its parts and its workers; a Schedule runs one job on all
// workers, or many jobs on one worker each.
//
// Nothing here opens a socket or waits. The caller feeds in replies and changes
// of membership, then carries out the Output. Every fault has the same cure: a
// new generation, a Prepare, and the unanswered request again.
package job

import (
	"cmp"

	"github.com/kerf-gnn/kerf/internal/optimiser"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// Plan is what stays the same through a job.
type Plan struct {
	ID         int // no two jobs of a run share it
	Parts      []protocol.PartFile
	Assignment protocol.Assignment // its Owners are set in each generation
	Trainable  int                 // how many weights Adam moves; running statistics follow them
	Nodes      int                 // in the whole graph

	LearningRate float64
	WeightDecay  float64
	Epochs       int
	Patience     int // 0 never stops early
	EvalEvery    int
	BurnIn       int // no earlier epoch is kept
	// PauseAt, if set, makes the job a trial. It ends after so many epochs, or if it diverges, and gives no Outcome.
	PauseAt int

	Evaluator Evaluator
	// Validates says that there are validation examples. Without them the last epoch is kept.
	Validates bool
	// Calibrates says that Evaluator.Fit is to be given the outputs of the validation nodes.
	Calibrates bool
}

// Budget returns the most epochs that the job will have run when it ends.
func (p *Plan) Budget() int { return cmp.Or(p.PauseAt, p.Epochs) }

// Evaluator is what a job needs of a task.Evaluator.
type Evaluator interface {
	Score([]task.Partial) task.Metrics
	Fit(validation []task.Partial) task.Calibration
}

// beats prefers the higher metric, and then the lower loss.
func beats(m, other task.Metrics) bool {
	return m.Metric > other.Metric || m.Metric == other.Metric && m.Loss < other.Loss
}

// Adam is the optimiser's memory.
type Adam = optimiser.Adam

// State is all that a job has learnt. Between calls to its Schedule it is
// whole, so a copy taken then is a checkpoint.
type State struct {
	Weights []float32
	Adam    Adam

	Epochs int // that have ended
	// Begun adds up the batches of the epoch that is under way.
	Begun Tally
	// Open is the epoch whose steps are taken and whose evaluation is due.
	Open *Epoch

	Best        []float32
	BestEpoch   int
	BestVerdict task.Metrics // checkpoints know a field by its name
	// Stopped says that training is over, and only Best still matters.
	Stopped bool
	// Diverged says that a trial stopped because its loss was no longer a number.
	Diverged bool
}

// Tally is a sum over the steps of an epoch.
type Tally struct {
	Batches int
	Loss    float64
	Seconds float64
}

// Fresh returns the state of a model about to be trained.
func Fresh(weights []float32) *State { return &State{Weights: weights} }

// Trained returns the state of a model that only has to predict.
func Trained(weights []float32) *State { return &State{Best: weights, Stopped: true} }

// Epoch is the record of one epoch.
type Epoch struct {
	Job     int
	Number  int     // from 1
	Loss    float64 // the mean over its batches
	Seconds float64
	Metrics *task.Metrics // nil when it was not evaluated
}

// Outcome is the end of a job: what its best weights predict, rank by rank.
type Outcome struct {
	Job         int
	Calibration task.Calibration
	Validation  []task.Partial // outputs; nil unless the plan Calibrates
	All         []task.Partial // answers
	Seconds     float64        // that All took
}

// Order is a request for some workers. Its slices are valid until the next
// call to the Schedule.
type Order struct {
	Request protocol.Request
	To      []protocol.WorkerID
}

// Output is what the caller has to do, in the order of the fields.
type Output struct {
	Orders   []Order
	Epochs   []Epoch
	Outcomes []Outcome
	// MidEpoch says that a state has moved on without ending its epoch.
	MidEpoch bool
}
