// Package kernel holds the inner loops of training and inference. Each exists
// in plain Go and, for the instruction sets that pay, in assembly. The exported
// methods check sizes; indices inside a Sparse are the caller's to get right.
package kernel

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

import "fmt"

// Set is the kernels for one instruction set.
type Set struct {
	Name string

	// lanes is the floats in a vector. The widths are the most columns that
	// one call of gemm, of productNear and of the other sparse kernels covers.
	lanes, gemmWidth, nearWidth, farWidth int

	gemm      func(c []float32, cStride int, a []float32, aRow, aStep int, panel []float32, rows, depth, cols, accumulate int)
	pack      func(panel, src []float32, stride, rows, cols int)
	transpose func(dst []float32, dstStride int, src []float32, srcStride, blocks int)
	compress  func(offsets, indices []int32, values, src []float32, stride, rows, cols int)

	markNonzeros    func(mask []uint8, row []float32)
	compact, expand maskedKernel

	productNear, productFar, dotsNear, dotsFar sparseKernel
	maxima, countMatches, payMatches           sparseKernel

	add, maximum, divide func(dst, x, y []float32, rows, cols int)
	adam                 func(w, grad, mean, square, constants []float32, rows, cols int)
	affine               func(dst, x, a, c []float32, rows, cols int)
	combine, combineRows func(dst, x, y, a, b, c []float32, rows, cols int)
	columnSums, rowSums  func(sums, dots []float64, x, y []float32, rows, cols int)

	activations [activationCount]activationKernel
	softmax     func(values []float32, offsets []int32, segments int)

	coefficients, scoreGradients attentionKernel
}

type (
	sparseKernel     = func(dense []float32, denseStride, rows int, offsets, indices []int32, values, own, halo []float32, split, stride, cols, accumulate int)
	activationKernel = func(dst, x, grad []float32, rows, cols int, rowBits []uint32, threshold int, scale float32)
)

// Sets returns the sets that this machine can run, the fastest first and the
// portable one last.
func Sets() []*Set { return append(accelerated(), portable()) }

// Best returns the fastest set that this machine can run.
func Best() *Set { return Sets()[0] }

// Dense is a row-major matrix whose rows start Stride floats apart.
type Dense struct {
	Data               []float32
	Rows, Cols, Stride int
}

// NewDense views the start of data as a matrix without gaps.
func NewDense(data []float32, rows, cols int) Dense {
	return Dense{Data: data[:rows*cols], Rows: rows, Cols: cols, Stride: cols}
}

// Row returns row i.
func (d Dense) Row(i int) []float32 { return d.Data[i*d.Stride:][:d.Cols] }

// RowRange views the rows from first up to end.
func (d Dense) RowRange(first, end int) Dense {
	d.Data, d.Rows = d.Data[min(first*d.Stride, len(d.Data)):min(end*d.Stride, len(d.Data))], end-first
	return d
}

// Columns views the columns from first up to end.
func (d Dense) Columns(first, end int) Dense {
	d.Data, d.Cols = d.Data[min(first, len(d.Data)):], end-first
	return d
}

func (d Dense) empty() bool { return d.Rows == 0 || d.Cols == 0 }

// require panics unless d has the given shape and its data covers that.
func (d Dense) require(rows, cols int) {
	if d.Rows != rows || d.Cols != cols || !d.empty() && (d.Stride < cols || len(d.Data) < (rows-1)*d.Stride+cols) {
		panic(fmt.Sprintf("kernel: need %d×%d, have %d×%d with stride %d in %d floats", rows, cols, d.Rows, d.Cols, d.Stride, len(d.Data)))
	}
}

// Sparse is compressed rows. Offsets need not start at 0, so a range of rows
// shares Indices and Values with the whole.
type Sparse struct {
	Offsets, Indices []int32
	Values           []float32
}

// Rows returns the number of rows.
func (s Sparse) Rows() int { return len(s.Offsets) - 1 }

// RowRange views the rows from first up to end.
func (s Sparse) RowRange(first, end int) Sparse {
	s.Offsets = s.Offsets[first : end+1]
	return s
}

// Entries returns the number of stored values.
func (s Sparse) Entries() int { return int(s.Offsets[s.Rows()] - s.Offsets[0]) }

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}
