package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// gemmRows is the height of the block of c that stays in registers.
const gemmRows = 6

func (s isa) gemm() {
	s.function("gemm", "(c []float32, cStride int, a []float32, aRow, aStep int, panel []float32, rows, depth, cols, accumulate int)")
	s.byWidth(s.gemmVectors, func(s isa, vectors int) {
		c, a, left := base("c"), base("a"), integer("rows")
		// A narrow product would wait for memory, so it asks for the tile after a as it goes.
		var next reg.Register
		if vectors < s.gemmVectors {
			next = inBytes("depth")
			IMULQ(left, next)
			ADDQ(a, next)
		}
		block := newLabel("block")
		here(block)
		s.gemmBlock(vectors, c, a, left, next)
		for _, step := range []struct {
			pointer reg.Register
			stride  string
		}{{c, "cStride"}, {a, "aRow"}} {
			skip := GP64()
			IMUL3Q(U8(4*gemmRows), integer(step.stride), skip)
			ADDQ(skip, step.pointer)
		}
		SUBQ(U8(gemmRows), left)
		JG(block)
	})
}

// gemmBlock computes min(left, gemmRows) rows. Rows past left repeat the first
// row of a and are not stored.
func (s isa) gemmBlock(vectors int, c, a, left, next reg.Register) {
	eachRowOfC := func(body func(row int, at Mem)) {
		pointer, stride, done := clone(c), inBytes("cStride"), newLabel("rows")
		for row := range gemmRows {
			if row > 0 {
				CMPQ(left, U8(row))
				JLE(done)
				ADDQ(stride, pointer)
			}
			body(row, Mem{Base: pointer})
		}
		here(done)
	}
	sums := gemmRows * vectors
	for i := range sums {
		s.zero(s.vec(i))
	}
	// Results often go to memory that is not cached; ask for it before the long loop.
	eachRowOfC(func(_ int, at Mem) { s.prefetch(at, vectors) })
	unlessZero(onStack("accumulate"), func() {
		eachRowOfC(func(row int, at Mem) { s.loadRow(at, row*vectors, vectors) })
	})

	rowsOfA, stride := []reg.Register{a}, inBytes("aRow")
	for row := 1; row < gemmRows; row++ {
		pointer := GP64()
		LEAQ(Mem{Base: rowsOfA[row-1], Index: stride, Scale: 1}, pointer)
		CMPQ(left, U8(row))
		CMOVQLE(a, pointer)
		rowsOfA = append(rowsOfA, pointer)
	}
	panel, offset := base("panel"), zeroed()
	repeat(integer("depth"), func() {
		for v := range vectors {
			VMOVUPS(Mem{Base: panel, Disp: v * s.bytes()}, s.vec(sums+v))
		}
		for row, pointer := range rowsOfA {
			factor := s.vec(sums + vectors)
			VBROADCASTSS(Mem{Base: pointer, Index: offset, Scale: 4}, factor)
			for v := range vectors {
				VFMADD231PS(s.vec(sums+v), factor, s.vec(row*vectors+v))
			}
		}
		ADDQ(U32(vectors*s.bytes()), panel)
		ADDQ(onStack("aStep"), offset)
		if next != nil {
			s.prefetch(Mem{Base: next}, 1)
			ADDQ(U8(4*gemmRows), next)
		}
	})
	eachRowOfC(func(row int, at Mem) { s.storeRow(row*vectors, vectors, at, onStack("cols")) })
}

func (s isa) pack() {
	s.function("pack", "(panel, src []float32, stride, rows, cols int)")
	s.byWidth(s.farVectors, func(s isa, vectors int) {
		panel, src, stride := base("panel"), base("src"), inBytes("stride")
		repeat(integer("rows"), func() {
			s.loadRow(Mem{Base: src}, 0, vectors)
			for v := range vectors {
				VMOVUPS(s.vec(v), Mem{Base: panel, Disp: v * s.bytes()})
			}
			ADDQ(stride, src)
			ADDQ(U32(vectors*s.bytes()), panel)
		})
	})
}

// transpose turns a strip of eight rows, in blocks of eight columns. Both sets use it.
func transpose() {
	avx2.function("transpose", "(dst []float32, dstStride int, src []float32, srcStride, blocks int)")
	dst, dstStride, src, srcStride := base("dst"), inBytes("dstStride"), base("src"), inBytes("srcStride")
	repeat(integer("blocks"), func() {
		// Vectors i and 4+i take the left and right halves of rows i and i+4.
		upper, lower := clone(src), GP64()
		LEAQ(Mem{Base: src, Index: srcStride, Scale: 4}, lower)
		for i := range 4 {
			for half := range 2 {
				VMOVUPS(Mem{Base: upper, Disp: 16 * half}, xmm(4*half+i))
				VINSERTF128(U8(1), Mem{Base: lower, Disp: 16 * half}, ymm(4*half+i), ymm(4*half+i))
			}
			ADDQ(srcStride, upper)
			ADDQ(srcStride, lower)
		}
		for first := 0; first < 8; first += 4 {
			VUNPCKLPS(ymm(first+1), ymm(first), ymm(8))
			VUNPCKHPS(ymm(first+1), ymm(first), ymm(9))
			VUNPCKLPS(ymm(first+3), ymm(first+2), ymm(10))
			VUNPCKHPS(ymm(first+3), ymm(first+2), ymm(11))
			for column := range 4 {
				VSHUFPS(U8([]int{0x44, 0xee}[column%2]), ymm(10+column/2), ymm(8+column/2), ymm(12))
				VMOVUPS(ymm(12), Mem{Base: dst})
				ADDQ(dstStride, dst)
			}
		}
		ADDQ(U8(32), src)
	})
	finish()
}
