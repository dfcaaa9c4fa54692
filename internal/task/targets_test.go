package task

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

func TestAScaleGivesItsAmountsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amounts := rapid.SliceOfN(rapid.Float64Range(-1e9, 1e9), 1, 60).Draw(t, "amounts")
		scale := FitAmountScale(amounts)
		for _, amount := range amounts {
			require.InDelta(t, amount, scale.amount(scale.Forward(amount), 1), 1e-9*max(math.Abs(amount), math.Abs(scale.Mean), 1))
		}
	})
}

// An ideal model of each kind of amount must give intervals that hold, and amounts that add up.
func TestIntervalsHoldAndLongTailsKeepTheirMean(t *testing.T) {
	const nodes = 12_000
	for name, c := range map[string]struct {
		amount   func(signal, noise float64) float64
		longTail bool
	}{
		"normal":     {func(signal, noise float64) float64 { return 1e6 + 50*(signal+noise) }, false},
		"log-normal": {func(signal, noise float64) float64 { return math.Exp(6 + 1.2*signal + noise) }, true},
		"two tails":  {func(signal, noise float64) float64 { return math.Sinh(1.5*signal + noise) }, true},
		"half zeros": {func(signal, noise float64) float64 { return max(math.Expm1(1.5*signal+noise), 0) }, true},
	} {
		random, signals := rand.New(rand.NewPCG(1, 2)), make([]float64, nodes)
		d := Data{Options: Options{Metric: "r2"}, Classes: []string{"y"}, Rows: Rows{Labels: make([]int32, nodes)}}
		for node := range signals {
			signals[node] = random.NormFloat64()
			d.Targets.Numbers = append(d.Targets.Numbers, c.amount(signals[node], 0.7*random.NormFloat64()))
			d.Splits = append(d.Splits, graph.Split(1+node%3))
		}
		work := For(Node, graph.NumberLabel)
		e, outputs := work.Evaluator(d), make([]float32, nodes)
		scale := e.Spec(nil).Scale
		require.Equal(t, c.longTail, scale.Knee > 0, name)
		for node, signal := range signals {
			outputs[node] = float32(scale.Forward(c.amount(signal, 0)) + 0.01*random.NormFloat64())
		}
		validation, test := d.In(graph.Validation), d.In(graph.Test)
		fit := e.Fit([]Partial{{Nodes: validation, Values: graph.Pick(outputs, validation)}})
		answers := Table{amountWidth, work.Decoder(1, fit).Decode(outputs)}
		require.InDelta(t, coverage, *e.Measure(answers, test).Coverage, 0.03, name)
		var labels, amounts float64
		for _, node := range test {
			labels += math.Abs(d.Targets.Numbers[node])
			amounts += math.Abs(float64(answers.Row(node)[Amount]))
		}
		require.InEpsilon(t, labels, amounts, 0.1, name)
	}
}

func TestAnErrorChoosesTheEpochAlikeInAnyUnit(t *testing.T) {
	scoreIn := func(unit float64, outputs ...float32) Metrics {
		numbers := []float64{-unit, unit, -unit, 3 * unit}
		rows := Rows{Labels: make([]int32, 4), Targets: graph.Targets{Numbers: numbers}, Splits: []graph.Split{1, 1, 2, 2}}
		e := For(Node, graph.NumberLabel).Evaluator(Data{Options: Options{Metric: "mae"}, Rows: rows})
		return e.Score([]Partial{{Nodes: []int32{2, 3}, Values: outputs}})
	}
	near, far, small := scoreIn(1000, -1, 2), scoreIn(1000, 0, 0), scoreIn(1e-6, -1, 2)
	require.InDelta(t, 500, near.Reported(), 1e-9)
	require.Greater(t, near.Metric, far.Metric)
	require.InDelta(t, near.Metric, small.Metric, 1e-9)
}

func TestAveragePrecisionIsThatOfTheFullRanking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const examples = 20
		labels := rapid.SliceOfN(rapid.Int32Range(0, 1), examples, examples).Draw(t, "labels")
		scores := rapid.SliceOfN(rapid.SampledFrom([]float32{-1, 0, 0.5, 2, 3}), examples, examples).Draw(t, "scores")
		times := rapid.SliceOfN(rapid.Int32Range(0, 2), examples, examples).Draw(t, "times")
		var drawn []int32
		for example, count := range times {
			drawn = append(drawn, slices.Repeat([]int32{int32(example)}, int(count))...)
		}
		got, _ := score.NewPrecision(labels, scores).Average(times)
		require.InDelta(t, score.NewRanking(graph.Pick(labels, drawn), graph.Pick(scores, drawn), 1).PRAUC(), got, 1e-12)
	})
}

func TestSigmoidsNeitherOverflowNorLoseSmallProbabilities(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		logits := rapid.SliceOfN(rapid.Float32Range(-50, 200), 1, 40).Draw(t, "logits")
		logits = slices.Repeat(logits, rapid.SampledFrom([]int{1, 60}).Draw(t, "copies"))
		probabilities, softplus := newSigmoids(len(logits)).of(logits, 1)
		want := 0.0
		for i, logit := range logits {
			require.InEpsilon(t, 1/(1+math.Exp(-float64(logit))), probabilities[i], 1e-4)
			want += score.LogisticLoss(-float64(logit))
		}
		require.InDelta(t, want, softplus, 1e-5*max(want, 1))
	})
}

func TestEachTagGetsItsOwnThreshold(t *testing.T) {
	// Tag 0 is on the even nodes and tag 1 on the odd ones. Both are ranked right, but tag 1 always seems unlikely.
	const nodes = 12
	d := Data{Classes: []string{"a", "b"}, Rows: Rows{Labels: make([]int32, nodes), Splits: slices.Repeat([]graph.Split{graph.Validation}, nodes)}}
	d.Targets = graph.Targets{TagOffsets: graph.Span(0, nodes+1), Tags: slices.Repeat([]int32{0, 1}, nodes/2)}
	logits, work := slices.Repeat([]float32{2, -5, -2, -3}, nodes/2), For(Node, graph.TagLabels)
	e := work.Evaluator(d)
	fit := e.Fit([]Partial{{Nodes: d.All(), Values: logits}})
	require.Less(t, fit.Thresholds[1], 0.4)
	scores := e.Measure(Table{2, work.Decoder(2, fit).Decode(logits)}, d.All())
	require.Equal(t, []float64{1, 1, 1}, []float64{*scores.AP, scores.MacroF1, *scores.MicroF1})
}

func TestTheNeighboursMeanReachesAsFarAsValidationWants(t *testing.T) {
	const paths = 20
	d, g := chains(paths)
	d.Targets.TagOffsets, d.Targets.Tags = graph.Span(0, len(d.Labels)+1), d.Labels
	d.Labels, d.Metric = make([]int32, len(d.Labels)), "ap"
	all, err := For(Node, graph.TagLabels).Evaluator(d).Baselines(t.Context(), g)
	require.NoError(t, err)
	require.InDelta(t, 1.0/paths, *all[0].Test.AP, 1e-9)
	require.Equal(t, "training labels, propagated 2 steps", all[1].Method)
	require.InDelta(t, (1+2.0/(paths+1))/2, *all[1].Test.AP, 1e-9, "one of each tag's two test nodes is reached")

	numbers := make([]float64, len(d.Labels))
	for node, path := range d.Targets.Tags {
		numbers[node] = float64(path)
	}
	d.Targets, d.Classes, d.Metric = graph.Targets{Numbers: numbers}, []string{"y"}, "r2"
	all, err = For(Node, graph.NumberLabel).Evaluator(d).Baselines(t.Context(), g)
	require.NoError(t, err)
	require.InDelta(t, 0, *all[0].Test.R2, 1e-9)
	require.InDelta(t, 0.5, *all[1].Test.R2, 1e-6)
}
