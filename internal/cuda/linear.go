//go:build kerfcuda

package cuda

import (
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/backend"
)

// factor is a row-major matrix on the device, to be read as it is or transposed.
type factor struct {
	at         cu.DevicePtr
	rows, cols int // as read
	stride     int
	turn       blas.Transpose
}

func dense(at cu.DevicePtr, rows, cols int) factor { return factor{at, rows, cols, cols, blas.NoTrans} }

func (f factor) transposed() factor { return factor{f.at, f.cols, f.rows, f.stride, blas.Trans} }

// asSlice dresses a device address as the slice that the cuBLAS binding wants. It is never read.
func asSlice(at cu.DevicePtr) []float32 { return unsafe.Slice(*(**float32)(unsafe.Pointer(&at)), 1) }

// multiply sets out = a·b + keep·out, where keep is 0 or 1. cuBLAS is
// column-major, and so is asked for outᵀ = bᵀ·aᵀ.
func (d *Device) multiply(out cu.DevicePtr, a, b factor, keep float32) {
	switch {
	case a.rows == 0:
	case a.cols > 0:
		d.call("multiply", func() error {
			d.blas.Sgemm(b.turn, a.turn, b.cols, a.rows, a.cols, 1, asSlice(b.at), b.stride, asSlice(a.at), a.stride, keep, asSlice(out), b.cols)
			return d.blas.Err()
		})
	case keep == 0:
		d.zero(out, a.rows*b.cols)
	}
}

func (d *Device) zero(at cu.DevicePtr, count int) {
	if count > 0 {
		d.call("clear memory", func() error { return cu.MemsetD32Async(at, 0, int64(count), stream) })
	}
}

// Linear implements backend.Products.
func (d *Device) Linear(input backend.Matrix, rows int, w []float32) backend.Matrix {
	defer d.done(input)
	x := input.(*matrix)
	y := d.newMatrix(rows, len(w)/x.cols)
	if x.sparse != nil {
		d.multiplySparse(y.at, x, cut{rows: rows}, lend(d, w), y.cols)
	} else {
		d.multiply(y.at, dense(d.values(x), rows, x.cols), dense(lend(d, w), x.cols, y.cols), 0)
	}
	return y
}

// LinearGrad implements backend.Products.
func (d *Device) LinearGrad(input, gradient backend.Matrix, w, dw []float32) backend.Matrix {
	defer d.done(input, gradient)
	x, g := input.(*matrix), dense(d.values(gradient), gradient.Rows(), gradient.Cols())
	sums := d.scratch(len(dw))
	if x.sparse != nil {
		d.multiplySparse(sums, x, cut{rows: g.rows, transposed: true}, g.at, g.cols)
	} else {
		d.multiply(sums, dense(d.values(x), g.rows, x.cols).transposed(), g, 0)
	}
	download(d, dw, sums)
	if w == nil {
		d.wait()
		return nil
	}
	dx := d.newMatrix(g.rows, x.cols)
	d.multiply(dx.at, g, dense(lend(d, w), x.cols, g.cols).transposed(), 0)
	return dx
}
