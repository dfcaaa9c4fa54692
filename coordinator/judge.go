package coordinator

import (
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// judge turns what the workers predict into answers, and answers into scores.
type judge struct {
	labels     []int32 // of every node
	classes    int
	positive   int32 // -1 unless there are two classes
	metric     string
	thresholds bool // the decision threshold is chosen on validation nodes
}

func (r *run) judge() judge {
	c := r.config
	return judge{
		labels: r.nodes.Labels, classes: len(r.parts.Classes), positive: r.positive, metric: c.Metric,
		thresholds: r.positive >= 0 && (c.Threshold == "f1" || c.Threshold == "auto" && c.Metric != "accuracy"),
	}
}

// answers is what a model says of some nodes.
type answers struct {
	labels, classes []int32
	scores          []float32 // the probability of the positive class; nil without one
}

func (a *answers) add(more answers) {
	a.labels, a.classes, a.scores = append(a.labels, more.labels...), append(a.classes, more.classes...), append(a.scores, more.scores...)
}

func (a *answers) accuracy() float64 { return score.Accuracy(a.labels, a.classes) }

// read joins the workers' predictions. There are scores only if they sent logits.
func (j judge) read(temperature float64, predictions ...*protocol.Predictions) answers {
	var a answers
	for _, p := range predictions {
		for _, node := range p.Nodes {
			a.labels = append(a.labels, j.labels[node])
		}
		a.classes = append(a.classes, p.Classes...)
		if j.positive >= 0 && p.Logits != nil {
			a.scores = append(a.scores, score.Probabilities(p.Logits, j.classes, j.positive, temperature)...)
		}
	}
	return a
}

// threshold returns the score from which a node is called positive, or 0 when
// the larger logit decides.
func (j judge) threshold(validation answers) float64 {
	// Scores that are all alike, a constant model's, would flag every node.
	if !j.thresholds || len(validation.scores) == 0 || slices.Min(validation.scores) == slices.Max(validation.scores) {
		return 0
	}
	return score.NewRanking(validation.labels, validation.scores, j.positive).Threshold()
}

// decide answers by a threshold, if there is one.
func (j judge) decide(a answers, threshold float64) answers {
	if threshold > 0 {
		for i, s := range a.scores {
			a.classes[i] = score.Decide(s, j.positive, threshold)
		}
	}
	return a
}

// NeedsLogits implements job.Judge.
func (j judge) NeedsLogits() bool { return j.positive >= 0 && (j.metric != "accuracy" || j.thresholds) }

// Score implements job.Judge.
func (j judge) Score(validation []*protocol.Predictions) job.Verdict {
	a := j.read(1, validation...)
	a = j.decide(a, j.threshold(a))
	verdict := job.Verdict{Accuracy: a.accuracy()}
	for _, p := range validation {
		verdict.Loss += p.ValidationLoss / float64(max(1, len(a.labels)))
	}
	switch j.metric {
	case "f1":
		verdict.Metric = score.NewTally(a.labels, a.classes, j.classes).MacroF1()
	case "auc":
		verdict.Metric = score.NewRanking(a.labels, a.scores, j.positive).ROCAUC()
	case "pr-auc":
		verdict.Metric = score.NewRanking(a.labels, a.scores, j.positive).PRAUC()
	default:
		verdict.Metric = verdict.Accuracy
	}
	return verdict
}

// Temperature implements job.Judge.
func (j judge) Temperature(validation []*protocol.Predictions) float64 {
	var logits [][]float32
	for _, p := range validation {
		logits = append(logits, p.Logits)
	}
	return score.Temperature(j.read(1, validation...).labels, j.classes, logits...)
}

func (j judge) measure(a answers) runfolder.Scores {
	tally := score.NewTally(a.labels, a.classes, j.classes)
	scores := runfolder.Scores{
		Nodes: len(a.labels), Accuracy: a.accuracy(), MacroF1: tally.MacroF1(), Recall: tally.Recall(),
		Confusion: score.NewConfusion(a.labels, a.classes, j.classes),
	}
	if j.positive >= 0 && tally.Support[0] > 0 && tally.Support[1] > 0 {
		ranking := score.NewRanking(a.labels, a.scores, j.positive)
		scores.ROCAUC, scores.PRAUC = new(ranking.ROCAUC()), new(ranking.PRAUC())
	}
	return scores
}
