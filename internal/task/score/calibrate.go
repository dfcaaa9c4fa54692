package score

import (
	"math"
	"slices"
)

// Logits that hardly differ, or are no better than chance, would drive the
// temperature to 0 or infinity. It stays within these bounds.
const (
	minTemperature = 0.05
	maxTemperature = 20
)

// One number needs no more logits than these to fit it, unless they are of very few nodes.
const enoughLogits, enoughNodes = 1 << 21, 250

// Temperature returns the T for which softmax(logits/T) gives labels the least
// cross-entropy; 1 without labels. Of more rows of logits than enough, evenly spaced ones are read.
//
// Each of n labels is taken to be wrong with a chance of 1/(n+2), by Laplace's
// rule of succession. Otherwise twenty nodes, all predicted right, would make
// every answer certain.
func Temperature(labels []int32, logits [][]float32) float64 {
	if len(labels) == 0 || len(logits[0]) < 2 {
		return 1
	}
	stride := max(1, len(labels)/max(enoughNodes, enoughLogits/len(logits[0])))
	doubt := 1 / float64((len(labels)+stride-1)/stride+2)

	// The loss is convex in β = 1/T: Newton's method, kept inside a bracket.
	beta, low, high := 1.0, 1.0/maxTemperature, 1/minTemperature
	for range 50 {
		slope, curvature := lossDerivatives(labels, logits, stride, doubt, beta)
		if slope == 0 || math.IsNaN(slope) {
			break
		}
		if slope > 0 {
			high = beta
		} else {
			low = beta
		}
		next := beta - slope/curvature
		if math.Abs(next-beta) < 1e-5*beta || high-low < 1e-5*beta {
			break
		}
		beta = next
		if beta <= low || beta >= high {
			beta = math.Sqrt(low * high)
		}
	}
	return 1 / beta
}

// lossDerivatives returns, with p = softmax(β·z) and summed over the nodes,
// dL/dβ = E_p[z] − E_q[z] and d²L/dβ² = Var_p[z]. The target q gives the label
// 1 − doubt, and the other classes equal shares of the rest.
func lossDerivatives(labels []int32, logits [][]float32, stride int, doubt, beta float64) (slope, curvature float64) {
	for node := 0; node < len(labels); node += stride {
		label, row := labels[node], logits[node]
		top := slices.Max(row)
		var sum, total, first, second float64
		for _, logit := range row {
			z := float64(logit - top)
			weight := math.Exp(beta * z)
			sum, total, first, second = sum+z, total+weight, first+weight*z, second+weight*z*z
		}
		mean, own := first/total, float64(row[label]-top)
		slope += mean - (1-doubt)*own - doubt*(sum-own)/float64(len(row)-1)
		curvature += second/total - mean*mean
	}
	return slope, curvature
}

// Probability returns softmax(logits/temperature) for one class, without rounding small ones to zero.
func Probability(logits []float32, class int32, temperature float64) float32 {
	var total float64 // may overflow to infinity, which gives the right 0
	for _, logit := range logits {
		total += math.Exp(float64(logit-logits[class]) / temperature)
	}
	return float32(1 / total)
}
