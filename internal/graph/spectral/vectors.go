package spectral

import (
	"context"
	"math"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// stripWidth returns how many columns are filtered together. Columns do not mix, so it changes no result: a wide
// strip waits for memory less often, and a narrow one takes less of it.
func stripWidth(nodes int) int {
	const manyNodes, narrowest, bytesPerColumn = 1 << 19, 4, 3 * 4
	width := 32
	if nodes < manyNodes {
		width = 64
	}
	for width > narrowest && !scratch.Fits(bytesPerColumn*int64(width)*int64(nodes)) {
		width /= 2
	}
	return width
}

// Vectors writes each node's vector to the first Width columns of its row in out, which is dense. The mean square of a
// vector is 1, or 0 for a node without edges.
func (f Filter) Vectors(ctx context.Context, g Graph, out graph.Features) error {
	if f.Width == 0 {
		return nil
	}
	s, err := newOperator(g, f.Regulariser, f.Radius)
	if err != nil {
		return err
	}
	defer s.free()
	positive := f.series(s.radius)
	positive[0] *= 2
	negative := mirror(positive)
	vectors := kernel.NewDense(out.Values, out.Rows, out.Cols).Columns(0, f.Width)
	stripCols := stripWidth(g.Nodes())
	x, older, newer := s.block(stripCols), s.block(stripCols), s.block(stripCols)
	weights := make([]float32, stripCols)
	for first := 0; first < f.Width; first += stripCols {
		s.drawNoise(x, first)
		clear(older.Data)
		clear(newer.Data)
		// Clenshaw's recurrence: b[j] = c[j]·x + 2S·b[j+1] − b[j+2]. With c[0] and b[2] doubled, b[0] = 2·f(S)·x.
		for j := len(positive) - 1; j >= 0 && ctx.Err() == nil; j-- {
			for column := range weights {
				weights[column] = float32(positive[j])
				if first+column >= f.Width-f.Negative {
					weights[column] = float32(negative[j])
				}
			}
			if j == 0 {
				s.kernels.Add(older.Data, older.Data, older.Data)
			}
			s.recur(older, newer, x, weights)
			older, newer = newer, older
		}
		for node := range out.Rows {
			scratch.Pace(node)
			copy(vectors.Row(node)[first:], newer.Row(node))
		}
	}
	for node := range out.Rows {
		scratch.Pace(node)
		normalise(vectors.Row(node))
	}
	return ctx.Err()
}

// Neighbour is what a new node knows of a node that it has an edge with.
type Neighbour struct {
	Vector []float32
	Weight float32 // of the edge
}

// Derive returns the vector of a node that is not in the graph: an eigenvector's entry is the sum of S's row times the
// neighbours' entries, divided by the eigenvalue, of which only the sign is left after normalising.
func (f Filter) Derive(neighbours []Neighbour) []float32 {
	vector := make([]float32, f.Width)
	for _, n := range neighbours {
		for j, value := range n.Vector {
			vector[j] += n.Weight * value
		}
	}
	for j := f.Width - f.Negative; j < f.Width; j++ {
		vector[j] = -vector[j]
	}
	normalise(vector)
	return vector
}

func normalise(vector []float32) {
	squares := 0.0
	for _, value := range vector {
		squares += float64(value) * float64(value)
	}
	if squares == 0 {
		return
	}
	scale := math.Sqrt(float64(len(vector)) / squares)
	for j, value := range vector {
		vector[j] = float32(float64(value) * scale)
	}
}
