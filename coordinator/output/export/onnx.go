package export

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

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

// checkONNX runs the graph's operators by their definitions on a small random
// graph, and compares the logits with the model's. It returns the largest
// difference, and an error if that is more than rounding explains.
func checkONNX(ctx context.Context, g *onnx.Graph, model *models.Model) (float64, error) {
	const tolerance = 1e-4
	sample, err := sampleGraph(g, model.Scaling)
	if err != nil {
		return 0, err
	}
	sample.Classes, sample.Targets = model.Classes, sampleTargets(model.LabelType, sample.Nodes())
	labelled := min(model.Spec.Labels, 2) // the first nodes, whose own answers take other passes
	for node := range labelled {
		sample.Labels[node], sample.Splits[node] = int32(node%model.Spec.Classes), dataset.Train
	}
	want, err := model.Logits(ctx, sample)
	if err != nil {
		return 0, err
	}
	difference, size := 0.0, 1.0
	want = want[labelled*g.Outputs:]
	for i, logit := range g.Evaluate(sample.Features, sample.Adjacency, model.LabelColumns(sample)...)[labelled*g.Outputs:] {
		difference, size = max(difference, math.Abs(logit-float64(want[i]))), max(size, math.Abs(logit))
	}
	if !(difference <= tolerance*size) {
		return difference, fmt.Errorf("the ONNX graph's logits differ from the model's by %.2g", difference)
	}
	return difference, checkAnswers(g, model, sample, labelled, want)
}

// sampleGraph returns a directed graph whose features are ordinary once scaled. Its last node has no edges.
func sampleGraph(g *onnx.Graph, scaling dataset.Scaling) (*dataset.Graph, error) {
	const nodes = 8
	random, values := rand.New(rand.NewPCG(1, 1)), make([]float32, nodes*g.Features)
	for i := range values {
		values[i] = 2*random.Float32() - 1
		if scaling.Scale != nil {
			values[i] /= scaling.Scale[i%g.Features]
		}
		if scaling.Mean != nil {
			values[i] += scaling.Mean[i%g.Features]
		}
	}
	var edges dataset.Edges
	for range 3 * nodes {
		edges.Sources, edges.Targets = append(edges.Sources, random.Int32N(nodes-1)), append(edges.Targets, random.Int32N(nodes-1))
		if g.Weighted {
			edges.Weights = append(edges.Weights, 3*random.Float32())
		}
	}
	return dataset.NewGraph(dataset.Dense(g.Features, values), edges, true)
}
