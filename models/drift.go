package models

import "github.com/kerf-gnn/kerf/dataset"

// Drift returns a sentence for each column of a graph, and for its degrees, that no longer looks as it did in training.
// The model's answers on such a graph are likely to be wrong. A model without a Profile finds nothing.
func (m *Model) Drift(data *dataset.Graph) []string { return m.Profile.Drift(data, m.Encoding) }

// ReadsEdges reports whether the edges reach the answers, through the layers or through the features.
func (m *Model) ReadsEdges() bool {
	return m.Spec.NeedsEdges() || m.Encoding.FromGraph() != nil || m.Encoding.HistoryWidth() > 0
}
