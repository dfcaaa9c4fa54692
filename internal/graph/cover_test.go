package graph

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func everyTarget(int32) bool { return true }

func TestACoverCarriesEachWantedEdgeOnceAndCostsNoMoreThanItsSources(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const targets = 7
		lists := rapid.SliceOfN(rapid.SliceOfNDistinct(rapid.Int32Range(0, targets-1), 0, 4, rapid.ID), 0, 9).Draw(t, "targets")
		unwanted := rapid.Int32Range(0, targets).Draw(t, "unwanted")
		bySource, want, read := NoLists(), map[[2]int32]float32{}, map[int]bool{}
		for source, list := range lists {
			for _, target := range list {
				weight := float32(len(bySource.Sources) + 2)
				bySource.Add(target, weight)
				if target != unwanted {
					want[[2]int32{int32(source), target}], read[source] = weight, true
				}
			}
			bySource.EndRow()
		}
		sumCost := rapid.Float64Range(1, 3).Draw(t, "cost")
		cover := NewCover(bySource, targets, func(target int32) bool { return target != unwanted }, sumCost)
		got := map[[2]int32]float32{}
		for _, c := range []Crossing{cover.Sources, cover.Sums} {
			for row := range c.Rows() {
				for out := c.Outgoing.Offsets[row]; out < c.Outgoing.Offsets[row+1]; out++ {
					for in := c.Incoming.Offsets[row]; in < c.Incoming.Offsets[row+1]; in++ {
						got[[2]int32{c.Outgoing.Sources[out], c.Incoming.Sources[in]}] += c.Outgoing.Weights[out] * c.Incoming.Weights[in]
					}
				}
			}
		}
		require.Equal(t, want, got)
		require.LessOrEqual(t, float64(cover.Sources.Rows())+sumCost*float64(cover.Sums.Rows()), float64(len(read))+1e-4)
	})
}

func TestAHubOnEachSideCrossesInTwoRows(t *testing.T) {
	// Source 0 reaches targets 1 to 3, and sources 1 to 3 reach target 0.
	bySource := Adjacency{Offsets: []int32{0, 3, 4, 5, 6}, Sources: []int32{1, 2, 3, 0, 0, 0}, Weights: make([]float32, 6)}
	for sumCost, want := range map[float64][]int{1: {1, 1}, 3: {1, 1}, 3.5: {4, 0}} {
		cover := NewCover(bySource, 4, everyTarget, sumCost)
		require.Equal(t, want, []int{cover.Sources.Rows(), cover.Sums.Rows()})
	}
}
