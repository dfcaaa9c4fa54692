package score

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestClassScores(t *testing.T) {
	labels := []int32{0, 0, 0, 1, 1, 2}
	predicted := []int32{0, 0, 1, 1, 0, 0}
	confusion, tally := Confusion(labels, predicted, 4), NewTally(labels, predicted, 4).Rates()

	require.Equal(t, [][]int{{2, 1, 0, 0}, {1, 1, 0, 0}, {1, 0, 0, 0}, {0, 0, 0, 0}}, confusion)
	require.Equal(t, 6.0, tally.Nodes)
	require.Equal(t, []float64{2.0 / 3, 0.5, 0, 0}, tally.Recall)
	require.InDelta(t, (4.0/7+0.5+0)/3, tally.MacroF1, 1e-12)
	require.Equal(t, 0.5, tally.Accuracy)
	require.InDelta(t, 2.0/6, MajorityBaseline([]int32{1, 1, 0}, labels, 4), 1e-12)
	require.Equal(t, []float32{2.0 / 3, 1, 2, 0}, BalancedWeights(labels, 4))
}

func TestNoLabelsGiveFiniteScores(t *testing.T) {
	var labels []int32
	ranking := NewRanking(labels, nil, 1)
	require.Equal(t, Rates{Recall: []float64{0, 0}}, NewTally(labels, nil, 2).Rates())
	require.Equal(t, []float32{0, 0}, BalancedWeights(labels, 2))
	require.Equal(t, []float64{0.5, 0, 0.5}, []float64{ranking.ROCAUC(), ranking.PRAUC(), ranking.Threshold()})
	require.Equal(t, 1.0, Temperature(labels, nil))
}

func TestRankingMatchesTheDefinitionsWithTies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		labels := append(rapid.SliceOf(rapid.Int32Range(0, 1)).Draw(t, "labels"), 0, 1)
		scores := rapid.SliceOfN(rapid.SampledFrom([]float32{0, 0.1, 0.2, 0.7, 1}), len(labels), len(labels)).Draw(t, "scores")
		counts := Counts(labels, 2)
		flag := func(threshold float64) (found, flagged float64) {
			for node, score := range scores {
				if float64(score) >= threshold {
					found, flagged = found+float64(labels[node]), flagged+1
				}
			}
			return found, flagged
		}
		f1 := func(threshold float64) float64 {
			found, flagged := flag(threshold)
			return 2 * found / (flagged + float64(counts[1]))
		}
		var wins, precisions, bestF1 float64
		for node, score := range scores {
			if labels[node] == 0 {
				continue
			}
			found, flagged := flag(float64(score))
			precisions, bestF1 = precisions+found/flagged, max(bestF1, f1(float64(score)))
			for other, rival := range scores {
				if labels[other] == 0 && score > rival {
					wins++
				} else if labels[other] == 0 && score == rival {
					wins += 0.5
				}
			}
		}
		ranking := NewRanking(labels, scores, 1)
		require.InDelta(t, wins/float64(counts[0]*counts[1]), ranking.ROCAUC(), 1e-12)
		require.InDelta(t, precisions/float64(counts[1]), ranking.PRAUC(), 1e-12)
		require.InDelta(t, bestF1, f1(ranking.Threshold()), 1e-12)
	})
}

func TestTemperatureMakesConfidenceTheChanceOfBeingRightAgain(t *testing.T) {
	for _, margin := range []float32{0.1, 1, 10} {
		logits := []float32{margin, 0, margin, 0, margin, 0, margin, 0}
		for right, labels := range map[float64][]int32{3: {0, 0, 0, 1}, 4: {0, 0, 0, 0}} {
			temperature, want := Temperature(labels, slices.Collect(slices.Chunk(logits, 2))), (right+1)/(4+2)
			require.InEpsilon(t, float64(margin)/math.Log(want/(1-want)), temperature, 1e-4)
			require.InDelta(t, want, Probability(logits[:2], 0, temperature), 1e-4)
		}
	}
}

func TestTemperatureStaysWithinItsBounds(t *testing.T) {
	require.InEpsilon(t, minTemperature, Temperature([]int32{0}, [][]float32{{0.01, 0}}), 1e-3)
	require.InEpsilon(t, maxTemperature, Temperature([]int32{1}, [][]float32{{1000, 0}}), 1e-3)
	require.Equal(t, []float32{0, 1}, []float32{Probability([]float32{1000, 0}, 1, 1), Probability([]float32{0, 1000}, 1, 1)})
}

func TestTemperatureOfManyClassesIsFittedOnASample(t *testing.T) {
	const nodes, classes, margin = 1000, 10_000, 3
	labels, logits := make([]int32, nodes), make([]float32, nodes*classes)
	for node := range labels {
		labels[node], logits[node*classes] = int32(node%5/4), margin // four in five are right
	}
	rows := slices.Collect(slices.Chunk(logits, classes))
	temperature := Temperature(labels, rows)
	require.InDelta(t, 0.8, Probability(rows[0], 0, temperature), 0.01)
	for node := range rows {
		if node%(nodes/enoughNodes) != 0 {
			rows[node] = nil
		}
	}
	require.Equal(t, temperature, Temperature(labels, rows))
}

func TestManyClassesGetATallyButNoMatrix(t *testing.T) {
	const classes = 100_000
	labels, predicted := []int32{0, classes - 1}, []int32{1, classes - 1}
	require.Nil(t, Confusion(labels, predicted, classes))
	require.InDelta(t, 1, NewTally(labels, predicted, classes).Rates().Recall[classes-1], 0)
}

func TestSoftmaxReachesEveryRowOfALongTable(t *testing.T) {
	const rows = 1<<20/3 + 5
	logits := slices.Repeat([]float32{0, 2, 4}, rows)
	Softmax(logits, 3, 2)
	require.InDeltaSlice(t, []float32{0.09003057, 0.24472847, 0.66524096}, logits[:3], 1e-6)
	require.InDeltaSlice(t, logits[:3], logits[3*(rows-1):], 1e-6)
}
