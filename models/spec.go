// Package models holds Kerf's architectures, stores trained models, and runs them on a graph.
package models

import "github.com/kerf-gnn/kerf/internal/program"

type (
	// Spec is everything that shapes a model's weights: its Architecture, the numbers of Features,
	// Classes and Layers, the Hidden width, the Norm, and the architecture's own Options.
	Spec = program.Spec
	// Layout places a model's Tensors in one flat vector of Size values, the Trainable ones first.
	Layout = program.Layout
	// Dropout holds the probabilities of dropping a value in training: Input, Hidden and Attention.
	Dropout = program.Rates
)
