package footprint

import (
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/models"
)

// block is the size of the graph that one layer runs on.
type block struct{ targets, sources, halo, edges float64 }

// walk follows a model's steps as the CPU back end runs them, and counts the
// values that get memory of their own.
type walk struct {
	blocks []block

	// The value between two steps. It is cheap when it follows elementwise
	// from a stored one, and is then computed again instead of being stored.
	rows, width   float64
	stored, cheap bool

	input float64 // what the steps before the first weight leave
	saved float64 // held until the backward pass
	// working is, by the size of a matrix, the most values that a step needs
	// besides. Sizes add up, because the arena does not split its blocks.
	working map[float64]float64
	halos   map[float64]float64 // the most rows that cross at each width
	// crossing is all rows of each value that crosses edges.
	crossing []float64
}

func newWalk(spec models.Spec, input models.Input, blocks []block) *walk {
	w := &walk{
		blocks: blocks, rows: blocks[0].sources, width: float64(spec.Features), stored: true,
		working: map[float64]float64{}, halos: map[float64]float64{},
	}
	program := spec.Program(input)
	for i, step := range program.Steps {
		if i == program.Prelude && input.Reused && !input.Dropped && !w.stored {
			w.input, w.stored = w.size(), true
			clear(w.working)
		}
		w.take(step)
	}
	w.need(2 * w.size()) // the logits and their gradient
	return w
}

func (w *walk) size() float64 { return w.rows * w.width }

func (w *walk) need(values float64) { w.working[w.size()] = max(w.working[w.size()], values) }

func (w *walk) save() {
	if !w.stored && !w.cheap {
		w.saved, w.stored = w.saved+w.size(), true
	}
}

func (w *walk) take(step steps.Step) {
	switch step := step.(type) {
	case steps.Linear:
		w.save()
		w.width, w.stored, w.cheap = float64(step.Weight.Len)/w.width, false, false
	case steps.BatchNorm, steps.LayerNorm:
		w.save()
		w.need(w.size()) // the gradient is read twice
		w.stored, w.cheap = false, true
	case steps.Activate:
		w.save()
		w.stored, w.cheap = false, true
	case steps.Add:
		w.need(2 * w.size())
	case steps.Aggregate:
		b := w.blocks[step.Layer]
		if !w.stored {
			w.need(w.size())
		}
		w.cross(b)
	case steps.Pool:
		b := w.blocks[step.Layer]
		w.cheap = false
		w.save()
		w.need(w.size() + (b.targets+b.halo)*w.width) // the maxima again, and the gradients of all sources
		w.cross(b)
	case steps.Attend:
		b := w.blocks[step.Layer]
		w.save()
		w.need(b.targets*w.width + float64(step.Heads)*(b.edges+6*(b.sources+b.halo)))
		w.cross(b)
	}
}

func (w *walk) cross(b block) {
	w.halos[w.width] = max(w.halos[w.width], b.halo)
	w.crossing = append(w.crossing, w.size())
	w.rows, w.stored, w.cheap = b.targets, false, false
}

// training returns the values that a step holds at its peak.
func (w *walk) training() float64 {
	values := w.saved
	for _, working := range w.working {
		values += working
	}
	return values
}

// neighbouring returns the most values in two successive ones that cross edges,
// the logits last. That is what a pass without gradients holds.
func (w *walk) neighbouring(features float64) (values float64) {
	var before float64
	for i, size := range append(w.crossing, w.size()) {
		if i == 0 && size == features {
			continue // they are there anyway
		}
		values, before = max(values, before+size), size
	}
	return values
}

// inference returns the values that a pass over all rows holds without gradients.
func (w *walk) inference(rows float64, spec models.Spec) float64 {
	return max(w.neighbouring(rows*float64(spec.Features)), min(w.saved, rows*float64(spec.Hidden))) + w.size()
}
