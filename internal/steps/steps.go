// Package steps holds the few operations that every architecture is made of,
// each with its forward and backward pass side by side.
//
// A model is a chain of steps. Each takes the value before it; a Joining step
// also takes the value at the latest Keep. A step sets the gradient of its
// weights rather than adding to it, so no two may share a weight.
package steps

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Step is one operation of a model.
type Step interface {
	// Forward takes over x, and kept if the step is Joining. It returns a nil
	// Backward unless the pass has a Gradient.
	Forward(pass *Pass, x, kept device.Matrix) (device.Matrix, Backward, error)
}

// Joining marks the steps that read the kept value.
type Joining interface {
	Step
	joins()
}

// Backward takes over the gradient of a step's result, writes that of its
// weights, and returns those of its inputs; nil for a constant input.
type Backward func(g device.Matrix) (dx, dKept device.Matrix, err error)

// Span is the place of one tensor in a model's flat weights.
type Span struct{ Offset, Len int }

// In returns the span's share of weights, or of their gradient.
func (s Span) In(flat []float32) []float32 { return flat[s.Offset : s.Offset+s.Len] }

// Halo reaches the sources that other workers own.
type Halo interface {
	// Fetch returns the halo's rows of the matrix whose own rows are x, which
	// it borrows. They must be released before the next exchange.
	Fetch(x device.Matrix) (device.Matrix, error)
	// Return sends the halo's gradient to its owners, and adds to own what
	// other workers send back.
	Return(own, halo device.Matrix) (device.Matrix, error)
}

// Block is the graph that one layer runs on. Its targets are the first rows
// of its own sources.
type Block struct {
	Graph device.Graph
	Halo  Halo
}

// Rates holds the probabilities of dropping a value in training.
type Rates struct {
	Input, Hidden, Attention float64
}

// Pass is what the steps of one run through a model share.
type Pass struct {
	Backend device.Backend
	Weights []float32
	Blocks  []Block // one per layer
	Nodes   []int32 // the global number of each row

	// The remaining fields are zero in inference.

	// Gradient has the layout of Weights. In the place of running statistics
	// it receives those of the batch.
	Gradient []float32
	Rates    Rates
	Key      keyed.Key
	// Sum adds up values over all workers, in place.
	Sum func(values []float64) error
}

func (p *Pass) training() bool { return p.Gradient != nil }

// State is the values between two steps.
type State struct{ X, Kept device.Matrix }

// Retain adds a reference to both values.
func (s State) Retain() State {
	s.X.Retain()
	if s.Kept != nil {
		s.Kept.Retain()
	}
	return s
}

// Release drops a reference to both values.
func (s State) Release() {
	s.X.Release()
	if s.Kept != nil {
		s.Kept.Release()
	}
}

// Run takes state through the first count steps of chain, without gradients.
func Run(pass Pass, chain []Step, count int, state State) (State, error) {
	pass.Gradient = nil
	for i, step := range chain[:count] {
		var kept device.Matrix
		switch step.(type) {
		case Keep:
			state.Kept = state.X.Retain()
		case Joining:
			if kept = state.Kept; JoinsLater(chain[i+1:]) {
				kept.Retain()
			} else {
				state.Kept = nil
			}
		}
		var err error
		if state.X, _, err = step.Forward(&pass, state.X, kept); err != nil {
			return State{}, err
		}
	}
	return state, nil
}

// JoinsLater reports whether rest reads the value that is kept at its start.
func JoinsLater(rest []Step) bool {
	for _, step := range rest {
		switch step.(type) {
		case Keep:
			return false
		case Joining:
			return true
		}
	}
	return false
}
