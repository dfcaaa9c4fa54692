package coordinator

import (
	"context"
	"os"

	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/partition"
)

// Held-out edges are for scoring. The answers that a run writes come from a
// second set of parts, with the same nodes and every edge that they may use.

// cutEveryEdge writes the second set of parts, if edges were held out of graph, which gets them back.
func (r *run) cutEveryEdge(ctx context.Context, graph *dataset.Graph) error {
	if r.heldOut.Answering == nil {
		return nil
	}
	graph.Adjacency, r.heldOut.Answering = *r.heldOut.Answering, nil
	if err := graph.RemakeGraphFeatures(ctx); err != nil {
		return err
	}
	nodes, err := r.parts.ReadNodes()
	if err != nil {
		return err
	}
	same := func(context.Context, *dataset.Graph, partition.Options) ([]int32, error) { return nodes.Parts, nil }
	r.everyEdge, err = partition.Create(ctx, r.folder.EveryEdge(), graph, r.parts.Options, same)
	return err
}

// answerOnEveryEdge replaces the answers of a model of one job, but not those that are scored.
// It removes the parts, unless an export may need them.
func (r *run) answerOnEveryEdge(ctx context.Context, m *model) (err error) {
	if r.everyEdge == nil {
		return nil
	}
	r.enter(runfolder.Inference)
	plan := m.jobs[0].Plan
	plan.ID++
	if plan.Parts, err = partFiles(r.everyEdge); err != nil {
		return err
	}
	again := &model{role: m.role, spec: m.spec, training: m.training, calibrations: make([]task.Calibration, 1)}
	again.jobs = []*job.Job{job.New(plan, job.Trained(m.jobs[0].State.Best))}
	if err := r.drive(ctx, again); err != nil {
		return err
	}
	m.Answers = again.Answers
	if task.CheckUse(r.config.Task, "export") == nil {
		return nil
	}
	return os.RemoveAll(r.everyEdge.Dir)
}
