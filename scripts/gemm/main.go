//go:build openblas

// Command gemm times the three dense products of training beside OpenBLAS, on one core.
package main

// #cgo LDFLAGS: -lopenblas
// #include <cblas.h>
import "C"

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
)

const rows, width, repeats = 20000, 256, 12

func random(n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = rand.Float32() - 0.5
	}
	return values
}

// race returns the best GFLOP/s of each contender; they take turns.
func race(contenders ...func()) []float64 {
	best := make([]float64, len(contenders))
	for range repeats {
		for i, run := range contenders {
			start := time.Now()
			run()
			best[i] = max(best[i], 2e-9*rows*width*width/time.Since(start).Seconds())
		}
	}
	return best
}

func main() {
	C.openblas_set_num_threads(1)
	x, g, out := random(rows*width), random(rows*width), random(rows*width)
	w, turned, dw := random(width*width), random(width*width), random(width*width)
	blas := func(transposeA, transposeB uint32, m, k C.blasint, a, b, c []float32) func() {
		return func() {
			C.cblas_sgemm(C.CblasRowMajor, transposeA, transposeB, m, width, k, 1,
				(*C.float)(&a[0]), width, (*C.float)(&b[0]), width, 0, (*C.float)(&c[0]), width)
		}
	}
	fmt.Printf("| %d×%d×%d, GFLOP/s | kernels | Kerf | OpenBLAS (%s) | ratio |\n| --- | --- | --- | --- | --- |\n",
		rows, width, width, C.GoString(C.openblas_get_corename()))
	sets := kernel.Sets()
	for _, set := range sets[:len(sets)-1] {
		device := cpu.NewWith(set, 1)
		xs, gs := device.Load(dataset.Dense(width, x)), device.Load(dataset.Dense(width, g))
		multiply := func(weights []float32) {
			y := device.Linear(xs.Retain(), rows, weights)
			device.Materialise(y)
			y.Release()
		}
		for _, form := range []struct {
			name       string
			ours, blas func()
		}{
			{"x·W", func() { multiply(w) }, blas(C.CblasNoTrans, C.CblasNoTrans, rows, width, x, w, out)},
			{"g·Wᵀ", func() {
				set.Transpose(kernel.NewDense(turned, width, width), kernel.NewDense(w, width, width))
				multiply(turned)
			}, blas(C.CblasNoTrans, C.CblasTrans, rows, width, x, w, out)},
			{"xᵀ·g", func() { device.LinearGrad(xs.Retain(), gs.Retain(), nil, dw) }, blas(C.CblasTrans, C.CblasNoTrans, width, rows, x, g, dw)},
		} {
			speeds := race(form.ours, form.blas)
			fmt.Printf("| %s | %s | %.0f | %.0f | %.2f |\n", form.name, set.Name, speeds[0], speeds[1], speeds[0]/speeds[1])
		}
	}
}
