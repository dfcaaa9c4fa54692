package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// Int8 writes the model with int8 weights, and prints what that changes on the run's own graph, if its parts are still there.
func Int8(ctx context.Context, r Request, stdout io.Writer) error {
	s, err := r.open()
	if err != nil {
		return err
	}
	exact := s.model
	exact.Int8 = true
	content, err := exact.Marshal()
	if err != nil {
		return err
	}
	rounded, err := models.Unmarshal(content)
	if err != nil {
		return err
	}
	original, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if err := r.write(r.Out, content); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Wrote %s: %d bytes, %.2f times smaller than %s\n", r.Out, len(content), float64(original.Size())/float64(len(content)), s.path)
	parts, err := r.partsOf(s.summary, exact)
	if err == nil {
		err = s.printChange(ctx, stdout, parts, rounded)
	}
	if fault.IsInput(err) { // the model itself needs no graph, and the parts may be another run's
		fmt.Fprintf(stdout, "The change in accuracy is not measured: %v\n", err)
		return nil
	}
	return err
}

// partsOf returns those that the model was trained on.
func (r Request) partsOf(summary *runfolder.Summary, model *models.Model) ([]partition.Source, error) {
	folder, err := Parts(r.Run, summary)
	if err != nil {
		return nil, err
	}
	if err := checkCut(folder, model); err != nil {
		return nil, err
	}
	if r.Part >= 0 {
		return []partition.Source{partition.Path(folder.PartPath(r.Part))}, nil
	}
	return folder.Sources(), nil
}

// checkCut refuses parts that were cut anew since a model that depends on the cut was trained on them.
func checkCut(folder *partition.Folder, model *models.Model) error {
	nodes, err := folder.ReadNodes()
	if err != nil {
		return err
	}
	fingerprint := nodes.Fingerprint()
	if model.Part != nil && *model.Part < len(folder.Parts) {
		fingerprint = nodes.PartFingerprints(len(folder.Parts))[*model.Part]
	}
	if !model.FitsCut(fingerprint) {
		return fault.Inputf("%s no longer holds the cut that the model was trained on", folder.Dir)
	}
	return nil
}

// comparison is the answers that a model gives some nodes, before and after it is rounded.
type comparison struct {
	task.Rows
	before, after []models.Answer
	predictedOnly int // the nodes that validation does not see
}

// compare answers on the graph that the run's workers saw at a stage.
func (s source) compare(ctx context.Context, parts []partition.Source, stage dataset.Stage, rounded *models.Model) (comparison, error) {
	local, err := partition.Join(parts, partition.View{
		Stage: stage, Inductive: s.summary.Inductive, DropCut: s.summary.Mode != "exact", Owners: make([]int32, s.summary.Partition.K),
	})
	if err != nil {
		return comparison{}, err
	}
	examples := local.Features.Rows
	c := comparison{predictedOnly: local.ByStage[dataset.Predicting]}
	c.Rows = task.Rows{Nodes: local.Nodes[:examples], Labels: local.Labels[:examples], Targets: local.Targets, Splits: local.Splits[:examples]}
	if examples == 0 {
		return c, nil
	}
	g := local.Graph(s.model.Classes, s.model.Spec.Schema)
	before, errBefore := s.model.Predict(ctx, g)
	after, errAfter := rounded.Predict(ctx, g)
	c.before, c.after = before, after
	return c, cmp.Or(errBefore, errAfter)
}

// printChange scores the nodes that the run scored, so that the figures in float32 are the run's own.
func (s source) printChange(ctx context.Context, w io.Writer, parts []partition.Source, rounded *models.Model) error {
	all, err := s.compare(ctx, parts, dataset.Predicting, rounded)
	validating := all
	if err == nil && all.predictedOnly > 0 {
		validating, err = s.compare(ctx, parts, dataset.Validating, rounded)
	}
	if err != nil {
		return err
	}
	test := all.In(dataset.Test)
	if s.role == runfolder.Student && s.summary.Student.Withheld != nil {
		test = slices.DeleteFunc(test, func(row int32) bool { return !task.Withheld(s.summary.Seed, all.Nodes[row]) })
	}
	name, noun := s.summary.Yardstick(), s.summary.Graph.Noun()
	show := func(split dataset.Split, c comparison, rows []int32) {
		if len(rows) == 0 {
			return
		}
		from, to := s.score(c.Rows, c.before, rows), s.score(c.Rows, c.after, rows)
		if s.model.LabelType == dataset.NumberLabel {
			fmt.Fprintf(w, "%-4s %s: %.5g in float32, %.5g in int8 (%+.2g), on %d %ss\n",
				split, metric.Of(name).Title, from, to, to-from, len(rows), noun)
			return
		}
		fmt.Fprintf(w, "%-4s %s: %.2f%% in float32, %.2f%% in int8 (%+.2f points), on %d %ss\n",
			split, metric.Of(name).Title, 100*from, 100*to, 100*(to-from), len(rows), noun)
	}
	show(dataset.Validation, validating, validating.In(dataset.Validation))
	show(dataset.Test, all, test)
	_, err = fmt.Fprintln(w, s.agreement(all))
	return err
}

// score measures the answers for some of the known rows by the run's yardstick.
func (s source) score(known task.Rows, answers []models.Answer, rows []int32) float64 {
	labelled := &dataset.Graph{Labels: known.Labels, Targets: known.Targets}
	return *s.model.Score(labelled, rows, graph.Pick(answers, rows)).By(s.summary.Yardstick())
}

func (s source) agreement(c comparison) string {
	var same, moved float64
	for row, before := range c.before {
		if s.model.Text(before) == s.model.Text(c.after[row]) {
			same++
		}
		moved += math.Abs(float64(c.after[row].Amount - before.Amount))
	}
	nodes := float64(max(len(c.before), 1))
	if s.model.LabelType == dataset.NumberLabel {
		return fmt.Sprintf("The answers of the %d %ss move by %.2g on average", len(c.before), s.summary.Graph.Noun(), moved/nodes)
	}
	return fmt.Sprintf("The answer is the same for %.2f%% of the %d %ss", 100*same/nodes, len(c.before), s.summary.Graph.Noun())
}
