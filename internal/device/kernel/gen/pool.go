package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func (s isa) maxima() {
	s.sparseKernel("maxima", true, s.farVectors, func(w *sparseRows, eachEntry func(func(Mem))) {
		for v := range w.vectors {
			s.zero(s.vec(v))
		}
		eachEntry(func(source Mem) {
			for v := range w.vectors {
				w.load(source.Offset(v*s.bytes()), s.vec(w.vectors), v == w.vectors-1)
				VMAXPS(s.vec(w.vectors), s.vec(v), s.vec(v))
			}
		})
		w.storeRow(0, w.vectors, Mem{Base: w.dense}, onStack("cols"))
	})
}

// matches holds a row and its sums in registers, so it is half as wide as the other far kernels.
// With paid, the parameter values is a payload for each source, laid out as own is.
func (s isa) matches(name string, paid bool) {
	s.sparseKernel(name, true, s.farVectors/2, func(w *sparseRows, eachEntry func(func(Mem))) {
		candidate, term := s.vec(2*w.vectors), s.vec(2*w.vectors+1)
		w.loadRow(Mem{Base: w.dense}, w.vectors, w.vectors)
		for v := range w.vectors {
			s.zero(s.vec(v))
		}
		eachEntry(func(source Mem) {
			payload := Mem{Base: source.Base, Scale: 1}
			if paid {
				payload.Index = clone(w.values)
				SUBQ(base("own"), payload.Index)
				s.prefetch(Mem{Base: w.ahead.Base, Index: payload.Index, Scale: 1}, w.vectors)
			}
			for v := range w.vectors {
				at, tail := v*s.bytes(), v == w.vectors-1
				w.load(source.Offset(at), candidate, tail)
				if paid {
					w.load(payload.Offset(at), term, tail)
				} else {
					VMOVUPS(number(1), term)
				}
				s.keepWhere(candidate, equal, s.vec(w.vectors+v), term)
				VADDPS(term, s.vec(v), s.vec(v))
			}
		})
		w.storeRow(0, w.vectors, Mem{Base: w.dense}, onStack("cols"))
	})
}
