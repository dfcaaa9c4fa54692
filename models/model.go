package models

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/task"
)

// Model is a trained model with all that prediction needs.
type Model struct {
	Spec    Spec      `json:"spec"`
	Weights []float32 `json:"-"` // in the order of Spec.Layout

	// Task is the value of --task that it was trained for.
	Task string `json:"task,omitempty"`
	// Embeds says that the outputs are embeddings, Spec.Classes wide, and no logits.
	Embeds bool `json:"embeds,omitempty"`

	LabelType dataset.LabelType `json:"label_type,omitempty"`
	// Classes names the outputs: the classes, the tags, or the one number.
	Classes  []string          `json:"classes"`
	Encoding *dataset.Encoding `json:"encoding,omitempty"` // nil when the features came as a matrix
	Scaling  dataset.Scaling   `json:"scaling"`
	Directed bool              `json:"directed,omitempty"`

	// Profile is how the data looked in training, for Drift.
	Profile dataset.Profile `json:"profile,omitempty"`

	// Split finds the training nodes in the data, for a model that ReadsLabels.
	Split dataset.SplitRule `json:"split,omitzero"`

	// Temperature divides the logits to calibrate probabilities; 0 means 1.
	Temperature float64 `json:"temperature,omitempty"`
	// With two classes, the answer is class Positive when its calibrated
	// probability reaches Threshold. Without one, it is the largest logit.
	Positive  int     `json:"positive,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`
	// A node has a tag when its calibrated probability reaches the tag's own threshold.
	Thresholds []float64 `json:"thresholds,omitempty"`
	// Amount turns the output of a model of a number into the user's units.
	Amount *AmountFit `json:"amount,omitempty"`

	// Scoring is how a model that recommends scores a pair. One that embeds, and has none, takes the product of its outputs.
	Scoring Scoring `json:"scoring,omitzero"`

	// Part is set when the model was trained on that part of a graph alone.
	Part *int `json:"part,omitempty"`
	// Cut is the fingerprint of that part or, if the model was trained on all parts without
	// the edges between them, of the whole cut. It is empty when no cut is on record.
	Cut string `json:"cut,omitempty"`

	// Int8 stores each weight of a matrix in one byte. Weights are float32 in
	// memory all the same, and are rounded only on their way to a file.
	Int8 bool `json:"int8,omitempty"`
}

// Parameters returns the number of trained weights.
func (m *Model) Parameters() int { return m.Spec.Layout().Trainable }

// Weighted reports whether the model was trained on edge weights, and reads them.
func (m *Model) Weighted() bool {
	return m.Spec.UsesEdgeWeights() && m.Encoding != nil && m.Encoding.WeightColumn != ""
}

// FitsCut reports whether the model may be used with the part or cut that has this fingerprint.
func (m *Model) FitsCut(fingerprint string) bool { return m.Cut == "" || m.Cut == fingerprint }

// CheckClassifies refuses a model whose outputs are embeddings.
func (m *Model) CheckClassifies() error {
	return task.CheckUse(task.OfModel(m.Task, m.Embeds), "predict")
}

// validate checks what inference relies on in a description.
func (m *Model) validate() error {
	if err := m.Spec.Validate(); err != nil {
		return err
	}
	perFeature := func(values []float32) bool { return values == nil || len(values) == m.Spec.Features }
	misfits := func(curve dataset.Curve) bool { return !curve.Valid(m.Spec.Features) }
	switch {
	case len(m.Classes) != m.Spec.Classes && !m.Embeds:
		return fmt.Errorf("the model has %d classes and %d names for them", m.Spec.Classes, len(m.Classes))
	case !perFeature(m.Scaling.Mean) || !perFeature(m.Scaling.Scale) || slices.ContainsFunc(m.Scaling.Curves, misfits):
		return fmt.Errorf("the model's scaling does not fit its %d features", m.Spec.Features)
	case m.Encoding.FromGraph() != nil && m.Encoding.Width()+m.Encoding.Graph.Width() != m.Spec.Features:
		return fmt.Errorf("the model's encoding does not fit its %d features", m.Spec.Features)
	case m.ReadsLabels() && (m.labelEncoder() == nil || m.labelEncoder().Width() != m.Spec.Labels):
		return fmt.Errorf("the model's labels do not fill its %d columns for them", m.Spec.Labels)
	case m.Thresholds != nil && len(m.Thresholds) != m.Spec.Classes:
		return fmt.Errorf("the model has %d tags and %d thresholds", m.Spec.Classes, len(m.Thresholds))
	case !slices.Contains([]dataset.LabelType{dataset.ClassLabel, dataset.NumberLabel, dataset.TagLabels, dataset.PairLabels}, m.LabelType),
		m.LabelType == dataset.NumberLabel && (m.Amount == nil || m.Amount.Deviation <= 0 || m.Spec.Classes != 1):
		return fmt.Errorf("the model's description does not fit its type of label, %.20q", m.LabelType)
	case !m.Scoring.Valid():
		return fmt.Errorf("the model's scoring of pairs is damaged: %+v", m.Scoring)
	case m.Temperature < 0 || m.Positive < 0 || m.Positive > 1:
		return fmt.Errorf("the model has temperature %v and positive class %d", m.Temperature, m.Positive)
	}
	return nil
}
