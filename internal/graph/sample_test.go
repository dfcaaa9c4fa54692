package graph

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/keyed"
)

func TestNeighboursAreChosenEvenlyAndOnce(t *testing.T) {
	const draws = 20000
	counts, chosen := make([]float64, 10), make([]int32, 3)
	for node := range int32(draws) {
		choose(chosen, 100, 110, keyed.Key(1).Of(node))
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(chosen))), 3)
		for _, edge := range chosen {
			counts[edge-100] += 1.0 / draws
		}
	}
	require.InDeltaSlice(t, slices.Repeat([]float64{0.3}, 10), counts, 0.015)
}
