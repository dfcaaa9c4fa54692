package job

import (
	"math"
	"runtime"
	"sync"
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

// Weights that no label reaches decay towards zero, and arithmetic on denormal
// numbers is many times slower. Adding and taking away coarse rounds a value to
// a multiple of 1e-16, and floor holds Square up. Both vanish beside epsilon.
const (
	coarse = 1e-9
	floor  = 1e-30
)

// leastShare is the fewest weights that pay for a goroutine.
const leastShare = 1 << 15

// update takes one step down the sum of the gradients, as torch.optim.Adam does:
//
//	g = Σ gradients + decay·w
//	m = β₁m + (1−β₁)g,  v = β₂v + (1−β₂)g²
//	w −= rate/(1−β₁ᵗ) · m / (√v/√(1−β₂ᵗ) + ε)
//
// The sum is taken in the order given, into the first gradient.
func (a *Adam) update(weights []float32, gradients [][]float32, rate, decay float64) {
	if a.Steps == 0 {
		a.Mean, a.Square = make([]float32, len(weights)), make([]float32, len(weights))
	}
	a.Steps++
	root := math.Sqrt(1 - math.Pow(beta2, float64(a.Steps)))
	stride := float32(rate / (1 - math.Pow(beta1, float64(a.Steps))) * root)
	move := func(from, to int) {
		sum := gradients[0][from:to]
		for _, gradient := range gradients[1:] {
			for i, g := range gradient[from:to][:len(sum)] {
				sum[i] += g
			}
		}
		descend(weights[from:to], sum, a.Mean[from:to], a.Square[from:to], stride, float32(decay), float32(epsilon*root))
	}

	// The workers wait for the new weights, so their cores are free.
	shares := max(1, min(runtime.GOMAXPROCS(0), len(weights)/leastShare))
	var others sync.WaitGroup
	for share := 1; share < shares; share++ {
		others.Go(func() { move(share*len(weights)/shares, (share+1)*len(weights)/shares) })
	}
	move(0, len(weights)/shares)
	others.Wait()
}

func descend(weights, gradient, mean, square []float32, stride, decay, guard float32) {
	gradient, mean, square = gradient[:len(weights)], mean[:len(weights)], square[:len(weights)]
	for i, w := range weights {
		g := gradient[i] + decay*w + coarse - coarse
		m := beta1*mean[i] + (1-beta1)*g + coarse - coarse
		v := beta2*square[i] + (1-beta2)*g*g + floor
		mean[i], square[i] = m, v
		weights[i] = w - stride*m/(float32(math.Sqrt(float64(v)))+guard)
	}
}

// follow moves running statistics towards those of a batch.
func follow(running, batch []float32) {
	for i, value := range batch {
		running[i] += momentum * (value - running[i])
	}
}
