package svd

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// A product works on so many rows and columns at a time, which stay in the cache.
const (
	tileRows = 192
	tileCols = 96
)

// newDense returns zeros. Its rows are padded, since those that lie a power of two apart evict each other from the cache.
func newDense(rows, cols int) kernel.Dense {
	stride := (cols+kernel.Slack-1)/kernel.Slack | 1
	stride *= kernel.Slack
	return kernel.Dense{Data: pages.Make[float32](rows*stride + kernel.Slack), Rows: rows, Cols: cols, Stride: stride}
}

func copyRows(dst, src kernel.Dense) {
	for i := range dst.Rows {
		copy(dst.Row(i), src.Row(i))
	}
}

// symmetricProduct returns xᵀ·y, of which it computes only the upper half.
func symmetricProduct(ctx context.Context, x, y kernel.Dense) kernel.Dense {
	n, kernels := x.Cols, kernel.Best()
	product := newDense(n, n)
	spread.Each(ctx, (n+tileCols-1)/tileCols, func() func(int) {
		room := make([]float32, kernel.PackedLen(tileRows, tileCols))
		return func(index int) {
			end := n - index*tileCols // the longest first
			first := max(end-tileCols, 0)
			for from := 0; from < x.Rows; from += tileRows {
				to := min(from+tileRows, x.Rows)
				panels := kernels.PackForDense(room, y.RowRange(from, to).Columns(first, end))
				for top := 0; top < end; top += tileCols {
					bottom := min(top+tileCols, end)
					tile := product.RowRange(top, bottom).Columns(first, end)
					kernels.MultiplyTransposed(tile, x.RowRange(from, to).Columns(top, bottom), panels, true)
				}
			}
		}
	})
	for i := range n {
		for j := range i {
			product.Row(i)[j] = product.Row(j)[i]
		}
	}
	return product
}

// multiply sets x = x·w for a square w. upper says that w is zero below its diagonal.
func multiply(ctx context.Context, x, w kernel.Dense, upper bool) {
	n, kernels := x.Cols, kernel.Best()
	var panels []kernel.Panels
	depth := func(end int) int {
		if upper {
			return end
		}
		return n
	}
	for first := 0; first < n; first += tileCols {
		end := min(first+tileCols, n)
		room := make([]float32, kernel.PackedLen(depth(end), end-first))
		panels = append(panels, kernels.PackForDense(room, w.RowRange(0, depth(end)).Columns(first, end)))
	}
	spread.Each(ctx, (x.Rows+tileRows-1)/tileRows, func() func(int) {
		product := newDense(tileRows, n)
		return func(index int) {
			tile := x.RowRange(index*tileRows, min((index+1)*tileRows, x.Rows))
			for i, panel := range panels {
				first, end := i*tileCols, min((i+1)*tileCols, n)
				kernels.Multiply(product.RowRange(0, tile.Rows).Columns(first, end), tile.Columns(0, depth(end)), panel, false)
			}
			copyRows(tile, product)
		}
	})
}

// orthonormalise sets x = x·L⁻ᵀ, where L·Lᵀ is xᵀ·x with its diagonal raised just enough to outweigh rounding
// (Fukaya et al., "Shifted Cholesky QR", SIAM J. Sci. Comput. 42, 2020). A column that depends on the others comes out short.
func orthonormalise(ctx context.Context, x kernel.Dense) {
	products := symmetricProduct(ctx, x, x)
	var lower [][]float64
	for shift := 1e-6; lower == nil; shift *= 10 {
		if ctx.Err() != nil || shift > 1 {
			return
		}
		lower = cholesky(products, shift)
	}
	inverse := newDense(x.Cols, x.Cols)
	spread.Each(ctx, x.Cols, func() func(int) {
		solution := make([]float64, x.Cols)
		return func(j int) { // column j of L⁻¹
			for i := j; i < x.Cols; i++ {
				solution[i] = -dot(lower[i][j:i], solution[j:i]) / lower[i][i]
				if i == j {
					solution[i] = 1 / lower[i][i]
				}
				inverse.Row(j)[i] = float32(solution[i])
			}
		}
	})
	multiply(ctx, x, inverse, true)
}

// cholesky returns the rows of L for a + shift·diag(a), or nil if that is not clearly positive definite.
func cholesky(a kernel.Dense, shift float64) [][]float64 {
	const tiny = 1e-30 // keeps a column of zeros as it is
	lower := make([][]float64, a.Rows)
	for i := range lower {
		row := make([]float64, i+1)
		for j := range i {
			row[j] = (float64(a.Row(i)[j]) - dot(row[:j], lower[j])) / lower[j][j]
		}
		diagonal := float64(a.Row(i)[i]) + tiny
		pivot := diagonal*(1+shift) - dot(row[:i], row)
		if !(pivot > diagonal*shift/2) {
			return nil
		}
		row[i], lower[i] = math.Sqrt(pivot), row
	}
	return lower
}

// dot goes as far as x does. Its four sums do not wait for each other.
func dot(x, y []float64) float64 {
	var a, b, c, d float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		a, b, c, d = a+x[0]*y[0], b+x[1]*y[1], c+x[2]*y[2], d+x[3]*y[3]
	}
	for i, value := range x {
		a += value * y[i]
	}
	return a + b + c + d
}

// eigen returns the eigenvalues of a positive semi-definite matrix, descending, and its eigenvectors as columns. It turns
// pairs of a's rows until all are orthogonal, which leaves an eigenvalue times its vector in each (one-sided Jacobi;
// de Rijk, SIAM J. Sci. Stat. Comput. 10, 1989).
func eigen(ctx context.Context, a kernel.Dense) ([]float32, kernel.Dense) {
	const mostSweeps, orthogonal = 20, 1e-4
	n, kernels := a.Rows, kernel.Best()
	row := func(i int32) kernel.Dense { return kernel.NewDense(a.Row(int(i)), 1, n) }
	sums := make([]float64, 2)
	product := func(i, j int32) float64 {
		kernels.RowSums(sums, sums[1:], row(i), row(j))
		return sums[1]
	}
	factors := make([]float32, 3)
	combine := func(i, j int32, ofI, ofJ float64) {
		factors[0], factors[1] = float32(ofI), float32(ofJ)
		kernels.CombineRows(row(i), row(i), row(j), factors, factors[1:], factors[2:])
	}
	order, lengths := graph.Span(0, n), make([]float64, n) // squared
	measure := func() {
		for _, i := range order {
			lengths[i] = product(i, i)
		}
		slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(lengths[j], lengths[i]) })
	}

	measure()
	for sweep, turned := 0, true; turned && sweep < mostSweeps && ctx.Err() == nil; sweep++ {
		turned = false
		for at, i := range order {
			for _, j := range order[at+1:] {
				p := product(i, j)
				if p*p <= orthogonal*orthogonal*lengths[i]*lengths[j] || max(lengths[i], lengths[j]) < negligible*negligible {
					continue
				}
				zeta := (lengths[j] - lengths[i]) / (2 * p)
				tangent := math.Copysign(1, zeta) / (math.Abs(zeta) + math.Sqrt(1+zeta*zeta))
				cosine := 1 / math.Sqrt(1+tangent*tangent)
				combine(i, j, cosine, -tangent*cosine)
				combine(j, i, 1/cosine, tangent) // in terms of the new row i
				lengths[i], lengths[j], turned = lengths[i]-tangent*p, lengths[j]+tangent*p, true
			}
		}
		measure()
	}

	values, vectors := make([]float32, n), newDense(n, n)
	for column, i := range order {
		values[column] = float32(math.Sqrt(lengths[i]))
		for j, value := range a.Row(int(i)) {
			vectors.Row(j)[column] = value / max(values[column], negligible)
		}
	}
	return values, vectors
}
