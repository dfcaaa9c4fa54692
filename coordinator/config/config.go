// Package config holds the settings of a run and works them out: a flag beats
// the config file, which beats the recipe chosen for the data.
package config

import (
	"cmp"
	"maps"
	"math"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/models"
)

type (
	// Task is what a model is trained for.
	Task = task.Task
	// Traits is what a task declares about itself.
	Traits = task.Traits
	// Options holds the settings that only tasks read.
	Options = task.Options
)

// The values of --mode.
const (
	Exact    = "exact"
	Local    = "local"
	Isolated = "isolated"
)

// CUDA is the value of --device for NVIDIA GPUs.
const CUDA = "cuda"

// The values of --student.
const (
	GNNStudent = "gnn"
	MLPStudent = "mlp"
	NoStudent  = "none"
)

// The values that stand for "auto".
const (
	AutoK       = math.MinInt
	AutoWorkers = -1
)

// NoMemoryLimit is the MemoryLimit under which no estimate refuses a run.
const NoMemoryLimit = -1

// Config is every setting of a run. flags.go says what each one means.
type Config struct {
	Data          dataset.Options
	Partitions    string
	K             int // AutoK is one part per core
	Mode          string
	Inductive     bool
	GraphFeatures string // never AutoFeatures once the data is known

	Task      string
	LabelType dataset.LabelType // the data's, once that is known
	Options

	GNN      string
	Layers   int
	Hidden   int // 0 is as wide as the features
	Norm     string
	Residual bool
	Skip     bool
	Head     bool
	// LabelInput gives the teacher the training labels beside the features.
	LabelInput bool
	// MaskGraphFeatures turns the features from the edges into zeros, for both models.
	MaskGraphFeatures bool
	// architectures holds the options of each, by its name.
	architectures map[string]program.Architecture

	FeatureNorm string
	Teacher     Training
	EvalEvery   int
	Seed        uint64
	Fanout      []int // nil trains on the whole graph at once
	BatchSize   int   // 0 is usualBatch

	StudentKind     string
	CompressionRate string
	StudentHidden   int // 0 follows CompressionRate
	Student         Training
	Temperature     float64
	Alpha           float64
	TeacherRun      string

	Workers       int // AutoWorkers is one per core, at most K
	Cores         string
	Device        string
	Listen        string
	Advertise     string
	NATS          string
	RemoteWorkers int
	JoinSeconds   float64
	MemoryBudget  int64 // bytes for all processes on this host; 0 is what the machine has
	MemoryLimit   int64 // bytes a worker; 0 leaves only the machine's limits

	Recipe            string
	Tune              int
	InitFrom          string
	Baselines         bool
	CheckpointSeconds float64
	Out               string
}

// Training holds the settings that teacher and student each have.
type Training struct {
	Dropout      models.Dropout
	LearningRate float64
	WeightDecay  float64
	Epochs       int
	Patience     int
	BurnIn       float64 // the share of Epochs that passes before one is kept
}

// defaults are the settings before any recipe.
func defaults() *Config {
	return &Config{
		K: AutoK, Mode: Exact, GraphFeatures: AutoFeatures,
		Task: task.Node, GNN: "gcn", Layers: 2, Hidden: 64, Norm: "none", architectures: program.Architectures(),
		FeatureNorm: "none", EvalEvery: 1,
		Options:     Options{Metric: "accuracy", ClassWeight: "none", Threshold: "auto", EmbeddingSize: 64},
		Teacher:     Training{Dropout: models.Dropout{Hidden: 0.5}, LearningRate: 0.01, Epochs: 200},
		StudentKind: GNNStudent, CompressionRate: "medium", Temperature: 2, Alpha: 0.9,
		Student: Training{LearningRate: 0.02, Epochs: 200},
		Workers: AutoWorkers, Device: "cpu", JoinSeconds: 300, Recipe: autoRecipe, CheckpointSeconds: 2,
		Baselines: true,
	}
}

// SetsData reports whether a data flag, other than the folder to look in, is away from its default.
func (c *Config) SetsData() bool {
	unset := defaults()
	unset.Data.DataDir = c.Data.DataDir
	return !maps.Equal(c.Values().In(DataGroup), unset.Values().In(DataGroup))
}

// Work returns the task, for the data's type of label.
func (c *Config) Work() Task { return task.For(c.Task, c.LabelType) }

// Traits returns those of the task.
func (c *Config) Traits() Traits { return task.Of(c.Task).Traits() }

const usualBatch = 1024

// Batch returns how many seed nodes a sampled batch has.
func (c *Config) Batch() int { return cmp.Or(c.BatchSize, usualBatch) }

// widthShares gives the student's share of the teacher's hidden width.
var widthShares = map[string]float64{"big": 0.1, "medium": 0.2, "small": 0.5}

// TeacherSpec returns the teacher's architecture for some data.
func (c *Config) TeacherSpec(data dataset.Summary) models.Spec {
	spec := models.Spec{
		Architecture: c.GNN, Schema: data.Schema, Features: data.Features, Classes: c.Work().Outputs(c.Options, data.Classes),
		Layers: c.Layers, Hidden: c.Hidden, Norm: c.Norm, Residual: c.Residual, Skip: c.Skip, Head: c.Head,
	}
	if spec.Hidden == 0 {
		spec.Hidden = data.Features
	}
	if encoder := c.Work().LabelEncoder(spec.Classes, task.AmountScale{}); c.LabelInput && encoder != nil {
		spec.Labels = encoder.Width()
	}
	return program.Configured(spec, c.architectures[c.GNN])
}

// StudentSpec returns the architecture of a teacher's student.
func (c *Config) StudentSpec(teacher models.Spec) models.Spec {
	hidden := c.StudentHidden
	if hidden == 0 {
		hidden = max(1, int(math.Round(widthShares[c.CompressionRate]*float64(teacher.Hidden))))
	}
	if c.StudentKind == MLPStudent {
		teacher.Architecture, teacher.Options, teacher.Skip = models.MLP, "", false
	}
	teacher.Labels = 0
	return teacher.Narrowed(hidden)
}

// check refuses settings that cannot go together. It needs no data, and what
// it refuses no recipe can mend.
func (c *Config) check() error {
	remote := c.Listen != "" || c.NATS != ""
	switch {
	case c.Listen != "" && c.NATS != "":
		return fault.Inputf("--listen opens the embedded server and --nats uses an outside one; give one of them")
	case c.Advertise != "" && c.Listen == "":
		return fault.Inputf("--advertise names the server that --listen opens; add --listen 0.0.0.0:4222, or leave it out")
	case c.RemoteWorkers > 0 && !remote:
		return fault.Inputf("--remote-workers %d: other hosts need a way in; add --listen HOST:PORT or --nats URL", c.RemoteWorkers)
	case c.Workers == 0 && c.RemoteWorkers == 0:
		return fault.Inputf("--workers 0 leaves nobody to train; raise it, or add --remote-workers")
	case c.Tune > 1 && c.TeacherRun != "":
		return fault.Inputf("--tune chooses a teacher, and --teacher names one; leave one of them out")
	case c.InitFrom != "" && (c.Tune > 1 || c.TeacherRun != ""):
		return fault.Inputf("--init-from goes on with an earlier teacher, so neither --tune nor --teacher can choose one; leave them out")
	case c.InitFrom != "" && (c.Partitions != "" || c.Mode == Isolated):
		return fault.Inputf("--init-from reads the data in its run's way and trains one model, so it cannot go with --partitions or --mode isolated")
	case c.Tune > 1 && c.Mode == Isolated:
		return fault.Inputf("--tune chooses one model, and --mode isolated trains one for each part; leave one of them out")
	case len(c.Data.EdgeFeatures) > 0 && !c.Traits().Supervised:
		return fault.Inputf("--edge-features cannot go with --task %s: the nodes' features would sum up the held-out edges too", c.Task)
	case len(c.Data.EdgeFeatures) > 0 && c.Inductive:
		return fault.Inputf("--edge-features cannot go with --inductive: the nodes' features would sum up the test nodes' edges too")
	case c.TeacherRun != "" && c.StudentKind == NoStudent:
		return fault.Inputf("--teacher trains only a student, so --student none leaves nothing to do")
	}
	return nil
}
