package job

import (
	"math"
	"runtime"
	"sync"

	"github.com/kerf-gnn/kerf/internal/kernel"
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

const (
	block      = 1024    // weights whose passes stay in the first-level cache
	leastShare = 1 << 16 // the fewest weights that pay for a goroutine
)

var kernels = kernel.Best()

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
		scratch := make([]float32, block)
		for ; from < to; from += block {
			end := min(from+block, to)
			sum := gradients[0][from:end]
			for _, gradient := range gradients[1:] {
				kernels.Add(sum, sum, gradient[from:end])
			}
			descend(weights[from:end], sum, a.Mean[from:end], a.Square[from:end], scratch[:end-from], stride, float32(decay), float32(epsilon*root))
		}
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

// descend moves the weights w by the gradient g, which it overwrites, as it does t.
func descend(w, g, m, v, t []float32, stride, decay, guard float32) {
	row := func(x []float32) kernel.Dense { return kernel.NewDense(x, 1, len(x)) }
	coefficients := make([]float32, 3)
	// mix sets dst = a·x + b·y + c.
	mix := func(dst []float32, a float32, x []float32, b float32, y []float32, c float32) {
		coefficients[0], coefficients[1], coefficients[2] = a, b, c
		kernels.CombineRows(row(dst), row(x), row(y), coefficients[0:], coefficients[1:], coefficients[2:])
	}
	mix(g, 1, g, decay, w, coarse)
	mix(g, 1, g, 0, g, -coarse)
	mix(m, beta1, m, 1-beta1, g, coarse)
	mix(m, 1, m, 0, m, -coarse)

	mix(v, beta2, v, 0, v, floor)
	mix(t, 1-beta2, g, 0, g, 0)
	kernels.Affine(row(v), row(t), g, v)

	// m/(√v + guard) = m/(√v/guard + 1)/guard, a quotient that Share can take.
	for i, square := range v[:len(t)] {
		t[i] = float32(math.Sqrt(float64(square)))
	}
	mix(t, 1/guard, t, 0, t, 1)
	kernels.Share(t, m, t)
	mix(w, 1, w, -stride/guard, t, 0)
}

// follow moves running statistics towards those of a batch.
func follow(running, batch []float32) {
	for i, value := range batch {
		running[i] += momentum * (value - running[i])
	}
}
