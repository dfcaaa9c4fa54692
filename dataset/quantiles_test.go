package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// featuresOf returns a graph whose every fifth node is for the test.
func featuresOf(t require.TestingT, nodes int, features ...func() float64) *Graph {
	var values []float32
	for range nodes {
		for _, draw := range features {
			values = append(values, float32(draw()))
		}
	}
	g, err := NewGraph(Dense(len(features), values), Edges{}, false)
	require.NoError(t, err)
	for node := 0; node < nodes; node += 5 {
		g.Splits[node] = Test
	}
	return g
}

func TestOnlyLongTailsAreScaledByQuantile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	logNormal := func() float64 { return math.Exp(3 * random.NormFloat64()) }
	g := featuresOf(t, 4000,
		logNormal,
		func() float64 { return float64(random.IntN(2)) * logNormal() },
		func() float64 { return random.NormFloat64() / random.NormFloat64() },
		random.NormFloat64, random.Float64,
		func() float64 { return float64(random.IntN(30) / 29) },
		func() float64 { return float64(random.IntN(30)/29) * 3 },
	)
	require.Equal(t, 3, g.Summary().LongTailed)
	scaling, err := FitScaling(NormQuantile, g.ColumnStats())
	require.NoError(t, err)

	g.Features.Values[0] = 1e30
	require.Equal(t, scaling, g.ColumnStats().Quantiles, "a test node has no say")

	sparse := g.Features.ToSparse()
	scaling.Apply(&g.Features)
	scaling.Apply(&sparse)
	require.Equal(t, g.Features.Values, sparse.ToDense().Values)
	require.Less(t, slices.Max(g.Features.Values), float32(6))
	require.Zero(t, g.Summary().LongTailed)
	after := g.ColumnStats()
	require.InDeltaSlice(t, make([]float32, 5), after.Mean[:5], 0.01)
	require.InDeltaSlice(t, []float32{1, 1, 1, 1, 1}, after.Deviation[:5], 0.01)
}

func TestALongTailInATableIsScaledByQuantileAndStaysSparse(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	nodes := rows(400, "id,label,town,share", func(i int) any { return fmt.Sprint(i/7%2, ",t", i%20, ",", math.Pow(random.Float64(), 12)) })
	g, _ := load(t, withTables(t, Options{}, nodes, oneEdge))
	require.Equal(t, 1, g.Summary().LongTailed)
	scaling, err := FitScaling(NormQuantile, g.ColumnStats())
	require.NoError(t, err)
	scaling.Apply(&g.Features)
	require.True(t, g.Features.Sparse())
	require.Zero(t, g.Summary().LongTailed)
	require.Equal(t, float32(1), denseRow(g, 0)[0], "the one-hot columns stay")
}

func TestQuantileCurvesKeepOrderAndZero(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := rapid.Float32Range(-1e30, 1e30)
		values := rapid.SliceOfN(draw, 1, 60).Draw(t, "values")
		slices.Sort(values)
		curve, _ := fitCurve(0, values)
		require.True(t, curve.Valid(1))
		a, b := draw.Draw(t, "a"), draw.Draw(t, "b")
		require.LessOrEqual(t, curve.At(min(a, b)), curve.At(max(a, b))+1e-5)
		require.InDelta(t, 0, curve.At(0), 1e-5)
	})
}
