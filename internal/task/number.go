package task

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/units"
)

// regression gives each node a number. Its model has one output, on an AmountScale.
type regression struct{ supervisedOnHost }

// coverage is the share of the labels that their intervals are to hold.
const coverage = 0.9

func (regression) Check(o Options, _ []string) error { return checkNoClasses(o, graph.NumberLabel) }

func (regression) Columns(s *runfolder.Summary, m *runfolder.Model) []Column {
	chosen := metric.Of(s.Metric)
	columns := []Column{{"val " + chosen.Title, chosen.Optional(m.Val.By(s.Metric)), false}}
	for _, name := range metricsOf[graph.NumberLabel] {
		shown := metric.Of(name)
		columns = append(columns, Column{"test " + shown.Title, shown.Optional(m.Test.By(name)), name == s.Metric})
	}
	return append(columns, Column{"in 90% interval", units.OptionalPercent(m.Test.Coverage), false})
}

func (regression) Decoder(_ int, c Calibration) Decoder { return c.Amount }

// huber returns the loss of a miss and its slope: the loss is miss²/2 up to bend, and straight beyond (Huber, 1964).
func huber(miss, bend float64) (loss, slope float64) {
	slope = min(max(miss, -bend), bend)
	return slope * (miss - slope/2), slope
}

// Objective is (1−α)·huber(output − label) + α·huber(output − teacher's output).
func (regression) Objective(spec Spec, s Shard) (Objective, error) {
	spec.Temperature = 1 // an amount cannot be softened
	numbers, teacher := s.Targets.Numbers, s.Teacher.Values
	if _, resident := s.Backend.(device.Resident); resident {
		l := newResidentLoss(spec, s, 1, func(dst []float32, row int32) { dst[0] = float32(spec.Scale.Forward(numbers[row])) })
		l.all.Bend = float32(spec.Bend)
		return l, nil
	}
	lossOf := func(row int32, outputs []float32, ofLabel, ofTeacher float32) float64 {
		var loss, gradient float64
		add := func(weight float32, target float64) {
			term, slope := huber(float64(outputs[0])-target, spec.Bend)
			loss, gradient = loss+float64(weight)*term, gradient+float64(weight)*slope
		}
		if ofLabel != 0 {
			add(ofLabel, spec.Scale.Forward(numbers[row]))
		}
		if ofTeacher != 0 {
			add(ofTeacher, float64(teacher[row]))
		}
		outputs[0] = float32(gradient)
		return loss
	}
	return &hostLoss{terms: newTerms(spec, s), newRowLoss: func() rowLoss { return lossOf }}, nil
}

type numberEvaluator struct {
	Data
	scale AmountScale
}

func (regression) Evaluator(d Data) Evaluator {
	return numberEvaluator{d, FitAmountScale(graph.Pick(d.Targets.Numbers, d.In(graph.Train)))}
}

// wantsMedian says that the metric is least at the median, and not at the mean.
func (e numberEvaluator) wantsMedian() bool { return e.Metric == "mae" }

// bend is that of the loss, in standard deviations: far out for a mean, close in for a median.
func (e numberEvaluator) bend() float64 {
	if e.wantsMedian() {
		return 0.2
	}
	return 3
}

// constant returns the best answer for a node of which nothing is known.
func (e numberEvaluator) constant() (amount float64, method string) {
	training := graph.Pick(e.Targets.Numbers, e.In(graph.Train))
	if e.wantsMedian() {
		slices.Sort(training)
		return (training[(len(training)-1)/2] + training[len(training)/2]) / 2, "the median in training"
	}
	return graph.Sum(training) / float64(len(training)), "the mean in training"
}

func (e numberEvaluator) Spec([]int32) Spec {
	return Spec{Name: Node, LabelType: graph.NumberLabel, Scale: e.scale, Bend: e.bend(), Prior: []float32{0}}
}

// gain makes the validation nodes' amounts as large in all as their labels.
func (e numberEvaluator) gain(validation Partial) float64 {
	const least, most = 0.25, 50
	if e.scale.Knee == 0 || e.wantsMedian() {
		return 1
	}
	var labels, amounts float64
	for i, node := range validation.Nodes {
		labels += math.Abs(e.Targets.Numbers[node])
		amounts += math.Abs(e.scale.amount(float64(validation.Values[i]), 1))
	}
	if labels == 0 || amounts == 0 {
		return 1
	}
	return min(max(labels/amounts, least), most)
}

func (e numberEvaluator) residuals(validation Partial) []float64 {
	residuals := make([]float64, len(validation.Nodes))
	for i, node := range validation.Nodes {
		residuals[i] = e.scale.Forward(e.Targets.Numbers[node]) - float64(validation.Values[i])
	}
	return residuals
}

func (e numberEvaluator) Score(partials []Partial) (m Metrics) {
	all := join(partials, 0)
	gain, amounts := e.gain(all), make([]float64, len(all.Nodes))
	for i, residual := range e.residuals(all) {
		loss, _ := huber(residual, e.bend())
		m.Loss += loss / float64(len(amounts))
		amounts[i] = e.scale.amount(float64(all.Values[i]), gain)
	}
	labels := graph.Pick(e.Targets.Numbers, all.Nodes)
	m.Metric = score.NewErrors(labels, amounts).Named(e.Metric)
	if metric.Of(e.Metric).LowerIsBetter {
		mean, _, _ := moments(labels)
		ofMean := score.NewErrors(labels, slices.Repeat([]float64{mean}, len(labels))).Named(e.Metric)
		m.Metric, m.Amount = 1-m.Metric/max(ofMean, math.SmallestNonzeroFloat32), new(m.Metric)
	}
	return m
}

func (e numberEvaluator) Fit(validation []Partial) Calibration {
	all := join(validation, 0)
	fit := AmountFit{AmountScale: e.scale, Gain: e.gain(all)}
	if len(all.Nodes) > 0 {
		low, high := score.Conformal(e.residuals(all), coverage)
		fit.Margins = []float64{low, high}
	}
	return Calibration{Amount: fit}
}

// columns returns the labels of nodes, and the amounts in their answers.
func (e numberEvaluator) columns(answers Table, nodes []int32) (labels, amounts []float64) {
	amounts = make([]float64, len(nodes))
	for i, node := range nodes {
		amounts[i] = float64(answers.Row(node)[Amount])
	}
	return graph.Pick(e.Targets.Numbers, nodes), amounts
}

func (e numberEvaluator) Measure(answers Table, nodes []int32) runfolder.Scores {
	if answers.Values == nil || len(nodes) == 0 {
		return runfolder.Scores{}
	}
	errors := score.NewErrors(e.columns(answers, nodes))
	s := runfolder.Scores{Nodes: len(nodes), R2: &errors.R2, MAE: &errors.MAE, RMSE: &errors.RMSE}
	var bounded, covered float64
	for _, node := range nodes {
		answer, label := answers.Row(node), float32(e.Targets.Numbers[node])
		if !math.IsNaN(float64(answer[Low])) {
			bounded++
		}
		if answer[Low] <= label && label <= answer[High] {
			covered++
		}
	}
	if bounded > 0 {
		s.Coverage = new(covered / bounded)
	}
	return s
}

func (e numberEvaluator) Statistic(answers Table, nodes []int32) *score.Statistic {
	labels, amounts := e.columns(answers, nodes)
	return score.OfErrors(labels, amounts, e.Metric)
}

func (e numberEvaluator) Baselines(ctx context.Context, g Graph) ([]Baseline, error) {
	amount, method := e.constant()
	answer := []float32{Amount: float32(amount), Low: float32(math.NaN()), High: float32(math.NaN())}
	constant := Baseline{Name: "constant", Method: method, Answers: Table{amountWidth, slices.Repeat(answer, len(e.Labels))}}
	constant.Test = e.Measure(constant.Answers, e.In(graph.Test))
	neighbours, err := averaging{
		Data: e.Data, task: regression{}, evaluator: e, unreached: []float32{0},
		fill:   func(node int32, _ int, row []float32) { row[0] = float32(e.scale.Forward(e.Targets.Numbers[node])) },
		output: func(mean float32) float32 { return mean },
		follow: func(guess Guess, outputs []float32) { outputs[0] = float32(e.scale.Forward(float64(guess.Means[0]))) },
	}.neighbours(ctx, g)
	return []Baseline{constant, neighbours}, err
}

func (e numberEvaluator) Summarise(_ context.Context, s *runfolder.Summary, _ *Results) error {
	s.Graph.Classes, s.Graph.ClassNames, s.Graph.Number = 0, []string{}, e.Classes[0]
	s.Graph.LongTail = e.scale.Knee > 0
	if s.Graph.LongTail {
		s.Notes = append(s.Notes, fmt.Sprintf(
			"%.60q has a long tail, so the models learnt its logarithm. Answers and scores are in its own units.", e.Classes[0]))
	}
	return nil
}

func (e numberEvaluator) Write(folder runfolder.Folder, teacher, student Table) error {
	return e.writePredictions(folder, teacher, student, wording{
		figures: []string{"low", "high"},
		answer:  func(answer []float32) string { return spreadsheet.Figure(answer[Amount]) },
		fill:    func(row *runfolder.Prediction, answer []float32) { row.Low, row.High = answer[Low], answer[High] },
	})
}
