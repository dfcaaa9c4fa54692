package columns

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/graph/spectral"
)

// GraphFeatures says how the edges become features: a spectral vector, and then the node's degrees.
type GraphFeatures struct {
	Spectral spectral.Filter `json:"spectral"`
	// Degrees has one entry for the number of a node's sources and, in a directed graph, one for that of its targets.
	// A typed graph has none.
	Degrees []LogScale `json:"degrees"`
	// Inductive says that they were fitted without the test nodes.
	Inductive bool `json:"inductive,omitempty"`
}

// LogScale turns a count into (ln(1+count) − Mean) / Deviation.
type LogScale struct {
	Mean      float32 `json:"mean"`
	Deviation float32 `json:"deviation"`
}

// Of returns the feature of a count.
func (s LogScale) Of(count int) float32 {
	return (float32(math.Log1p(float64(count))) - s.Mean) / s.Deviation
}

// FromGraph returns nil unless some features are made from the edges. It may be called on nil.
func (e *Encoding) FromGraph() *GraphFeatures {
	if e == nil {
		return nil
	}
	return e.Graph
}

// Width returns the number of features. It may be called on nil.
func (f *GraphFeatures) Width() int {
	if f == nil {
		return 0
	}
	return f.Spectral.Width + len(f.Degrees)
}

func (f *GraphFeatures) valid(typed bool) bool {
	valid := f.Spectral.Valid() && len(f.Degrees) <= 2 && typed == (len(f.Degrees) == 0) && f.Width() > 0
	for _, scale := range f.Degrees {
		valid = valid && scale.Deviation > 0
	}
	return valid
}

// VectorOf returns a node's spectral vector. Even a sparse row stores every feature from the edges.
func (f *GraphFeatures) VectorOf(features *graph.Features, node int) []float32 {
	_, stored := features.Row(node)
	if len(stored) < f.Width() {
		return make([]float32, f.Spectral.Width)
	}
	return stored[len(stored)-f.Width():][:f.Spectral.Width]
}

// OfNew returns the features of a node that the graph does not have, from those of its sources.
func (f *GraphFeatures) OfNew(sources []spectral.Neighbour) []float32 {
	features := append(f.Spectral.Derive(sources), f.Degrees[0].Of(len(sources)))
	if len(f.Degrees) == 2 {
		features = append(features, f.Degrees[1].Of(0))
	}
	return features
}
