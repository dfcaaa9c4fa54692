package task

import "github.com/kerf-gnn/kerf/internal/graph"

// metricsOf lists the values of --metric for each type of label, the default first.
var metricsOf = map[graph.LabelType][]string{
	graph.ClassLabel:  {"accuracy", "f1", "auc", "pr-auc"},
	graph.NumberLabel: {"r2", "mae", "rmse"},
	graph.TagLabels:   {"ap", "f1"},
}

// DefaultMetric returns the value of --metric that suits a type of label.
func DefaultMetric(labels graph.LabelType) string { return metricsOf[labels][0] }
