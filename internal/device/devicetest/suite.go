// Package devicetest is the conformance suite that every back end runs.
//
// Results are compared with a naive twin in float64, and gradients with finite
// differences of that twin, so no gradient formula is written down twice.
package devicetest

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
)

// Device is a back end that can say whether it has leaked.
type Device interface {
	device.Backend
	// InUse returns the bytes that live matrices and graphs hold.
	InUse() int
}

// shape is the size of a trial's input, and the width of a product with it.
type shape struct{ rows, cols, out int }

// shapes lie on both sides of the sizes at which back ends change their ways:
// vectors, warps, tiles of 96 rows, and widths at which zeros are skipped.
func shapes() []shape {
	all := []shape{
		{0, 5, 3}, {1, 1, 1}, {3, 2, 7}, {95, 33, 1}, {96, 64, 16}, {97, 7, 130},
		{193, 40, 47}, {12, 300, 256}, {100, 256, 72}, {20, 129, 260}, {700, 12, 8},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		all = append(all, shape{1 + random.IntN(300), 1 + random.IntN(50), 1 + random.IntN(50)})
	}
	return all
}

var checks = []struct {
	name string
	run  func(*trial)
}{
	{"Storage", checkStorage}, {"Reset", checkReset}, {"Streams", checkStreams},
	{"Linear", checkLinear}, {"SparseLinear", checkSparseLinear},
	{"Add", checkAdd}, {"Affine", checkAffine}, {"Combine", checkCombine}, {"ColumnSums", checkColumnSums},
	{"Bias", checkBias}, {"LayerNorm", checkLayerNorm}, {"Activate", checkActivate}, {"Masks", checkMasks},
	{"Aggregate", checkAggregate}, {"RareEdges", checkRareEdges}, {"Pool", checkPool}, {"PoolTies", checkPoolTies},
	{"Attend", checkAttend}, {"HugeScores", checkHugeScores},
	{"Loss", checkLoss}, {"HugeLogits", checkHugeLogits},
	{"Ops", checkOps}, {"Chains", checkChains},
}

// Run checks every operation of each device on every shape, twice: the second
// time it must give the same bits.
func Run(t *testing.T, devices map[string]Device) {
	for index, check := range checks {
		for seed, size := range shapes() {
			var answers []table
			for _, name := range slices.Sorted(maps.Keys(devices)) {
				passed := t.Run(fmt.Sprintf("%s/%dx%dx%d/%s", check.name, size.rows, size.cols, size.out, name), func(t *testing.T) {
					var results [2][]uint32
					for round := range results {
						c := &trial{T: t, Device: devices[name], shape: size, answers: &answers, random: rand.New(rand.NewPCG(uint64(index), uint64(seed)))}
						check.run(c)
						c.finish()
						results[round] = c.results
					}
					require.True(t, slices.Equal(results[0], results[1]), "a second run gave other bits")
				})
				if !passed {
					devices[name].Reset() // or one leak would fail every later trial
				}
			}
		}
	}
}

// trial is one check on one shape.
type trial struct {
	*testing.T
	Device
	shape
	random *rand.Rand

	// answers holds what the twin has said, in order. Every device and round
	// draws the same inputs and asks the same questions.
	answers *[]table
	asked   int

	results []uint32 // the bits of everything compared
	wrapped int      // matrices whose done is yet to be called
	atEnd   []func()
}

func (c *trial) finish() {
	for _, end := range c.atEnd {
		end()
	}
	require.Zero(c, c.wrapped, "wrapped matrices whose done was not called once")
	require.Zero(c, c.InUse(), "bytes that were not given back")
}

func (c *trial) answer(twin func() table) table {
	c.asked++
	if c.asked > len(*c.answers) {
		*c.answers = append(*c.answers, twin())
	}
	return (*c.answers)[c.asked-1]
}

// tolerance is the error allowed in a value, as a share of the largest one or of 1.
const tolerance = 2e-5

// near compares got with the twin's answer.
func (c *trial) near(what string, got []float32, twin func() table) {
	c.Helper()
	c.record(got)
	want, largest := c.answer(twin), 1.0
	require.Len(c, got, len(want.values), what)
	for _, value := range want.values {
		largest = max(largest, math.Abs(value))
	}
	for i, value := range want.values {
		if !(math.Abs(float64(got[i])-value) <= tolerance*largest) {
			c.Fatalf("%s: row %d, column %d is %g, not %g", what, i/want.cols, i%want.cols, got[i], value)
		}
	}
}

// yields takes over m, and compares it with the twin's answer.
func (c *trial) yields(what string, m device.Matrix, twin func() table) {
	c.Helper()
	c.near(what, c.take(m), twin)
}

func (c *trial) record(values []float32) {
	for _, value := range values {
		c.results = append(c.results, math.Float32bits(value))
	}
}

// gradient is what a back end claims for one input of a function.
type gradient struct {
	name string
	of   table
	got  []float32
}

// differentiates checks gradients of Σ g·twin(), each along a random direction.
// One wrong value among n shows as 1/√n of the gradient's length, far above
// what is allowed. A gradient may cover only the first rows of its input.
func (c *trial) differentiates(twin func() table, g table, gradients ...gradient) {
	c.Helper()
	base := c.answer(twin)
	for _, claim := range gradients {
		c.record(claim.got)
		require.LessOrEqual(c, len(claim.got), len(claim.of.values), claim.name)
		direction := c.answer(func() table {
			random := rand.New(rand.NewPCG(3, uint64(c.asked)))
			return fill(1, len(claim.of.values), func(_, _ int) float64 { return 2*random.Float64() - 1 })
		})
		want := c.answer(func() table { return scalar(difference(twin, base, g, claim.of, direction)) })
		var slope, squares float64
		for i, value := range claim.got {
			slope += float64(value) * direction.values[i]
			squares += float64(value) * float64(value)
		}
		require.InDelta(c, want.values[0], slope, 1e-4*(1+math.Sqrt(squares)), "the gradient of %s", claim.name)
	}
}

// difference is the slope of Σ g·twin(), which is Σ g·base now, as input moves in a direction.
func difference(twin func() table, base, g, input, direction table) (slope float64) {
	const step = 1e-7
	defer copy(input.values, input.clone().values)
	for i, change := range direction.values {
		input.values[i] += step * change
	}
	for i, value := range twin().values {
		slope += g.values[i] * (value - base.values[i]) / step
	}
	return slope
}
