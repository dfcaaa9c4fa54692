package score

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Statistic is a metric of one model's answers, as a function of the sample of examples.
type Statistic struct {
	Examples int
	// Trials is how many examples limit its precision: all, or for a ranking those of the rarer class.
	Trials int
	// Of returns the metric when example i counts times[i] times.
	Of func(times []int32) float64
	// NoShare marks a metric that need not lie between 0 and 1, such as an error.
	NoShare       bool
	LowerIsBetter bool
}

// Value returns the metric when each example counts once.
func (s *Statistic) Value() float64 { return s.Of(slices.Repeat([]int32{1}, s.Examples)) }

// OfRates returns one of the Rates as a Statistic, or nil without labels.
func OfRates(labels, predicted []int32, classes int, rate func(Rates) float64) *Statistic {
	if len(labels) == 0 {
		return nil
	}
	return &Statistic{Examples: len(labels), Trials: len(labels), Of: func(times []int32) float64 {
		tally := make(Tally, PerClass*classes)
		for i, label := range labels {
			tally.addTimes(label, predicted[i], float64(times[i]))
		}
		return rate(tally.Rates())
	}}
}

// OfRanking returns an area of the Ranking as a Statistic, or nil unless both kinds of label occur.
func OfRanking(labels []int32, scores []float32, positive int32, area func(Ranking) float64) *Statistic {
	order := graph.Span(0, len(labels))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(scores[b], scores[a]) })
	labels, scores = graph.Pick(labels, order), graph.Pick(scores, order)
	var ranking Ranking
	rank := func(times []int32) Ranking {
		ranking = Ranking{steps: ranking.steps[:0]}
		for i, example := range order {
			if times[example] > 0 {
				ranking.add(scores[i], labels[i] == positive, int(times[example]))
			}
		}
		return ranking
	}
	all := rank(slices.Repeat([]int32{1}, len(order)))
	trials := min(all.positives, all.negatives)
	if trials == 0 {
		return nil
	}
	return &Statistic{Examples: len(order), Trials: trials, Of: func(times []int32) float64 { return area(rank(times)) }}
}

// Bootstrap is a Statistic on samples of its examples, drawn with replacement.
type Bootstrap struct {
	of         *Statistic
	value      float64
	trials     float64
	replicates []float64
}

// Resample draws the same samples for all the statistics, which must be of the same examples.
// Only their spread is read, so a large test set, whose intervals are narrow anyway, gets few.
func Resample(seed uint64, statistics ...*Statistic) []Bootstrap {
	const fewest, most, drawsInAll = 50, 400, 1 << 19
	examples := statistics[0].Examples
	all := make([]Bootstrap, len(statistics))
	for i, s := range statistics {
		all[i] = Bootstrap{of: s, value: s.Value(), trials: float64(s.Trials)}
	}
	random, times := rand.New(rand.NewPCG(uint64(keyed.New(seed, keyed.Resampling)), 0)), make([]int32, examples)
	for range min(max(drawsInAll/examples, fewest), most) {
		clear(times)
		for range examples {
			times[random.IntN(examples)]++
		}
		for i, s := range statistics {
			all[i].replicates = append(all[i].replicates, s.Of(times))
		}
	}
	return all
}

// z95 is the normal quantile of a two-sided 95% interval.
const z95 = 1.959964

// Interval returns the metric and its 95% interval. For a share that is Wilson's, for as many trials as would give a
// proportion the same variance, so it stays within [0, 1] and has a width even when every answer is right.
func (b Bootstrap) Interval() (value, low, high float64) {
	if b.of.NoShare {
		return percentiles(b.value, b.replicates)
	}
	const rounding = 1e-20
	p, trials := b.value, b.trials
	if v := variance(b.replicates); v > rounding && p > 0 && p < 1 {
		trials = p * (1 - p) / v
	} else if p > 0 && p < 1 { // no sample moves it, as with the ROC AUC of a constant
		return p, p, p
	}
	k := z95 * z95 / trials
	centre, half := (p+k/2)/(1+k), math.Sqrt(k*p*(1-p)+k*k/4)/(1+k)
	return p, min(max(centre-half, 0), p), max(min(centre+half, 1), p)
}

// Lead returns by how much b is better than other on the same samples, and the 95% interval of that. A share's variance gains
// (z/n)², so that a few examples are no proof: as in McNemar's exact test, it takes about six that differ.
func (b Bootstrap) Lead(other Bootstrap) (lead, low, high float64) {
	differences := slices.Clone(b.replicates)
	for i, replicate := range other.replicates {
		differences[i] -= replicate
	}
	lead = b.value - other.value
	if b.of.LowerIsBetter {
		lead = -lead
		for i := range differences {
			differences[i] = -differences[i]
		}
	}
	if b.of.NoShare {
		return percentiles(lead, differences)
	}
	least := z95 / b.trials
	half := z95 * math.Sqrt(variance(differences)+least*least)
	return lead, max(lead-half, -1), min(lead+half, 1)
}

// percentiles returns a value and the middle 95% of its replicates, which a few large errors make lopsided.
func percentiles(value float64, replicates []float64) (_, low, high float64) {
	sorted := slices.Sorted(slices.Values(replicates))
	beyond := max((len(sorted)+1)/40-1, 0)
	return value, min(sorted[beyond], value), max(sorted[len(sorted)-1-beyond], value)
}

func variance(values []float64) float64 {
	var sum, squares float64
	for _, value := range values {
		sum += value
	}
	for _, value := range values {
		deviation := value - sum/float64(len(values))
		squares += deviation * deviation
	}
	return squares / float64(len(values)-1)
}
