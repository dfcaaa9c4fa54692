package export

import (
	"cmp"
	"fmt"
	"math"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program/onnx"
	"github.com/kerf-gnn/kerf/models"
)

// addAnswers gives the graph of a model of a number or of tags the outputs that predict writes.
func addAnswers(g *onnx.Graph, model *models.Model) {
	with := func(op, x string, constant float64) string { return g.Apply(op, x, g.Scalar(float32(constant))) }
	if model.LabelType == dataset.TagLabels {
		g.Apply("Sigmoid", with("Div", onnx.LogitsName, cmp.Or(model.Temperature, 1)))
		g.Answer("probabilities")
	}
	fit := model.Amount
	if fit == nil {
		return
	}
	amount := func(margin, gain float64) string {
		x := with("Add", with("Mul", onnx.LogitsName, fit.Deviation), fit.Mean+margin*fit.Deviation)
		if fit.Knee > 0 {
			x = with("Mul", g.Apply("Sinh", x), fit.Knee*gain)
		}
		return with("Min", with("Max", x, fit.Least), fit.Most)
	}
	const prediction = "prediction"
	amount(0, fit.Gain)
	g.Answer(prediction)
	if len(fit.Margins) == 2 {
		g.Apply("Min", amount(fit.Margins[0], 1), prediction)
		g.Answer("low")
		g.Apply("Max", amount(fit.Margins[1], 1), prediction)
		g.Answer("high")
	}
}

// sampleTargets gives each node a number or the first tag, if labels are of that type.
func sampleTargets(labels dataset.LabelType, nodes int) dataset.Targets {
	switch labels {
	case dataset.NumberLabel:
		return dataset.Targets{Numbers: make([]float64, nodes)}
	case dataset.TagLabels:
		return dataset.Targets{TagOffsets: graph.Span(0, nodes+1), Tags: make([]int32, nodes)}
	}
	return dataset.Targets{}
}

// checkAnswers compares those outputs with the model's answers to logits, which are of the sample's nodes from first on.
func checkAnswers(g *onnx.Graph, model *models.Model, sample *dataset.Graph, first int, logits []float32) error {
	const tolerance = 1e-3
	if g.Answers == nil {
		return nil
	}
	answers, err := model.Answers(logits)
	if err != nil {
		return err
	}
	for output, name := range g.Answers {
		var want []float32
		for _, answer := range answers {
			if answer.Tagged != nil {
				want = append(want, answer.Tagged.Probabilities...)
			} else {
				want = append(want, []float32{answer.Amount, answer.Low, answer.High}[output])
			}
		}
		unit := 1.0
		if model.Amount != nil {
			unit = cmp.Or(model.Amount.Knee, model.Amount.Deviation)
		}
		for i, value := range g.Output(name, sample.Features, sample.Adjacency, model.LabelColumns(sample))[first*g.Outputs:] {
			if !(math.Abs(value-float64(want[i])) <= tolerance*max(math.Abs(value), unit)) {
				return fmt.Errorf("the ONNX graph's %s is %v where the model's is %v", name, value, want[i])
			}
		}
	}
	return nil
}
