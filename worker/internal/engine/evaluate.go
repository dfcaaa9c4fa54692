package engine

import (
	"context"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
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
	known, width := v.known, v.Output().Width
	if request.Want == protocol.Scores {
		outputs, err := v.showing(task.ShowAll()).Outputs(request.Weights)
		if err != nil {
			return answer, err
		}
		defer outputs.Release()
		return e.objective.Evaluate(outputs, known)
	}

	var decoder task.Decoder = task.Identity(width)
	if request.Want == protocol.Answers {
		decoder = e.assignment.Task.Task().Decoder(width, request.Calibration)
	}
	narrow, decoder := task.Narrowing(e.backend, decoder)
	rows := known.In(graph.Validation)
	if request.All {
		rows = known.All()
	}
	answer.Nodes, answer.Values = make([]int32, 0, len(rows)), make([]float32, 0, len(rows)*decoder.Width())
	err = e.readOutputs(v, request.Weights, rows, request.All, narrow, func(rows []int32, values []float32) {
		answer.Nodes = append(answer.Nodes, graph.Pick(known.Nodes, rows)...)
		answer.Values = append(answer.Values, decoder.Decode(values)...)
	})
	return answer, err
}

// readOutputs passes the outputs of rows to take, a chunk at a time, through narrow unless that is nil. ofTraining says that
// training nodes may be among any worker's rows: if the model reads labels, those take passes of their own, which hide theirs.
func (e *Engine) readOutputs(
	v view, weights []float32, rows []int32, ofTraining bool, narrow func(device.Matrix) device.Matrix, take func([]int32, []float32),
) error {
	passes := []task.Showing{task.ShowAll()}
	if v.labels != nil && ofTraining {
		passes = task.AnswerPasses()
	}
	for index, showing := range passes {
		outputs, err := v.showing(showing).Outputs(weights)
		if err != nil {
			return err
		}
		if narrow != nil {
			outputs = narrow(outputs)
		}
		due := rows
		if len(passes) > 1 {
			due = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return v.known.AnswerPass(row) != index })
		}
		for chunk, values := range task.ReadRows(e.backend, outputs, due) {
			take(chunk, values)
		}
		outputs.Release()
	}
	return nil
}
