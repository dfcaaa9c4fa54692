package task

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

// probe measures what frozen embeddings know of the classes. It fits a logistic regression to the training
// nodes, of which there must be one, and answers for the validation and test nodes. It fails only when ctx ends.
func (e classEvaluator) probe(ctx context.Context, embeddings Table) (Table, error) {
	training, validation := thin(e.In(graph.Train)), e.In(graph.Validation)
	r := logistic{backend: cpu.New(runtime.GOMAXPROCS(0)), embeddings: embeddings}
	defer r.backend.Reset()
	r.standardise(training)
	x, answers := r.load(training), NewTable(len(e.Labels), answerWidth)

	weights := make([]float32, x.Cols()*len(e.Classes))
	var best []float32
	bestAccuracy := 0.0
	for _, penalty := range penalties {
		r.fit(ctx, weights, x, graph.Pick(e.Labels, training), penalty)
		r.predict(ctx, weights, validation, answers)
		if accuracy := e.Measure(answers, validation).Accuracy; accuracy >= bestAccuracy {
			best, bestAccuracy = slices.Clone(weights), accuracy
		}
	}
	r.predict(ctx, best, append(validation, e.In(graph.Test)...), answers)
	return answers, ctx.Err()
}

// thin returns at most mostTrainingNodes of values, evenly spaced.
func thin(values []int32) []int32 {
	kept := make([]int32, min(len(values), mostTrainingNodes))
	for i := range kept {
		kept[i] = values[int64(i)*int64(len(values))/int64(len(kept))]
	}
	return kept
}

type logistic struct {
	backend    device.Backend
	embeddings Table
	mean       []float64
	scale      float64
}

// standardise makes the nodes' embeddings centred, and their mean squared
// length 1. The loss then has a curvature of at most ½.
func (r *logistic) standardise(nodes []int32) {
	r.mean = make([]float64, r.embeddings.Width)
	var variance float64
	for _, node := range nodes {
		for i, value := range r.embeddings.Row(node) {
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
func (r *logistic) load(nodes []int32) device.Matrix {
	values := make([]float32, 0, len(nodes)*(len(r.mean)+1))
	for _, node := range nodes {
		for i, value := range r.embeddings.Row(node) {
			values = append(values, float32((float64(value)-r.mean[i])*r.scale))
		}
		values = append(values, 1)
	}
	return r.backend.Wrap(len(nodes), len(r.mean)+1, values, nil)
}

// fit minimises cross-entropy + penalty/2·‖weights‖² by Nesterov's method, whose
// error shrinks by a factor of e in every √(curvature/penalty) steps.
func (r *logistic) fit(ctx context.Context, weights []float32, x device.Matrix, labels []int32, penalty float64) {
	curvature := 0.5 + penalty
	root := math.Sqrt(curvature / penalty)
	momentum := float32((root - 1) / (root + 1))
	targets := device.Targets{Labels: labels, LabelWeights: slices.Repeat([]float32{1 / float32(len(labels))}, len(labels))}
	ahead, gradient := slices.Clone(weights), make([]float32, len(weights))
	for step := 0; step < int(4*root) && ctx.Err() == nil; step++ {
		ofLogits := r.backend.Loss(r.backend.Linear(x.Retain(), x.Rows(), ahead), targets, new(float64))
		r.backend.LinearGrad(x.Retain(), ofLogits, nil, gradient)
		for i, before := range weights {
			weights[i] = ahead[i] - (gradient[i]+float32(penalty)*ahead[i])/float32(curvature)
			ahead[i] = weights[i] + momentum*(weights[i]-before)
		}
	}
}

func (r *logistic) predict(ctx context.Context, weights []float32, nodes []int32, answers Table) {
	const rowsAtOnce = 1 << 14
	for chunk := range slices.Chunk(nodes, rowsAtOnce) {
		if ctx.Err() != nil {
			return
		}
		logits := r.backend.Linear(r.load(chunk), len(chunk), weights)
		rows := ReadAll(r.backend, logits)
		logits.Release()
		for i, node := range chunk {
			answers.Row(node)[Class] = float32(score.Argmax(rows.Row(int32(i))))
		}
	}
}
