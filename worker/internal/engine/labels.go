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
	held          device.Matrix
	places, nodes device.Matrix // on a device.Resident
}

func (e *Engine) newLabelColumns(spec program.Spec, known task.Rows) *labelColumns {
	if spec.Labels == 0 {
		return nil
	}
	table := task.NewLabelTable(e.assignment.Task.Task().LabelEncoder(spec.Classes, e.assignment.Task.Scale), known)
	columns := &labelColumns{LabelTable: table, held: table.On(e.backend)}
	if resident, ok := e.backend.(device.Resident); ok {
		columns.places, columns.nodes = table.Listed(resident)
	}
	return columns
}

// showing returns the view whose passes read some of the labels, if its model reads any.
func (v view) showing(s task.Showing) *program.View {
	return v.Showing(func(rows []int32) device.Matrix {
		if resident, ok := v.Backend.(device.Resident); ok && rows == nil {
			return s.ShownOfAll(resident, v.labels.held, v.labels.places, v.labels.nodes)
		}
		return v.labels.Shown(v.Backend, v.labels.held, s, rows)
	})
}

// Release frees all that the view holds.
func (v view) Release() {
	v.View.Release()
	if v.labels != nil {
		program.Values{v.labels.held, v.labels.places, v.labels.nodes}.Release()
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
	return task.Batch{Loss: func(outputs device.Matrix, total *float64) (device.Matrix, error) {
		picked := e.backend.Select(outputs, hidden.Rows)
		outputs.Release()
		gradient, err := hidden.Loss(picked, total)
		if err != nil {
			return nil, err
		}
		return scatter(e.backend, gradient, hidden.Rows, len(nodes)), nil
	}}, nil
}

// scatter takes over m, and returns count rows, of which the given ones are m's and the others zero.
func scatter(backend device.Backend, m device.Matrix, rows []int32, count int) device.Matrix {
	if resident, ok := backend.(device.Resident); ok {
		list := resident.List(rows)
		defer program.Values{m, list}.Release()
		return resident.Scatter(m, list, count)
	}
	edges := backend.Graph(returningEdges(rows, count))
	defer edges.Release()
	m = backend.Aggregate(edges, m, backend.Wrap(0, m.Cols(), nil, nil))
	backend.Materialise(m)
	return m
}
