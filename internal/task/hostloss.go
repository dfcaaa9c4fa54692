package task

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// rowLoss returns a row's loss under the weights of its two terms, and overwrites its outputs with the gradient.
type rowLoss func(row int32, outputs []float32, ofLabel, ofTeacher float32) float64

// hostLoss is the Objective of numbers and tags, on a back end whose outputs the host reads at little cost.
type hostLoss struct {
	terms
	// newRowLoss gives each goroutine its own.
	newRowLoss func() rowLoss

	values []float32 // a step's outputs, and then their gradient
	losses []float64 // by row, so that their sum does not depend on the goroutines
}

func (h *hostLoss) Batch(_ int, rows []int32) (Batch, error) { return h.batch(rows, h.newBatch) }

func (h *hostLoss) newBatch(rows []int32, ofLabels, ofTeacher []float32) Batch {
	if ofTeacher == nil {
		ofTeacher = make([]float32, len(rows))
	}
	return Batch{Rows: rows, Loss: func(outputs device.Matrix, total *float64) (device.Matrix, error) {
		loss, gradient := h.loss(outputs, rows, ofLabels, ofTeacher)
		*total += loss
		return gradient, nil
	}}
}

func (h *hostLoss) loss(outputs device.Matrix, rows []int32, ofLabels, ofTeacher []float32) (float64, device.Matrix) {
	const leastValues = 1 << 15 // for a goroutine
	width := outputs.Cols()
	h.values = slices.Grow(h.values[:0], len(rows)*width)[:len(rows)*width]
	h.losses = slices.Grow(h.losses[:0], len(rows))[:len(rows)]
	h.backend.Materialise(outputs)
	h.backend.Read(outputs, 0, h.values)
	outputs.Release()
	spread.Over(len(rows), max(leastValues/width, 1), func(first, end int) {
		lossOf := h.newRowLoss()
		for i := first; i < end; i++ {
			values := h.values[i*width:][:width]
			if ofLabels[i] == 0 && ofTeacher[i] == 0 {
				clear(values)
				h.losses[i] = 0
			} else {
				scratch.Visit() // a teacher's outputs may lie in a file
				h.losses[i] = lossOf(rows[i], values, ofLabels[i], ofTeacher[i])
			}
		}
	})
	return graph.Sum(h.losses), h.backend.Wrap(len(rows), width, h.values, nil)
}

// Evaluate returns the outputs of the validation nodes: their calibration is part of their score.
func (h *hostLoss) Evaluate(outputs device.Matrix, known Rows) (Partial, error) {
	return h.validation(known).outputs(outputs, known.Nodes), nil
}

// supervisedOnHost is what the tasks whose Objective is a hostLoss or a residentLoss share.
type supervisedOnHost struct{ supervised }

func (supervisedOnHost) Rehearse(b device.Backend, outputs device.Matrix, c Counts) (device.Matrix, Footprint) {
	const perRow, perTaughtRow = 32, 16 // labels, weights and losses; the teacher's weights and entropies
	rows, width := outputs.Rows(), outputs.Cols()
	f := Footprint{Host: perRow*c.Rows + 4*width*rows, Device: 4 * width * (c.Rows + rows)}
	if c.Distils {
		f.Device += 4 * width * c.Rows
		f.Host += (perTaughtRow + 4*width) * c.Rows
	}
	b.Materialise(outputs)
	outputs.Release()
	return b.Wrap(rows, width, nil, nil), f
}
