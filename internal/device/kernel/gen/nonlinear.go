package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These equal the constants of the same names in packages keyed and kernel.
const (
	columnStride = 0x9e3779b1
	mixFirst     = 0x7feb352d
	mixSecond    = 0x846ca68b
	expFloor     = -50
)

// exp sets x ≤ 0 to e^max(x, expFloor), as 2^n·e^r with |r| ≤ ln 2/2.
func (s isa) exp(x, n, sum reg.VecPhysical) {
	const ln2High = 0.693359375 // so few bits that n·ln2High is exact
	VMOVUPS(number(expFloor), sum)
	VMAXPS(x, sum, x)
	VMULPS(number(math.Log2E), x, n)
	VCVTPS2DQ(n, n)
	VCVTDQ2PS(n, sum)
	VFNMADD231PS(number(ln2High), sum, x)
	VFNMADD231PS(number(math.Ln2-ln2High), sum, x)
	VMOVUPS(number(1.0/720), sum)
	for _, coefficient := range []float32{1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1} {
		VFMADD213PS(number(coefficient), x, sum)
	}
	VPSLLD(U8(23), n, n)
	VPADDD(n, sum, x)
}

func (s isa) activations() {
	zero, x, g, spare := s.vec(0), s.vec(1), s.vec(2), s.vec(3)
	negativeExp := func(into reg.VecPhysical) {
		VMINPS(x, zero, into)
		s.exp(into, s.vec(4), s.vec(5))
	}
	s.activation("identity", x, func() {})
	s.activation("relu", x, func() { VMAXPS(x, zero, x) })
	s.activation("reluGrad", g, func() { s.keepWhere(x, greater, zero, g) })
	s.activation("elu", x, func() {
		negativeExp(spare)
		VSUBPS(number(1), spare, spare)
		VMAXPS(x, zero, x)
		VADDPS(spare, x, x)
	})
	s.activation("eluGrad", g, func() {
		negativeExp(x)
		VMULPS(x, g, g)
	})
}

// activation emits dst = dropout(result), where compute finds zero, x and g in
// vectors 0 to 2. Gradients are the kernels whose result is g.
func (s isa) activation(name string, result reg.VecPhysical, compute func()) {
	s.function(name, "(dst, x, grad []float32, rows, cols int, rowBits []uint32, threshold int, scale float32)")
	dst, x, g, rowBits := base("dst"), base("x"), base("grad"), base("rowBits")
	bits, spare, counters, columns, bound, scale := s.vec(3), s.vec(4), s.vec(6), s.vec(7), s.vec(8), s.vec(9)
	s.zero(s.vec(0))
	VMOVUPS(laneNumbers, columns)
	VPMULLD(word(columnStride), columns, columns)
	threshold, highestDropped := integer("threshold"), GP64()
	LEAQ(Mem{Base: threshold, Disp: -1}, highestDropped)
	VMOVQ(highestDropped, xmm(8))
	VPBROADCASTD(xmm(8), bound)
	VBROADCASTSS(onStack("scale"), scale)
	s.eachRow([]reg.Register{dst, x, g}, func(rowBytes reg.Register) {
		unlessZero(threshold, func() {
			VPBROADCASTD(Mem{Base: rowBits}, counters)
			VPADDD(columns, counters, counters)
			ADDQ(U8(4), rowBits)
		})
		s.eachVector(rowBytes, func(at func(reg.Register) Mem, tail bool) {
			s.load(at(x), s.vec(1), tail)
			if result == s.vec(2) {
				s.load(at(g), result, tail)
			}
			compute()
			unlessZero(threshold, func() {
				VPSRLD(U8(16), counters, bits)
				VXORPS(counters, bits, bits)
				VPMULLD(word(mixFirst), bits, bits)
				VPSRLD(U8(15), bits, spare)
				VXORPS(spare, bits, bits)
				VPMULLD(word(mixSecond), bits, bits)
				VPSRLD(U8(1), bits, bits)
				if s.wide() {
					VPCMPGTD(bound, bits, reg.K2)
					VMULPS_Z(scale, result, reg.K2, result)
				} else {
					VPCMPGTD(bound, bits, bits)
					VMULPS(scale, result, result)
					VANDPS(bits, result, result)
				}
				VPADDD(word(uint32(uint64(s.lanes)*columnStride)), counters, counters)
			})
			s.store(result, at(dst), tail)
		})
	})
}

func (s isa) softmax() {
	s.function("softmax", "(values []float32, offsets []int32, segments int)")
	values, offsets := base("values"), base("offsets")
	peak, total, x := s.vec(0), s.vec(1), s.vec(2)
	fold := func(op func(...Op), into reg.VecPhysical, tail bool) {
		switch {
		case !tail:
			op(x, into, into)
		case s.wide():
			op(x, into, reg.K1, into)
		default:
			op(x, into, x)
			VBLENDVPS(ymm(15), x, into, into)
		}
	}
	repeat(integer("segments"), func() {
		segment, length := GP64(), GP64()
		MOVLQSX(Mem{Base: offsets}, segment)
		ADDQ(U8(4), offsets)
		MOVLQSX(Mem{Base: offsets}, length)
		SUBQ(segment, length)
		LEAQ(Mem{Base: values, Index: segment, Scale: 4}, segment)
		s.setTail(length)
		SHLQ(U8(2), length)
		pass := func(write bool, body func(tail bool)) {
			s.eachVector(length, func(at func(reg.Register) Mem, tail bool) {
				s.load(at(segment), x, tail)
				body(tail)
				if write {
					s.store(x, at(segment), tail)
				}
			})
		}
		// The exponentials are taken twice: a masked store that is read back at once stalls.
		exponential := func() {
			VSUBPS(peak, x, x)
			VMINPS(x, s.vec(6), x) // lanes past the end must not overflow
			s.exp(x, s.vec(4), s.vec(5))
		}
		VMOVUPS(number(-math.MaxFloat32), peak)
		pass(false, func(tail bool) { fold(VMAXPS, peak, tail) })
		s.reduce(VMAXPS, 0, 3)
		VBROADCASTSS(xmm(0), peak)
		s.zero(total)
		s.zero(s.vec(6))
		pass(false, func(tail bool) {
			exponential()
			fold(VADDPS, total, tail)
		})
		s.reduce(VADDPS, 1, 3)
		VMOVSS(number(1), xmm(3))
		VDIVSS(xmm(1), xmm(3), xmm(1))
		VBROADCASTSS(xmm(1), total)
		pass(true, func(bool) {
			exponential()
			VMULPS(total, x, x)
		})
	})
	finish()
}
