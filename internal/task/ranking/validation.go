package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
)

const (
	// mostSampled sources stand for all in validation.
	mostSampled = 3000
	leastRank   = 8
	// mostRank bounds the cost of scoring all pairs, and mostValues the memory of the vectors.
	mostRank   = 1024
	mostValues = 1 << 28
	// clearLead is by how many standard errors a blend must beat the projection. The best of many does so a little by luck.
	clearLead = 2.5
)

// Validation chooses how to score, by held-out pairs of a fixed sample of the sources.
type Validation struct {
	*Scorer // of the training pairs
	Sample  []int32
	wanted  graph.Adjacency
	metric  func(Quality) float64
}

// NewValidation draws the sample by the sources' ids.
func NewValidation(training Catalogue, wanted graph.Adjacency, metric func(Quality) float64) *Validation {
	sample, keys := WithPairs(wanted), Keys(training.Sources, training.ID)
	slices.SortStableFunc(sample, func(a, b int32) int { return cmp.Compare(keys[a].With(0), keys[b].With(0)) })
	sample = sample[:min(len(sample), mostSampled)]
	slices.Sort(sample)
	return &Validation{newScorer(training), sample, wanted, metric}
}

// WithPairs returns the sources that have any.
func WithPairs(pairs graph.Adjacency) []int32 {
	return slices.DeleteFunc(graph.Span(0, pairs.Nodes()), func(source int32) bool { return len(pairs.SourcesOf(int(source))) == 0 })
}

// judge returns the quality of each sampled source's list, by blend.
func (v *Validation) judge(ctx context.Context, blends ...Blend) ([][]Quality, error) {
	qualities := make([][]Quality, len(blends))
	for i := range qualities {
		qualities[i] = make([]Quality, len(v.Sample))
	}
	return qualities, v.Best(ctx, Search{
		Count: len(v.Sample), N: Cutoff, Blends: blends,
		Query: func(i int) Query { return v.QueryOf(v.Sample[i]) },
		Found: func(i int, lists [][]Match) {
			for blend, list := range lists {
				qualities[blend][i] = Judge(list, v.wanted.SourcesOf(int(v.Sample[i])), nil)
			}
		},
	})
}

// Mean returns that of some qualities, or zeros for none.
func Mean(qualities []Quality) (mean Quality) {
	for _, q := range qualities {
		mean.Recall += q.Recall / float64(len(qualities))
		mean.NDCG += q.NDCG / float64(len(qualities))
	}
	return mean
}

// HighestRank returns the most that ChooseRank tries, for so many nodes in all and at the end that has fewer.
func HighestRank(nodes, fewer int) int {
	rank := leastRank
	for 2*rank <= min(mostRank, fewer/2, mostValues/nodes) {
		rank *= 2
	}
	return rank
}

// ChooseRank sets the projection to the best of the ranks that are powers of two, and returns that rank. It tries
// the costly ones only if the highest cheap one is the best so far.
func (v *Validation) ChooseRank(ctx context.Context) (chosen int, err error) {
	targets := len(slices.DeleteFunc(v.Counts(), func(count int) bool { return count == 0 }))
	sources := len(WithPairs(v.Known))
	highest := HighestRank(sources+targets, min(sources, targets))
	var basis *Basis
	var best Projection
	fitted, bestValue := 0, -1.0
	for rank := leastRank; rank <= highest && (rank <= fitted || chosen == fitted); rank *= 2 {
		if rank > fitted {
			fitted = highest
			if rank <= cheapRank {
				fitted = cheapRank
			}
			if basis, err = Fit(ctx, v.Catalogue, fitted); err != nil {
				return 0, err
			}
		}
		v.Projection = basis.Projection(rank)
		qualities, err := v.judge(ctx, BySpectrum)
		if err != nil {
			return 0, err
		}
		// Both metrics together are less noisy than either.
		if mean := Mean(qualities[0]); mean.Recall+mean.NDCG > bestValue {
			best, chosen, bestValue = v.Projection, rank, mean.Recall+mean.NDCG
		}
	}
	v.Projection = best
	return chosen, nil
}

// blends lists the projection alone, and then with ever more of the other terms. Popularity may count
// against a target, as it should where new ones are in demand.
func blends() []Blend {
	all := []Blend{BySpectrum}
	for _, weight := range []float32{0.03, 0.12, 0.5, 2, 8} {
		all = append(all, Blend{Spectral: 1, Popularity: weight})
		for _, popularity := range []float32{0, 0.5, 1, -1} {
			all = append(all, Blend{Spectral: 1, Learned: weight, Popularity: weight * popularity})
		}
	}
	return all
}

// ChooseBlend returns the best for a model's outputs of those that clearly beat the projection, or else the
// projection alone, and the quality that it gives each sampled source.
func (v *Validation) ChooseBlend(ctx context.Context, outputs kernel.Dense) (Blend, []Quality, error) {
	v.Outputs = outputs
	defer func() { v.Outputs = kernel.Dense{} }()
	qualities, err := v.judge(ctx, blends()...)
	blend, ofBlend := v.ChooseAmong(qualities)
	return blend, ofBlend, err
}

// ChooseAmong is ChooseBlend, given the qualities under each blend of an Exam.
func (v *Validation) ChooseAmong(qualities [][]Quality) (Blend, []Quality) {
	all, chosen := blends(), 0
	for i := range all {
		if v.metric(Mean(qualities[i])) > v.metric(Mean(qualities[chosen])) && v.clearlyBeats(qualities[i], qualities[0]) {
			chosen = i
		}
	}
	return all[chosen], qualities[chosen]
}

// clearlyBeats is a paired test, source by source, with the variance that it would have without a lead.
func (v *Validation) clearlyBeats(a, b []Quality) bool {
	var sum, squares float64
	for i := range a {
		lead := v.metric(a[i]) - v.metric(b[i])
		sum, squares = sum+lead, squares+lead*lead
	}
	return sum > clearLead*math.Sqrt(squares)
}
