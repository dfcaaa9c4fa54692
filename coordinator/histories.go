package coordinator

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/partition"
)

// lentHistories reads the labels that rows know of other rows out of their features, a part at a time.
func (r *run) lentHistories() (h task.Histories) {
	encoding := r.parts.Encoding
	labels, rules := encoding.LabelInputs(), encoding.LabelRules()
	if rules == nil {
		return h
	}
	for _, rule := range rules {
		h.Rules = append(h.Rules, rule.Words)
	}
	for _, name := range labels.Names {
		h.Marks = append(h.Marks, int32(slices.Index(r.parts.Classes, name)))
	}
	for _, part := range r.parts.Parts {
		h.PartBytes = max(h.PartBytes, 8*int64(part.FeatureValues))
	}
	h.Visit = func(asked []int32, visit func(task.Guess)) error {
		places := make(map[int32]int, len(asked))
		for place, row := range asked {
			places[row] = place
		}
		features, means := make([]float32, r.parts.Graph.Features), make([]float32, labels.Values)
		for index := range r.parts.Parts {
			part, err := partition.ReadPart(r.parts.PartPath(index))
			if err != nil {
				return err
			}
			for local, row := range part.Nodes {
				place, isAsked := places[row]
				if !isAsked {
					continue
				}
				part.Features.CopyRow(features, local)
				encoding.RestoreHistories(features)
				for number, rule := range rules {
					prior := labels.ApplyRule(rule, features, means)
					visit(task.Guess{Rule: number, Place: place, Means: means, Prior: prior})
				}
			}
		}
		return nil
	}
	return h
}
