package arrays

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

func TestBuilderFollowsTheDensityAndLosesNothing(t *testing.T) {
	const cols = 512
	rapid.Check(t, func(t *rapid.T) {
		var values []float32
		for range 3 {
			every := rapid.IntRange(1, 4).Draw(t, "one value in")
			for i := range cols * rapid.IntRange(1, 150).Draw(t, "rows") {
				values = append(values, float32(i+1)*float32(1-min(1, i%every)))
			}
		}
		want := graph.Dense(cols, values)
		builder := NewBuilder(want.Rows, cols)
		require.NoError(t, builder.Add(values))
		got, err := builder.Finish()
		require.NoError(t, err)
		zeros := len(values) - len(want.ToSparse().Values)
		require.Equal(t, 2*zeros >= len(values), got.Sparse())
		require.True(t, slices.Equal(values, got.ToDense().Values))
	})
}
