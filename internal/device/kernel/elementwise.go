package kernel

// The matrices of this file have no gaps between rows, and dst may be an input.

// sameShape checks that all matrices are shaped as the first, and reports whether they hold anything.
func sameShape(matrices ...Dense) bool {
	for _, m := range matrices {
		m.require(matrices[0].Rows, matrices[0].Cols)
		if m.Stride != m.Cols {
			panic("kernel: a matrix has gaps between its rows")
		}
	}
	return !matrices[0].empty()
}

func flat(kernel func(dst, x, y []float32, rows, cols int), dst, x, y []float32) {
	if n := len(dst); n > 0 {
		kernel(dst, x[:n], y[:n], 1, n)
	}
}

// Add sets dst = x + y.
func (s *Set) Add(dst, x, y []float32) { flat(s.add, dst, x, y) }

// Maximum sets dst = max(x, y).
func (s *Set) Maximum(dst, x, y []float32) { flat(s.maximum, dst, x, y) }

// Divide sets dst = x / max(y, 1).
func (s *Set) Divide(dst, x, y []float32) { flat(s.divide, dst, x, y) }

// Affine sets dst = x·a + c, with a coefficient per column.
func (s *Set) Affine(dst, x Dense, a, c []float32) {
	if sameShape(dst, x) {
		s.affine(dst.Data, x.Data, a[:dst.Cols], c[:dst.Cols], dst.Rows, dst.Cols)
	}
}

// Combine sets dst = x·a + y·b + c, with a coefficient per column.
func (s *Set) Combine(dst, x, y Dense, a, b, c []float32) {
	if sameShape(dst, x, y) {
		s.combine(dst.Data, x.Data, y.Data, a[:dst.Cols], b[:dst.Cols], c[:dst.Cols], dst.Rows, dst.Cols)
	}
}

// CombineRows sets dst = x·a + y·b + c, with a coefficient per row.
func (s *Set) CombineRows(dst, x, y Dense, a, b, c []float32) {
	if sameShape(dst, x, y) {
		s.combineRows(dst.Data, x.Data, y.Data, a[:dst.Rows], b[:dst.Rows], c[:dst.Rows], dst.Rows, dst.Cols)
	}
}

// ColumnSums adds each column's Σ x to sums and its Σ x·y to dots. Both need Slack.
func (s *Set) ColumnSums(sums, dots []float64, x, y Dense) {
	if sameShape(x, y) {
		s.columnSums(sums[:x.Cols+Slack], dots[:x.Cols+Slack], x.Data, y.Data, x.Rows, x.Cols)
	}
}

// RowSums sets sums to each row's Σ x and dots to its Σ x·y.
func (s *Set) RowSums(sums, dots []float64, x, y Dense) {
	if sameShape(x, y) {
		s.rowSums(sums[:x.Rows], dots[:x.Rows], x.Data, y.Data, x.Rows, x.Cols)
	}
}

// Activation is a function of x, or the product of grad and its derivative at x.
type Activation uint8

// The activations.
const (
	Identity Activation = iota
	ReLU
	ReLUGrad
	ELU
	ELUGrad
	activationCount
)

// Mask drops the value at (i, j) when keyed.At(RowBits[i], j)>>1 < Threshold,
// and multiplies the others by Scale. The zero Mask changes nothing.
type Mask struct {
	RowBits   []uint32
	Threshold uint32
	Scale     float32
}

// Activate sets dst = mask(f(x, grad)).
func (s *Set) Activate(dst, x, grad Dense, f Activation, mask Mask) {
	if mask.Threshold != 0 {
		mask.RowBits = mask.RowBits[:dst.Rows]
	}
	if sameShape(dst, x, grad) {
		s.activations[f](dst.Data, x.Data, grad.Data, dst.Rows, dst.Cols, mask.RowBits, int(mask.Threshold), mask.Scale)
	}
}

// Softmax replaces each segment values[offsets[i]:offsets[i+1]] by its softmax.
func (s *Set) Softmax(values []float32, offsets []int32) {
	if segments := len(offsets) - 1; segments > 0 {
		s.softmax(values[:offsets[segments]], offsets, segments)
	}
}
