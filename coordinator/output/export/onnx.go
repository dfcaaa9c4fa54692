package export

import (
	"cmp"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/program/onnx"
	"github.com/kerf-gnn/kerf/models"
)

// convert returns the model's ONNX graph.
func convert(model *models.Model) *onnx.Graph {
	g := program.Compile(model.Spec, program.Options{}).ONNX(model.Weights, model.Scaling, model.Weighted())
	addAnswers(g, model)
	return g
}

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
