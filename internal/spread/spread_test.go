package spread

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestEveryNumberIsVisitedOnceInAStretchThatPays(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	rapid.Check(t, func(t *rapid.T) {
		count, least := rapid.IntRange(0, 500).Draw(t, "count"), rapid.IntRange(1, 90).Draw(t, "least")
		visits, lengths := make([]int, count), make([]int, count)
		Over(count, least, func(first, end int) {
			for i := first; i < end; i++ {
				visits[i]++
				lengths[i] = end - first
			}
		})
		require.Equal(t, slices.Repeat([]int{1}, count), visits)
		require.False(t, slices.ContainsFunc(lengths, func(length int) bool { return length < min(least, count) }))
	})
}
