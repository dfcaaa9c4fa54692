package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa hides the differences between the two instruction sets. Vector registers
// are numbered by hand: AVX2 keeps its tail mask in 15, AVX-512 in K1.
type isa struct {
	name  string
	lanes int
	// The widest panels, in vectors, of the dense product, of sparse products
	// whose sources are in cache, and of the other sparse kernels.
	gemmVectors, nearVectors, farVectors int
	// whole says that the code being emitted sees only rows that fill their last vector.
	whole bool
}

var (
	avx2   = isa{name: "AVX2", lanes: 8, gemmVectors: 2, nearVectors: 8, farVectors: 8}
	avx512 = isa{name: "AVX512", lanes: 16, gemmVectors: 4, nearVectors: 4, farVectors: 16}
)

const cacheLine = 64

// Predicates of VCMPPS.
const (
	equal    = 0
	notEqual = 4
	greater  = 14
)

func (s isa) wide() bool { return s.lanes == 16 }
func (s isa) bytes() int { return 4 * s.lanes }

func (s isa) vec(i int) reg.VecPhysical {
	if s.wide() {
		return vectorOf(i, reg.S512)
	}
	return ymm(i)
}

func ymm(i int) reg.VecPhysical { return vectorOf(i, reg.S256) }
func xmm(i int) reg.VecPhysical { return vectorOf(i, reg.S128) }

func vectorOf(i int, size reg.Spec) reg.VecPhysical {
	return reg.Vector.Lookup(reg.Index(i), size).(reg.VecPhysical)
}

func (s isa) function(name, parameters string) {
	TEXT(name+s.name, NOSPLIT, "func"+parameters)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func base(slice string) reg.Register   { return Load(Param(slice).Base(), GP64()) }
func integer(name string) reg.Register { return Load(Param(name), GP64()) }

// inBytes loads a count of floats as a count of bytes.
func inBytes(name string) reg.Register {
	r := integer(name)
	SHLQ(U8(2), r)
	return r
}

// onStack addresses a scalar parameter where the caller left it.
func onStack(name string) Mem {
	parameter, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return parameter.Addr
}

func clone(r Op) reg.GPVirtual {
	c := GP64()
	MOVQ(r, c)
	return c
}

func zeroed() reg.GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

var labels int

func newLabel(purpose string) LabelRef {
	labels++
	return LabelRef(fmt.Sprintf("%s%d", strings.ReplaceAll(purpose, " ", "_"), labels))
}

func here(label LabelRef) { Label(string(label)) }

// repeat emits body count times, counting count down. count is at least 1.
func repeat(count Op, body func()) {
	top := newLabel("repeat")
	here(top)
	body()
	DECQ(count)
	JNZ(top)
}

// while emits body for as long as index < end.
func while(index, end Op, body func()) {
	top, done := newLabel("while"), newLabel("done")
	CMPQ(index, end)
	JGE(done)
	here(top)
	body()
	CMPQ(index, end)
	JLT(top)
	here(done)
}

// unlessZero emits body for when the 64-bit operand is not zero.
func unlessZero(operand Op, body func()) {
	skip := newLabel("skip")
	CMPQ(operand, U8(0))
	JE(skip)
	body()
	here(skip)
}

func (s isa) zero(v reg.VecPhysical) { VXORPS(v, v, v) }

// setTail masks the lanes that the last vector of a row of cols ≥ 1 floats fills.
func (s isa) setTail(cols Op) {
	unused := clone(cols)
	NEGQ(unused)
	ANDQ(U8(s.lanes-1), unused)
	table := GP64()
	if s.wide() {
		LEAQ(tailBits, table)
		KMOVW(Mem{Base: table, Index: unused, Scale: 2}, reg.K1)
		return
	}
	LEAQ(tailLanes, table)
	VMOVUPS(Mem{Base: table, Index: unused, Scale: 4}, ymm(15))
}

// load reads a vector, or just the tail's lanes with zeros in the others.
func (s isa) load(from Mem, v reg.VecPhysical, tail bool) {
	switch {
	case !tail || s.whole:
		VMOVUPS(from, v)
	case s.wide():
		VMOVUPS_Z(from, reg.K1, v)
	default:
		VMASKMOVPS(from, ymm(15), v)
	}
}

func (s isa) store(v reg.VecPhysical, to Mem, tail bool) {
	switch {
	case !tail:
		VMOVUPS(v, to)
	case s.wide():
		VMOVUPS(v, reg.K1, to)
	default:
		VMASKMOVPS(v, ymm(15), to)
	}
}

// loadRow reads count vectors, the last through the tail mask.
func (s isa) loadRow(from Mem, first, count int) {
	for i := range count {
		s.load(from.Offset(i*s.bytes()), s.vec(first+i), i == count-1)
	}
}

// storeRow is loadRow's reverse. AVX2's masked store is slow on AMD, so rows
// whose cols fill the last vector avoid it.
func (s isa) storeRow(first, count int, to Mem, cols Mem) {
	for i := range count - 1 {
		s.store(s.vec(first+i), to.Offset(i*s.bytes()), false)
	}
	last, to := s.vec(first+count-1), to.Offset((count-1)*s.bytes())
	if s.wide() || s.whole {
		s.store(last, to, !s.whole)
		return
	}
	ragged, done := newLabel("ragged"), newLabel("stored")
	TESTQ(U32(s.lanes-1), cols)
	JNZ(ragged)
	s.store(last, to, false)
	JMP(done)
	here(ragged)
	s.store(last, to, true)
	here(done)
}

// prefetch asks for vectors in the second-level cache, which can wait for
// several times as many lines as the first.
func (s isa) prefetch(at Mem, vectors int) {
	for offset := 0; offset < vectors*s.bytes(); offset += cacheLine {
		PREFETCHT1(at.Offset(offset))
	}
}

// streamAhead is how many bytes ahead elementwise kernels ask for their input.
const streamAhead = 8192

// byWidth emits body once for each count of vectors up to most, and jumps to
// the one that covers the parameter cols. AVX2's masked load slows the sparse loops
// by a third on older AMD cores, so the usual case, a full strip, has a body without it.
func (s isa) byWidth(most int, body func(s isa, vectors int)) {
	s.setTail(onStack("cols"))
	if !s.wide() {
		whole, partial := s, newLabel("partial")
		whole.whole = true
		CMPQ(onStack("cols"), U32(most*s.lanes))
		JNE(partial)
		body(whole, most)
		finish()
		here(partial)
	}
	for vectors := most; vectors >= 1; vectors-- {
		narrower := newLabel("narrower")
		if vectors > 1 {
			CMPQ(onStack("cols"), U32((vectors-1)*s.lanes))
			JLE(narrower)
		}
		body(s, vectors)
		finish()
		if vectors > 1 {
			here(narrower)
		}
	}
}

// keepWhere zeroes the lanes of v where "a predicate b" fails. It may overwrite a.
func (s isa) keepWhere(a reg.VecPhysical, predicate uint8, b Op, v reg.VecPhysical) {
	if s.wide() {
		VCMPPS(U8(predicate), b, a, reg.K2)
		VMOVAPS_Z(v, reg.K2, v)
		return
	}
	VCMPPS(U8(predicate), b, a, a)
	VANDPS(a, v, v)
}

// reduce folds the lanes of vector v < 16 into its first with op, using spare < 16.
func (s isa) reduce(op func(...Op), v, spare int) {
	if s.wide() {
		VEXTRACTF64X4(U8(1), s.vec(v), ymm(spare))
		op(ymm(spare), ymm(v), ymm(v))
	}
	VEXTRACTF128(U8(1), ymm(v), xmm(spare))
	op(xmm(spare), xmm(v), xmm(v))
	VMOVHLPS(xmm(v), xmm(v), xmm(spare))
	op(xmm(spare), xmm(v), xmm(v))
	VMOVSHDUP(xmm(v), xmm(spare))
	op(xmm(spare), xmm(v), xmm(v))
}

// eachVector emits body for each whole vector of a row of rowBytes, and then
// for its ragged end, for which setTail must have been called.
func (s isa) eachVector(rowBytes reg.Register, body func(at func(reg.Register) Mem, tail bool)) {
	offset, whole := zeroed(), clone(rowBytes)
	ANDQ(I32(-s.bytes()), whole)
	at := func(row reg.Register) Mem { return Mem{Base: row, Index: offset, Scale: 1} }
	while(offset, whole, func() {
		body(at, false)
		ADDQ(U8(s.bytes()), offset)
	})
	done := newLabel("whole")
	CMPQ(offset, rowBytes)
	JE(done)
	body(at, true)
	here(done)
}

// eachRow emits body for the parameter rows' rows of cols floats, and moves
// the given pointers on by a row after each.
func (s isa) eachRow(pointers []reg.Register, body func(rowBytes reg.Register)) {
	s.setTail(onStack("cols"))
	rowBytes := inBytes("cols")
	repeat(integer("rows"), func() {
		body(rowBytes)
		for _, pointer := range pointers {
			ADDQ(rowBytes, pointer)
		}
	})
	finish()
}
