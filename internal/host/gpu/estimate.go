package gpu

import (
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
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
func Estimate(spec models.Spec, dropped bool, s Share, card protocol.GPU) int64 {
	sparse := s.FeatureValues < s.Nodes*int64(spec.Features)
	w := walk{Share: s, width: int64(spec.Features), state: held, saved: s.FeatureValues}
	if sparse {
		w.saved, w.width = 4*s.FeatureValues, 0 // columns and values, by row and by column
	}
	if spec.NeedsEdges() {
		w.Edges += s.Nodes
		w.saved += 4*w.Edges + 4*(2*s.Nodes+s.Halo) // indices, weights and segments, in both directions
	}
	in := int64(spec.Features)
	var slabs int64 // a weight gradient's partial sums: one for 128 rows, up to a tile for each multiprocessor
	for _, step := range spec.Program(models.Input{Sparse: sparse, Dropped: dropped, Reused: true}).Steps {
		if linear, ok := step.(steps.Linear); ok {
			out := int64(linear.Weight.Len) / in
			fused := card.Hopper && w.width > 0 && in%4 == 0 && out%4 == 0
			if w.multiply(out, fused); fused {
				slabs = max(slabs, min(s.Nodes/128*in*out, 132*128*128))
			}
			in = out
		}
		w.take(step)
	}
	// The logits' blocks are too small to serve the hidden layers.
	return 4 * (w.peak + slabs + 2*s.Nodes*int64(spec.Classes) + int64(spec.Layout().Size))
}

// walk counts words of four bytes along a model's steps.
type walk struct {
	Share
	width int64 // of the value between two steps
	state state
	saved int64 // held until the backward pass
	peak  int64 // the most that was saved at a step, with what the step takes besides
}

// state says what it would cost to hold the value between two steps.
type state uint8

const (
	fresh   state = iota // its memory
	held                 // nothing, as it is saved already
	pending              // its memory, unless a product computes it from a saved one as it reads
)

func (w *walk) save() {
	if w.state != held {
		w.saved, w.state = w.saved+w.Nodes*w.width, held
	}
}

func (w *walk) multiply(out int64, fused bool) {
	if !fused || w.state != pending {
		w.save()
	}
	w.width, w.state = out, fresh
	w.peak = max(w.peak, w.saved+w.Nodes*out)
}

func (w *walk) take(step steps.Step) {
	own, halo := w.Nodes*w.width, w.Halo*w.width
	working, next := own, fresh
	switch step := step.(type) {
	case steps.Keep, steps.Bias, steps.Linear:
		return
	case steps.BatchNorm:
		w.save()
		next = held // an activation computes it from the saved input
	case steps.LayerNorm:
		w.save()
		w.saved, next = w.saved+own, held
	case steps.Activate:
		w.save()
		next = pending
	case steps.Aggregate:
		working = 2*own + halo
	case steps.Add, steps.AddLinear:
		working = 3 * own
	case steps.Pool:
		w.save()
		working = 4*own + halo
	case steps.Attend:
		w.save()
		working = 2*own + halo + int64(step.Heads)*(2*w.Edges+6*(w.Nodes+w.Halo))
	}
	if steps.ReadsNeighbours(step) && halo > 0 {
		working += own + 2*halo // the gradients that go to other workers and come from them
	}
	w.peak, w.state = max(w.peak, w.saved+working), next
}
