package task

import (
	"context"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
)

// recommendation finds the best targets for each source. A pair's score is that of a spectral projection, which needs
// no training, plus as much of the product of the model's outputs, and of the target's popularity, as validation asks for.
type recommendation struct{}

// Ranker is an Evaluator that searches all pairs, which takes long enough to be phases of a run.
type Ranker interface {
	// Prepare comes before training. It returns a sentence about what it chose.
	Prepare(context.Context) (string, error)
	// Choose is given the outputs of the best weights, and returns what the model must store to score pairs.
	Choose(context.Context, *Results) (ranking.Scoring, error)
	// Rank is given the Answers over every known edge, and makes the lists that are written and tested.
	Rank(context.Context, *Results) error
	// Bytes estimates what a Ranker holds at its peak, for a model with so many outputs.
	Bytes(outputs int) int64
}

func (recommendation) Traits() Traits {
	const (
		student = "most of a score comes from the graph and not from weights, so a smaller model would save nothing"
		classes = "there are no classes to learn"
		pairs   = "the pairs of --edges are what it learns, not labels"
		drawn   = "the run has recommendations.csv, and no answer for each node to draw"
	)
	traits := Traits{
		HoldsOutEdges: true, Embeds: true, LabelType: graph.PairLabels, RowsPerSeed: 1 + negatives, Recipe: "recommend",
		Defaults: map[string]string{"student": "none", "metric": "recall"},
		Refuses: map[string]string{
			"--teacher": student, "--student": student,
			"--class-weight": classes, "--positive-class": classes, "--threshold f1": classes,
			"--label-column": pairs, "--label-type": pairs, "--unlabelled": pairs, "--label-input": pairs, "--label-delay": pairs,
			"--edge-features":      "features of a node from all its edges would tell of the pairs that are held out",
			"--inductive":          "pairs are held out, not nodes",
			"--link-offset":        "its loss compares a source's targets with each other, so an offset changes nothing",
			"--partitions":         "ready-made parts still hold the pairs that must be held out",
			"--init-from":          "pairs that the earlier model learnt would be held out for its test",
			"--mode isolated":      "a source must be compared with the targets of every part",
			"partition":            "it cuts the graph itself, once it has held out pairs; run train",
			"predict":              "the model ranks nodes; pass --top N for each source's best targets, or --similar ID",
			"export --format gexf": drawn, "export --format gml": drawn,
			"export --format int8": "its weights are few already, and most of a score comes from the graph",
		},
	}
	for _, name := range LabelMetrics() {
		if !slices.Contains(metricsOf[graph.PairLabels], name) {
			traits.Refuses["--metric "+name] = "lists are scored by recall or ndcg"
		}
	}
	return traits
}

func (recommendation) Outputs(o Options, _ int) int               { return o.EmbeddingSize }
func (recommendation) Check(Options, []string) error              { return nil }
func (recommendation) Decoder(outputs int, _ Calibration) Decoder { return Identity(outputs) }

func (recommendation) LabelEncoder(int, AmountScale) LabelEncoder { return nil }

func (recommendation) HoldOut(g holdout.Graph, seed uint64) (holdout.Split, error) {
	return holdout.TakePairs(g, seed)
}

func (recommendation) Columns(s *runfolder.Summary, m *runfolder.Model) []Column {
	if s.Recommend == nil {
		return nil
	}
	by := metric.Of(s.Metric)
	columns := []Column{{"rank", strconv.Itoa(s.Recommend.Rank), false}, {"val " + by.Title, by.Optional(m.Val.By(s.Metric)), false}}
	for _, name := range metricsOf[graph.PairLabels] {
		by := metric.Of(name)
		columns = append(columns, Column{"test " + by.Title, by.Optional(m.Test.By(name)), name == s.Metric})
	}
	return columns
}
