package task

import (
	"context"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// Evaluator is a task's half in the coordinator.
type Evaluator interface {
	// Spec returns the task's own settings for a job with these training labels.
	Spec(training []int32) Spec
	// In returns the nodes that a split scores.
	In(graph.Split) []int32
	// Score joins what Objective.Evaluate gave on each worker.
	Score([]Partial) Metrics
	// Fit calibrates on the outputs of the validation nodes, of which there may be none.
	Fit(validation []Partial) Calibration
	// Measure scores the answers for some labelled nodes.
	Measure(answers Table, nodes []int32) runfolder.Scores
	// Statistic returns the run's metric of those answers in a form that can be resampled, or nil where it is undefined.
	Statistic(answers Table, nodes []int32) *score.Statistic
	// Baselines returns those that need no training.
	Baselines(context.Context, Graph) ([]Baseline, error)
	// Summarise adds the task's own figures to s. It may replace the tables of teacher that are to be measured.
	Summarise(ctx context.Context, s *runfolder.Summary, teacher *Results) error
	// Write writes the answers to the run's folder. Without a student, its table is empty.
	Write(folder runfolder.Folder, teacher, student Table) error
}

// Data is what an Evaluator knows of a run.
type Data struct {
	Options
	Rows    // of the whole graph, so without Nodes
	ID      func(node int) string
	Parts   []int32 // by node
	Classes []string
	Sets    graph.NodeSets
	// Others counts the last nodes, which are no examples and get no answer.
	Others  int
	OfRows  bool // the examples are the rows of a table of edges, or of a database
	Keyed   bool // the ids are those rows' keys, and not their numbers
	HeldOut holdout.Split
	OnCards bool // every worker is a GPU of this host
}

// Partial is one worker's share of an evaluation.
type Partial struct {
	Nodes  []int32   // global numbers
	Values []float32 // a row for each of Nodes, or a score for each held-out pair
	Sums   []float64 // to be added up over the workers
}

// Metrics is how well an epoch did on the validation examples.
type Metrics struct {
	Metric   float64 // higher is better
	Loss     float64
	Accuracy *float64 // nil where it has no meaning
	// Amount is the run's metric where that has a unit. Metric then has none, so that a small lead is small in any unit.
	Amount *float64
}

// Reported returns the run's metric as its user reads it.
func (m Metrics) Reported() float64 {
	if m.Amount != nil {
		return *m.Amount
	}
	return m.Metric
}

// Results is the answers of a model's best weights. Validation and Test are
// those that are scored, each from the graph that its examples may see.
type Results struct{ Answers, Validation, Test Table }

// Table has a row for each node.
type Table struct {
	Width  int
	Values []float32
}

// NewTable returns a table of zeros.
func NewTable(nodes, width int) Table { return Table{width, make([]float32, nodes*width)} }

// Row returns a node's values.
func (t Table) Row(node int32) []float32 { return t.Values[int(node)*t.Width:][:t.Width] }

// Set stores a row of values for each of nodes.
func (t Table) Set(nodes []int32, values []float32) {
	for i, node := range nodes {
		copy(t.Row(node), values[i*t.Width:])
	}
}

// join concatenates the workers' lists, and adds up so many sums.
func join(partials []Partial, sums int) Partial {
	all := Partial{Sums: make([]float64, sums)}
	for _, p := range partials {
		all.Nodes, all.Values = append(all.Nodes, p.Nodes...), append(all.Values, p.Values...)
		for i := range min(sums, len(p.Sums)) {
			all.Sums[i] += p.Sums[i]
		}
	}
	return all
}
