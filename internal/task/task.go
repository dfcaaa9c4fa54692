// Package task holds all that depends on what a model is trained for.
//
// A Task has a half for each kind of process: an Objective on the workers, an
// Evaluator in the coordinator, and a Decoder wherever outputs become answers.
// Other packages call these and read the task's Traits. None asks which task it is.
package task

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
)

// The values of --task.
const (
	Node      = "node"
	Link      = "link"
	Recommend = "recommend"
)

var tasks = map[string]Task{Node: classification{}, Link: linkPrediction{}, Recommend: recommendation{}}

// Names returns the values of --task.
func Names() []string { return slices.Sorted(maps.Keys(tasks)) }

// Of returns the task with a name, or else the default one.
func Of(name string) Task { return cmp.Or(tasks[name], tasks[Node]) }

// learners holds the supervised task for each type of label other than classes.
var learners = map[graph.LabelType]Task{graph.NumberLabel: regression{}, graph.TagLabels: tagging{}}

// For returns the named task for a type of label. What is scored gives its Traits, and the type of label the rest.
func For(name string, labels graph.LabelType) Task {
	scored := Of(name)
	if learner, found := learners[labels]; found && scored.Traits().Supervised {
		return withTraits{learner, scored.Traits()}
	}
	return scored
}

type withTraits struct {
	Task
	traits Traits
}

func (w withTraits) Traits() Traits { return w.traits }

// OfModel names the task of a model file. One of format 1 may have no name, but only say whether it embeds.
func OfModel(name string, embeds bool) string {
	return cmp.Or(name, map[bool]string{false: Node, true: Link}[embeds])
}

// CheckUse returns an error if use is among the Traits.Refuses of the named task.
func CheckUse(name, use string) error {
	if reason := Of(name).Traits().Refuses[use]; reason != "" {
		return fault.Inputf("--task %s cannot go with %s: %s", name, use, reason)
	}
	return nil
}

// Task is what a model is trained for.
type Task interface {
	Traits() Traits
	// Check refuses options that the classes rule out.
	Check(o Options, classes []string) error
	// Outputs returns the width of the model's output.
	Outputs(o Options, classes int) int
	// HoldOut removes from a graph, before it is cut, the edges that only scores may see.
	HoldOut(g holdout.Graph, seed uint64) (holdout.Split, error)

	Evaluator(Data) Evaluator
	// Objective is collective.
	Objective(Spec, Shard) (Objective, error)
	Decoder(outputs int, c Calibration) Decoder
	// LabelEncoder returns the way in which a model reads training labels, or nil if it can read none. scale is a number's.
	LabelEncoder(outputs int, scale AmountScale) LabelEncoder

	// Rehearse stands in for a step's loss on a back end of shapes. It takes
	// over outputs, and returns their gradient and the memory that its calls do not show.
	Rehearse(b device.Backend, outputs device.Matrix, c Counts) (device.Matrix, Footprint)
	// Columns returns what the terminal and the report show of a finished model.
	Columns(s *runfolder.Summary, m *runfolder.Model) []Column
}

// Traits is what a task declares about itself.
type Traits struct {
	// Supervised tasks learn from the labels of training nodes, and are scored and calibrated on validation nodes.
	Supervised bool
	// HoldsOutEdges says that the parts lack some edges, so a resumed run reads the data again,
	// and the answers that are written take one more pass, over every edge that they may use.
	HoldsOutEdges bool
	// Embeds says that the outputs are embeddings.
	Embeds bool
	// LabelType is what the task learns whatever the data's labels are, if it is set.
	LabelType graph.LabelType
	// RowsPerSeed is how many outputs the loss reads for each seed of a batch, if more than its own.
	RowsPerSeed int

	Metric   string            // what chooses the epoch; empty leaves that to --metric
	Recipe   string            // what --recipe auto takes; empty leaves that to the data
	Defaults map[string]string // by flag
	// Refuses gives the reason against a command, a "--flag" away from its default, or a "--flag value".
	Refuses map[string]string
}

// Options holds the settings that only tasks read.
type Options struct {
	Metric, ClassWeight, Threshold, PositiveClass string
	EmbeddingSize                                 int
	LinkOffset                                    float64
}

// Column is a named figure of a model. Its Text is empty when it was not measured.
type Column struct {
	Name, Text string
	Headline   bool
}

// Decoder turns a model's outputs into answers.
type Decoder interface {
	// Width returns the number of values in an answer.
	Width() int
	// Decode returns an answer for each row of outputs, which it may overwrite.
	Decode(outputs []float32) []float32
}

// Calibration is what a Decoder takes from the validation nodes. models.Model explains the fields.
type Calibration struct {
	Temperature, Threshold float64
	Positive               int32
	Thresholds             []float64
	Amount                 AmountFit
}
