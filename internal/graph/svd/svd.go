// Package svd finds the leading singular vectors of a sparse matrix, by subspace iteration with Chebyshev filters
// (Zhou, Saad, Tiago and Chelikowsky, J. Comput. Phys. 219, 2006). The result does not depend on the number of threads.
package svd

import (
	"context"
	"math"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/spread"
)

const (
	// rounds of filtering and orthonormalising leave the last vectors rough, and the others close.
	rounds = 4
	// mostGrowth bounds how far a filter may favour the first vector over the last, which float32 must still resolve.
	mostGrowth = 1e3
	mostDegree = 4
	// stripCols are filtered together. Columns do not mix, and a narrow strip finds more rows in the cache.
	stripCols = 32
	// negligible is an eigenvalue that may be rounding alone.
	negligible = 1e-5
)

// Matrix is sparse, and its singular values are at most 1.
type Matrix struct {
	Rows graph.Adjacency // with weights
	// RowKeys and ColumnKeys seed the iteration, so that it does not depend on the order of either.
	RowKeys, ColumnKeys []keyed.Key
}

// Leading returns the squares of a's largest singular values, descending, and its right singular vectors as
// columns. There are fewer than rank if the rest are zero.
func Leading(ctx context.Context, a Matrix, rank int) ([]float32, kernel.Dense, error) {
	transposed, _ := device.Reverse(a.Rows, len(a.ColumnKeys))
	// The iteration runs on the shorter side.
	onRows := filled(a.Rows) < filled(transposed)
	g, keys := gram{sparse(a.Rows), sparse(transposed)}, a.ColumnKeys
	if onRows {
		g, keys = gram{g.second, g.first}, a.RowKeys
	}
	rank = min(rank, filled(a.Rows), filled(transposed))
	if rank == 0 {
		return nil, kernel.Dense{Rows: len(a.ColumnKeys)}, nil
	}

	basis := g.noise(keys, rank)
	for round := range rounds {
		degree, cutoff := g.design(basis, round == rounds-1)
		g.filter(ctx, basis, basis, degree, cutoff)
		orthonormalise(ctx, basis)
	}
	// Rayleigh and Ritz: the eigenvectors of basisᵀ·G·basis turn the basis into singular vectors.
	image := newDense(basis.Rows, rank)
	g.filter(ctx, image, basis, 1, 0)
	values, rotation := eigen(ctx, symmetricProduct(ctx, basis, image))
	for len(values) > 0 && values[len(values)-1] < negligible {
		values = values[:len(values)-1]
	}
	if onRows { // v = aᵀ·u/σ
		for i := range rotation.Rows {
			for j, value := range values {
				rotation.Row(i)[j] /= float32(math.Sqrt(float64(value)))
			}
		}
	}
	multiply(ctx, basis, rotation, false)
	basis = basis.Columns(0, len(values))
	if onRows {
		basis = apply(g.first, basis)
	}
	return values, basis, ctx.Err()
}

// filled counts the rows that have an entry.
func filled(a graph.Adjacency) (count int) {
	for row := range a.Nodes() {
		count += min(len(a.SourcesOf(row)), 1)
	}
	return count
}

func sparse(a graph.Adjacency) kernel.Sparse {
	return kernel.Sparse{Offsets: a.Offsets, Indices: a.Sources, Values: a.Weights}
}

// apply returns a·x.
func apply(a kernel.Sparse, x kernel.Dense) kernel.Dense {
	product, kernels := newDense(a.Rows(), x.Cols), kernel.Best()
	spread.Over(product.Rows, tileRows, func(first, end int) {
		kernels.Gather(product.RowRange(first, end), a.RowRange(first, end), kernel.Sources{Own: x}, false)
	})
	return product
}

// gram is G = second·first, where each factor is the other's transpose.
type gram struct{ first, second kernel.Sparse }

// noise returns columns of random signs, with zeros in the rows that G lacks.
func (g gram) noise(keys []keyed.Key, cols int) kernel.Dense {
	x := newDense(len(keys), cols)
	spread.Over(x.Rows, tileRows, func(first, end int) {
		for i := first; i < end; i++ {
			if g.second.RowRange(i, i+1).Entries() == 0 {
				continue
			}
			bits, row := keys[i].Of(0), x.Row(i)
			for j := range row {
				row[j] = float32(int32(keyed.At(bits, int32(j)))>>31 | 1)
			}
		}
	})
	return x
}

// design returns the next filter. Its cutoff is the Rayleigh quotient of the last columns, which lies a little below
// the least eigenvalue that is wanted. The last filter is mild, so that one pass makes its result orthonormal.
func (g gram) design(basis kernel.Dense, last bool) (degree int, cutoff float64) {
	const tail = 4
	x := basis.Columns(max(basis.Cols-tail, 0), basis.Cols)
	cutoff = min(max(squares(apply(g.first, x))/max(squares(x), negligible), negligible), 0.9)
	// T[d](t) = cosh(d·acosh t), and the largest eigenvalue is at t = 2/cutoff − 1.
	degree = min(int(math.Acosh(mostGrowth)/math.Acosh(2/cutoff-1)), mostDegree)
	if last {
		degree = min(degree, 2)
	}
	return max(degree, 1), cutoff
}

func squares(x kernel.Dense) (sum float64) {
	for i := range x.Rows {
		for _, value := range x.Row(i) {
			sum += float64(value) * float64(value)
		}
	}
	return sum
}

// filter sets out to a multiple of T[degree](2G/cutoff − 1)·x: small for the eigenvalues below cutoff, and growing fast
// above it. With m = cutoff/2, y[j] = mʲ·T[j]·x obeys y[1] = (G − m)·x and y[j+1] = 2·(G − m)·y[j] − m²·y[j−1].
func (g gram) filter(ctx context.Context, out, x kernel.Dense, degree int, cutoff float64) {
	kernels, m := kernel.Best(), float32(cutoff/2)
	spread.Each(ctx, (x.Cols+stripCols-1)/stripCols, func() func(int) {
		older, newer, next := newStrip(x.Rows), newStrip(x.Rows), newStrip(x.Rows)
		across := newStrip(g.first.Rows())
		return func(strip int) {
			first, end := strip*stripCols, min((strip+1)*stripCols, x.Cols)
			copyRows(newer, x.Columns(first, end))
			for j := range degree {
				kernels.Gather(across, g.first, kernel.Sources{Own: newer}, false)
				kernels.Gather(next, g.second, kernel.Sources{Own: across}, false)
				kernels.Combine(next, next, newer, perColumn(1), perColumn(-m), perColumn(0))
				if j > 0 {
					kernels.Combine(next, next, older, perColumn(2), perColumn(-m*m), perColumn(0))
				}
				older, newer, next = newer, next, older
			}
			copyRows(out.Columns(first, end), newer)
		}
	})
}

func newStrip(rows int) kernel.Dense {
	return kernel.NewDense(make([]float32, rows*stripCols+kernel.Slack), rows, stripCols)
}

func perColumn(value float32) []float32 {
	values := make([]float32, stripCols)
	for j := range values {
		values[j] = value
	}
	return values
}
