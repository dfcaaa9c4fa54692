package dataset

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
)

const (
	// quantileRows and quantileValues bound the sample from which curves are fitted.
	quantileRows, quantileValues = 1 << 15, 1 << 20
	// leastDistinct values make an amount; fewer are flags, grades or small counts.
	leastDistinct = 16
	// A feature has a long tail if its correlation with its own ranks is below mostRankCorrelation.
	// That is 0.98 for a normal variable, 0.87 for an exponential one and 0.69 for a log-normal one.
	mostRankCorrelation = 0.85
	// leastKurtosis spares the sorting of features that are plainly without a tail; a normal variable has 3.
	leastKurtosis = 4
	// Knots lie at every knotStep deviations of a normal variable up to lastKnot, so the tails keep their order.
	knotStep, lastKnot = 0.25, 3.5
)

// scaleQuantiles maps each long-tailed feature by its quantiles to a normal variable, and
// leaves the rest to another scaling. It returns the zero value if there are none.
func (g *Graph) scaleQuantiles(sampled sampledMoments, others Scaling) Scaling {
	f := &g.Features
	scaling := Scaling{Mean: slices.Clone(others.Mean), Scale: slices.Clone(others.Scale)}
	if scaling.Mean == nil && !f.Sparse() {
		scaling.Mean = make([]float32, f.Cols)
	}
	for feature, values := range g.sampleDenseFeatures(sampled) {
		if values == nil || !hasLongTail(values) {
			continue
		}
		curve, mean := fitCurve(feature, values)
		scaling.Curves = append(scaling.Curves, curve)
		if scaling.Mean != nil {
			scaling.Mean[feature] = mean
		}
		if scaling.Scale != nil {
			scaling.Scale[feature] = 1
		}
	}
	if scaling.Curves == nil {
		return Scaling{}
	}
	return scaling
}

// sampleDenseFeatures returns, by feature, its values at evenly spread nodes that training may see.
// It has none for flags, for features that are nearly always zero, for a bag of words, or for those from the edges.
func (g *Graph) sampleDenseFeatures(sampled sampledMoments) [][]float32 {
	const leastShare, leastRows = 0.1, 1000
	f, known := &g.Features, g.inner().Known()
	features, rows := sampled.features, sampled.rows
	if g.Encoding.Featureless() || bagOfWords(features, g.givenFeatures(), rows) {
		return nil
	}
	var dense []int
	for feature, m := range features[:f.Cols-g.Encoding.FromGraph().Width()] {
		if m.measured && float64(m.count) >= leastShare*float64(rows) {
			dense = append(dense, feature)
		}
	}
	if dense == nil {
		return nil
	}
	nodes := slices.DeleteFunc(graph.Span(0, f.Rows), func(node int32) bool { return !known.MayFit(int(node)) })
	wanted := max(min(quantileRows, quantileValues/len(dense)), leastRows)
	sample, row := make([][]float32, f.Cols), make([]float32, f.Cols)
	for stretch := range slices.Chunk(nodes, len(nodes)/wanted+1) {
		f.CopyRow(row, int(stretch[0]))
		for _, feature := range dense {
			sample[feature] = append(sample[feature], row[feature])
		}
	}
	return sample
}

// hasLongTail sorts the values if it reports true.
func hasLongTail(values []float32) bool {
	mean, deviation := meanAndDeviation(values)
	count, kurtosis := float64(len(values)), 0.0
	for _, value := range values {
		z := (float64(value) - mean) / deviation
		kurtosis += z * z * z * z / count
	}
	if !(kurtosis > leastKurtosis) {
		return false
	}
	slices.Sort(values)
	var distinct, covariance, variance float64
	for first := 0; first < len(values); distinct++ {
		rank, end := midRank(values, values[first])
		share := float64(end-first) / count
		covariance += share * (rank - 0.5) * (float64(values[first]) - mean)
		variance += share * (rank - 0.5) * (rank - 0.5)
		first = end
	}
	return distinct >= leastDistinct && covariance < mostRankCorrelation*deviation*math.Sqrt(variance)
}

// midRank returns the share of sorted values below one of them, with its ties counting half, and where those end.
func midRank(sorted []float32, value float32) (rank float64, end int) {
	first, _ := slices.BinarySearch(sorted, value)
	end, _ = slices.BinarySearch(sorted, math.Nextafter32(value, float32(math.Inf(1))))
	return float64(first+end) / float64(2*len(sorted)), end
}

// fitCurve returns the curve that gives sorted values a variance of 1, and their mean after it. It overwrites them.
func fitCurve(feature int, sorted []float32) (graph.Curve, float32) {
	const leastGap = 1e-30 // keeps slopes finite
	curve := graph.Curve{Feature: feature}
	addKnot := func(value float32) {
		if len(curve.From) == 0 || value-curve.From[len(curve.From)-1] > leastGap {
			rank, _ := midRank(sorted, value)
			curve.From, curve.To = append(curve.From, value), append(curve.To, float32(math.Erfinv(2*rank-1)))
		}
	}
	for z := -lastKnot; z <= lastKnot; z += knotStep {
		addKnot(sorted[int(float64(len(sorted))*(1+math.Erf(z/math.Sqrt2))/2)])
	}
	for i, value := range sorted {
		sorted[i] = curve.At(value)
	}
	mean, deviation := meanAndDeviation(sorted)
	deviation, atZero := max(deviation, leastGap), float64(curve.At(0))
	for i, value := range curve.To {
		curve.To[i] = float32((float64(value) - atZero) / deviation)
	}
	return curve, float32((mean - atZero) / deviation)
}

func meanAndDeviation(values []float32) (mean, deviation float64) {
	for _, value := range values {
		mean += float64(value)
	}
	mean /= float64(len(values))
	for _, value := range values {
		deviation += (float64(value) - mean) * (float64(value) - mean)
	}
	return mean, math.Sqrt(deviation / float64(len(values)))
}
