package columns

import (
	"cmp"

	"github.com/kerf-gnn/kerf/dataset/internal/history"
)

// LabelRule is a way to guess a row's label without a model: the mean label in some of its histories.
type LabelRule struct {
	Words  string
	firsts []int // where each history's summary of labels begins among the row's features
	recent bool
}

// LabelInputs returns nil unless rows read other rows' labels. It may be called on nil.
func (e *Encoding) LabelInputs() *LabelInputs {
	switch {
	case e.OfRows() != nil:
		return e.Rows.Labels
	case e != nil && e.Database != nil && e.Database.Graph != nil:
		return e.Database.Graph.Labels
	}
	return nil
}

// LabelRules returns none without LabelInputs.
func (e *Encoding) LabelRules() (rules []LabelRule) {
	labels := e.LabelInputs()
	if labels == nil {
		return nil
	}
	var sources []LabelRule
	if e.Rows != nil {
		sources = e.Rows.labelSources(e.Width())
	} else {
		sources = e.Database.labelSources(e.Width())
	}
	for _, of := range sources {
		rules = append(rules, LabelRule{"the known labels of " + of.Words, of.firsts, false})
		if labels.Span > 0 {
			rules = append(rules, LabelRule{"the recent labels of " + of.Words, of.firsts, true})
		}
	}
	return rules
}

// labelSources names the sets of histories that are worth a rule. The histories end at a feature.
func (r *RowEncoding) labelSources(end int) []LabelRule {
	const source, target, pair, toSource, fromTarget, reverse = 0, 1, 2, 3, 4, 5
	first, width := end-r.HistoryWidth()+r.History.Width(), r.HistoryWidth()/r.Histories()
	of := func(words string, histories ...int) LabelRule {
		rule := LabelRule{Words: words}
		for _, h := range histories {
			if h < r.Histories() {
				rule.firsts = append(rule.firsts, first+h*width)
			}
		}
		return rule
	}
	return []LabelRule{
		of("its source", source),
		of("its target", target),
		of("its pair", pair, reverse),
		of("its two ends", source, target),
		of("its two ends in any role", source, target, toSource, fromTarget),
		of("its two ends and their pair", source, target, pair, reverse),
	}
}

// labelSources has each path that leads to other examples.
func (d *DatabaseEncoding) labelSources(end int) (sources []LabelRule) {
	p := d.Graph
	first := end - p.HistoryWidth() + len(p.Ages)
	for i := range p.Histories {
		h := &p.Histories[i]
		words := "the rows that name it"
		if up := cmp.Or(h.Peers, &h.Path).Up; len(up) > 0 {
			words = "the rows that its " + d.Tables[p.Types[0]].Keys[up[0]].Column + " leads to"
		}
		if h.Labelled {
			sources = append(sources, LabelRule{Words: words, firsts: []int{first + h.Summary.Width()}})
		}
		first += p.WidthOf(h)
	}
	return sources
}

// RestoreHistories undoes the scaling of a database's histories in a row's features. One that is switched off stays 0.
func (e *Encoding) RestoreHistories(features []float32) {
	if e.Database == nil {
		return
	}
	p := e.Database.Graph
	histories := features[e.Width()-p.HistoryWidth():]
	for i, scale := range p.Scale {
		if scale != 0 {
			histories[i] = histories[i]/scale + p.Centre[i]
		}
	}
}

// ApplyRule reads a row's restored features, and so just the labels that a model reads. It sets means to the share of
// each of Names, or to a number, and returns the weight that the shares leave to a prior: 1 if no label is known.
func (l *LabelInputs) ApplyRule(rule LabelRule, features, means []float32) (prior float32) {
	weight := 1 / float32(len(rule.firsts))
	clear(means)
	for _, first := range rule.firsts {
		prior += weight * l.AddMeans(means, weight, features[first:], rule.recent)
	}
	if l.Spread > 0 {
		means[0] = float32(l.Centre + l.Spread*history.Unsquash(float64(means[0])))
	}
	return prior
}
