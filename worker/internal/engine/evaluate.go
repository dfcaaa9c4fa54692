package engine

import (
	"context"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// Evaluate runs the model without dropout, and returns what the request wants of this worker's nodes.
func (e *Engine) Evaluate(ctx context.Context, request protocol.Evaluate) (answer protocol.Predictions, _ error) {
	if err := e.begin(ctx, request.Weights); err != nil {
		return answer, err
	}
	stage := graph.Validating
	if request.All {
		stage = graph.Predicting
	}
	v, err := e.viewAt(stage)
	if err != nil {
		return answer, err
	}
	outputs, err := v.Outputs(request.Weights)
	if err != nil {
		return answer, err
	}
	defer outputs.Release()
	known := v.known
	if request.Want == protocol.Scores {
		return e.objective.Evaluate(outputs, known)
	}

	var decoder task.Decoder = task.Identity(outputs.Cols())
	if request.Want == protocol.Answers {
		decoder = e.assignment.Task.Task().Decoder(outputs.Cols(), request.Calibration)
	}
	rows := known.In(graph.Validation)
	if request.All {
		rows = known.All()
	}
	answer.Nodes, answer.Values = graph.Pick(known.Nodes, rows), make([]float32, 0, len(rows)*decoder.Width())
	for _, values := range task.ReadRows(e.backend, outputs, rows) {
		answer.Values = append(answer.Values, decoder.Decode(values)...)
	}
	return answer, nil
}
