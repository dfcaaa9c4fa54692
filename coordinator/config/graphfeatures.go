package config

import (
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// The values of --graph-features.
const (
	AutoFeatures     = "auto"
	SpectralFeatures = "spectral"
	DegreeFeatures   = "degrees"
	OnwardFeatures   = "onward"
	NoFeatures       = "none"
)

// LeavesModelOpen reports whether Kerf may choose the model and its inputs: the user has not spelt it out, and it is one model.
func (g Given) LeavesModelOpen(c *Config) bool {
	given := g.Values()
	open := given["layers"] == "" && given["hidden"] == "" && (given["recipe"] == "" || given["recipe"] == autoRecipe)
	return open && c.Mode != Isolated && c.TeacherRun == "" && c.InitFrom == ""
}

// GraphFeaturesOf returns the value of --graph-features that gives a graph again.
func GraphFeaturesOf(s dataset.Summary) string {
	switch {
	case s.SpectralFeatures > 0:
		return SpectralFeatures
	case s.GraphFeatures > 0:
		return DegreeFeatures
	case s.Onward:
		return OnwardFeatures
	}
	return NoFeatures
}

// adoptGraphFeatures records what became of --graph-features, and refuses ready-made parts that go against the settings.
func (c *Config) adoptGraphFeatures(s dataset.Summary) error {
	made := GraphFeaturesOf(s)
	switch {
	case c.GraphFeatures != AutoFeatures && c.GraphFeatures != made:
		return fault.Inputf("--graph-features %s, but the parts were cut with %s; leave the flag out, or cut them again with it",
			c.GraphFeatures, made)
	case c.Inductive && s.GraphFeatures > 0 && !s.Inductive:
		return fault.Inputf("--inductive, but the parts hold features that were made from the test nodes' edges too; " +
			"cut them again with `coordinator partition --inductive`")
	}
	c.GraphFeatures = made
	return nil
}
