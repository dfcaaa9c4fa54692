package predict

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/models"
)

// scoreNames gives the figures that are printed, those that apply, under their values of --metric.
var scoreNames = map[dataset.LabelType][]string{
	dataset.ClassLabel: {"accuracy", "f1", "auc", "pr-auc"}, dataset.NumberLabel: {"r2", "mae", "rmse"}, dataset.TagLabels: {"ap", "f1"},
}

// mostScored bounds the answers that are kept to be scored.
const mostScored = 500_000

// scorer measures answers against the labels, if the data has any.
type scorer struct {
	*predictor
	stride, seen int // stride is 0 without labels
	nodes        []int32
	answers      []models.Answer
}

// newScorer expects so many answers. It numbers the graph's labels by the model's classes.
func (p *predictor) newScorer(answers int, notes io.Writer) *scorer {
	s := &scorer{predictor: p}
	if len(p.graph.Classes) == 0 || p.graph.Targets.Type() != p.model.LabelType {
		return s
	}
	if unknown := p.graph.NumberClasses(p.model.Classes); len(unknown) > 0 {
		fmt.Fprintf(notes, "note: the scores leave out %d labels that the model does not know, such as %.60q\n", len(unknown), unknown[0])
	}
	s.stride = 1 + answers/mostScored
	return s
}

func (s *scorer) add(node int32, answer models.Answer) {
	if s.stride == 0 || s.graph.Labels[node] == dataset.Unlabelled {
		return
	}
	if s.seen%s.stride == 0 {
		s.nodes, s.answers = append(s.nodes, node), append(s.answers, answer)
	}
	s.seen++
}

// print scores a split that the data gives apart. A label that the model was given as input never counts.
func (s *scorer) print(notes io.Writer) {
	show := func(which, caveat string, counts func(dataset.Split) bool) {
		kept := slices.DeleteFunc(graph.Span(0, len(s.nodes)), func(i int32) bool { return !counts(s.graph.Splits[s.nodes[i]]) })
		if len(kept) == 0 {
			return
		}
		if s.stride > 1 {
			which = "sampled " + which
		}
		scores := s.model.Score(s.graph, graph.Pick(s.nodes, kept), graph.Pick(s.answers, kept))
		fmt.Fprintf(notes, "on %d %s %ss%s: %s\n", len(kept), which, s.model.Encoding.Noun(), caveat, describeScores(scores, s.model.LabelType))
	}
	if s.model.ReadsLabels() {
		show("labelled", " whose labels the model was not given", func(split dataset.Split) bool { return split != dataset.Train })
	} else {
		show("labelled", ", with any that the model learnt from", func(dataset.Split) bool { return true })
	}
	if s.graph.Split.Given {
		show("test", "", func(split dataset.Split) bool { return split == dataset.Test })
	}
}

func describeScores(scores models.Scores, labels dataset.LabelType) string {
	titles := map[string]string{"f1": "macro-F1", "auc": "ROC AUC", "pr-auc": "PR AUC"}
	var figures []string
	for _, name := range scoreNames[labels] {
		by := metric.Of(name)
		if title, spelt := titles[name]; spelt {
			by.Title = title
		}
		if value := scores.By(name); value != nil {
			figures = append(figures, by.Title+" "+by.Format(*value))
		}
	}
	return strings.Join(figures, ", ")
}
