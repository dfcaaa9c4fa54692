package optimiser

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAdamMatchesItsDefinition(t *testing.T) {
	const size, rate, decay = 3*leastShare + 5, 0.01, 5e-4
	weights, want := make([]float32, size), make([]float64, size)
	mean, square := make([]float64, size), make([]float64, size)
	var adam Adam
	for step := 1.0; step <= 10; step++ {
		gradient := make([]float32, size)
		for i := range size {
			scale := math.Pow(10, -float64(i%9))
			gradient[i] = float32(scale*math.Sin(step*float64(i))) + float32(scale/3)
			g := float64(gradient[i]) + decay*want[i]
			mean[i], square[i] = 0.9*mean[i]+0.1*g, 0.999*square[i]+0.001*g*g
			want[i] -= rate * mean[i] / (1 - math.Pow(0.9, step)) / (math.Sqrt(square[i]/(1-math.Pow(0.999, step))) + 1e-8)
		}
		adam.update(weights, gradient, rate, decay)
	}
	require.InDeltaSlice(t, want, weights, 1e-6)
}

func TestAdamMakesNoDenormals(t *testing.T) {
	for _, decay := range []float64{0, 5e-4} {
		weights := []float32{0.3, -0.01}
		var adam Adam
		adam.update(weights, []float32{1, 1e-12}, 0.01, decay)
		for range 100_000 {
			adam.update(weights, []float32{0, 0}, 0.01, decay)
			for _, value := range slices.Concat(weights, adam.Mean, adam.Square) {
				if size := math.Abs(float64(value)); size > 0 && size < 0x1p-126 {
					t.Fatalf("%g after %d steps with decay %g", value, adam.Steps, decay)
				}
			}
		}
	}
}

func BenchmarkAdam(b *testing.B) {
	const size = 540_000
	weights, gradient := make([]float32, size), slices.Repeat([]float32{1e-3}, size)
	var adam Adam
	for b.Loop() {
		adam.update(weights, gradient, 0.01, 5e-4)
	}
}
