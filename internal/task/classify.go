package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/units"
)

// supervised is what the tasks that learn from labels share.
type supervised struct{}

// classification gives each node one of several classes. crossentropy.go has its Objective.
type classification struct{ supervised }

func (supervised) Traits() Traits { return Traits{Supervised: true} }

func (supervised) HoldOut(holdout.Graph, uint64) (holdout.Split, error) {
	return holdout.Split{}, nil
}

func (supervised) Outputs(_ Options, classes int) int { return classes }

func (classification) Check(o Options, classes []string) error {
	if err := checkMetric(o.Metric, graph.ClassLabel); err != nil {
		return err
	}
	var flag string
	switch {
	case len(classes) == 2 && o.PositiveClass != "" && !slices.Contains(classes, o.PositiveClass):
		return fault.Inputf("--positive-class %q: the classes are %q and %q", o.PositiveClass, classes[0], classes[1])
	case len(classes) == 2:
		return nil
	case o.Metric == "auc" || o.Metric == "pr-auc":
		flag = "--metric " + o.Metric
	case o.PositiveClass != "":
		flag = "--positive-class"
	case o.Threshold == "f1":
		flag = "--threshold f1"
	default:
		return nil
	}
	return fault.Inputf("%s needs two classes, but the data has %d; if they are skewed, use --metric f1", flag, len(classes))
}

func (classification) Columns(s *runfolder.Summary, m *runfolder.Model) []Column {
	columns := []Column{
		{"val accuracy", m.Val.Percent(m.ValAccuracy), false},
		{"test accuracy", m.Test.Percent(m.TestAccuracy), s.Metric == "accuracy"},
		{"test macro-F1", m.Test.Percent(m.Test.MacroF1), s.Metric == "f1"},
	}
	if s.Graph.PositiveClass == "" {
		return columns
	}
	return append(columns,
		Column{"test ROC AUC", units.OptionalPercent(m.Test.ROCAUC), s.Metric == "auc"},
		Column{"test PR AUC", units.OptionalPercent(m.Test.PRAUC), s.Metric == "pr-auc"})
}

// The values in a classifier's answer.
const (
	Class      = iota // an index into the classes
	Confidence        // its calibrated probability
	Score             // with two classes, that of the positive one
	answerWidth
)

type classDecoder struct {
	classes int
	Calibration
}

func (classification) Decoder(outputs int, c Calibration) Decoder { return classDecoder{outputs, c} }

func (classDecoder) Width() int { return answerWidth }

func (d classDecoder) temperature() float64 { return cmp.Or(d.Temperature, 1) }

// Decode leaves the probabilities in place of the logits.
func (d classDecoder) Decode(logits []float32) []float32 {
	answers, temperature := NewTable(len(logits)/d.classes, answerWidth), d.temperature()
	rows := Table{d.classes, logits}
	for i := range int32(len(logits) / d.classes) {
		answer := answers.Row(i)
		answer[Class] = float32(score.Argmax(rows.Row(i)))
		if d.classes == 2 {
			answer[Score] = score.Probability(rows.Row(i), d.Positive, temperature)
		}
		if d.classes == 2 && d.Threshold > 0 {
			answer[Class] = float32(score.Decide(answer[Score], d.Positive, d.Threshold))
		}
	}
	score.Softmax(logits, d.classes, temperature)
	for i := range int32(len(logits) / d.classes) {
		answer := answers.Row(i)
		answer[Confidence] = rows.Row(i)[int(answer[Class])]
	}
	return answers.Values
}

type classEvaluator struct {
	Data
	binary   bool  // the answers have a Score
	positive int32 // the class that it is about
}

func (classification) Evaluator(d Data) Evaluator {
	e := classEvaluator{Data: d, binary: len(d.Classes) == 2}
	counts := score.Counts(e.labelsIn(graph.Train), len(d.Classes))
	if e.binary && (d.PositiveClass == d.Classes[1] || d.PositiveClass == "" && counts[1] <= counts[0]) {
		e.positive = 1
	}
	return e
}

func (e classEvaluator) labelsIn(split graph.Split) []int32 { return graph.Pick(e.Labels, e.In(split)) }

func (e classEvaluator) Spec(training []int32) Spec {
	spec := Spec{Name: Node, Positive: e.positive}
	if e.ClassWeight == "balanced" {
		spec.ClassWeights = score.BalancedWeights(training, len(e.Classes))
	}
	return spec
}

// threshold returns the score from which a node is called positive, or 0 when the larger logit decides.
func (e classEvaluator) threshold(labels []int32, scores []float32) float64 {
	wanted := e.binary && (e.Threshold == "f1" || e.Threshold == "auto" && e.Metric != "accuracy")
	// Scores that are all alike, a constant model's, would flag every node.
	if !wanted || len(scores) == 0 || slices.Min(scores) == slices.Max(scores) {
		return 0
	}
	return score.NewRanking(labels, scores, e.positive).Threshold()
}

func (e classEvaluator) Score(partials []Partial) Metrics {
	all := join(partials, 1+score.PerClass*len(e.Classes))
	labels, tally := graph.Pick(e.Labels, all.Nodes), score.Tally(all.Sums[1:])
	if threshold := e.threshold(labels, all.Values); threshold > 0 {
		clear(tally)
		for i, label := range labels {
			tally.Add(label, score.Decide(all.Values[i], e.positive, threshold))
		}
	}
	rates := tally.Rates()
	m := Metrics{Metric: rates.Accuracy, Accuracy: new(rates.Accuracy), Loss: all.Sums[0] / max(1, rates.Nodes)}
	switch e.Metric {
	case "f1":
		m.Metric = rates.MacroF1
	case "auc":
		m.Metric = score.NewRanking(labels, all.Values, e.positive).ROCAUC()
	case "pr-auc":
		m.Metric = score.NewRanking(labels, all.Values, e.positive).PRAUC()
	}
	return m
}

func (e classEvaluator) Fit(validation []Partial) Calibration {
	var labels []int32
	var logits [][]float32
	for _, p := range validation {
		labels, logits = append(labels, graph.Pick(e.Labels, p.Nodes)...), slices.AppendSeq(logits, slices.Chunk(p.Values, len(e.Classes)))
	}
	c := Calibration{Temperature: score.Temperature(labels, logits), Positive: e.positive}
	if e.binary {
		scores := make([]float32, len(logits))
		for i, row := range logits {
			scores[i] = score.Probability(row, e.positive, c.Temperature)
		}
		c.Threshold = e.threshold(labels, scores)
	}
	return c
}

// columns returns the labels of nodes, and their answers' Class and Score.
func (e classEvaluator) columns(answers Table, nodes []int32) (labels, classes []int32, scores []float32) {
	classes, scores = make([]int32, len(nodes)), make([]float32, len(nodes))
	for i, node := range nodes {
		classes[i], scores[i] = int32(answers.Row(node)[Class]), answers.Row(node)[Score]
	}
	return graph.Pick(e.Labels, nodes), classes, scores
}

func (e classEvaluator) Measure(answers Table, nodes []int32) runfolder.Scores {
	if answers.Values == nil {
		nodes = nil
	}
	labels, classes, scores := e.columns(answers, nodes)
	rates := score.NewTally(labels, classes, len(e.Classes)).Rates()
	s := runfolder.Scores{
		Nodes: len(nodes), Accuracy: rates.Accuracy, MacroF1: rates.MacroF1, Recall: rates.Recall,
		Confusion: score.Confusion(labels, classes, len(e.Classes)),
	}
	if e.binary && slices.Contains(labels, 0) && slices.Contains(labels, 1) {
		ranking := score.NewRanking(labels, scores, e.positive)
		s.ROCAUC, s.PRAUC = new(ranking.ROCAUC()), new(ranking.PRAUC())
	}
	return s
}

func (e classEvaluator) Summarise(_ context.Context, s *runfolder.Summary, _ *Results) error {
	s.MajorityBaseline = score.MajorityBaseline(e.labelsIn(graph.Train), e.labelsIn(graph.Test), len(e.Classes))
	if e.binary {
		s.Graph.PositiveClass = e.Classes[e.positive]
	}
	return nil
}

func (e classEvaluator) Write(folder runfolder.Folder, teacher, student Table) error {
	figures := []string{"confidence"}
	if e.binary {
		figures = append(figures, "score")
	}
	return e.writePredictions(folder, teacher, student, wording{
		figures: figures,
		answer:  func(answer []float32) string { return e.Classes[int(answer[Class])] },
		fill: func(row *runfolder.Prediction, answer []float32) {
			row.Confidence, row.Score = answer[Confidence], answer[Score]
		},
	})
}
