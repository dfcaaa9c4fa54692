package task

import (
	"context"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/spreadsheet"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// The lists that one search of all pairs makes.
const (
	ofTeacher = iota
	ofSpectrum
	ofPopularity
	rankers
)

// ranker is the Evaluator of recommendations. Its examples are sources, and the tables that it measures have
// the recall and the NDCG of each one's list.
type ranker struct {
	Data
	pairs      *holdout.Ranked
	validation *ranking.Validation
	wanted     Wanted // the sample's validation pairs, for the loss
	exam       *Exam  // if the workers validate
	scoring    ranking.Scoring
	best       validated // of the epochs so far, which saves validating it again

	lists     [][]ranking.Match // the teacher's, by source
	qualities [rankers]Table
	found     [rankers][]bool // by test pair
}

// validated is what validation made of some outputs.
type validated struct {
	outputs   Table // zero for the nodes that it does not read
	blend     ranking.Blend
	qualities []ranking.Quality
	Metrics
}

func (recommendation) Evaluator(d Data) Evaluator {
	r := &ranker{Data: d, pairs: d.HeldOut.Ranked}
	r.validation = ranking.NewValidation(r.catalogue(r.pairs.Training), r.pairs.Validation, r.metricOf)
	r.wanted = r.want(r.pairs.Validation)
	return r
}

func (r *ranker) catalogue(known graph.Adjacency) ranking.Catalogue {
	return ranking.Catalogue{Ends: r.pairs.Ends, Known: known, ID: r.ID}
}

func (r *ranker) metricOf(q ranking.Quality) float64 {
	if r.Metric == "ndcg" {
		return q.NDCG
	}
	return q.Recall
}

func (r *ranker) want(pairs graph.Adjacency) Wanted {
	first := r.pairs.Targets.First
	w := Wanted{Targets: graph.Adjacency{Offsets: pairs.Offsets, Sources: slices.Clone(pairs.Sources)}}
	for i := range w.Targets.Sources {
		w.Targets.Sources[i] += first
	}
	for target, count := range r.validation.Counts() {
		if count > 0 {
			w.Candidates = append(w.Candidates, first+int32(target))
		}
	}
	return w
}

// In returns the sources that a split scores.
func (r *ranker) In(split graph.Split) []int32 {
	switch split {
	case graph.Validation:
		return r.validation.Sample
	case graph.Test:
		return ranking.WithPairs(r.pairs.Test)
	}
	return ranking.WithPairs(r.pairs.Training)
}

func (r *ranker) Spec([]int32) Spec {
	return Spec{Name: Recommend, LabelType: graph.PairLabels, Wanted: r.want(r.pairs.Supervision), Scored: r.scored(), Exam: r.exam}
}

// scored returns the nodes whose outputs validation reads.
func (r *ranker) scored() []int32 {
	targets := graph.Span(int(r.pairs.Targets.First), int(r.pairs.Targets.First+r.pairs.Targets.Count))
	if r.pairs.OneKind() {
		return targets
	}
	return slices.Concat(r.validation.Sample, targets)
}

func (r *ranker) Bytes(outputs int) int64 {
	sources, targets, nodes := int(r.pairs.Sources.Count), int(r.pairs.Targets.Count), len(r.Parts)
	fewer := min(sources, targets)
	// Two blocks on the shorter side and the targets' vectors, those of training until they are collected;
	// the outputs as they come, as a table, and the best; the lists.
	values := int64(2*fewer+2*targets)*int64(ranking.HighestRank(sources+targets, fewer)) + 3*int64(nodes)*int64(outputs) +
		int64(sources)*2*ranking.Cutoff
	if r.OnCards {
		exam, _, _ := ranking.ExamSize(nodes)
		values += int64(exam)
	}
	const perPair = 40 // its splits, the edges that they came from, and the normalised matrix both ways
	return 4*values + perPair*int64(len(r.pairs.Known.Sources))
}

func (r *ranker) Prepare(ctx context.Context) (_ string, err error) {
	r.scoring.Rank, err = r.validation.ChooseRank(ctx)
	if r.OnCards && err == nil {
		r.exam = &Exam{r.validation.Exam(), r.wanted}
	}
	return fmt.Sprintf("split %s: %s; on %d sources, the best spectral projection has rank %d",
		r.pairs.Rule, r.describeSplit(), len(r.validation.Sample), r.scoring.Rank), err
}

// count returns how many edges some pairs are. With one kind of node, each is listed at both ends.
func (r *ranker) count(pairs graph.Adjacency) int {
	if r.pairs.OneKind() {
		return len(pairs.Sources) / 2
	}
	return len(pairs.Sources)
}

func (r *ranker) describeSplit() string {
	return fmt.Sprintf("%d pairs train, %d validate and %d test",
		r.count(r.pairs.Training), r.count(r.pairs.Validation), r.count(r.pairs.Test))
}

func (t Table) dense() kernel.Dense { return kernel.NewDense(t.Values, len(t.Values)/t.Width, t.Width) }

// Score is that of the best blend. The projection alone is one of them, so no epoch scores below it.
func (r *ranker) Score(partials []Partial) Metrics {
	all := join(partials, 1)
	if r.exam != nil {
		_, qualities := r.validation.ChooseAmong(r.exam.qualities(all))
		return Metrics{Metric: r.metricOf(ranking.Mean(qualities)), Loss: all.Sums[0]}
	}
	outputs := NewTable(len(r.Parts), len(all.Values)/len(all.Nodes))
	outputs.Set(all.Nodes, all.Values)
	v, _ := r.validate(context.Background(), outputs) // to its end, because the result goes into checkpoints
	if v.Metric >= r.best.Metric {
		r.best = v
	}
	return v.Metrics
}

func (r *ranker) validate(ctx context.Context, outputs Table) (v validated, err error) {
	v.outputs = outputs
	v.blend, v.qualities, err = r.validation.ChooseBlend(ctx, outputs.dense())
	v.Metrics = Metrics{Metric: r.metricOf(ranking.Mean(v.qualities)), Loss: r.loss(outputs.dense())}
	return v, err
}

// loss is the training loss on the sample's validation pairs.
func (r *ranker) loss(outputs kernel.Dense) float64 {
	sample := r.validation.Sample
	pairs := r.wanted.drawForValidation(sample)
	dots := kernel.Sparse{Offsets: pairs.Offsets, Indices: pairs.Sources, Values: make([]float32, len(pairs.Sources))}
	for i, source := range sample {
		kernel.Best().Dots(dots.RowRange(i, i+1), outputs.RowRange(int(source), int(source)+1), kernel.Sources{Own: outputs})
	}
	return r.wanted.meanLoss(sample, pairs.Offsets, dots.Values)
}

func (*ranker) Fit([]Partial) Calibration { return Calibration{} }

func (r *ranker) Choose(ctx context.Context, results *Results) (_ ranking.Scoring, err error) {
	v := r.best
	differs := func(node int32) bool { return !slices.Equal(v.outputs.Row(node), results.Answers.Row(node)) }
	if v.outputs.Width != results.Answers.Width || slices.ContainsFunc(r.scored(), differs) { // as after an exam, or in a resumed run
		v, err = r.validate(ctx, results.Answers)
	}
	results.Validation = r.newQualities()
	for i, q := range v.qualities {
		setQuality(results.Validation, r.validation.Sample[i], q)
	}
	r.scoring.Blend, r.validation.Projection, r.best = v.blend, ranking.Projection{}, validated{}
	return r.scoring, err
}

func (r *ranker) newQualities() Table { return NewTable(int(r.pairs.Sources.Count), 2) }

func setQuality(t Table, source int32, q ranking.Quality) {
	t.Set([]int32{source}, []float32{float32(q.Recall), float32(q.NDCG)})
}

func qualitiesOf(t Table, sources []int32) []ranking.Quality {
	qualities := make([]ranking.Quality, len(sources))
	for i, source := range sources {
		qualities[i] = ranking.Quality{Recall: float64(t.Row(source)[0]), NDCG: float64(t.Row(source)[1])}
	}
	return qualities
}

// Rank scores the baselines in the same search, where they cost next to nothing.
func (r *ranker) Rank(ctx context.Context, results *Results) error {
	scorer, err := r.scoring.Scorer(ctx, r.catalogue(r.pairs.Known), results.Answers.dense())
	if err != nil {
		return err
	}
	test := &r.pairs.Test
	r.lists = make([][]ranking.Match, r.pairs.Sources.Count)
	for i := range rankers {
		r.qualities[i], r.found[i] = r.newQualities(), make([]bool, len(test.Sources))
	}
	results.Test = r.qualities[ofTeacher]
	return scorer.Best(ctx, ranking.Search{
		Count: len(r.lists), N: ranking.Cutoff,
		Blends: []ranking.Blend{ofTeacher: r.scoring.Blend, ofSpectrum: ranking.BySpectrum, ofPopularity: ranking.ByPopularity},
		Query:  func(source int) ranking.Query { return scorer.QueryOf(int32(source)) },
		Found: func(source int, lists [][]ranking.Match) {
			r.lists[source] = slices.Clone(lists[ofTeacher])
			wanted := test.SourcesOf(source)
			for i := 0; i < rankers && len(wanted) > 0; i++ {
				setQuality(r.qualities[i], int32(source), ranking.Judge(lists[i], wanted, r.found[i][test.Offsets[source]:]))
			}
		},
	})
}

func (*ranker) Measure(qualities Table, sources []int32) runfolder.Scores {
	if len(sources) == 0 {
		return runfolder.Scores{}
	}
	mean := ranking.Mean(qualitiesOf(qualities, sources))
	return runfolder.Scores{Nodes: len(sources), Recall: []float64{mean.Recall}, NDCG: &mean.NDCG}
}

func (r *ranker) Statistic(qualities Table, sources []int32) *score.Statistic {
	if len(sources) == 0 {
		return nil
	}
	all := qualitiesOf(qualities, sources)
	return &score.Statistic{Examples: len(all), Trials: len(all), Of: func(times []int32) (sum float64) {
		for i, q := range all {
			sum += float64(times[i]) * r.metricOf(q)
		}
		return sum / float64(len(all))
	}}
}

func (r *ranker) Baselines(context.Context, Graph) ([]Baseline, error) {
	baselines := []Baseline{
		{
			Name: "spectral", Method: fmt.Sprintf("the projection of rank %d that the model starts from", r.scoring.Rank),
			Answers: r.qualities[ofSpectrum], Floor: true,
		},
		{Name: "popularity", Method: "the targets with the most pairs", Answers: r.qualities[ofPopularity]},
	}
	for i := range baselines {
		baselines[i].Test = r.Measure(baselines[i].Answers, r.In(graph.Test))
	}
	return baselines, nil
}

func (r *ranker) Write(folder runfolder.Folder, _, _ Table) error {
	return folder.WriteRecommendations(r.Sets != nil, func(table *spreadsheet.Ranking) {
		for source, list := range r.lists {
			for index, match := range list {
				table.Add(r.ID(source), index, r.ID(int(r.pairs.Targets.First+match.Node)), match.Score)
			}
		}
	})
}
