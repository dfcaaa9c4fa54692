//go:build !noasm

#include "textflag.h"

#define ZERO(a, b, c, d) \
	VMOVI $0, a.B16; \
	VMOVI $0, b.B16; \
	VMOVI $0, c.B16; \
	VMOVI $0, d.B16

// Adds factor times the panel's row, V0 to V3, to one row of the tile.
#define ADD_ROW(factor, a, b, c, d) \
	VFMLA factor.S4, V0.S4, a.S4; \
	VFMLA factor.S4, V1.S4, b.S4; \
	VFMLA factor.S4, V2.S4, c.S4; \
	VFMLA factor.S4, V3.S4, d.S4

// func tileNEON(c *float32, cStride int, a *float32, aRow, aStep int, panel *float32, depth, accumulate int)
//
// V16 to V31 hold the tile. R0 to R3 point at its rows in c, and R4 to R7 into the rows of a.
TEXT ·tileNEON(SB), NOSPLIT, $0-64
	MOVD c+0(FP), R0
	MOVD cStride+8(FP), R8
	ADD  R8<<2, R0, R1
	ADD  R8<<2, R1, R2
	ADD  R8<<2, R2, R3
	MOVD a+16(FP), R4
	MOVD aRow+24(FP), R8
	ADD  R8<<2, R4, R5
	ADD  R8<<2, R5, R6
	ADD  R8<<2, R6, R7
	MOVD aStep+32(FP), R8
	LSL  $2, R8
	MOVD panel+40(FP), R9
	MOVD depth+48(FP), R10
	MOVD accumulate+56(FP), R11
	CBNZ R11, load
	ZERO(V16, V17, V18, V19)
	ZERO(V20, V21, V22, V23)
	ZERO(V24, V25, V26, V27)
	ZERO(V28, V29, V30, V31)
	B    step

load:
	VLD1 (R0), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1 (R1), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD1 (R2), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD1 (R3), [V28.S4, V29.S4, V30.S4, V31.S4]

step:
	VLD1.P  64(R9), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1R.P (R4)(R8), [V4.S4]
	VLD1R.P (R5)(R8), [V5.S4]
	VLD1R.P (R6)(R8), [V6.S4]
	VLD1R.P (R7)(R8), [V7.S4]
	ADD_ROW(V4, V16, V17, V18, V19)
	ADD_ROW(V5, V20, V21, V22, V23)
	ADD_ROW(V6, V24, V25, V26, V27)
	ADD_ROW(V7, V28, V29, V30, V31)
	SUBS    $1, R10
	BNE     step

	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R0)
	VST1 [V20.S4, V21.S4, V22.S4, V23.S4], (R1)
	VST1 [V24.S4, V25.S4, V26.S4, V27.S4], (R2)
	VST1 [V28.S4, V29.S4, V30.S4, V31.S4], (R3)
	RET

// Sets gap to the bytes from one vector of a row to the next, of the R11 that are left.
#define GAP(gap) \
	MOVD $16, gap; \
	CMP  R11, gap; \
	CSEL LT, gap, R11, gap; \
	SUB  gap, R11

// Loads the row at R14.
#define LOAD_ROW(a, b, c, d, e, f, g, h) \
	VLD1.P (R14)(R19), [a.S4]; \
	VLD1.P (R14)(R20), [b.S4]; \
	VLD1.P (R14)(R21), [c.S4]; \
	VLD1.P (R14)(R22), [d.S4]; \
	VLD1.P (R14)(R23), [e.S4]; \
	VLD1.P (R14)(R24), [f.S4]; \
	VLD1.P (R14)(R25), [g.S4]; \
	VLD1   (R14), [h.S4]

// func sparseRowsNEON(dense []float32, denseStride, rows int, offsets, indices []int32, values, own, halo []float32, split, stride, cols, accumulate int)
//
// V16 to V23 hold a row of the result. In a narrower row the last vectors
// overlap and compute the same values, so no width needs a tail.
TEXT ·sparseRowsNEON(SB), NOSPLIT, $0-192
	MOVD dense_base+0(FP), R0
	MOVD denseStride+24(FP), R1
	MOVD rows+32(FP), R2
	MOVD offsets_base+40(FP), R3
	MOVD indices_base+64(FP), R4
	MOVD values_base+88(FP), R5
	MOVD own_base+112(FP), R6
	MOVD halo_base+136(FP), R7
	MOVD split+160(FP), R8
	MOVD stride+168(FP), R9
	MOVD cols+176(FP), R11
	MOVD accumulate+184(FP), R10
	LSL  $2, R9
	MSUB R8, R7, R9, R7 // so that a source's number finds its row in the halo too
	SUB  $4, R11
	LSL  $2, R11
	GAP(R19)
	GAP(R20)
	GAP(R21)
	GAP(R22)
	GAP(R23)
	GAP(R24)
	GAP(R25)
	MOVW (R3), R11
	ADD  R11<<2, R4
	ADD  R11<<2, R5

row:
	MOVW.P 4(R3), R11
	MOVW   (R3), R12
	SUB    R11, R12 // the entries left in this row
	ZERO(V16, V17, V18, V19)
	ZERO(V20, V21, V22, V23)
	CBZ    R10, begin
	MOVD   R0, R14
	LOAD_ROW(V16, V17, V18, V19, V20, V21, V22, V23)

begin:
	CBZ R12, store

entry:
	MOVW.P  4(R4), R13
	VLD1R.P 4(R5), [V8.S4]
	CMP     R8, R13
	CSEL    LT, R6, R7, R14
	MADD    R13, R14, R9, R14
	LOAD_ROW(V0, V1, V2, V3, V4, V5, V6, V7)
	ADD_ROW(V8, V16, V17, V18, V19)
	VFMLA   V8.S4, V4.S4, V20.S4
	VFMLA   V8.S4, V5.S4, V21.S4
	VFMLA   V8.S4, V6.S4, V22.S4
	VFMLA   V8.S4, V7.S4, V23.S4
	SUBS    $1, R12
	BNE     entry

store:
	MOVD   R0, R14
	VST1.P [V16.S4], (R14)(R19)
	VST1.P [V17.S4], (R14)(R20)
	VST1.P [V18.S4], (R14)(R21)
	VST1.P [V19.S4], (R14)(R22)
	VST1.P [V20.S4], (R14)(R23)
	VST1.P [V21.S4], (R14)(R24)
	VST1.P [V22.S4], (R14)(R25)
	VST1   [V23.S4], (R14)
	ADD    R1<<2, R0
	SUBS   $1, R2
	BNE    row
	RET
