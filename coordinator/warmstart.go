package coordinator

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/models"
)

// warmStart is the finished run that --init-from names.
type warmStart struct {
	folder  runfolder.Folder
	summary *runfolder.Summary
	models  map[runfolder.Phase]*models.Model
}

// These divide the epochs and the learning rate of a model that starts from trained weights. Adam's first steps move
// every weight by the whole rate, and at the old one they undo what a deep model has learnt.
const warmSpeedUp, warmDamping = 5, 5

// startFrom returns given with the earlier run's settings beneath it.
func startFrom(folder runfolder.Folder, given config.Given) (*warmStart, config.Given, error) {
	summary, err := folder.ReadSummary()
	if err != nil {
		return nil, given, fault.Inputf("--init-from: %w", err)
	}
	if err := task.CheckUse(summary.Task, "--init-from"); err != nil {
		return nil, given, fault.Inputf("%s: %w", folder, err)
	}
	if asked := given.Values()["task"]; asked != "" && asked != summary.Task {
		return nil, given, fault.Inputf("--init-from %s was trained with --task %s, not %s", folder, summary.Task, asked)
	}
	if summary.Mode == config.Isolated {
		return nil, given, fault.Inputf("--init-from %s has a model for each of its parts, and new data is cut into others", folder)
	}
	w := &warmStart{folder: folder, summary: summary, models: map[runfolder.Phase]*models.Model{}}
	for role, trained := range map[runfolder.Phase]*runfolder.Model{runfolder.Teacher: summary.Teacher, runfolder.Student: summary.Student} {
		if trained == nil {
			continue
		}
		if w.models[role], err = models.Load(folder.Model(role)); err != nil {
			return nil, given, err
		}
	}
	stored, err := config.FromFile(folder.Config())
	if err != nil {
		return nil, given, err
	}
	inherited := w.settings(stored.Values(), given.Values())
	if all := given.Over(inherited).Values(); !namesData(all) && !summary.Graph.Synthetic {
		return nil, given, fault.Inputf("--init-from %s was trained on ready-made parts; name the data to go on with", folder)
	}
	return w, given.Over(inherited), nil
}

var dataFiles = []string{"dataset", "nodes", "edges", "features", "tables"}

func namesData(values config.Values) bool {
	return slices.ContainsFunc(dataFiles, func(name string) bool { return values[name] != "" })
}

// settings returns those of the earlier run that still hold, beside the user's own.
func (w *warmStart) settings(stored, own config.Values) config.Values {
	kept := stored.In(config.DataGroup, config.PartsGroup, config.TeacherGroup, config.ClassGroup, config.StudentGroup)
	kept["recipe"], kept["label-type"] = stored["recipe"], w.teacher().LabelType.String()
	kept["graph-features"] = cmp.Or(stored["graph-features"], config.NoFeatures) // older runs had none
	maps.DeleteFunc(kept, func(name, _ string) bool {
		return slices.Contains([]string{"k", "partitions", "teacher"}, name) || namesData(own) && slices.Contains(dataFiles, name)
	})
	if stored["init-from"] != "" { // its epochs and rates are cut already
		return kept
	}
	shorten := func(prefix string, trained *runfolder.Model) {
		if trained == nil {
			return
		}
		kept[prefix+"epochs"] = strconv.Itoa(max(trained.Epochs/warmSpeedUp, 1))
		if rate, err := strconv.ParseFloat(kept[prefix+"lr"], 64); err == nil {
			kept[prefix+"lr"] = strconv.FormatFloat(rate/warmDamping, 'g', 6, 64)
		}
	}
	shorten("", w.summary.Teacher)
	if len(own.In(config.StudentGroup)) == 0 { // another student may have to start afresh
		shorten("student-", w.summary.Student)
	}
	return kept
}

func (w *warmStart) teacher() *models.Model { return w.models[runfolder.Teacher] }

// load reads the data as the earlier run's models need it.
func (w *warmStart) load(ctx context.Context, c *config.Config, notes io.Writer) (*dataset.Graph, error) {
	teacher := w.teacher()
	earlier := dataset.Earlier{
		Encoding: teacher.Encoding, Classes: teacher.Classes, Splits: map[string]dataset.Split{}, Periods: w.summary.Graph.Periods,
	}
	labels := map[string]string{}
	earlier.SameLabels = func(g *dataset.Graph) bool { return hasLabels(g, labels) }
	err := w.folder.ReadPredictions(func(row runfolder.Prediction) error {
		if row.OfRow && row.Label != "" {
			labels[row.ID()] = row.Label
		}
		earlier.Splits[row.ID()] = graph.SplitNamed(row.Split)
		return nil
	})
	if err != nil {
		return nil, fault.Inputf("--init-from needs to know the earlier split: %w", err)
	}
	g, err := dataset.LoadContinued(ctx, readOptions(c, notes), earlier)
	if err != nil {
		return nil, err
	}
	if features := g.Summary().Features; features != teacher.Spec.Features {
		return nil, fault.Inputf("--init-from %s takes %d features, and the data has %d", w.folder, teacher.Spec.Features, features)
	}
	g.Warnings = append(g.Warnings, w.drift(g)...)
	return g, nil
}

// hasLabels reports whether no example has another label than the one that is listed under its id.
func hasLabels(g *dataset.Graph, labels map[string]string) bool {
	data := task.Data{Rows: task.Rows{Labels: g.Labels, Targets: g.Targets}, Classes: g.Classes}
	for node := range g.Examples() {
		then, now := labels[g.ID(node)], data.LabelText(int32(node))
		if then != "" && now != "" && then != now {
			return false
		}
	}
	return true
}

// drift warns of columns that the earlier encoding no longer suits.
func (w *warmStart) drift(g *dataset.Graph) (warnings []string) {
	for _, sentence := range w.teacher().Drift(g) {
		warnings = append(warnings, "since the run of --init-from, "+sentence+"; if that is no mistake, train without the flag")
	}
	return warnings
}

func (w *warmStart) check(spec models.Spec) error {
	if !spec.Equal(w.teacher().Spec) {
		return fault.Inputf("--init-from %s has another teacher than the flags describe; leave out those that shape it, such as --gnn, "+
			"--layers and --hidden", w.folder)
	}
	return nil
}

// weights returns nil unless the earlier run has this very model. It may be called on nil.
func (w *warmStart) weights(role runfolder.Phase, spec models.Spec) []float32 {
	if w == nil || w.models[role] == nil || !w.models[role].Spec.Equal(spec) {
		return nil
	}
	return slices.Clone(w.models[role].Weights)
}
