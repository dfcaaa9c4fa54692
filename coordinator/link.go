package coordinator

import (
	"context"
	"errors"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/task/probe"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// embeddings has a row for each node. The rows lie in the workers' replies.
type embeddings [][]float32

func joinEmbeddings(nodes, width int, replies []*protocol.Predictions) embeddings {
	// A node that a faulty worker left out reads as zeros, until saveModel counts them.
	rows := slices.Repeat(embeddings{make([]float32, width)}, nodes)
	for _, reply := range replies {
		for i, node := range reply.Nodes {
			rows[node] = reply.Logits[i*width:][:width]
		}
	}
	return rows
}

func (e embeddings) of(node int32) []float32 { return e[node] }

// linkJudge scores embeddings by the validation edges.
type linkJudge struct {
	pairs        holdout.Pairs
	nodes, width int
}

// NeedsLogits implements job.Judge.
func (linkJudge) NeedsLogits() bool { return true }

// Temperature implements job.Judge. Embeddings are not calibrated.
func (linkJudge) Temperature([]*protocol.Predictions) float64 { return 1 }

// Score implements job.Judge.
func (j linkJudge) Score(all []*protocol.Predictions) (verdict job.Verdict) {
	verdict.Metric, verdict.Loss = j.pairs.Score(joinEmbeddings(j.nodes, j.width, all).of)
	return verdict
}

// collectEmbeddings takes the outcome of a link job.
func (r *run) collectEmbeddings(m *model, outcome job.Outcome) {
	m.embeddings, m.inferenceSeconds = joinEmbeddings(r.parts.Graph.Nodes, m.spec.Classes, outcome.All), outcome.Seconds
	for _, reply := range outcome.All {
		m.answered += len(reply.Nodes)
	}
}

// probe gives embeddings the answers that a classifier would have, where there are labels.
func (r *run) probe(ctx context.Context, m *model) (err error) {
	if m.embeddings == nil || r.parts.Graph.TrainNodes == 0 {
		return nil
	}
	if m.classes, err = probe.Answers(ctx, m.embeddings.of, r.nodes.Labels, r.nodes.Splits, len(r.parts.Classes)); err != nil {
		return errors.Join(err, r.save())
	}
	for node, split := range r.nodes.Splits {
		if split == dataset.Validation {
			m.validation.add(answers{labels: r.nodes.Labels[node:][:1], classes: m.classes[node:][:1]})
		}
	}
	return nil
}

// summariseLinks adds to a summary what only the link task has.
func (r *run) summariseLinks(s *runfolder.Summary, m *model) {
	held := r.heldOut
	s.Link = &runfolder.Link{
		Width: m.spec.Classes, TrainEdges: s.Graph.Edges, ValEdges: len(held.Validation.Edges), TestEdges: len(held.Test.Edges),
		ValAUC: m.jobs[0].State.BestVerdict.Metric,
	}
	s.Link.TestAUC, _ = held.Test.Score(m.embeddings.of)
	if s.Graph.TrainNodes > 0 && s.Graph.TestNodes > 0 {
		s.Link.ProbeAccuracy = &s.Teacher.TestAccuracy
	}
	s.Metric = "link ROC AUC"
	s.Graph.Edges += held.Edges()
}
