package coordinator

import (
	"fmt"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// CheckModels refuses resolved settings that the graph rules out.
func CheckModels(c *config.Config, graph dataset.Summary, classes []string) error {
	if graph.Rows != c.Data.EdgeRows {
		return fault.Inputf("--task %s, but the parts of %s hold %ss; give `coordinator partition` the same --task", c.Task, graph.Name, graph.Noun())
	}
	if graph.TrainNodes == 0 && c.Traits().Supervised {
		return fault.Inputf("%s has no labelled training %s; check its labels and its split", graph.Name, graph.Noun())
	}
	if c.Tune > 1 && graph.ValidationNodes == 0 && c.Traits().Supervised {
		return fault.Inputf("--tune chooses on validation nodes, and %s has none; add some to its split, or leave the flag out", graph.Name)
	}
	if err := checkTyped(c, graph); err != nil {
		return err
	}
	teacher := c.TeacherSpec(graph)
	if err := teacher.Validate(); err != nil {
		return err
	}
	switch {
	case c.Fanout == nil && c.BatchSize > 0:
		return fault.Inputf("--batch-size %d needs --fanout, with a number of neighbours for each of the %d layers (-1 takes all)", c.BatchSize, c.Layers)
	case c.Fanout != nil && len(c.Fanout) != c.Layers:
		return fault.Inputf("--fanout has %d entries, but the model has %d layers; give one for each, or change --layers", len(c.Fanout), c.Layers)
	}
	if graph.Timed() && c.Norm == "batch" {
		return fault.Inputf("--norm batch cannot go with times, which %s has: its statistics are over all rows, "+
			"so later nodes would shape earlier ones; use --norm layer", graph.Name)
	}
	switch {
	case c.LabelInput && teacher.Labels == 0:
		return fault.Inputf("--label-input cannot go with --task %s, which learns from no labels of nodes", c.Task)
	case c.LabelInput && graph.Timed() && graph.Schema.Typed():
		return fault.Inputf("--label-input cannot go with times, which %s has; --label-delay says when a row may read another's label", graph.Name)
	case c.LabelInput && graph.Timed():
		return fault.Inputf("--label-input cannot go with --time-column: a label may become known only long after its node's time")
	}
	if graph.Weighted && !graph.Schema.Typed() && !teacher.UsesEdgeWeights() {
		return fault.Inputf("--weight-column: this model cannot use edge weights; leave the flag out, " +
			"or choose --gnn gcn, or --gnn sage with --aggregator mean")
	}
	if err := c.StudentSpec(teacher).Validate(); err != nil && c.StudentKind != config.NoStudent {
		return fmt.Errorf("the student: %w", err)
	}
	return c.Work().Check(c.Options, classes)
}

// checkTyped refuses what a graph of several tables rules out.
func checkTyped(c *config.Config, graph dataset.Summary) error {
	switch {
	case !graph.Schema.Typed():
	case !c.Traits().Supervised:
		return fault.Inputf("--task %s learns from one list of edges, and %s has several tables; pass that list with --edges", c.Task, graph.Name)
	case c.Mode != config.Exact:
		return fault.Inputf("--mode %s would cut the examples of %s off from the rows of their other tables; use --mode exact", c.Mode, graph.Name)
	}
	return nil
}
