package engine

import "github.com/kerf-gnn/kerf/internal/device"

// objective is what training minimises. The terms of all workers add up to
// means over the whole batch.
type objective interface {
	// seeds returns the own rows that have a term.
	seeds() []int32
	// terms returns the loss of a step over the given seed rows, or over every
	// row if the engine does not sample. It is collective.
	terms(step int, seeds []int32) (terms, error)
}

// terms is one worker's share of a step's loss.
type terms struct {
	// rows are the own rows whose outputs the loss reads, when the engine samples.
	rows []int32
	// loss takes over those outputs, and returns the loss and its gradient. It is called once.
	loss func(outputs device.Matrix) (float64, device.Matrix, error)
}
