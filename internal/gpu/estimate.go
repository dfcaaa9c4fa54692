package gpu

import (
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/models"
)

// Share is the size of one worker's parts.
type Share struct {
	Nodes, Halo, Edges int64
	FeatureValues      int64 // fewer than Nodes × features when they are sparse
}

// Estimate returns the bytes of device memory that training on whole parts
// takes at its peak, besides what the driver and cuBLAS keep for themselves.
// dropped says that input features are dropped.
func Estimate(spec models.Spec, dropped bool, s Share) int64 {
	sparse := s.FeatureValues < s.Nodes*int64(spec.Features)
	w := walk{Share: s, width: int64(spec.Features), counted: true, saved: s.FeatureValues}
	if sparse {
		w.saved, w.width = 4*s.FeatureValues, 0 // columns and values, by row and by column
	}
	if spec.NeedsEdges() {
		w.Edges += s.Nodes
		w.saved += 4*w.Edges + 4*(2*s.Nodes+s.Halo) // indices, weights and segments, in both directions
	}
	in := int64(spec.Features)
	for _, step := range spec.Program(models.Input{Sparse: sparse, Dropped: dropped, Reused: true}).Steps {
		if linear, ok := step.(steps.Linear); ok {
			w.save()
			w.working = max(w.working, s.Nodes*w.width)
			in = int64(linear.Weight.Len) / in
			w.width = in
		}
		w.take(step)
	}
	// Blocks are rounded up by a sixteenth on average, and the logits' are too small to serve the hidden layers.
	words := w.saved + w.working + 2*s.Nodes*int64(spec.Classes) + int64(spec.Layout().Size)
	return 4 * words * 17 / 16
}

// walk counts words of four bytes along a model's steps.
type walk struct {
	Share
	width   int64 // of the value between two steps
	counted bool  // that value is among the saved ones
	saved   int64 // held until the backward pass
	working int64 // the most that one step takes besides
}

func (w *walk) save() {
	if !w.counted {
		w.saved, w.counted = w.saved+w.Nodes*w.width, true
	}
}

func (w *walk) take(step steps.Step) {
	own, halo := w.Nodes*w.width, w.Halo*w.width
	working := own
	switch step := step.(type) {
	case steps.Keep, steps.Bias:
		return
	case steps.BatchNorm:
		w.save() // and its result is computed from that as it is read
		return
	case steps.LayerNorm:
		w.save()
		w.saved += own
		return
	case steps.Activate:
		w.save()
	case steps.Aggregate:
		working = own + 2*halo
	case steps.Add, steps.AddLinear:
		working = 2 * own
	case steps.Pool:
		w.save()
		working = 3*own + 2*halo
	case steps.Attend:
		w.save()
		working = own + 2*halo + int64(step.Heads)*(3*w.Edges+6*(w.Nodes+w.Halo))
	}
	if steps.ReadsNeighbours(step) && halo > 0 {
		working += own // for the gradients that other workers return
	}
	w.working, w.counted = max(w.working, working), false
}
