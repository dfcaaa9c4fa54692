package history

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// own is the value of the row that asks.
const own = 1.5

// byDefinition returns the features of rows with one value each, of a summary with all that it can have.
func byDefinition(s Summary, times []float64, values []float32, now float64) []float32 {
	var count, sum, recent, trend, trendWeight float64
	var counts, sums [len(halfLives)]float64
	var moments []float64
	for row, time := range times {
		if !(time < now) {
			continue
		}
		count, sum, moments = count+1, sum+float64(values[row]), append(moments, time)
		for h, share := range halfLives {
			fade := math.Pow(0.5, (now-time)/(share*s.Span))
			counts[h], sums[h] = counts[h]+fade, sums[h]+fade*float64(values[row])
		}
	}
	features := make([]float32, s.Width())
	if count == 0 {
		return features
	}
	for _, moment := range slices.Compact(slices.Clone(moments)) {
		first, total := slices.Index(moments, moment), 0.0
		for row, time := range times {
			if time == moment {
				total += float64(values[row])
			}
		}
		tied := len(slices.DeleteFunc(slices.Clone(moments[first:]), func(time float64) bool { return time != moment }))
		recent = (recent + total/float64(tied)) / 2
		trend, trendWeight = (1-s.Trend)*trend+total/float64(tied), (1-s.Trend)*trendWeight+1
	}
	scatter := 0.01
	for row, time := range times {
		if time < now {
			scatter += math.Pow(float64(values[row])-sum/count, 2)
		}
	}
	near := func(time float64) float64 { return math.Log(1+s.Span/(now-time+1e-6*s.Span)) / 4 }
	for i, feature := range []float64{
		Squash(count) / 2, near(slices.Max(moments)), near(moments[0]), Squash(counts[0]), Squash(counts[1]), Squash(counts[2]),
		sum / (count + s.Prior), recent, trend / trendWeight, Squash((own - sum/count) / math.Sqrt(scatter/count)),
		Squash(sum), Squash(sums[0]), Squash(sums[1]), Squash(sums[2]),
	} {
		features[i] = float32(feature)
	}
	return features
}

func TestAWalkGivesWhatTheDefinitionDoes(t *testing.T) {
	s := Summary{Values: 1, Prior: 1, Span: 2000, Ages: true, Contrasts: true, Sums: true, Trend: 0.1}
	sortedTimes := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]float64{-3, 0, 1, 2, 9, 400}), 1, 12), func(times []float64) []float64 {
		return slices.Sorted(slices.Values(times))
	})
	rapid.Check(t, func(t *rapid.T) {
		times := sortedTimes.Draw(t, "times")
		times[rapid.IntRange(0, len(times)-1).Draw(t, "never known")] = math.NaN()
		values := rapid.SliceOfN(rapid.Float32Range(-5, 5), len(times), len(times)).Draw(t, "values")
		w, got := s.NewWalk(&Log{Times: times, Values: graph.Dense(1, values)}), make([]float32, s.Width())
		for range 2 {
			w.Start(graph.Span(0, len(times)))
			for _, now := range sortedTimes.Draw(t, "questions") {
				w.Advance(now)
				w.Write(got, now, []float32{own})
				require.InDeltaSlice(t, byDefinition(s, times, values, now), got, 1e-5)
			}
		}
	})
}

func TestTheLatestRowsAreStrictlyEarlier(t *testing.T) {
	times := []float64{5, 1, 3, 3, 2, 0}
	index := NewIndex([]int32{1, 1, 1, 1, 1, -1}, []int32{5, 1, 4, 2, 3, 0})
	require.Equal(t, []int32{4, 2, 3}, Latest(index.Of(1), times, 5, 3))
	require.Equal(t, []int32{1, 4}, Latest(index.Of(1), times, 3, 3))
	for _, key := range []int32{-1, 0, 2} {
		require.Empty(t, index.Of(key))
	}
}
