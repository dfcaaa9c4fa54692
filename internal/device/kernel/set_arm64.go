//go:build !noasm

package kernel

// The dense kernel fills a tile of 4 rows by 16 columns. The sparse one holds
// a row of up to 32 columns in 8 registers of 4.
const (
	neonRows, neonCols = 4, 16
	neonLanes          = 4
	neonSparseCols     = 32
)

// accelerated has the two products in NEON, which every arm64 processor has.
func accelerated() []*Set {
	set := portable()
	// Panels are padded to a whole tile, so that the dense kernel has one width.
	set.Name, set.lanes, set.pack = "NEON", neonCols, packGo(neonCols)
	set.gemm, set.gemmWidth = gemmNEON, neonCols
	set.productNear, set.nearWidth = near(productNEON), neonSparseCols
	set.productFar, set.farWidth = productNEON, neonSparseCols
	return []*Set{set}
}

// tileNEON sets a tile of c to a·panel, or adds that to it. Strides count floats, and depth is at least 1.
//
//go:noescape
func tileNEON(c *float32, cStride int, a *float32, aRow, aStep int, panel *float32, depth, accumulate int)

// sparseRowsNEON is productGo for 4 to 32 columns and at least one row.
//
//go:noescape
func sparseRowsNEON(dense []float32, denseStride, rows int, offsets, indices []int32, values, own, halo []float32, split, stride, cols, accumulate int)

func gemmNEON(c []float32, cStride int, a []float32, aRow, aStep int, panel []float32, rows, depth, cols, accumulate int) {
	var tile [neonRows * neonCols]float32
	for i := 0; i < rows; {
		height, step := neonRows, aRow
		if rows-i < neonRows { // a last row is computed four times over
			height, step = 1, 0
		}
		if height == neonRows && cols == neonCols {
			tileNEON(&c[i*cStride], cStride, &a[i*aRow], step, aStep, &panel[0], depth, accumulate)
			i += height
			continue
		}
		for r := 0; r < height && accumulate != 0; r++ {
			copy(tile[r*neonCols:], c[(i+r)*cStride:][:cols])
		}
		tileNEON(&tile[0], neonCols, &a[i*aRow], step, aStep, &panel[0], depth, accumulate)
		for r := range height {
			copy(c[(i+r)*cStride:][:cols], tile[r*neonCols:])
		}
		i += height
	}
}

func productNEON(dense []float32, denseStride, rows int, offsets, indices []int32, values, own, halo []float32, split, stride, cols, accumulate int) {
	product := sparseRowsNEON
	if cols < neonLanes {
		product = productGo
	}
	product(dense, denseStride, rows, offsets, indices, values, own, halo, split, stride, cols, accumulate)
}
