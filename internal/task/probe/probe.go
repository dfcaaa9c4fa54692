// Package probe measures what frozen embeddings know of the classes, by
// fitting a logistic regression to them.
package probe

import (
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// penalties are the L2 strengths among which the validation nodes choose.
var penalties = []float64{1e-1, 1e-2, 1e-3, 1e-4}

// mostTrainingNodes bounds the cost. So few weights gain little from more.
const mostTrainingNodes = 30_000

// Answers fits the training nodes, and returns a class for each validation and
// test node; for others it returns 0. There must be a training node. It fails only when ctx ends.
func Answers(ctx context.Context, embedding func(node int32) []float32, labels []int32, splits []graph.Split, classes int) ([]int32, error) {
	var nodes, truth [graph.Test + 1][]int32
	for node, split := range splits {
		nodes[split], truth[split] = append(nodes[split], int32(node)), append(truth[split], labels[node])
	}
	nodes[graph.Train], truth[graph.Train] = thin(nodes[graph.Train]), thin(truth[graph.Train])
	r := regression{backend: cpu.New(runtime.GOMAXPROCS(0)), embedding: embedding, classes: classes}
	defer r.backend.Reset()
	r.standardise(nodes[graph.Train])
	training, validation := r.load(nodes[graph.Train]), r.load(nodes[graph.Validation])

	weights := make([]float32, training.Cols()*classes)
	var best []float32
	bestAccuracy := 0.0
	for _, penalty := range penalties {
		if err := r.fit(ctx, weights, training, truth[graph.Train], penalty); err != nil {
			return nil, err
		}
		if accuracy := score.Accuracy(truth[graph.Validation], r.predict(weights, validation)); accuracy >= bestAccuracy {
			best, bestAccuracy = slices.Clone(weights), accuracy
		}
	}
	answers := make([]int32, len(labels))
	const rowsAtOnce = 1 << 14
	for chunk := range slices.Chunk(slices.Concat(nodes[graph.Validation], nodes[graph.Test]), rowsAtOnce) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		x := r.load(chunk)
		for i, class := range r.predict(best, x) {
			answers[chunk[i]] = class
		}
		x.Release()
	}
	return answers, nil
}

// thin returns at most mostTrainingNodes of values, evenly spaced.
func thin(values []int32) []int32 {
	kept := make([]int32, min(len(values), mostTrainingNodes))
	for i := range kept {
		kept[i] = values[int64(i)*int64(len(values))/int64(len(kept))]
	}
	return kept
}

type regression struct {
	backend   device.Backend
	embedding func(node int32) []float32
	classes   int
	mean      []float64
	scale     float64
}

// standardise makes the nodes' embeddings centred, and their mean squared
// length 1. The loss then has a curvature of at most ½.
func (r *regression) standardise(nodes []int32) {
	r.mean = make([]float64, len(r.embedding(nodes[0])))
	var variance float64
	for _, node := range nodes {
		for i, value := range r.embedding(node) {
			r.mean[i] += float64(value) / float64(len(nodes))
			variance += float64(value) * float64(value) / float64(len(nodes))
		}
	}
	for _, mean := range r.mean {
		variance -= mean * mean
	}
	r.scale = 1 / math.Sqrt(max(variance, 1e-12))
}

// load returns a row for each node: its standardised embedding, then a 1 for the bias.
func (r *regression) load(nodes []int32) device.Matrix {
	values := make([]float32, 0, len(nodes)*(len(r.mean)+1))
	for _, node := range nodes {
		for i, value := range r.embedding(node) {
			values = append(values, float32((float64(value)-r.mean[i])*r.scale))
		}
		values = append(values, 1)
	}
	return r.backend.Wrap(len(nodes), len(r.mean)+1, values, nil)
}

// fit minimises cross-entropy + penalty/2·‖weights‖² by Nesterov's method, whose
// error shrinks by a factor of e in every √(curvature/penalty) steps.
func (r *regression) fit(ctx context.Context, weights []float32, x device.Matrix, labels []int32, penalty float64) error {
	curvature := 0.5 + penalty
	root := math.Sqrt(curvature / penalty)
	momentum := float32((root - 1) / (root + 1))
	targets := device.Targets{Labels: labels, LabelWeights: slices.Repeat([]float32{1 / float32(len(labels))}, len(labels))}
	ahead, gradient := slices.Clone(weights), make([]float32, len(weights))
	for step := 0; step < int(4*root) && ctx.Err() == nil; step++ {
		_, ofLogits := r.backend.Loss(r.backend.Linear(x.Retain(), x.Rows(), ahead), targets)
		r.backend.LinearGrad(x.Retain(), ofLogits, nil, gradient)
		for i, before := range weights {
			weights[i] = ahead[i] - (gradient[i]+float32(penalty)*ahead[i])/float32(curvature)
			ahead[i] = weights[i] + momentum*(weights[i]-before)
		}
	}
	return ctx.Err()
}

func (r *regression) predict(weights []float32, x device.Matrix) (classes []int32) {
	logits, values := r.backend.Linear(x.Retain(), x.Rows(), weights), make([]float32, x.Rows()*r.classes)
	defer logits.Release()
	r.backend.Read(logits, 0, values)
	for row := range slices.Chunk(values, r.classes) {
		classes = append(classes, score.Argmax(row))
	}
	return classes
}
