//go:build kerfcuda

package cuda

import (
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gorgonia.org/cu"
)

// These mirror kernels/product.cuh.
const (
	tileRows, panelColumns = 128, 64
	chunkDepth             = 32
	tileThreads            = 384
	panelSharedBytes       = 2 * 2 * chunkDepth * panelColumns * 4 // two buffers of high and low parts
)

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// onTensorCores says whether kernels/product.cuh takes a product of x with a
// matrix of cols columns, and does the work on x that the product cannot.
func (d *Device) onTensorCores(x *matrix, cols int) bool {
	fit := d.card.Hopper && x.cols%4 == 0 && cols%4 == 0
	if !fit || x.gate != null {
		d.plain(x)
	}
	return fit
}

// multiply sets out = x[:rows]·right, or adds that to out.
func (d *Device) multiply(out cu.DevicePtr, x *matrix, right cu.DevicePtr, rows, cols int, adding bool) {
	switch {
	case rows == 0:
	case d.onTensorCores(x, cols):
		d.launchTiles("multiply", rows, cols, 1, x.cols, x.cols, out, x.arguments(), right, adding, null, null)
	default:
		d.sgemm(out, x, blas.NoTrans, right, rows, cols, x.cols, adding)
	}
}

// sumOfProducts returns x + y from one kernel, which saves writing and reading x, or nil if no kernel can.
func (d *Device) sumOfProducts(x, y *matrix) *matrix {
	if x.product == nil || y.product == nil || x.rows != y.rows || x.rows == 0 {
		return nil
	}
	a, b := x.product.left, y.product.left
	if a.pending != (pending{}) || b.pending != (pending{}) || a.cols != b.cols || !d.onTensorCores(a, x.cols) {
		return nil
	}
	sum := d.newMatrix(x.rows, x.cols)
	d.launchTiles("multiply", x.rows, x.cols, 1, a.cols, a.cols, sum.at, a.arguments(), x.product.right.at, false, b.at, y.product.right.at)
	return sum
}

// multiplyTransposed sets out = x[:rows]ᵀ·right.
func (d *Device) multiplyTransposed(out cu.DevicePtr, x *matrix, right cu.DevicePtr, rows, cols int) {
	switch count := x.cols * cols; {
	case rows == 0:
		d.zero(out, count)
	case d.onTensorCores(x, cols):
		// The result has few tiles, so the rows are cut into slabs until every multiprocessor has work.
		wanted := max(1, d.multiprocessors/tilesOf(x.cols, cols))
		slabRows := max(ceilDiv(rows, wanted*chunkDepth)*chunkDepth, tileRows)
		slabs := ceilDiv(rows, slabRows)
		sums := d.scratch(slabs * count)
		d.launchTiles("multiplyTransposed", x.cols, cols, slabs, rows, slabRows, sums, x.arguments(), right, false, null, null)
		d.launch("foldSlabs", byItem(count), out, sums, slabs)
	default:
		d.sgemm(out, x, blas.Trans, right, x.cols, cols, rows, false)
	}
}

func tilesOf(rows, cols int) int { return ceilDiv(rows, tileRows) * ceilDiv(cols, 2*panelColumns) }

// launchTiles starts a block on each multiprocessor, which takes tile after tile.
func (d *Device) launchTiles(kernel string, rows, cols, slabs int, arguments ...any) {
	width, panels := "Wide", 2
	if cols <= panelColumns {
		width, panels = "Narrow", 1
	}
	tiles := slabs * tilesOf(rows, cols)
	d.launchBlocks(kernel+width, min(tiles, d.multiprocessors), tileThreads, 1, panels*panelSharedBytes, tiles, rows, cols, arguments)
}

// sgemm asks cuBLAS, which is column-major, for outᵀ = rightᵀ·turn(x)ᵀ.
func (d *Device) sgemm(out cu.DevicePtr, x *matrix, turn blas.Transpose, right cu.DevicePtr, rows, cols, depth int, add bool) {
	var keep float32
	if add {
		keep = 1
	}
	d.call("multiply", func() error {
		d.blas.Sgemm(blas.NoTrans, turn, cols, rows, depth, 1, asSlice(right), cols, asSlice(x.at), x.cols, keep, asSlice(out), cols)
		return d.blas.Err()
	})
}

// asSlice dresses a device address as the slice that the cuBLAS binding wants. It is never read.
func asSlice(at cu.DevicePtr) []float32 { return unsafe.Slice(*(**float32)(unsafe.Pointer(&at)), 1) }

func (d *Device) zero(at cu.DevicePtr, count int) { d.set(at, 0, count) }

// set gives count words the same bits.
func (d *Device) set(at cu.DevicePtr, bits uint32, count int) {
	if count > 0 {
		d.call("set memory", func() error { return cu.MemsetD32Async(at, uint(bits), int64(count), stream) })
	}
}
