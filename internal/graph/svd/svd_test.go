package svd

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// blocks returns a matrix whose rows and columns fall into groups, scaled to a largest singular value of 1.
// Its last row and its last column are empty.
func blocks(rows, cols, groups int, within, between float64) (Matrix, *mat.SVD) {
	random, dense := rand.New(rand.NewPCG(1, 2)), mat.NewDense(rows, cols, nil)
	for i := range rows - 1 {
		for j := range cols - 1 {
			if draw := random.Float64(); draw < between || i%groups == j%groups && draw < within {
				dense.Set(i, j, 1)
			}
		}
	}
	var exact mat.SVD
	exact.Factorize(dense, mat.SVDNone)
	dense.Scale(1/exact.Values(nil)[0], dense)
	exact.Factorize(dense, mat.SVDThinV)
	a := Matrix{Rows: graph.Adjacency{Offsets: []int32{0}}}
	for i := range rows {
		for j, value := range dense.RawRowView(i) {
			if value != 0 {
				a.Rows.Sources, a.Rows.Weights = append(a.Rows.Sources, int32(j)), append(a.Rows.Weights, float32(value))
			}
		}
		a.Rows.Offsets, a.RowKeys = append(a.Rows.Offsets, int32(len(a.Rows.Sources))), append(a.RowKeys, keyed.Key(i))
	}
	for j := range cols {
		a.ColumnKeys = append(a.ColumnKeys, keyed.Key(j))
	}
	return a, &exact
}

func TestLeadingVectorsAreThoseOfADenseDecomposition(t *testing.T) {
	const groups = 5
	for name, c := range map[string]struct {
		rows, cols, rank, want int
		within, between        float64
	}{
		"wide":                 {130, 211, 20, 20, 0.5, 0.02},
		"tall, in many tiles":  {230, 140, 101, 101, 0.5, 0.02},
		"smaller than a rank":  {23, 17, 128, 16, 0.8, 0.2},
		"of a far lower rank":  {60, 90, 32, groups, 1, 0},
		"with a dominant mean": {120, 150, 24, 24, 0.95, 0.5},
	} {
		t.Run(name, func(t *testing.T) {
			a, exact := blocks(c.rows, c.cols, groups, c.within, c.between)
			values, vectors, err := Leading(t.Context(), a, c.rank)
			require.NoError(t, err)
			require.Len(t, values, c.want)
			var v mat.Dense
			exact.VTo(&v)
			for k, sigma := range exact.Values(nil)[:groups] {
				require.InEpsilon(t, sigma*sigma, values[k], 0.01)
				inSpan := 0.0 // equal values leave their vectors free to turn
				for other := range groups {
					dot := 0.0
					for j := range c.cols {
						dot += float64(vectors.Row(j)[k]) * v.At(j, other)
					}
					inSpan += dot * dot
				}
				require.InDelta(t, 1, math.Sqrt(inSpan), 0.01)
			}
			require.Equal(t, make([]float32, c.want), vectors.Row(c.cols-1))

			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
			_, again, _ := Leading(t.Context(), a, c.rank)
			require.Equal(t, vectors.Data, again.Data, "on other threads")
		})
	}
}
