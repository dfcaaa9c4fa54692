package partition

import "github.com/kerf-gnn/kerf/dataset"

// Graph returns joined parts that have no halo as a graph for a model. It shares their arrays.
func (l *Local) Graph(classes []string, schema dataset.Schema) *dataset.Graph {
	g := &dataset.Graph{
		Adjacency: l.Adjacency, Features: l.Features, Global: l.Nodes,
		Classes: classes, Labels: l.Labels, Targets: l.Targets, Splits: l.Splits,
		Schema: schema, OtherFeatures: l.OtherFeatures,
	}
	g.Sets = schema.Sets(g.FeaturesByType())
	return g
}
