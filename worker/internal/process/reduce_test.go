package process

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

func TestShardsJoinToTheSumInRankOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranks, size := rapid.IntRange(2, 6).Draw(t, "ranks"), rapid.IntRange(1, 40).Draw(t, "size")
		group, err := exchange.Group(ranks)
		require.NoError(t, err)
		reducers := make([]reducer, ranks)
		for range 2 { // the second step reuses the first's buffers
			want, gradients := make([]float32, size), make([]protocol.Gradient, ranks)
			var workers errgroup.Group
			for rank := range ranks {
				gradients[rank].Values = rapid.SliceOfN(rapid.Float32Range(-1e6, 1e6), size, size).Draw(t, "values")
				for i, value := range gradients[rank].Values {
					want[i] += value
				}
				workers.Go(func() error { return reducers[rank].reduceScatter(t.Context(), group[rank], &gradients[rank]) })
			}
			require.NoError(t, workers.Wait())
			var got []float32
			for _, gradient := range gradients {
				require.True(t, gradient.Summed)
				got = append(got, gradient.Values...)
			}
			require.Equal(t, want, got)
		}
		for _, end := range group {
			require.NoError(t, end.Close())
		}
	})
}
