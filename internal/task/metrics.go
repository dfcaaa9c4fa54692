package task

import (
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// metricsOf lists the values of --metric for each type of label, the default first.
var metricsOf = map[graph.LabelType][]string{
	graph.ClassLabel:  {"accuracy", "f1", "auc", "pr-auc"},
	graph.NumberLabel: {"r2", "mae", "rmse"},
	graph.TagLabels:   {"ap", "f1"},
	graph.PairLabels:  {"recall", "ndcg"},
}

// DefaultMetric returns the value of --metric that suits a type of label.
func DefaultMetric(labels graph.LabelType) string { return metricsOf[labels][0] }

// LabelMetrics returns those for any type of label.
func LabelMetrics() []string {
	return slices.Concat(metricsOf[graph.ClassLabel], metricsOf[graph.NumberLabel], metricsOf[graph.TagLabels][:1], metricsOf[graph.PairLabels])
}

var labelNouns = map[graph.LabelType]string{graph.ClassLabel: "classes", graph.NumberLabel: "numbers", graph.TagLabels: "tags"}

func checkMetric(name string, labels graph.LabelType) error {
	if slices.Contains(metricsOf[labels], name) {
		return nil
	}
	return fault.Inputf("--metric %s: the labels are read as %s; choose from %s, or read them otherwise with --label-type",
		name, labelNouns[labels], strings.Join(metricsOf[labels], ", "))
}

// checkNoClasses refuses the options that only classes have a use for.
func checkNoClasses(o Options, labels graph.LabelType) error {
	var flag string
	switch {
	case o.ClassWeight == "balanced":
		flag = "--class-weight"
	case o.PositiveClass != "":
		flag = "--positive-class"
	case o.Threshold == "f1" && labels == graph.NumberLabel:
		flag = "--threshold f1"
	default:
		return checkMetric(o.Metric, labels)
	}
	return fault.Inputf("%s is for classes, but the labels are read as %s; leave it out, or pass --label-type class", flag, labelNouns[labels])
}
