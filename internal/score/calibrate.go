package score

import (
	"math"
	"slices"
)

// A few validation nodes, all predicted right or no better than chance, would
// drive the temperature to 0 or infinity. It stays within these bounds.
const (
	minTemperature = 0.05
	maxTemperature = 20
)

// Temperature returns the T for which softmax(logits/T) gives labels the least
// cross-entropy; 1 without labels. logits is len(labels) × classes.
func Temperature(labels []int32, logits []float32, classes int) float64 {
	// The loss is convex in β = 1/T: Newton's method, kept inside a bracket.
	beta, low, high := 1.0, 1.0/maxTemperature, 1/minTemperature
	for range 50 {
		slope, curvature := lossDerivatives(labels, logits, classes, beta)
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
		if beta = next; beta <= low || beta >= high {
			beta = math.Sqrt(low * high)
		}
	}
	return 1 / beta
}

// lossDerivatives returns, with p = softmax(β·z) and summed over the nodes,
// dL/dβ = E_p[z] − z[label] and d²L/dβ² = Var_p[z].
func lossDerivatives(labels []int32, logits []float32, classes int, beta float64) (slope, curvature float64) {
	for node, label := range labels {
		if label < 0 {
			continue
		}
		row := logits[node*classes : (node+1)*classes]
		top := slices.Max(row)
		var total, first, second float64
		for _, logit := range row {
			z := float64(logit - top)
			weight := math.Exp(beta * z)
			total, first, second = total+weight, first+weight*z, second+weight*z*z
		}
		mean := first / total
		slope += mean - float64(row[label]-top)
		curvature += second/total - mean*mean
	}
	return slope, curvature
}

// Probabilities returns each node's softmax(logits/temperature) for one class.
func Probabilities(logits []float32, classes int, class int32, temperature float64) []float32 {
	probabilities := make([]float32, len(logits)/classes)
	for node := range probabilities {
		row := logits[node*classes : (node+1)*classes]
		var total float64 // may overflow to infinity, which gives the right 0
		for _, logit := range row {
			total += math.Exp(float64(logit-row[class]) / temperature)
		}
		probabilities[node] = float32(1 / total)
	}
	return probabilities
}
