package spectral

import (
	"context"
	"math"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

const (
	// tileRows stay in the cache between the two halves of a step.
	tileRows = 256
	// probes is the number of random vectors that count eigenvalues.
	probes = 8
)

// operator is S = D^-½·A·D^-½, where D holds the raised degrees.
type operator struct {
	Graph
	// doubled is 2S/radius, whose half has its spectrum within [−1, 1], as Chebyshev polynomials need.
	doubled kernel.Sparse
	radius  float64
	kernels *kernel.Set
}

func newOperator(g Graph, regulariser, leastRadius float64) (*operator, error) {
	values, err := scratch.Make[float32](len(g.Sources))
	if err != nil {
		return nil, err
	}
	s := &operator{Graph: g, kernels: kernel.Best(), doubled: kernel.Sparse{Offsets: g.Offsets, Indices: g.Sources, Values: values}}
	roots := make([]float64, g.Nodes())
	for node := range roots {
		roots[node] = math.Sqrt(float64(g.Degree(node)) + regulariser)
	}
	for node, root := range roots {
		scratch.Pace(node)
		for edge := g.Offsets[node]; edge < g.Offsets[node+1]; edge++ {
			weight := 1.0
			if g.Weights != nil {
				weight = float64(g.Weights[edge])
			}
			s.doubled.Values[edge] = float32(weight / (root * roots[g.Sources[edge]]))
		}
	}
	s.radius = max(leastRadius, s.boundRadius(roots))
	for edge := range s.doubled.Values {
		scratch.PaceValues(edge)
		s.doubled.Values[edge] *= float32(2 / s.radius)
	}
	return s, nil
}

func (s *operator) free() { scratch.Free(s.doubled.Values) }

// boundRadius returns a bound on the largest eigenvalue of the values so far, rounded up. For any positive x that is at
// most max (S·x)[i]/x[i] (Collatz and Wielandt), and rounds of x += S·x tighten the bound. It overwrites x.
func (s *operator) boundRadius(x []float64) float64 {
	const rounds, grid = 6, 64
	bound, product := 1.0, make([]float64, len(x))
	for range rounds {
		spread.Over(len(x), tileRows, func(first, end int) {
			for node := first; node < end; node++ {
				scratch.Pace(node)
				sum := 0.0
				for edge := s.Offsets[node]; edge < s.Offsets[node+1]; edge++ {
					sum += float64(s.doubled.Values[edge]) * x[s.Sources[edge]]
				}
				product[node] = sum
			}
		})
		largest := 0.0
		for node, sum := range product {
			largest = max(largest, sum/x[node])
			x[node] += sum
		}
		bound = min(bound, largest)
	}
	return min(1, math.Floor(bound*grid+1.01)/grid)
}

// block returns zeros, a row for each node. Its rows are read at random, so huge pages pay.
func (s *operator) block(cols int) kernel.Dense {
	return kernel.NewDense(pages.Make[float32](s.Nodes()*cols+kernel.Slack), s.Nodes(), cols)
}

// drawNoise fills x with the columns of X from first on: 1 or −1 at random, and 0 for a node without edges.
func (s *operator) drawNoise(x kernel.Dense, first int) {
	spread.Over(x.Rows, tileRows, func(from, end int) {
		for node := from; node < end; node++ {
			if s.Degree(node) == 0 {
				continue
			}
			bits, row := s.Keys[node].Of(0), x.Row(node)
			for j := range row {
				row[j] = float32(int32(keyed.At(bits, int32(first+j)))>>31 | 1)
			}
		}
	})
}

// recur sets older = weights·x + 2S·newer − older, with a weight for each column.
func (s *operator) recur(older, newer, x kernel.Dense, weights []float32) {
	minusOnes, zeros := make([]float32, x.Cols), make([]float32, x.Cols)
	for j := range minusOnes {
		minusOnes[j] = -1
	}
	spread.Over(x.Rows, tileRows, func(first, end int) {
		for from := first; from < end; from += tileRows {
			scratch.Visit()
			to := min(from+tileRows, end)
			tile := older.RowRange(from, to)
			s.kernels.Combine(tile, x.RowRange(from, to), tile, weights, minusOnes, zeros)
			s.kernels.Gather(tile, s.doubled.RowRange(from, to), kernel.Sources{Own: newer}, true)
		}
	})
}

// density holds the traces of the Chebyshev polynomials T[0](S) to T[2·order](S), which tell where the eigenvalues lie
// (Di Napoli, Polizzi and Saad, "Efficient estimation of eigenvalue counts in an interval", 2016).
type density []float64

// density estimates them from random probes, two at each step, as T[i+j] = 2·T[i]·T[j] − T[i−j].
func (s *operator) density(ctx context.Context) (density, error) {
	older, newer, none := s.block(probes), s.block(probes), make([]float32, probes)
	s.drawNoise(newer, maxWidth)
	traces := make(density, 2*order+1)
	traces[0] = s.meanDot(newer, newer)
	for j := 1; j <= order && ctx.Err() == nil; j++ {
		s.recur(older, newer, newer, none)
		if j == 1 { // T[1] is S, not 2S
			for i := range older.Data {
				older.Data[i] /= 2
			}
			traces[1] = s.meanDot(older, newer)
		}
		older, newer = newer, older
		traces[2*j-1] = 2*s.meanDot(older, newer) - traces[1]
		traces[2*j] = 2*s.meanDot(newer, newer) - traces[0]
	}
	return traces, ctx.Err()
}

func (s *operator) meanDot(x, y kernel.Dense) (dot float64) {
	for i, value := range x.Data {
		dot += float64(value) * float64(y.Data[i])
	}
	return dot / probes
}

// passed returns Σ f(λ)² over the eigenvalues, for the f of a series.
func (d density) passed(series []float64) (count float64) {
	for i, a := range series {
		for j, b := range series {
			count += a * b * (d[i+j] + d[max(i-j, j-i)]) / 2
		}
	}
	return count
}
