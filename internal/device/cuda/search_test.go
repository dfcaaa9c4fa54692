//go:build kerfcuda

package cuda

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Small whole numbers make every score exact, and many equal.
func TestTheBestCandidatesAreThoseOfASort(t *testing.T) {
	d := strictly(t)
	defer func() { searchTile = device.SearchTile }()
	searchTile = 30
	rapid.Check(t, func(t *rapid.T) {
		numbers := func(count int) []float32 {
			return rapid.SliceOfN(rapid.SampledFrom([]float32{-2, -1, 0, 1, 3}), count, count).Draw(t, "numbers")
		}
		candidates, queries := rapid.IntRange(1, 25).Draw(t, "candidates"), rapid.IntRange(0, 5).Draw(t, "queries")
		bias, barred := numbers(candidates), graph.Adjacency{Offsets: []int32{0}}
		for range queries {
			own := rapid.SliceOfDistinct(rapid.Int32Range(0, int32(candidates-1)), rapid.ID).Draw(t, "barred")
			barred.Sources = append(barred.Sources, slices.Sorted(slices.Values(own))...)
			barred.Offsets = append(barred.Offsets, int32(len(barred.Sources)))
		}
		s := device.Search{
			Bias: d.Wrap(candidates, 1, bias, nil), BarredOffsets: d.List(barred.Offsets), Barred: d.List(barred.Sources),
			Blends: numbers(2 * 3), N: rapid.IntRange(1, 8).Draw(t, "n"),
		}
		var products [2][]float32 // by query and candidate
		for term := range products {
			width := rapid.IntRange(0, 4).Draw(t, "width")
			left, right := numbers(queries*width), numbers(candidates*width)
			s.Queries[term], s.Candidates[term] = d.Wrap(queries, width, left, nil), d.Wrap(candidates, width, right, nil)
			products[term] = make([]float32, queries*candidates)
			for pair := range products[term] {
				for c := range width {
					products[term][pair] += left[pair/candidates*width+c] * right[pair%candidates*width+c]
				}
			}
		}

		want := []int32{}
		for blend := range slices.Chunk(s.Blends, 3) {
			for query := range queries {
				score := func(candidate int32) float32 {
					pair := query*candidates + int(candidate)
					return blend[0]*products[0][pair] + blend[1]*products[1][pair] + blend[2]*bias[candidate]
				}
				list := slices.DeleteFunc(graph.Span(0, candidates), func(c int32) bool { return slices.Contains(barred.SourcesOf(query), c) })
				slices.SortStableFunc(list, func(a, b int32) int { return cmp.Compare(score(b), score(a)) })
				want = append(want, slices.Concat(list, slices.Repeat([]int32{-1}, s.N))[:s.N]...)
			}
		}
		require.Equal(t, want, d.Best(s))
		d.done(s.Bias, s.BarredOffsets, s.Barred, s.Queries[0], s.Queries[1], s.Candidates[0], s.Candidates[1])
		require.Zero(t, d.InUse())
		d.Trim()
	})
}
