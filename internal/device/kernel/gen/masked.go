package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// masked writes the kernels for rows without their zeros. A mask has a byte for eight floats, so AVX2 serves both sets.
func masked() {
	markNonzeros()
	compact()
	expand()
}

// eachMaskByte emits body for each byte of the parameter mask, and the vector of the parameter row that it stands for.
func eachMaskByte(body func(mask, row Mem)) {
	mask, row := base("mask"), base("row")
	repeat(Load(Param("mask").Len(), GP64()), func() {
		body(Mem{Base: mask}, Mem{Base: row})
		INCQ(mask)
		ADDQ(U8(avx2.bytes()), row)
	})
}

// eachRun is eachMaskByte with the byte's entry in a table of lane orders, and the next of the parameter values.
// It returns how many of those there were.
func eachRun(orders Mem, body func(order, values, row Mem)) {
	values, count, table := base("values"), zeroed(), GP64()
	LEAQ(orders, table)
	eachMaskByte(func(mask, row Mem) {
		set := GP64()
		MOVBQZX(mask, set)
		body(Mem{Base: table, Index: set, Scale: 8}, Mem{Base: values, Index: count, Scale: 4}, row)
		POPCNTQ(set, set)
		ADDQ(set, count)
	})
	Store(count, ReturnIndex(0))
	finish()
}

func markNonzeros() {
	avx2.function("markNonzeros", "(mask []uint8, row []float32)")
	avx2.zero(ymm(0))
	eachMaskByte(func(mask, row Mem) {
		VCMPPS(U8(notEqual), row, ymm(0), ymm(1))
		VMOVMSKPS(ymm(1), reg.EAX)
		MOVB(reg.AL, mask)
	})
	finish()
}

func compact() {
	avx2.function("compact", "(values []float32, mask []uint8, row []float32) int")
	eachRun(packedLanes, func(order, values, row Mem) {
		VPMOVZXBD(order, ymm(0))
		VPERMPS(row, ymm(0), ymm(0))
		VMOVUPS(ymm(0), values)
	})
}

func expand() {
	// Entry m has a byte for each lane: how many set bits of m lie below it, under a sign that is its own bit.
	spreadLanes := tabulate("spreadLanes", 256, func(mask int) Constant {
		var lanes uint64
		for lane := 7; lane >= 0; lane-- {
			lanes = lanes<<8 | uint64(mask>>lane&1<<7|bits.OnesCount(uint(mask&(1<<lane-1))))
		}
		return U64(lanes)
	})
	avx2.function("expand", "(values []float32, mask []uint8, row []float32) int")
	avx2.zero(ymm(2))
	eachRun(spreadLanes, func(order, values, row Mem) {
		VPMOVSXBD(order, ymm(0))
		VPERMPS(values, ymm(0), ymm(1))
		VBLENDVPS(ymm(0), ymm(1), ymm(2), ymm(1))
		VADDPS(row, ymm(1), ymm(1))
		VMOVUPS(ymm(1), row)
	})
}
