package score

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func accuracy(r Rates) float64 { return r.Accuracy }

// wrongFirst is the accuracy of so many answers, of which the first are wrong.
func wrongFirst(wrong, all int) *Statistic {
	return OfRates(make([]int32, all), append(slices.Repeat([]int32{1}, wrong), make([]int32, all-wrong)...), 2, accuracy)
}

func TestCountingAnExampleTwiceIsListingItTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, most int32) []int32 {
			return rapid.SliceOfN(rapid.Int32Range(0, most), 12, 12).Draw(t, name)
		}
		labels, answers, times := slices.Concat(draw("labels", 1)[2:], []int32{0, 1}), draw("answers", 3), draw("times", 3)
		var scores, listedScores []float32
		var listedLabels, listedAnswers []int32
		for i, answer := range answers {
			scores = append(scores, float32(answer))
			for range times[i] {
				listedLabels, listedAnswers = append(listedLabels, labels[i]), append(listedAnswers, answer)
				listedScores = append(listedScores, float32(answer))
			}
		}
		f1 := OfRates(labels, answers, 4, func(r Rates) float64 { return r.MacroF1 })
		require.InDelta(t, NewTally(listedLabels, listedAnswers, 4).Rates().MacroF1, f1.Of(times), 1e-12)
		for _, area := range []func(Ranking) float64{Ranking.ROCAUC, Ranking.PRAUC} {
			require.InDelta(t, area(NewRanking(listedLabels, listedScores, 1)), OfRanking(labels, scores, 1, area).Of(times), 1e-12)
		}
	})
}

func TestTheIntervalOfAnAccuracyIsWilsons(t *testing.T) {
	for _, c := range []struct {
		wrong, all int
		low, high  float64
	}{{200, 1000, 0.7741, 0.8236}, {0, 20, 0.8389, 1}, {20, 20, 0, 0.1611}} {
		_, low, high := Resample(0, wrongFirst(c.wrong, c.all))[0].Interval()
		require.InDeltaSlice(t, []float64{c.low, c.high}, []float64{low, high}, 0.003)
	}
}

func TestTheIntervalOfAnAUCCoversTheTruth(t *testing.T) {
	// Two normal distributions, one standard deviation apart, have an AUC of Φ(1/√2).
	const truth, samples = 0.76025, 200
	random, covered := rand.New(rand.NewPCG(1, 2)), 0
	for seed := range uint64(samples) {
		labels, scores := slices.Repeat([]int32{1, 0, 0, 0}, 25), []float32{}
		for _, label := range labels {
			scores = append(scores, float32(label)+float32(random.NormFloat64()))
		}
		_, low, high := Resample(seed, OfRanking(labels, scores, 1, Ranking.ROCAUC))[0].Interval()
		if low <= truth && truth <= high {
			covered++
		}
	}
	require.InDelta(t, 0.95, float64(covered)/samples, 0.035)
}

func TestALeadIsPaired(t *testing.T) {
	isClear := func(wrong, otherWrong, all int) bool {
		both := Resample(0, wrongFirst(wrong, all), wrongFirst(otherWrong, all))
		lead, low, _ := both[0].Lead(both[1])
		require.InDelta(t, float64(otherWrong-wrong)/float64(all), lead, 1e-12)
		return low > 0
	}
	require.True(t, isClear(200, 210, 1000), "the two intervals overlap, but every difference goes one way")
	require.False(t, isClear(200, 203, 1000))
	require.False(t, isClear(0, 3, 3))
	require.False(t, isClear(200, 200, 1000))
}
