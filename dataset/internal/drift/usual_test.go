package drift

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var shapes = map[string]func(*rand.Rand) float64{
	"heights":    func(r *rand.Rand) float64 { return 170 + 10*r.NormFloat64() },
	"centred":    func(r *rand.Rand) float64 { return r.NormFloat64() },
	"long tail":  func(r *rand.Rand) float64 { return math.Exp(3 + 2*r.NormFloat64()) },
	"counts":     func(r *rand.Rand) float64 { return math.Floor(2 * r.ExpFloat64()) },
	"two groups": func(r *rand.Rand) float64 { return math.Pow(1000, float64(r.IntN(2))) * (1 + r.Float64()) },
	"timestamps": func(r *rand.Rand) float64 { return 1.7e9 + 1e6*r.Float64() },
}

func draw(shape func(*rand.Rand) float64, random *rand.Rand, count int, factor float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = factor * shape(random)
	}
	return values
}

func TestSamplesOfAnySizePassAndOtherUnitsDoNot(t *testing.T) {
	for name, shape := range shapes {
		random := rand.New(rand.NewPCG(1, 2))
		usual := Describe(draw(shape, random, 2000, 1), true)
		for range 200 {
			count := int(math.Exp(7 * random.Float64()))
			require.Empty(t, usual.Compare(draw(shape, random, count, 0.9+0.3*random.Float64()), Rule{}), "%d %s", count, name)
		}
		for _, factor := range []float64{0, 1e-3, 1e3} {
			require.NotEmpty(t, usual.Compare(draw(shape, random, 300, factor), Rule{}), "%s times %g", name, factor)
		}
	}
}

func TestOneValue(t *testing.T) {
	usual, rule := Describe([]float64{40, 50, 60}, true), Rule{Empty: "empty"}
	require.Empty(t, usual.CompareOne(90, rule))
	require.Equal(t, "is 0.05, against 40 to 60 in training", usual.CompareOne(0.05, rule))
	require.Contains(t, usual.CompareOne(0, rule), "is empty")
	require.Empty(t, Describe([]float64{0, 50, 60}, true).CompareOne(0, rule))
}

func TestARareFlagMayGrowButNotTurn(t *testing.T) {
	flags := func(set int) []float64 { return append(slices.Repeat([]float64{1}, set), make([]float64, 1000-set)...) }
	usual := Describe(flags(40), true)
	require.Empty(t, usual.Compare(flags(400), Rule{}))
	require.Equal(t, "is 0 in 4% of the rows, against 96% in training", usual.Compare(flags(960), Rule{Empty: "0"}))
}
