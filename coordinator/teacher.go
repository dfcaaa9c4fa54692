package coordinator

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// sourceRun is the finished run that --teacher names.
type sourceRun struct {
	folder   runfolder.Folder
	summary  *runfolder.Summary
	settings config.Values
	// otherData says that the user gave a data flag another value.
	otherData bool
}

// inherit returns given with the source run's data, parts and teacher beneath it.
func inherit(folder runfolder.Folder, given config.Given) (*sourceRun, config.Given, error) {
	summary, err := folder.ReadSummary()
	if err != nil {
		return nil, given, fault.Inputf("--teacher: %w", err)
	}
	if err := task.CheckUse(summary.Task, "--teacher"); err != nil {
		return nil, given, fault.Inputf("%s: %w", folder, err)
	}
	stored, err := config.FromFile(folder.Config())
	if err != nil {
		return nil, given, err
	}
	source := &sourceRun{folder: folder, summary: summary, settings: stored.Values()}
	own, inherited := given.Values(), source.settings.In(config.PartsGroup, config.TeacherGroup, config.ClassGroup)
	inherited["recipe"] = source.settings["recipe"]
	inherited["graph-features"] = cmp.Or(source.settings["graph-features"], config.NoFeatures) // older runs had none
	delete(inherited, "partitions")
	for name, value := range own.In(config.DataGroup).Portable() {
		source.otherData = source.otherData || value != source.settings[name]
	}

	_, missing := partition.Open(folder.PartitionsOf(summary))
	sameK := own["k"] == "" || own["k"] == strconv.Itoa(summary.Partition.K)
	switch {
	case own["partitions"] != "":
		delete(inherited, "k")
	case sameK && missing == nil:
		inherited["partitions"] = folder.PartitionsOf(summary)
	}
	// Ready-made parts need no data. If some is named all the same, it is read as before.
	if own["partitions"]+inherited["partitions"] == "" || len(own.In(config.DataGroup)) > 0 {
		data := source.settings.In(config.DataGroup)
		if own["dataset"]+own["nodes"]+own["edges"]+own["tables"] != "" {
			maps.DeleteFunc(data, func(name, _ string) bool {
				return slices.Contains([]string{"dataset", "nodes", "edges", "features", "tables"}, name)
			})
		}
		maps.Copy(inherited, data)
	}
	given = given.Over(inherited)
	if all := given.Values(); all["partitions"]+all["dataset"]+all["nodes"]+all["edges"]+all["tables"] == "" && !summary.Graph.Synthetic {
		return nil, given, fault.Inputf("--teacher %s was trained on ready-made parts, and cutting the graph anew needs its data; "+
			"pass the data flags or --partitions", folder)
	}
	return source, given, nil
}

// checkSettings refuses a change to anything that the teacher was trained with.
func (s *sourceRun) checkSettings(c *config.Config) error {
	fixed := s.settings.In(config.TeacherGroup, config.PartsGroup)
	for _, free := range []string{"seed", "eval-every", "partitions", "fanout", "batch-size"} {
		delete(fixed, free)
	}
	if c.Mode == config.Exact {
		delete(fixed, "k")
	}
	own := c.Values()
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		if own[name] != fixed[name] {
			return fault.Inputf("--%s %s, but the teacher in %s was trained with %s; leave the flag out "+
				"(the student has flags of its own, such as --student-epochs)", name, own[name], s.folder, fixed[name])
		}
	}
	return nil
}

func (s *sourceRun) weights(path string, spec models.Spec) ([]float32, error) {
	teacher, err := models.Load(path)
	if err != nil {
		return nil, err
	}
	if !teacher.Spec.Equal(spec) {
		return nil, fault.Inputf("%s is not the model that %s describes", path, s.folder.Config())
	}
	return teacher.Weights, nil
}

func (*sourceRun) scaling(path string) (dataset.Scaling, error) {
	teacher, err := models.Load(path)
	if err != nil {
		return dataset.Scaling{}, err
	}
	return teacher.Scaling, nil
}
