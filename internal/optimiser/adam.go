// Package optimiser moves a model's weights after a step.
package optimiser

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// Adam is the optimiser's memory: running means of the gradient and its square.
type Adam struct {
	Steps        int
	Mean, Square []float32
}

// PyTorch's defaults.
const (
	beta1, beta2 = 0.9, 0.999
	epsilon      = 1e-8
	momentum     = 0.1 // of batch norm's running statistics
)

// leastShare is the fewest weights that pay for a goroutine.
const leastShare = 1 << 16

var kernels = kernel.Best()

// Step moves the trainable weights, which come first, down the gradient, and the running statistics towards a batch's.
// Its bits do not depend on the number of cores.
func (a *Adam) Step(weights, gradient, statistics []float32, rate, decay float64) {
	a.update(weights[:len(gradient)], gradient, rate, decay)
	follow(weights[len(gradient):], statistics)
}

// update takes one step down the gradient, as torch.optim.Adam does.
func (a *Adam) update(weights, gradient []float32, rate, decay float64) {
	if a.Steps == 0 {
		a.Mean, a.Square = make([]float32, len(weights)), make([]float32, len(weights))
	}
	a.Steps++
	// rate/(1−β₁ᵗ) · m/(√v/root + ε), with root moved out of the denominator.
	root := math.Sqrt(1 - math.Pow(beta2, float64(a.Steps)))
	step := kernel.AdamStep{Decay: decay, Beta1: beta1, Beta2: beta2, Stride: rate / (1 - math.Pow(beta1, float64(a.Steps))) * root, Guard: epsilon * root}
	// Whoever computes steps waits for the new weights, so the cores are free.
	spread.Over(len(weights), leastShare, func(first, end int) {
		kernels.Adam(weights[first:end], gradient[first:end], a.Mean[first:end], a.Square[first:end], step)
	})
}

// follow moves running statistics towards those of a batch.
func follow(running, batch []float32) {
	for i, value := range batch {
		running[i] += momentum * (value - running[i])
	}
}
