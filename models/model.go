package models

import "github.com/kerf-gnn/kerf/dataset"

// Model is a trained model with all that prediction needs.
type Model struct {
	Spec    Spec      `json:"spec"`
	Weights []float32 `json:"-"` // in the order of Spec.Layout

	Classes  []string          `json:"classes"`
	Encoding *dataset.Encoding `json:"encoding,omitempty"` // nil when the features came as a matrix
	Scaling  dataset.Scaling   `json:"scaling"`
	Directed bool              `json:"directed,omitempty"`

	// Temperature divides the logits to calibrate probabilities; 0 means 1.
	Temperature float64 `json:"temperature,omitempty"`
	// With two classes, the answer is class Positive when its calibrated
	// probability reaches Threshold. Without one, it is the largest logit.
	Positive  int     `json:"positive,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`

	// Part is set when the model was trained on that part of a graph alone.
	Part *int `json:"part,omitempty"`
}

// Parameters returns the number of trained weights.
func (m *Model) Parameters() int { return m.Spec.Layout().Trainable }
