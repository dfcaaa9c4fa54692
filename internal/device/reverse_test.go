package device

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

func TestReverseIsAStableSortBySourceOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	usual := leastSharedEdges
	defer func() { leastSharedEdges = usual }()
	leastSharedEdges = 3
	rapid.Check(t, func(t *rapid.T) {
		const sources = 9
		forward := graph.Adjacency{Offsets: []int32{0}}
		for _, list := range rapid.SliceOf(rapid.SliceOf(rapid.Int32Range(0, sources-1))).Draw(t, "lists") {
			forward.Sources = append(forward.Sources, list...)
			forward.Offsets = append(forward.Offsets, int32(len(forward.Sources)))
		}
		want := graph.Span(0, len(forward.Sources))
		slices.SortStableFunc(want, func(a, b int32) int { return int(forward.Sources[a] - forward.Sources[b]) })
		reversed, origins := Reverse(forward, sources)
		require.True(t, slices.Equal(want, origins))
		require.True(t, slices.Equal(graph.Pick(forward.Targets(), want), reversed.Sources))
		require.True(t, slices.Equal(graph.Pick(forward.Sources, want), reversed.Targets()))
	})
}
