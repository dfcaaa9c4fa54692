package signal

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// sampleOf has three classes, of which only the first so many nodes train.
func sampleOf(training int) Sample {
	labels, splits := make([]int32, training+50), slices.Repeat([]graph.Split{graph.Test}, training+50)
	for node := range training {
		labels[node], splits[node] = int32(node%3), graph.Train
	}
	return Draw(labels, splits, func(node int) uint64 { return uint64(node) })
}

// noisy returns noise, plus the class times strength in some columns.
func noisy(seed uint64, rows, cols int, strengths map[int]float64) *mat.Dense {
	random, x := rand.New(rand.NewPCG(seed, 0)), mat.NewDense(rows, cols, nil)
	x.Apply(func(row, column int, _ float64) float64 {
		return random.NormFloat64() + strengths[column]*float64(row%3)
	}, x)
	return x
}

func TestRankFindsTheInformativeColumns(t *testing.T) {
	s, features := sampleOf(300), graph.Features{Rows: 300, Cols: 40}
	require.Equal(t, graph.Span(0, 300), s.Nodes)
	for _, value := range noisy(1, 300, 40, map[int]float64{7: 0.5, 21: 1}).RawMatrix().Data {
		features.Values = append(features.Values, float32(value))
	}
	for _, layout := range []graph.Features{features, features.ToSparse()} {
		columns, informative := s.Rank(&layout)
		require.Equal(t, 2, informative)
		require.Equal(t, []int{21, 7}, columns[:2])
	}
}

func TestOnlyColumnsThatAddSomethingHelp(t *testing.T) {
	for seed := range uint64(5) {
		s := sampleOf(400)
		require.True(t, s.Helps(noisy(seed, 400, 30, map[int]float64{9: 1}), 2), "signal beside noise")
		require.False(t, s.Helps(noisy(seed, 400, 30, nil), 2), "noise beside noise")
		require.False(t, s.Helps(noisy(seed, 400, 30, map[int]float64{0: 9, 9: 1}), 2), "weak beside strong")
	}
}
