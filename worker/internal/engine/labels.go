package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
)

// labelColumns is the training labels of a view's rows, as a model's input. Those of the halo cross as any values do.
type labelColumns struct {
	task.LabelTable
	held device.Matrix
}

func (e *Engine) newLabelColumns(spec program.Spec, known task.Rows) *labelColumns {
	if spec.Labels == 0 {
		return nil
	}
	table := task.NewLabelTable(e.assignment.Task.Task().LabelEncoder(spec.Classes, e.assignment.Task.Scale), known)
	return &labelColumns{table, table.On(e.backend)}
}

// showing returns the view whose passes read some of the labels, if its model reads any.
func (v view) showing(s task.Showing) *program.View {
	return v.Showing(func(rows []int32) device.Matrix { return v.labels.Shown(v.Backend, v.labels.held, s, rows) })
}

// Release frees all that the view holds.
func (v view) Release() {
	v.View.Release()
	if v.labels != nil {
		v.labels.held.Release()
	}
}

// batchOfHidden is the objective's batch of those seeds that hide their labels. It is collective.
func (e *Engine) batchOfHidden(step int, seeds []int32, s task.Showing) (task.Batch, error) {
	nodes := e.views[graph.Training].known.Nodes
	if e.batches == nil {
		seeds = e.objective.Seeds()
	}
	hidden, err := e.objective.Batch(step, slices.DeleteFunc(seeds, func(row int32) bool { return !s.Hides(nodes[row]) }))
	if err != nil || e.batches != nil {
		return hidden, err
	}
	// A pass over the whole graph gives every row, and wants a gradient for each.
	return task.Batch{Loss: func(outputs device.Matrix) (float64, device.Matrix, error) {
		picked := e.backend.Select(outputs, hidden.Rows)
		outputs.Release()
		loss, gradient, err := hidden.Loss(picked)
		if err != nil {
			return 0, nil, err
		}
		spread := e.backend.Graph(returningEdges(hidden.Rows, len(nodes)))
		defer spread.Release()
		gradient = e.backend.Aggregate(spread, gradient, e.backend.Wrap(0, gradient.Cols(), nil, nil))
		e.backend.Materialise(gradient)
		return loss, gradient, nil
	}}, nil
}
