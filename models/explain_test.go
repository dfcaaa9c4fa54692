package models

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheSearchFindsAStrongCauseAmongThousands(t *testing.T) {
	const passes = 40
	random := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		effects := make([]float32, 1+random.IntN(5000))
		for i := range effects {
			effects[i] = 0.01 * float32(random.NormFloat64())
		}
		cause, used := random.IntN(len(effects)), 0
		effects[cause] = -3
		found, err := strongest(len(effects), passes, causesOfOne, func(first, end int) (sum float32, _ error) {
			used++
			for _, effect := range effects[first:end] {
				sum += effect
			}
			return sum, nil
		})
		require.NoError(t, err)
		require.Equal(t, group{cause, cause + 1, -3}, found[0])
		require.LessOrEqual(t, used, passes+16, "one descent may end after the budget")
	}
}

func TestTheCommonestCategoryStandsInUnlessMostCellsAreEmpty(t *testing.T) {
	medians := make([]float32, 3)
	chooseCommonest(medians, []float32{0.1, 0.2, 0.1})
	require.Equal(t, []float32{0, 0, 0}, medians)
	chooseCommonest(medians, []float32{0.3, 0.4, 0.3})
	require.Equal(t, []float32{0, 1, 0}, medians)
}
