package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// formula emits a kernel that sets dst to what compute leaves in vector 0.
// The matrices are in vectors 0, 1, …, followed by the coefficients, which
// have a value per column or, with byRow, per row.
func (s isa) formula(name string, matrices, coefficients []string, byRow bool, compute func(v func(int) reg.VecPhysical)) {
	parameters := "(dst"
	for _, operand := range slices.Concat(matrices, coefficients) {
		parameters += ", " + operand
	}
	s.function(name, parameters+" []float32, rows, cols int)")
	dst := base("dst")
	var rows, vectors []reg.Register
	for _, matrix := range matrices {
		rows = append(rows, base(matrix))
	}
	for _, coefficient := range coefficients {
		vectors = append(vectors, base(coefficient))
	}
	s.eachRow(append([]reg.Register{dst}, rows...), func(rowBytes reg.Register) {
		loaded := slices.Concat(rows, vectors)
		if byRow {
			loaded = rows
			for i, vector := range vectors {
				VBROADCASTSS(Mem{Base: vector}, s.vec(len(rows)+i))
				ADDQ(U8(4), vector)
			}
		}
		s.eachVector(rowBytes, func(at func(reg.Register) Mem, tail bool) {
			for i, operand := range loaded {
				s.load(at(operand), s.vec(i), tail)
			}
			for _, row := range rows {
				s.prefetch(at(row).Offset(streamAhead), 1)
			}
			compute(s.vec)
			s.store(s.vec(0), at(dst), tail)
		})
	})
}

func (s isa) elementwise() {
	type vectors = func(int) reg.VecPhysical
	s.formula("add", []string{"x", "y"}, nil, false, func(v vectors) { VADDPS(v(1), v(0), v(0)) })
	s.formula("maximum", []string{"x", "y"}, nil, false, func(v vectors) { VMAXPS(v(1), v(0), v(0)) })
	s.formula("divide", []string{"x", "y"}, nil, false, func(v vectors) {
		VMAXPS(number(1), v(1), v(1))
		VDIVPS(v(1), v(0), v(0))
	})
	s.formula("affine", []string{"x"}, []string{"a", "c"}, false, func(v vectors) { VFMADD213PS(v(2), v(1), v(0)) })
	for i, name := range []string{"combine", "combineRows"} {
		s.formula(name, []string{"x", "y"}, []string{"a", "b", "c"}, i == 1, func(v vectors) {
			VFMADD213PS(v(4), v(3), v(1))
			VFMADD213PS(v(1), v(2), v(0))
		})
	}
}

func (s isa) adam() {
	s.function("adam", "(w, grad, mean, square, constants []float32, rows, cols int)")
	arrays, constants := []reg.Register{base("w"), base("grad"), base("mean"), base("square")}, base("constants")
	w, g, m, v, t := s.vec(0), s.vec(1), s.vec(2), s.vec(3), s.vec(4)
	next := 0
	constant := func() reg.VecPhysical {
		VBROADCASTSS(Mem{Base: constants, Disp: 4 * next}, s.vec(5+next))
		next++
		return s.vec(4 + next)
	}
	decay, beta1, rest1, beta2, rest2 := constant(), constant(), constant(), constant(), constant()
	stride, guard, coarse, floor := constant(), constant(), constant(), constant()
	s.eachRow(arrays, func(rowBytes reg.Register) {
		s.eachVector(rowBytes, func(at func(reg.Register) Mem, tail bool) {
			for i, array := range arrays {
				s.load(at(array), s.vec(i), tail)
			}
			// coarsely sets x = x + a·b, rounded by adding and taking away coarse.
			coarsely := func(x, a, b reg.VecPhysical) {
				VADDPS(coarse, x, x)
				VFMADD231PS(a, b, x)
				VSUBPS(coarse, x, x)
			}
			coarsely(g, decay, w)
			VMULPS(beta1, m, m)
			coarsely(m, rest1, g)
			VFMADD213PS(floor, beta2, v)
			VMULPS(rest2, g, t)
			VFMADD231PS(t, g, v)
			VSQRTPS(v, t)
			VADDPS(guard, t, t)
			VDIVPS(t, m, t)
			VFNMADD231PS(stride, t, w)
			for _, i := range []int{0, 2, 3} {
				s.store(s.vec(i), at(arrays[i]), tail)
			}
		})
	})
}

// widen loads a vector as float64, into vectors low and low+1.
func (s isa) widen(from Mem, low int, tail bool) {
	if !tail {
		VCVTPS2PD(from, s.vec(low))
		VCVTPS2PD(from.Offset(s.bytes()/2), s.vec(low+1))
		return
	}
	s.load(from, s.vec(low), tail)
	half := xmm
	if s.wide() {
		half = ymm
		VEXTRACTF64X4(U8(1), s.vec(low), ymm(low+1))
	} else {
		VEXTRACTF128(U8(1), ymm(low), xmm(low+1))
	}
	VCVTPS2PD(half(low), s.vec(low))
	VCVTPS2PD(half(low+1), s.vec(low+1))
}

// accumulate adds a vector of x to vectors 0 and 1, and of x·y to 2 and 3, in float64.
func (s isa) accumulate(x, y Mem, tail bool) {
	s.widen(x, 6, tail)
	s.widen(y, 8, tail)
	for half := range 2 {
		VADDPD(s.vec(6+half), s.vec(half), s.vec(half))
		VFMADD231PD(s.vec(6+half), s.vec(8+half), s.vec(2+half))
	}
}

func (s isa) sums() {
	s.function("columnSums", "(sums, dots []float64, x, y []float32, rows, cols int)")
	sums, dots, x, y, rowBytes := base("sums"), base("dots"), base("x"), base("y"), inBytes("cols")
	s.setTail(onStack("cols"))
	s.eachVector(rowBytes, func(at func(reg.Register) Mem, tail bool) {
		totals := []Mem{{Base: sums}, {Base: sums, Disp: s.bytes()}, {Base: dots}, {Base: dots, Disp: s.bytes()}}
		for i, total := range totals {
			VMOVUPD(total, s.vec(i))
		}
		rowOfX, rowOfY := clone(x), clone(y)
		repeat(integer("rows"), func() {
			s.accumulate(at(rowOfX), at(rowOfY), tail)
			ADDQ(rowBytes, rowOfX)
			ADDQ(rowBytes, rowOfY)
		})
		for i, total := range totals {
			VMOVUPD(s.vec(i), total)
		}
		ADDQ(U32(2*s.bytes()), sums)
		ADDQ(U32(2*s.bytes()), dots)
	})
	finish()

	s.function("rowSums", "(sums, dots []float64, x, y []float32, rows, cols int)")
	sums, dots, x, y = base("sums"), base("dots"), base("x"), base("y")
	s.eachRow([]reg.Register{x, y}, func(rowBytes reg.Register) {
		for i := range 4 {
			s.zero(s.vec(i))
		}
		s.eachVector(rowBytes, func(at func(reg.Register) Mem, tail bool) { s.accumulate(at(x), at(y), tail) })
		for i, total := range []reg.Register{sums, dots} {
			v := 2 * i
			VADDPD(s.vec(v+1), s.vec(v), s.vec(v))
			if s.wide() {
				VEXTRACTF64X4(U8(1), s.vec(v), ymm(v+1))
				VADDPD(ymm(v+1), ymm(v), ymm(v))
			}
			VEXTRACTF128(U8(1), ymm(v), xmm(v+1))
			VADDPD(xmm(v+1), xmm(v), xmm(v))
			VHADDPD(xmm(v), xmm(v), xmm(v))
			VMOVSD(xmm(v), Mem{Base: total})
			ADDQ(U8(8), total)
		}
	})
}
