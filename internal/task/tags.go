package task

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/units"
)

// tagging gives each node any number of tags. Its model has a logit for each, and tagloss.go has its Objective.
type tagging struct{ supervisedOnHost }

func (tagging) Check(o Options, _ []string) error { return checkNoClasses(o, graph.TagLabels) }

func (tagging) Columns(s *runfolder.Summary, m *runfolder.Model) []Column {
	return []Column{
		{"val average precision", units.OptionalPercent(m.Val.AP), false},
		{"test average precision", units.OptionalPercent(m.Test.AP), s.Metric == "ap"},
		{"test macro-F1", m.Test.Percent(m.Test.MacroF1), s.Metric == "f1"},
		{"test micro-F1", units.OptionalPercent(m.Test.MicroF1), false},
	}
}

// TagAnswer has each tag's calibrated probability, which is negated unless it reaches the tag's threshold.
type TagAnswer []float32

// NewTagAnswer returns the answer with these probabilities and tags.
func NewTagAnswer(probabilities []float32, tags []int32) TagAnswer {
	answer := make(TagAnswer, len(probabilities))
	for tag, probability := range probabilities {
		answer[tag] = -probability
	}
	for _, tag := range tags {
		answer[tag] = probabilities[tag]
	}
	return answer
}

// Probability returns that of a tag.
func (a TagAnswer) Probability(tag int) float32 { return float32(math.Abs(float64(a[tag]))) }

// Probabilities appends them all.
func (a TagAnswer) Probabilities(list []float32) []float32 {
	for tag := range a {
		list = append(list, a.Probability(tag))
	}
	return list
}

// Tags returns those that the node is said to have, ascending.
func (a TagAnswer) Tags() (tags []int32) {
	for tag, value := range a {
		if value > 0 {
			tags = append(tags, int32(tag))
		}
	}
	return tags
}

// JoinTags writes tags as a|b.
func JoinTags(names []string, tags []int32) string { return strings.Join(graph.Pick(names, tags), "|") }

type tagDecoder struct {
	tags int
	Calibration
}

func (tagging) Decoder(outputs int, c Calibration) Decoder { return tagDecoder{outputs, c} }

func (d tagDecoder) Width() int { return d.tags }

// evenOdds is the threshold of a tag that has none of its own.
const evenOdds = 0.5

// Decode leaves a TagAnswer in place of each row of logits.
func (d tagDecoder) Decode(logits []float32) []float32 {
	own, scale := newSigmoids(d.tags), float32(1/cmp.Or(d.Temperature, 1))
	for row := range slices.Chunk(logits, d.tags) {
		probabilities, _ := own.of(row, scale)
		for tag, probability := range probabilities {
			threshold := evenOdds
			if d.Thresholds != nil {
				threshold = d.Thresholds[tag]
			}
			if float64(probability) < threshold {
				probability = -probability
			}
			row[tag] = probability
		}
	}
	return logits
}

type tagEvaluator struct {
	Data
	prior []float32 // the logit of each tag's share of the training nodes
}

func (tagging) Evaluator(d Data) Evaluator {
	training, counts := d.In(graph.Train), make([]float64, len(d.Classes))
	for _, node := range training {
		for _, tag := range d.Targets.TagsOf(node) {
			counts[tag]++
		}
	}
	e := tagEvaluator{Data: d}
	for _, count := range counts {
		e.prior = append(e.prior, logit((count+0.5)/float64(len(training)+1)))
	}
	return e
}

func logit(probability float64) float32 { return float32(math.Log(probability / (1 - probability))) }

func (e tagEvaluator) Spec([]int32) Spec {
	return Spec{Name: Node, LabelType: graph.TagLabels, Prior: e.prior, StartsAtPrior: true}
}

// eachTag calls visit for each tag with a label of 0 or 1 and a score for each of nodes, in the same memory.
func (e tagEvaluator) eachTag(nodes []int32, scoreOf func(i, tag int) float32, visit func(labels []int32, scores []float32)) {
	holders := make([][]int, len(e.Classes))
	for i, node := range nodes {
		for _, tag := range e.Targets.TagsOf(node) {
			holders[tag] = append(holders[tag], i)
		}
	}
	labels, scores := make([]int32, len(nodes)), make([]float32, len(nodes))
	for tag := range holders {
		clear(labels)
		for _, i := range holders[tag] {
			labels[i] = 1
		}
		for i := range scores {
			scores[i] = scoreOf(i, tag)
		}
		visit(labels, scores)
	}
}

func (e tagEvaluator) precisions(nodes []int32, scoreOf func(i, tag int) float32) (all []score.Precision) {
	e.eachTag(nodes, scoreOf, func(labels []int32, scores []float32) { all = append(all, score.NewPrecision(labels, scores)) })
	return all
}

func once(nodes []int32) []int32 { return slices.Repeat([]int32{1}, len(nodes)) }

// tally counts the tags that the i-th of nodes is said to have times[i] times.
func (e tagEvaluator) tally(nodes []int32, said [][]int32, times []int32) score.Tally {
	tally := make(score.Tally, score.PerClass*len(e.Classes))
	for i, node := range nodes {
		tally.AddTags(e.Targets.TagsOf(node), said[i], float64(times[i]))
	}
	return tally
}

func (e tagEvaluator) Score(partials []Partial) (m Metrics) {
	all, width := join(partials, 0), len(e.Classes)
	logits, own := Table{width, all.Values}, newSigmoids(width)
	for i, node := range all.Nodes {
		loss, _ := own.crossEntropy(logits.Row(int32(i)), e.Targets.TagsOf(node))
		m.Loss += loss / float64(len(all.Nodes))
	}
	if e.Metric != "f1" {
		precisions := e.precisions(all.Nodes, func(i, tag int) float32 { return all.Values[i*width+tag] })
		m.Metric = score.MacroPrecision(precisions, once(all.Nodes))
		return m
	}
	var said [][]int32
	decoder := tagDecoder{width, Calibration{Thresholds: e.thresholds(all, 1)}}
	for answer := range slices.Chunk(decoder.Decode(all.Values), width) {
		said = append(said, TagAnswer(answer).Tags())
	}
	m.Metric = e.tally(all.Nodes, said, once(all.Nodes)).Rates().MacroF1
	return m
}

func (e tagEvaluator) Fit(validation []Partial) Calibration {
	all := join(validation, 0)
	// The order of the nodes follows the parts, and must not decide which are sampled.
	order := graph.Span(0, len(all.Nodes))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(all.Nodes[a], all.Nodes[b]) })
	labels, logits := e.sample(all, order)
	pairs, room := make([][]float32, len(logits)), make([]float32, 2*len(logits))
	for i, logit := range logits {
		room[2*i+1], pairs[i] = logit, room[2*i:][:2]
	}
	temperature := score.Temperature(labels, pairs)
	return Calibration{Temperature: temperature, Thresholds: e.thresholds(all, temperature)}
}

// sample returns the labels and the logits of all tags, for enough of the listed nodes to fit one number.
func (e tagEvaluator) sample(validation Partial, order []int32) (labels []int32, logits []float32) {
	const enough = 1 << 17
	width := len(e.Classes)
	for i := 0; i < len(order); i += 1 + len(validation.Values)/enough {
		first := len(labels)
		labels = append(labels, make([]int32, width)...)
		logits = append(logits, Table{width, validation.Values}.Row(order[i])...)
		for _, tag := range e.Targets.TagsOf(validation.Nodes[order[i]]) {
			labels[first+int(tag)] = 1
		}
	}
	return labels, logits
}

// thresholds returns the one that gives each tag its best F1 on the validation nodes.
// A tag that too few of them have takes the median of the others'.
func (e tagEvaluator) thresholds(validation Partial, temperature float64) []float64 {
	const leastHolders = 3
	width := len(e.Classes)
	if e.Threshold == "none" {
		return slices.Repeat([]float64{evenOdds}, width)
	}
	answers := TagAnswer(tagDecoder{width, Calibration{Temperature: temperature}}.Decode(slices.Clone(validation.Values)))
	var thresholds, fitted []float64
	probability := func(i, tag int) float32 { return answers.Probability(i*width + tag) }
	e.eachTag(validation.Nodes, probability, func(labels []int32, scores []float32) {
		threshold := math.NaN()
		if score.Counts(labels, 2)[1] >= leastHolders {
			threshold = score.NewRanking(labels, scores, 1).Threshold()
			fitted = append(fitted, threshold)
		}
		thresholds = append(thresholds, threshold)
	})
	usual := evenOdds
	if len(fitted) > 0 {
		slices.Sort(fitted)
		usual = fitted[len(fitted)/2]
	}
	for tag, threshold := range thresholds {
		if math.IsNaN(threshold) {
			thresholds[tag] = usual
		}
	}
	return thresholds
}

func (e tagEvaluator) precisionsOf(answers Table, nodes []int32) []score.Precision {
	return e.precisions(nodes, func(i, tag int) float32 { return TagAnswer(answers.Row(nodes[i])).Probability(tag) })
}

func tagsOf(answers Table, nodes []int32) [][]int32 {
	said := make([][]int32, len(nodes))
	for i, node := range nodes {
		said[i] = TagAnswer(answers.Row(node)).Tags()
	}
	return said
}

func (e tagEvaluator) Measure(answers Table, nodes []int32) runfolder.Scores {
	if answers.Values == nil || len(nodes) == 0 {
		return runfolder.Scores{}
	}
	times, precisions := once(nodes), e.precisionsOf(answers, nodes)
	tally := e.tally(nodes, tagsOf(answers, nodes), times)
	rates := tally.Rates()
	s := runfolder.Scores{
		Nodes: len(nodes),
		AP:    new(score.MacroPrecision(precisions, times)), MacroF1: rates.MacroF1, MicroF1: new(tally.MicroF1()),
	}
	for tag, ranked := range precisions {
		one := runfolder.TagScores{Recall: rates.Recall[tag]}
		one.AP, _ = ranked.Average(times)
		one.Nodes, one.Precision = tally.Of(tag)
		s.Tags = append(s.Tags, one)
	}
	return s
}

func (e tagEvaluator) Statistic(answers Table, nodes []int32) *score.Statistic {
	if len(nodes) == 0 {
		return nil
	}
	s := &score.Statistic{Examples: len(nodes), Trials: len(nodes)}
	if e.Metric == "f1" {
		said := tagsOf(answers, nodes)
		s.Of = func(times []int32) float64 { return e.tally(nodes, said, times).Rates().MacroF1 }
		return s
	}
	precisions := e.precisionsOf(answers, nodes)
	s.Of = func(times []int32) float64 { return score.MacroPrecision(precisions, times) }
	return s
}

func (e tagEvaluator) Baselines(ctx context.Context, g Graph) ([]Baseline, error) {
	width := len(e.Classes)
	answer := tagDecoder{tags: width}.Decode(slices.Clone(e.prior))
	constant := Baseline{Name: "constant", Method: "each tag's share in training", Answers: Table{width, slices.Repeat(answer, len(e.Labels))}}
	constant.Test = e.Measure(constant.Answers, e.In(graph.Test))
	output := func(share float32) float32 {
		const doubt = 1e-4
		return logit(doubt + (1-2*doubt)*float64(share))
	}
	neighbours, err := averaging{
		Data: e.Data, task: tagging{}, evaluator: e, unreached: e.prior,
		fill: func(node int32, first int, row []float32) {
			for _, tag := range e.Targets.TagsOf(node) {
				if column := int(tag) - first; column >= 0 && column < len(row) {
					row[column] = 1
				}
			}
		},
		output: output,
		follow: func(guess Guess, outputs []float32) {
			for i, tag := range g.Histories.Marks {
				share := 1 / (1 + math.Exp(-float64(e.prior[tag])))
				outputs[tag] = output(guess.Means[i] + guess.Prior*float32(share))
			}
		},
	}.neighbours(ctx, g)
	return []Baseline{constant, neighbours}, err
}

func (e tagEvaluator) Summarise(_ context.Context, s *runfolder.Summary, _ *Results) error {
	s.Graph.Classes, s.Graph.ClassNames, s.Graph.Tags = 0, []string{}, e.Classes
	return nil
}

func (e tagEvaluator) Write(folder runfolder.Folder, teacher, student Table) error {
	return e.writePredictions(folder, teacher, student, wording{
		figures: runfolder.ProbabilityColumns(e.Classes),
		answer:  func(answer []float32) string { return JoinTags(e.Classes, TagAnswer(answer).Tags()) },
		fill: func(row *runfolder.Prediction, answer []float32) {
			row.Probabilities = TagAnswer(answer).Probabilities(nil)
		},
	})
}
