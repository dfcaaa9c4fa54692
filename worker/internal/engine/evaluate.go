package engine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// Evaluate predicts this worker's validation nodes, or all its nodes.
func (e *Engine) Evaluate(ctx context.Context, request protocol.Evaluate) (protocol.Predictions, error) {
	var answer protocol.Predictions
	if err := e.begin(ctx, request.Weights); err != nil {
		return answer, err
	}
	stage := dataset.Validating
	if request.All {
		stage = dataset.Predicting
	}
	v, err := e.viewAt(stage)
	if err != nil {
		return answer, err
	}
	logits, err := v.logits(request.Weights)
	if err != nil {
		return answer, err
	}
	defer logits.Release()
	e.backend.Settle(logits)

	known := v.rows()
	var rows []int32
	for row, split := range known.splits {
		if request.All || split == dataset.Validation {
			rows = append(rows, int32(row))
		}
	}
	if request.Logits {
		answer.Logits = make([]float32, 0, len(rows)*logits.Cols())
	}
	const rowsAtOnce = 1024
	room := make([]float32, min(len(rows), rowsAtOnce)*logits.Cols())
	for chunk := range slices.Chunk(rows, rowsAtOnce) {
		values := room[:len(chunk)*logits.Cols()]
		e.backend.Gather(logits, chunk, values)
		if e.assignment.Link {
			answer.Nodes, answer.Logits = append(answer.Nodes, pick(known.nodes, chunk)...), append(answer.Logits, values...)
			continue
		}
		known.predict(&answer, request, chunk, values)
	}
	return answer, nil
}

// predict adds the given rows to answer. It overwrites their logits.
func (l labelling) predict(answer *protocol.Predictions, request protocol.Evaluate, rows []int32, logits []float32) {
	classes, first := len(logits)/len(rows), len(answer.Nodes)
	if request.Logits {
		answer.Logits = append(answer.Logits, logits...)
	}
	for i, row := range rows {
		answer.Nodes = append(answer.Nodes, l.nodes[row])
		answer.Classes = append(answer.Classes, score.Largest(logits[i*classes:][:classes]))
	}
	score.Soften(logits, classes, cmp.Or(request.Temperature, 1))
	for i, row := range rows {
		probabilities := logits[i*classes:]
		answer.Confidence = append(answer.Confidence, probabilities[answer.Classes[first+i]])
		if label := l.labels[row]; l.splits[row] == dataset.Validation && label != dataset.Unlabelled {
			answer.ValidationLoss -= math.Log(float64(probabilities[label]))
		}
	}
}
