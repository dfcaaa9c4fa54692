package columns

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/history"
)

// LabelRule is a way to guess a row's label without a model: the mean label in some of its histories.
type LabelRule struct {
	Words     string
	histories []int // by their places among a row's features
	recent    bool
}

// LabelRules returns none unless rows read other rows' labels. It may be called on nil.
func (r *RowEncoding) LabelRules() (rules []LabelRule) {
	if r == nil || r.Labels == nil {
		return nil
	}
	const source, target, pair, toSource, fromTarget, reverse = 0, 1, 2, 3, 4, 5
	for _, of := range []LabelRule{
		{Words: "its source", histories: []int{source}},
		{Words: "its target", histories: []int{target}},
		{Words: "its pair", histories: []int{pair, reverse}},
		{Words: "its two ends", histories: []int{source, target}},
		{Words: "its two ends in any role", histories: []int{source, target, toSource, fromTarget}},
		{Words: "its two ends and their pair", histories: []int{source, target, pair, reverse}},
	} {
		of.histories = slices.DeleteFunc(of.histories, func(h int) bool { return h >= r.Histories() })
		rules = append(rules, LabelRule{"the known labels of " + of.Words, of.histories, false})
		if r.Labels.Span > 0 {
			rules = append(rules, LabelRule{"the recent labels of " + of.Words, of.histories, true})
		}
	}
	return rules
}

// ApplyRule reads a row's features, and so just the labels that a model reads. It sets means to the share of each of
// Labels.Names, or to a number, and returns the weight that the shares leave to a prior: 1 if no label is known.
func (r *RowEncoding) ApplyRule(rule LabelRule, features, means []float32) (prior float32) {
	histories := features[len(features)-r.HistoryWidth():]
	width, weight := r.HistoryWidth()/r.Histories(), 1/float32(len(rule.histories))
	clear(means)
	for _, h := range rule.histories {
		prior += weight * r.Labels.AddMeans(means, weight, histories[h*width+r.History.Width():], rule.recent)
	}
	if r.Labels.Spread > 0 {
		means[0] = float32(r.Labels.Centre + r.Labels.Spread*history.Unsquash(float64(means[0])))
	}
	return prior
}
