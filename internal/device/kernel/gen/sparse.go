package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const sparseParameters = "(dense []float32, denseStride, rows int, offsets, indices []int32, values []float32, own, halo []float32, split, stride, cols, accumulate int)"

// sparseRows walks the rows of a sparse matrix. Its near form reads sources
// that are in cache, from own alone. Its far form reads from own and halo,
// and asks for each source some entries ahead.
type sparseRows struct {
	isa
	far     bool
	vectors int

	dense, values, entry reg.Register
	ahead                Mem // the source that the far form has just asked for
}

func (s isa) sparseKernel(name string, far bool, most int, row func(w *sparseRows, eachEntry func(body func(source Mem)))) {
	form := "Near"
	if far {
		form = "Far"
	}
	s.function(name+form, sparseParameters)
	s.byWidth(most, func(s isa, vectors int) {
		w := &sparseRows{isa: s, far: far, vectors: vectors}
		w.walk(row)
	})
}

func (w *sparseRows) walk(row func(w *sparseRows, eachEntry func(body func(source Mem)))) {
	w.dense, w.values, w.entry = base("dense"), base("values"), GP64()
	offsets, indices, own, stride := base("offsets"), base("indices"), base("own"), inBytes("stride")
	var halo reg.Register
	if w.far {
		// Halo rows are addressed as if they were numbered from split.
		skipped := integer("split")
		IMULQ(stride, skipped)
		halo = base("halo")
		SUBQ(skipped, halo)
	}
	source := func(entry reg.Register) Mem {
		address, origin := GP64(), own
		MOVLQSX(Mem{Base: indices, Index: entry, Scale: 4}, address)
		if w.far {
			origin = clone(own)
			CMPQ(address, onStack("split"))
			CMOVQGE(halo, origin)
		}
		IMULQ(stride, address)
		ADDQ(origin, address)
		return Mem{Base: address}
	}
	askFor := func(entry reg.Register) Mem {
		at := source(entry)
		w.prefetch(at, w.vectors)
		w.prefetch(at.Offset(w.vectors*w.bytes()-1), 1) // a row that does not start a line ends in one more
		return at
	}
	MOVLQSX(Mem{Base: offsets}, w.entry)
	if w.far {
		// No earlier call has asked for the first sources of a list.
		entry, end, count := clone(w.entry), GP64(), Load(Param("indices").Len(), GP64())
		MOVQ(U32(w.distance()), end)
		CMPQ(count, end)
		CMOVQLT(count, end)
		while(entry, end, func() {
			askFor(entry)
			INCQ(entry)
		})
	}
	repeat(onStack("rows"), func() {
		denseStride, next := inBytes("denseStride"), GP64()
		LEAQ(Mem{Base: w.dense, Index: denseStride, Scale: 8}, next)
		w.prefetch(Mem{Base: next}, w.vectors)
		end := GP64()
		ADDQ(U8(4), offsets)
		MOVLQSX(Mem{Base: offsets}, end)
		row(w, func(body func(source Mem)) {
			while(w.entry, end, func() {
				if w.far {
					w.ahead = askFor(entryAfter(w.entry, w.distance()))
				}
				body(source(w.entry))
				INCQ(w.entry)
			})
		})
		ADDQ(denseStride, w.dense)
	})
}

// distance is how many entries ahead a source is asked for. Most sources are in some cache, and take only
// a few nanoseconds each, so it takes this many lines to outlast the wait for one that is in memory.
func (w *sparseRows) distance() int {
	const linesAhead, farthest = 384, 96
	lines := (w.vectors*w.bytes() + cacheLine - 1) / cacheLine
	return min(linesAhead/lines, farthest)
}

// entryAfter is the entry so many on, or this one if the parameter indices ends before.
func entryAfter(entry reg.Register, distance int) reg.Register {
	count, err := Param("indices").Len().Resolve()
	if err != nil {
		panic(err)
	}
	ahead := GP64()
	LEAQ(Mem{Base: entry, Disp: distance}, ahead)
	CMPQ(ahead, count.Addr)
	CMOVQGE(entry, ahead)
	return ahead
}

func (w *sparseRows) value() Mem { return Mem{Base: w.values, Index: w.entry, Scale: 4} }

// multiplyAdd adds factor times vector v of source to sum.
func (w *sparseRows) multiplyAdd(source Mem, v int, factor, sum reg.VecPhysical) {
	source = source.Offset(v * w.bytes())
	switch {
	case v == w.vectors-1 && w.wide():
		VFMADD231PS(source, factor, reg.K1, sum)
	case v < w.vectors-1 || w.whole || !w.far: // near sources are panels, which are padded with zeros
		VFMADD231PS(source, factor, sum)
	default:
		w.load(source, ymm(14), true)
		VFMADD231PS(ymm(14), factor, sum)
	}
}

func (s isa) sparseProduct(far bool) {
	most := s.nearVectors
	if far {
		most = s.farVectors
	}
	s.sparseKernel("sparseProduct", far, most, func(w *sparseRows, eachEntry func(func(Mem))) {
		for v := range w.vectors {
			s.zero(s.vec(v))
		}
		unlessZero(onStack("accumulate"), func() { w.loadRow(Mem{Base: w.dense}, 0, w.vectors) })
		eachEntry(func(source Mem) {
			factor := s.vec(w.vectors)
			VBROADCASTSS(w.value(), factor)
			for v := range w.vectors {
				w.multiplyAdd(source, v, factor, s.vec(v))
			}
		})
		w.storeRow(0, w.vectors, Mem{Base: w.dense}, onStack("cols"))
	})
}

func (s isa) edgeDots(far bool) {
	s.sparseKernel("edgeDots", far, s.farVectors, func(w *sparseRows, eachEntry func(func(Mem))) {
		const firstOfRow = 2 // vectors 0 and 1 are two chains of sums
		w.loadRow(Mem{Base: w.dense}, firstOfRow, w.vectors)
		eachEntry(func(source Mem) {
			s.zero(s.vec(0))
			s.zero(s.vec(1))
			for v := range w.vectors {
				w.multiplyAdd(source, v, s.vec(firstOfRow+v), s.vec(v%2))
			}
			VADDPS(s.vec(1), s.vec(0), s.vec(0))
			s.reduce(VADDPS, 0, 1)
			unlessZero(onStack("accumulate"), func() { VADDSS(w.value(), xmm(0), xmm(0)) })
			VMOVSS(xmm(0), w.value())
		})
	})
}

func (s isa) compress() {
	s.function("compress", "(offsets, indices []int32, values, src []float32, stride, rows, cols int)")
	offsets, indices, values, src := base("offsets"), base("indices"), base("values"), base("src")
	stride, rowBytes, count, orders := inBytes("stride"), inBytes("cols"), zeroed(), GP64()
	LEAQ(packedLanes, orders)
	s.setTail(onStack("cols"))
	zero, columns, x, order := s.vec(0), s.vec(1), s.vec(2), s.vec(3)
	s.zero(zero)
	MOVL(count.As32(), Mem{Base: offsets})
	repeat(onStack("rows"), func() {
		if s.wide() {
			VMOVUPS(laneNumbers, columns)
		} else {
			s.zero(columns) // the first column of a vector, in every lane
		}
		s.eachVector(rowBytes, func(at func(reg.Register) Mem, tail bool) {
			found := GP64()
			s.load(at(src), x, tail)
			if s.wide() {
				VCMPPS(U8(notEqual), zero, x, reg.K2)
				KMOVW(reg.K2, found.As32())
				VCOMPRESSPS(x, reg.K2, x)
				VMOVAPS(columns, order)
				VPCOMPRESSD(columns, reg.K2, order)
			} else {
				VCMPPS(U8(notEqual), zero, x, order)
				VMOVMSKPS(order, found.As32())
				VPMOVZXBD(Mem{Base: orders, Index: found, Scale: 8}, order)
				VPERMPS(x, order, x)
				VPADDD(columns, order, order)
			}
			VMOVUPS(x, Mem{Base: values, Index: count, Scale: 4})
			VMOVUPS(order, Mem{Base: indices, Index: count, Scale: 4})
			POPCNTL(found.As32(), found.As32())
			ADDQ(found, count)
			VPADDD(word(uint32(s.lanes)), columns, columns)
		})
		ADDQ(U8(4), offsets)
		MOVL(count.As32(), Mem{Base: offsets})
		ADDQ(stride, src)
	})
	finish()
}
