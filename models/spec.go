// Package models describes Kerf's architectures as lists of steps, stores
// trained models, and runs them on a graph.
package models

import (
	"maps"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// Limits on a model's size.
const (
	MaxLayers  = 64
	MaxWidth   = 1 << 24
	MaxWeights = 1 << 28
)

// Spec is a model's architecture: everything that shapes its weights.
type Spec struct {
	Architecture string `json:"architecture"` // gcn, sage, gat or mlp
	Features     int    `json:"features"`
	Classes      int    `json:"classes"`
	Layers       int    `json:"layers"`
	Hidden       int    `json:"hidden"`               // all heads together
	Heads        int    `json:"heads,omitempty"`      // gat only
	Aggregator   string `json:"aggregator,omitempty"` // sage only: mean or pool
	Norm         string `json:"norm"`                 // none, batch or layer
	// Residual adds a hidden layer's input to its output, before the norm,
	// in every hidden layer but the first.
	Residual bool `json:"residual,omitempty"`
}

// Dropout holds the probabilities of dropping a value in training.
type Dropout = steps.Rates

// Validate refuses a model that cannot be built. Spec's other methods expect a valid one.
func (s Spec) Validate() error {
	arch, known := architectures[s.Architecture]
	switch {
	case !known:
		return fault.Inputf("unknown architecture %q: use %s", s.Architecture, strings.Join(slices.Sorted(maps.Keys(architectures)), ", "))
	case s.Layers < 1 || s.Layers > MaxLayers:
		return fault.Inputf("%d layers: use 1 to %d", s.Layers, MaxLayers)
	case min(s.Features, s.Classes, s.Hidden) < 1 || max(s.Features, s.Classes, s.Hidden) > MaxWidth:
		return fault.Inputf("%d features, hidden width %d and %d classes: each must be 1 to %d", s.Features, s.Hidden, s.Classes, MaxWidth)
	case !slices.Contains([]string{"none", "batch", "layer"}, s.Norm):
		return fault.Inputf("unknown norm %q: use none, batch or layer", s.Norm)
	}
	if arch.validate != nil {
		if err := arch.validate(s); err != nil {
			return err
		}
	}
	var weights int64
	for _, tensor := range s.Layout().Tensors {
		weights += tensor.count()
	}
	if weights > MaxWeights {
		return fault.Inputf("the model would have %d weights and the limit is %d: make it narrower", weights, MaxWeights)
	}
	return nil
}

// Weighting says which edges the model reads, and how it weights them.
func (s Spec) Weighting() steps.Weighting { return architectures[s.Architecture].weighting(s) }

// NeedsEdges reports whether the model reads the graph at all.
func (s Spec) NeedsEdges() bool { return s.Weighting() != steps.NoEdges }

// UsesEdgeWeights reports whether weights on the edges reach the model.
func (s Spec) UsesEdgeWeights() bool {
	return s.Weighting().Weighs()
}
