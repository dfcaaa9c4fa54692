//go:build kerfcuda

package cuda

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kerf-gnn/kerf/internal/graph"
)

func widened(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

// distance is relative to the length of want.
func distance(want, got []float64) float64 {
	return floats.Distance(want, got, 2) / floats.Norm(want, 2)
}

// Sums of one sign would show a bias in rounding, and the spread a loss of range.
var distributions = map[string]func(*rand.Rand) float64{
	"normal":   (*rand.Rand).NormFloat64,
	"positive": (*rand.Rand).Float64,
	"spread":   func(r *rand.Rand) float64 { return 1e-12 * r.NormFloat64() * math.Exp(4*r.NormFloat64()) },
}

func TestTensorCoresAreAsPreciseAsFloat32(t *testing.T) {
	const rows, in, out = 1000, 256, 136
	d, plain := open(t), withoutTensorCores(t)
	if !d.card.Hopper {
		t.Skip("this card multiplies with cuBLAS alone")
	}
	for name, draw := range distributions {
		random := rand.New(rand.NewPCG(1, 2))
		drawn := func(rows, cols int) ([]float32, *mat.Dense) {
			values := make([]float32, rows*cols)
			for i := range values {
				values[i] = float32(draw(random))
			}
			return values, mat.NewDense(rows, cols, widened(values))
		}
		x, exactX := drawn(rows, in)
		w, exactW := drawn(in, out)
		g, exactG := drawn(rows, out)
		var exactY, exactDW mat.Dense
		exactY.Mul(exactX, exactW)
		exactDW.Mul(exactX.T(), exactG)
		errorsOn := func(d *Device) (ofY, ofDW float64) {
			m, y, dw := d.Load(graph.Dense(in, x)), make([]float32, rows*out), make([]float32, in*out)
			d.LinearGrad(m.Retain(), d.Load(graph.Dense(out, g)), nil, dw)
			d.Read(d.Linear(m, rows, w), 0, y)
			return distance(exactY.RawMatrix().Data, widened(y)), distance(exactDW.RawMatrix().Data, widened(dw))
		}
		y, dw := errorsOn(d)
		plainY, plainDW := errorsOn(plain)
		t.Logf("%s: x·w is off by %.1e (cuBLAS %.1e), and xᵀ·g by %.1e (%.1e)", name, y, plainY, dw, plainDW)
		// Three times float32's last bit; one TF32 product is off by a thousand times that.
		require.Less(t, max(y, dw), 3*0x1p-23, name)
	}
}

func TestAProductKeepsNaN(t *testing.T) {
	d, y := open(t), make([]float32, 4)
	d.Read(d.Linear(d.Load(graph.Dense(4, []float32{1, math.Float32frombits(0x7fffffff), 1, 1})), 1, make([]float32, 16)), 0, y)
	require.Equal(t, "[NaN NaN NaN NaN]", fmt.Sprint(y))
}
