package onnx

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/models"
)

// Check runs the graph's operators by their definitions on a small random
// graph, and compares the logits with the model's. It returns the largest
// difference, and an error if that is more than rounding explains.
func (g *Graph) Check(ctx context.Context, model *models.Model) (float64, error) {
	const tolerance = 1e-4
	sample, err := g.sample(model.Scaling)
	if err != nil {
		return 0, err
	}
	want, err := model.Logits(ctx, sample)
	if err != nil {
		return 0, err
	}
	difference, size := 0.0, 1.0
	for i, logit := range g.logits(sample) {
		difference, size = max(difference, math.Abs(logit-float64(want[i]))), max(size, math.Abs(logit))
	}
	if !(difference <= tolerance*size) {
		return difference, fmt.Errorf("the ONNX graph's logits differ from the model's by %.2g", difference)
	}
	return difference, nil
}

// logits evaluates the graph on data.
func (g *Graph) logits(data *dataset.Graph) []float64 {
	edges := &data.Adjacency
	ends := slices.Clone(edges.Sources)
	for node := range edges.Nodes() {
		ends = append(ends, slices.Repeat([]int32{int32(node)}, len(edges.SourcesOf(node)))...)
	}
	return g.evaluate(map[string]tensor{
		featuresName: tensorOf(data.Features.ToDense().Values, data.Nodes(), g.features),
		edgesName:    tensorOf(ends, 2, len(edges.Sources)),
		weightsName:  tensorOf(edges.Weights, len(edges.Weights)),
	}).values
}

// sample returns a directed graph whose features are ordinary once scaled. Its last node has no edges.
func (g *Graph) sample(scaling dataset.Scaling) (*dataset.Graph, error) {
	const nodes = 8
	random, values := rand.New(rand.NewPCG(1, 1)), make([]float32, nodes*g.features)
	for i := range values {
		if values[i] = 2*random.Float32() - 1; scaling.Scale != nil {
			values[i] /= scaling.Scale[i%g.features]
		}
		if scaling.Mean != nil {
			values[i] += scaling.Mean[i%g.features]
		}
	}
	var edges dataset.Edges
	for range 3 * nodes {
		edges.Sources, edges.Targets = append(edges.Sources, random.Int32N(nodes-1)), append(edges.Targets, random.Int32N(nodes-1))
		if g.Weighted {
			edges.Weights = append(edges.Weights, 3*random.Float32())
		}
	}
	return dataset.NewGraph(dataset.Dense(g.features, values), edges, true)
}
