package score

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
)

// Argmax returns the place of the first largest value.
func Argmax[T int | float32](values []T) int32 {
	best := 0
	for i, value := range values {
		if value > values[best] {
			best = i
		}
	}
	return int32(best)
}

// Softmax turns rows of logits into softmax(logits/temperature).
func Softmax(logits []float32, classes int, temperature float64) {
	rows := max(min(len(logits), 1<<20)/classes, 1) // at a time, since offsets have 32 bits
	offsets, scale := make([]int32, rows+1), float32(1/temperature)
	for i := range offsets {
		offsets[i] = int32(i * classes)
	}
	for some := range slices.Chunk(logits, rows*classes) {
		for i := range some {
			some[i] *= scale
		}
		kernel.Best().Softmax(some, offsets[:len(some)/classes+1])
	}
}

// Decide returns the answer between two classes: the positive one when its
// probability, score, reaches threshold.
func Decide(score float32, positive int32, threshold float64) int32 {
	if float64(score) >= threshold {
		return positive
	}
	return 1 - positive
}
