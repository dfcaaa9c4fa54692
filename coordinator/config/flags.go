package config

import (
	"maps"
	"math"
	"slices"

	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/dataset/dataflags"
	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/models"
)

// Group is a heading under which the help lists flags.
type Group string

// The groups, in the order of the help.
const (
	DataGroup    Group = "Data"
	PartsGroup   Group = "Parts"
	TeacherGroup Group = "Teacher"
	ClassGroup   Group = "Skewed classes"
	StudentGroup Group = "Student"
	WorkerGroup  Group = "Workers"
	RunGroup     Group = "Run"
)

var groups = []struct {
	name Group
	bind func(*Config, *pflag.FlagSet)
}{
	{DataGroup, func(c *Config, flags *pflag.FlagSet) { dataflags.Bind(flags, &c.Data) }},
	{PartsGroup, (*Config).bindParts},
	{TeacherGroup, (*Config).bindTeacher},
	{ClassGroup, (*Config).bindClasses},
	{StudentGroup, (*Config).bindStudent},
	{WorkerGroup, (*Config).bindWorkers},
	{RunGroup, (*Config).bindRun},
}

// Limits well above real use, which turn a slip of the finger into a refusal.
const (
	mostEpochs = 10_000_000
	MostTrials = 1000
)

// Flags returns the flags of train, holding their defaults.
func Flags() *pflag.FlagSet { return defaults().flags() }

// GroupOf returns the group that a flag belongs to, or "" for none.
func GroupOf(flag *pflag.Flag) Group { return Group(cli.GroupOf(flag)) }

// flags returns flags that set c.
func (c *Config) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("train", pflag.ContinueOnError)
	flags.SortFlags = false
	for _, group := range groups {
		group.bind(c, flags)
		cli.Group(flags, string(group.name))
	}
	return flags
}

func (c *Config) bindParts(flags *pflag.FlagSet) {
	flags.Var(count{&c.K, math.MinInt32, math.MaxInt32, "auto", AutoK}, "k", "parts to cut the graph into; auto is one per core")
	flags.StringVar(&c.Partitions, "partitions", "", "train on the parts that \"coordinator partition\" wrote to `DIR`")
	flags.Var(oneOf(&c.Mode, Exact, Local, Isolated), "mode",
		"one model with halos exchanged; one model without the cut edges; a model per part")
	flags.BoolVar(&c.Inductive, "inductive", false, "keep test nodes and their edges out of training and distillation")
	flags.Var(oneOf(&c.GraphFeatures, AutoFeatures, SpectralFeatures, DegreeFeatures, OnwardFeatures, NoFeatures), "graph-features",
		"features made from the edges: a spectral vector and the degree, or with times the neighbours' edges")
}

func (c *Config) bindTeacher(flags *pflag.FlagSet) {
	flags.Var(oneOf(&c.Task, task.Names()...), "task",
		"learn a label for each node, or for each row of --edges; embeddings from the edges alone; or each source's best targets")
	flags.Var(between(&c.EmbeddingSize, 1, program.MaxWidth), "embedding-size", "the width of the embeddings of --task link and recommend")
	flags.Var(upTo(&c.LinkOffset, 100), "link-offset", "the product of two embeddings at which the loss of --task link takes an edge for as likely as none")
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.architectures)), func(name string) bool { return name == models.MLP })
	gnn := oneOf(&c.GNN, names...)
	gnn.aliases = map[string]string{"gsage": "sage", "graphsage": "sage"}
	flags.Var(gnn, "gnn", "the architecture")
	flags.Var(between(&c.Layers, 1, program.MaxLayers), "layers", "how many layers, and so hops of neighbours")
	flags.Var(count{&c.Hidden, 1, program.MaxWidth, "features", 0}, "hidden", "hidden width, all heads together; \"features\" is as wide as they are")
	for _, name := range names {
		for _, option := range c.architectures[name].Options() {
			flags.Var(valueOf(option), option.Name, option.Usage)
		}
	}
	flags.Var(oneOf(&c.Norm, "none", "batch", "layer"), "norm", "normalisation between layers")
	flags.BoolVar(&c.Residual, "residual", false, "add a hidden layer's input to its output where they are equally wide")
	flags.BoolVar(&c.Skip, "skip", false, "add a learned linear map of each layer's input to its output")
	flags.BoolVar(&c.Head, "head", false, "end with a linear layer, so that every convolution is a hidden one")
	flags.BoolVar(&c.LabelInput, "label-input", false, "let the teacher read the labels of the training nodes around each node")
	flags.BoolVar(&c.MaskGraphFeatures, "mask-graph-features", false, "let the models ignore the features from the edges that the parts hold")
	flags.Var(oneOf(&c.FeatureNorm, "none", "row", "centre", "standard", "amounts", "quantile"), "feature-norm",
		"scale rows to sum 1, columns to mean 0, or all columns or only the amounts to variance 1; quantile also makes long tails normal")
	c.Teacher.bind(flags, "")
	flags.Var(between(&c.EvalEvery, 1, mostEpochs), "eval-every", "epochs between evaluations; the last is always evaluated")
	flags.Var(fanout{&c.Fanout}, "fanout",
		"train both models on sampled batches: the neighbours that each layer draws, such as 15,10,5, the seed nodes' own first; -1 takes all")
	flags.Var(count{&c.BatchSize, 1, math.MaxInt32, "auto", 0}, "batch-size", "seed nodes in a sampled batch, over all workers; auto is 1024")
	flags.Uint64Var(&c.Seed, "seed", 0, "seed of the weights and of dropout")
}

func valueOf(option program.Option) pflag.Value {
	switch value := option.Value.(type) {
	case *int:
		return between(value, 0, int(option.Most))
	case *float64:
		return upTo(value, option.Most)
	}
	return oneOf(option.Value.(*string), option.Choices...)
}

func (t *Training) bind(flags *pflag.FlagSet, prefix string) {
	flags.Var(probability(&t.Dropout.Hidden), prefix+"dropout", "dropout between layers")
	flags.Var(probability(&t.Dropout.Input), prefix+"input-dropout", "dropout of the features")
	flags.Var(probability(&t.Dropout.Attention), prefix+"attn-dropout", "dropout of gat's attention")
	flags.Var(positive(&t.LearningRate), prefix+"lr", "Adam's learning rate")
	flags.Var(notNegative(&t.WeightDecay), prefix+"weight-decay", "Adam's L2 penalty")
	flags.Var(between(&t.Epochs, 1, mostEpochs), prefix+"epochs", "the most epochs")
	flags.Var(between(&t.Patience, 0, mostEpochs), prefix+"patience", "stop after this many epochs without a better one; 0 never stops early")
}

func (c *Config) bindClasses(flags *pflag.FlagSet) {
	flags.Var(oneOf(&c.Metric, task.LabelMetrics()...), "metric",
		"the validation score that chooses the epoch; the default for numbers is r2, for tags ap, and to recommend recall")
	flags.Var(oneOf(&c.ClassWeight, "none", "balanced"), "class-weight", "balanced weighs each class by the inverse of its count")
	flags.StringVar(&c.PositiveClass, "positive-class", "", "the `CLASS`, of two, that score and PR AUC are about (default the rarer)")
	flags.Var(oneOf(&c.Threshold, "auto", "f1", "none"), "threshold",
		"with two classes, f1 chooses the decision threshold on validation nodes; auto does unless --metric is accuracy")
}

func (c *Config) bindStudent(flags *pflag.FlagSet) {
	flags.Var(oneOf(&c.StudentKind, GNNStudent, MLPStudent, NoStudent), "student", "a narrower teacher, a model that needs no edges, or no student")
	flags.Var(oneOf(&c.CompressionRate, "big", "medium", "small"), "compression-rate", "0.1, 0.2 or 0.5 of the teacher's width")
	flags.Var(count{&c.StudentHidden, 1, program.MaxWidth, "auto", 0}, "student-hidden", "the student's width; auto follows --compression-rate, and by default the classes too")
	flags.Var(positive(&c.Temperature), "temperature", "softens both models' answers in distillation")
	flags.Var(upTo(&c.Alpha, 1), "alpha", "the teacher's share of the loss; the labels have the rest")
	c.Student.bind(flags, "student-")
	flags.Var(upTo(&c.Student.BurnIn, 1), "student-burn-in", "the share of the epochs that passes before one is kept")
	flags.StringVar(&c.TeacherRun, "teacher", "", "train only a student, of the teacher in the folder `RUN`")
}

func (c *Config) bindWorkers(flags *pflag.FlagSet) {
	flags.Var(count{&c.Workers, 0, launch.MostWorkers, "auto", AutoWorkers}, "workers", "worker processes on this host; auto is one per core or GPU, at most k")
	flags.StringVar(&c.Cores, "cores", "", "the cores that they share, a `LIST` such as 0-3,8 (default all allowed)")
	flags.Var(oneOf(&c.Device, "cpu", CUDA), "device", "what they compute on")
	flags.Var(cli.Budget(&c.MemoryBudget), "memory-budget",
		"memory for all processes on this host together, such as 1GiB, met by using the disk; auto is what the machine has")
	flags.Var(cli.Size{Bytes: &c.MemoryLimit, Words: map[string]int64{"auto": 0, "none": NoMemoryLimit}}, "memory-limit",
		"refuse a run in which a worker would need more, such as 4GiB; auto checks only the machine's memory, and none nothing")
	flags.StringVar(&c.Listen, "listen", "", "let other hosts join at `ADDR`; the secret is KERF_TOKEN")
	flags.StringVar(&c.Advertise, "advertise", "", "the `HOST` or HOST:PORT by which they reach this one (default its IP address)")
	flags.StringVar(&c.NATS, "nats", "", "use the outside NATS server or cluster at `URL`")
	flags.Var(between(&c.RemoteWorkers, 0, launch.MostWorkers), "remote-workers", "workers of other hosts to wait for")
	flags.Var(positive(&c.JoinSeconds), "join-seconds", "how long to wait for them")
}

func (c *Config) bindRun(flags *pflag.FlagSet) {
	flags.String(configFlag, "", "a YAML `FILE` with these flags' names as keys")
	flags.Var(oneOf(&c.Recipe, recipeNames()...), "recipe", "the settings beneath yours; auto chooses by the data")
	flags.StringVar(&c.InitFrom, "init-from", "", "start from the weights, settings and split of the finished run in the folder `RUN`")
	flags.Var(count{&c.Tune, 1, MostTrials, "auto", AutoTune}, "tune",
		"try this many settings and keep the best on validation data; auto races a few unless you choose the model, and 1 none")
	flags.BoolVar(&c.Baselines, "baselines", c.Baselines, "compare the teacher with simpler answers, such as a model without edges")
	flags.Var(notNegative(&c.CheckpointSeconds), "checkpoint-seconds", "the least time between checkpoints")
	flags.StringVar(&c.Out, "out", "", "the new `DIR` to write to (default runs/DATA-TIME)")
}
