package coordinator

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// CheckModels refuses resolved settings that the graph rules out.
func CheckModels(c *config.Config, graph dataset.Summary, classes []string) error {
	if graph.TrainNodes == 0 && c.Task == config.NodeTask {
		return fault.Inputf("%s has no labelled training node; check its labels and its split", graph.Name)
	}
	teacher := c.TeacherSpec(graph.Features, graph.Classes)
	if err := teacher.Validate(); err != nil {
		return err
	}
	switch {
	case c.Fanout == nil && c.BatchSize > 0:
		return fault.Inputf("--batch-size %d needs --fanout, with a number of neighbours for each of the %d layers (-1 takes all)", c.BatchSize, c.Layers)
	case c.Fanout != nil && len(c.Fanout) != c.Layers:
		return fault.Inputf("--fanout has %d entries, but the model has %d layers; give one for each, or change --layers", len(c.Fanout), c.Layers)
	}
	if graph.Weighted && !teacher.UsesEdgeWeights() {
		return fault.Inputf("--weight-column: this model cannot use edge weights; leave the flag out, " +
			"or choose --gnn gcn, or --gnn sage with --aggregator mean")
	}
	if err := c.StudentSpec(teacher).Validate(); err != nil && c.StudentKind != config.NoStudent {
		return fmt.Errorf("the student: %w", err)
	}
	return checkClasses(c, classes)
}

func checkClasses(c *config.Config, classes []string) error {
	var flag string
	switch {
	case len(classes) == 2 && c.PositiveClass != "" && !slices.Contains(classes, c.PositiveClass):
		return fault.Inputf("--positive-class %q: the classes are %q and %q", c.PositiveClass, classes[0], classes[1])
	case len(classes) == 2:
		return nil
	case c.Metric == "auc" || c.Metric == "pr-auc":
		flag = "--metric " + c.Metric
	case c.PositiveClass != "":
		flag = "--positive-class"
	case c.Threshold == "f1":
		flag = "--threshold f1"
	default:
		return nil
	}
	return fault.Inputf("%s needs two classes, but the data has %d; if they are skewed, use --metric f1", flag, len(classes))
}

// positiveClass returns the class that scores are about, or -1 unless there are two.
func positiveClass(c *config.Config, graph dataset.Summary, classes []string) int32 {
	switch {
	case len(classes) != 2 || c.Task == config.LinkTask:
		return -1
	case c.PositiveClass != "":
		return int32(slices.Index(classes, c.PositiveClass))
	case graph.TrainPerClass[0] < graph.TrainPerClass[1]:
		return 0
	}
	return 1
}
