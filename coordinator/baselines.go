package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/task/propagate"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// comparison is how the models fare on the test examples, by the run's metric.
type comparison struct {
	teacher, student *runfolder.Estimate
	baselines        runfolder.Baselines
	leftOut          map[string]string
}

// compare computes the baselines. It comes after both models, on which it therefore has no effect.
func (r *run) compare(ctx context.Context, teacher, student *model) (c comparison, err error) {
	test := r.evaluator.In(dataset.Test)
	statistics := []*score.Statistic{r.evaluator.Statistic(teacher.Test, test)}
	if statistics[0] == nil {
		return c, nil
	}
	c.baselines, c.leftOut = runfolder.Baselines{}, map[string]string{}
	var baselines, computed []task.Baseline
	switch {
	case !r.config.Baselines:
	case r.sourceHasBaselines():
		c.baselines, c.leftOut = r.source.summary.Baselines, r.source.summary.BaselinesLeftOut
	default:
		if baselines, err = r.baselines(ctx, teacher); err != nil {
			return c, err
		}
	}
	for _, b := range baselines {
		if b.LeftOut != "" {
			c.leftOut[b.Name] = b.LeftOut
			continue
		}
		computed, statistics = append(computed, b), append(statistics, r.evaluator.Statistic(b.Answers, test))
	}

	bootstraps := score.Resample(r.config.Seed, statistics...)
	c.teacher = new(runfolder.NewEstimate(bootstraps[0].Interval()))
	for i, b := range computed {
		c.baselines[b.Name] = runfolder.Baseline{
			Method: b.Method, Test: b.Test, TestScore: runfolder.NewEstimate(bootstraps[1+i].Interval()),
			TeacherLead: runfolder.NewEstimate(bootstraps[0].Lead(bootstraps[1+i])), Floor: b.Floor,
		}
	}
	if student == nil {
		return c, nil
	}
	counted, _ := r.testNodes(student)
	if statistic := r.evaluator.Statistic(student.Test, counted); statistic != nil {
		c.student = new(runfolder.NewEstimate(score.Resample(r.config.Seed, statistic)[0].Interval()))
	}
	return c, nil
}

// addTo enters the comparison in a summary that has its models.
func (c comparison) addTo(s *runfolder.Summary) {
	s.Teacher.TestScore, s.Baselines, s.BaselinesLeftOut = c.teacher, c.baselines, c.leftOut
	if s.Student != nil {
		s.Student.TestScore = c.student
	}
}

// unbeatenBaseline returns a warning if the teacher's lead over the best baseline may be luck, or is none.
func unbeatenBaseline(s *runfolder.Summary) []string {
	if len(s.Baselines) == 0 {
		return nil
	}
	name := s.Baselines.Ranked(s.Metric)[0]
	best := s.Baselines[name]
	lead, verdict := best.TeacherLead, "does not clearly beat"
	switch {
	case lead.Low > 0, best.Floor && lead.High >= 0 && beatsTheOthers(s):
		return nil
	case lead.High < 0:
		verdict = "is clearly behind"
	}
	by := metric.Of(s.Metric)
	return []string{fmt.Sprintf("the teacher %s the baseline %s (%s): its test %s is %s against %s, "+
		"and the 95%% interval of its lead runs from %s to %s%s",
		verdict, name, best.Method, by.Title, by.Format(s.Teacher.TestScore.Value), by.Format(best.TestScore.Value),
		by.Signed(lead.Low), by.Signed(lead.High), by.Points())}
}

// beatsTheOthers reports whether the teacher clearly beats every baseline but its floor.
func beatsTheOthers(s *runfolder.Summary) bool {
	for _, b := range s.Baselines {
		if !b.Floor && b.TeacherLead.Low <= 0 {
			return false
		}
	}
	return true
}

// sourceHasBaselines reports whether the run of --teacher has compared it already, and by the same measure.
func (r *run) sourceHasBaselines() bool {
	if r.source == nil || len(r.source.summary.Baselines) == 0 {
		return false
	}
	theirs, err := r.source.settings.Config()
	return err == nil && theirs.Options == r.config.Options
}

// baselines returns the model without edges, if the task learns from labels, and the task's own.
func (r *run) baselines(ctx context.Context, teacher *model) ([]task.Baseline, error) {
	r.enter(runfolder.Comparison)
	var all []task.Baseline
	if r.config.Traits().Supervised {
		noGraph, err := r.noGraph(ctx, teacher)
		if err != nil {
			return nil, err
		}
		all = append(all, noGraph)
	}
	var own []task.Baseline
	graph := r.lentGraph(teacher)
	err := r.lendWithinBudget(&graph, func() (err error) {
		own, err = r.evaluator.Baselines(ctx, graph)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, r.save())
	}
	return append(all, own...), nil
}

// baselineBudget is how many epochs the model without edges trains. Each costs less than one of the teacher.
func (r *run) baselineBudget(teacher *model) int {
	const teacherEpochsEach, least = 8, 2
	epochs := 0
	for _, j := range teacher.jobs {
		epochs = max(epochs, j.State.Epochs)
	}
	if r.source != nil {
		epochs = teacher.training.Epochs
	}
	return max(epochs/teacherEpochsEach, least)
}

func (r *run) lentGraph(teacher *model) task.Graph {
	const passesPerEpoch = 2 // which goes over the edges forwards and backwards
	g := task.Graph{
		Grows: r.config.Inductive || r.parts.Staged, Passes: passesPerEpoch * r.baselineBudget(teacher),
		Histories: r.lentHistories(),
	}
	schema := r.parts.Graph.Schema
	g.Apart = schema.Typed() && !slices.ContainsFunc(schema.Relations, func(r graph.Relation) bool { return r.From == 0 })
	g.Edges = func(stage dataset.Stage) (_ []propagate.Piece, err error) {
		pieces, view := make([]propagate.Piece, len(r.parts.Parts)), partition.View{Stage: stage, Inductive: r.config.Inductive}
		for index := range pieces {
			if pieces[index].Nodes, pieces[index].Adjacency, err = r.parts.ReadGlobalEdges(index, view); err != nil {
				return nil, err
			}
		}
		return pieces, nil
	}
	return g
}

// noGraphRole names the model without edges, in checkpoints and among the baselines.
const noGraphRole runfolder.Phase = "no_graph"

// noGraphModel returns the MLP of the teacher's shape. To get as far in its few epochs it is shallow,
// has a learning rate of its own and no dropout.
func (r *run) noGraphModel(teacher *model) *model {
	const mostLayers = 3
	m := &model{role: noGraphRole, training: teacher.training}
	m.keep = func(int, runfolder.Epoch) {} // metrics.jsonl is of the teacher and the student
	shape := teacher.spec
	m.spec = models.Spec{
		Architecture: models.MLP, Schema: shape.Schema, Features: shape.Features, Classes: shape.Classes, Layers: min(shape.Layers, mostLayers),
		Hidden: shape.Hidden, Norm: shape.Norm, Residual: shape.Residual, Head: shape.Head,
	}
	m.training.Epochs, m.training.Patience = r.baselineBudget(teacher), 0
	m.training.LearningRate = r.noGraphRate()
	m.training.Dropout = models.Dropout{}
	return m
}

// noGraphRate returns that learning rate. Adam moves every weight by about the rate, so a step moves a unit by the rate
// times its inputs if those have one sign, as in a bag of words. That is kept below 1; validation scores collapse near 8.
func (r *run) noGraphRate() float64 {
	const usual = 0.02
	if r.scaling.Rows || r.scaling.Mean != nil {
		return usual
	}
	graph := r.parts.Graph
	inputs := graph.Density*float64(graph.Features) - float64(r.borrowedFeatures())
	return min(usual, 1/max(inputs, 1))
}

// borrowedFeatures counts those, the last, that come from the edges or from other rows.
func (r *run) borrowedFeatures() int {
	return r.parts.Graph.GraphFeatures + r.parts.Graph.HistoryFeatures - r.parts.Encoding.ParentWidth()
}

// firstBaselineJob is above the id of any other job.
const firstBaselineJob = 1 << 24

func (r *run) noGraph(ctx context.Context, teacher *model) (task.Baseline, error) {
	b, graph := task.Baseline{Name: string(noGraphRole)}, r.parts.Graph
	switch {
	case graph.Featureless || graph.Features == r.borrowedFeatures():
		b.LeftOut = fmt.Sprintf("the %ss have no columns of their own", graph.Noun())
		return b, nil
	case r.source != nil: // it would need more time and memory than the student
		b.LeftOut = "it is trained only in a run that trains its own teacher"
		return b, nil
	}
	m := r.noGraphModel(teacher)
	if err := r.makeJobs(m); err != nil {
		return b, err
	}
	const evaluations = 8
	for index, j := range m.jobs {
		plan := j.Plan
		plan.ID, plan.EvalEvery = firstBaselineJob+index, max(plan.Epochs/evaluations, 1)
		plan.Assignment.DropCut = true // it needs no halo
		plan.Assignment.Scaling = masked(r.scaling, graph.Features, r.borrowedFeatures())
		m.jobs[index] = job.New(plan, j.State)
	}
	err := r.drive(ctx, m)
	if errors.Is(err, job.ErrDiverged) {
		b.LeftOut = "its training diverged"
		return b, nil
	}
	inputs := fmt.Sprintf("the %ss' columns", graph.Noun())
	if r.parts.Encoding.ParentWidth() > 0 {
		inputs = "the columns of the rows that they name"
	}
	b.Method = fmt.Sprintf("MLP %d×%d on %s, %d epochs", m.spec.Layers, m.spec.Hidden, inputs, m.training.Epochs)
	if m.jobs[0].Validates && m.jobs[0].State.BestEpoch == m.training.Epochs {
		b.Method += ", still improving"
	}
	b.Answers, b.Test = m.Test, r.evaluator.Measure(m.Test, r.rows().In(dataset.Test))
	return b, err
}
