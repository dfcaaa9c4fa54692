package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The attention kernels give each of up to four heads a lane of a 128-bit vector, so AVX2 serves both sets.
const (
	edgesAhead          = 64 // how far on the kernels ask for a source's scores
	headGroup           = 4
	attentionParameters = "(alpha, change []float32, headStride, heads int, offsets, indices []int32, rows int, " +
		"scores, dScores []float32, stride, target int, slope float32, room []float32)"
)

// attentionRows walks the rows of an attention kernel. A row's edges are visited several times, and keep two
// vectors each in the parameter room from one visit to the next.
type attentionRows struct {
	offsets, indices, scores reg.Register
	// lanes holds how many bytes after the first head's row each head's lies. Lanes without a head repeat the first.
	lanes         [headGroup]reg.Register
	slope, target reg.VecPhysical
}

func newAttentionRows(name string) *attentionRows {
	avx2.function(name, attentionParameters)
	w := &attentionRows{offsets: base("offsets"), indices: base("indices"), scores: base("scores"), slope: xmm(14), target: xmm(13)}
	none := zeroed()
	for lane := 1; lane < headGroup; lane++ {
		w.lanes[lane] = GP64()
		IMUL3Q(U8(4*lane), integer("headStride"), w.lanes[lane])
		CMPQ(onStack("heads"), U8(lane))
		CMOVQLE(none, w.lanes[lane])
	}
	VBROADCASTSS(onStack("slope"), w.slope)
	return w
}

func (w *attentionRows) eachRow(body func()) {
	repeat(onStack("rows"), func() {
		VMOVUPS(Mem{Base: w.scores, Index: integer("target"), Scale: 4}, w.target)
		body()
		ADDQ(integer("stride"), onStack("target"))
		ADDQ(U8(4), w.offsets)
	})
	finish()
}

func (w *attentionRows) eachEdge(body func(edge reg.Register, room Mem)) {
	edge, end, room := GP64(), GP64(), base("room")
	MOVLQSX(Mem{Base: w.offsets}, edge)
	MOVLQSX(Mem{Base: w.offsets, Disp: 4}, end)
	while(edge, end, func() {
		body(edge, Mem{Base: room})
		ADDQ(U8(32), room)
		INCQ(edge)
	})
}

// source addresses the row of an edge's source in a matrix that is laid out as the scores are.
func (w *attentionRows) source(matrix, edge reg.Register) Mem {
	row := GP64()
	MOVLQSX(Mem{Base: w.indices, Index: edge, Scale: 4}, row)
	IMULQ(onStack("stride"), row)
	return Mem{Base: matrix, Index: row, Scale: 4}
}

// inHeads addresses an edge's value in each head's row of a parameter.
func (w *attentionRows) inHeads(name string, edge reg.Register) (at [headGroup]Mem) {
	first := base(name)
	LEAQ(Mem{Base: first, Index: edge, Scale: 4}, first)
	at[0] = Mem{Base: first}
	for lane := 1; lane < headGroup; lane++ {
		at[lane] = Mem{Base: first, Index: w.lanes[lane], Scale: 1}
	}
	return at
}

func (w *attentionRows) loadHeads(name string, edge reg.Register, v reg.VecPhysical) {
	at := w.inHeads(name, edge)
	VMOVSS(at[0], v)
	for lane := 1; lane < headGroup; lane++ {
		VINSERTPS(U8(lane<<4), at[lane], v, v)
	}
}

// storeHeads writes the first lane last, over those that repeat it.
func (w *attentionRows) storeHeads(v reg.VecPhysical, name string, edge reg.Register) {
	at := w.inHeads(name, edge)
	for lane := headGroup - 1; lane > 0; lane-- {
		VPERMILPS(U8(lane), v, xmm(12))
		VMOVSS(xmm(12), at[lane])
	}
	VMOVSS(v, at[0])
}

func coefficients() {
	w := newAttentionRows("coefficients")
	x, peak, total, spare := xmm(0), xmm(1), xmm(2), xmm(3)
	w.eachRow(func() {
		VMOVUPS(number(-math.MaxFloat32), peak)
		w.eachEdge(func(edge reg.Register, room Mem) {
			VADDPS(w.source(w.scores, edge), w.target, x)
			VMULPS(w.slope, x, spare)
			VMAXPS(spare, x, x)
			VMAXPS(x, peak, peak)
			VMOVUPS(x, room)
		})
		avx2.zero(total)
		w.eachEdge(func(edge reg.Register, room Mem) {
			PREFETCHT0(w.source(w.scores, entryAfter(edge, edgesAhead)))
			VMOVUPS(room, x)
			VSUBPS(peak, x, x)
			avx2.exp(x, spare, xmm(4))
			VADDPS(x, total, total)
			VMOVUPS(x, room)
		})
		VMOVUPS(number(1), spare)
		VDIVPS(total, spare, total)
		w.eachEdge(func(edge reg.Register, room Mem) {
			VMULPS(room, total, x)
			w.storeHeads(x, "alpha", edge)
		})
	})
}

func scoreGradients() {
	w := newAttentionRows("scoreGradients")
	alpha, change, expected, sum, x, used, zero := xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6)
	dScores := base("dScores")
	avx2.setTail(onStack("heads"))
	VMOVAPS(xmm(15), used)
	avx2.zero(zero)
	addTo := func(at Mem, term reg.VecPhysical) {
		VADDPS(at, term, term)
		VMOVUPS(term, at)
	}
	w.eachRow(func() {
		avx2.zero(expected)
		w.eachEdge(func(edge reg.Register, room Mem) {
			w.loadHeads("alpha", edge, alpha)
			w.loadHeads("change", edge, change)
			VFMADD231PS(alpha, change, expected)
			ahead := w.source(dScores, entryAfter(edge, edgesAhead))
			PREFETCHT0(ahead)
			ahead.Base = w.scores
			PREFETCHT0(ahead)
			VADDPS(w.source(w.scores, edge), w.target, x)
			VCMPPS(U8(greater), zero, x, x)
			VBLENDVPS(x, number(1), w.slope, x)
			VMULPS(x, alpha, alpha)
			VMOVUPS(alpha, room)
			VMOVUPS(change, room.Offset(16))
		})
		avx2.zero(sum)
		w.eachEdge(func(edge reg.Register, room Mem) {
			VMOVUPS(room.Offset(16), x)
			VSUBPS(expected, x, x)
			VMULPS(room, x, x)
			VANDPS(used, x, x) // the other lanes lie over other scores
			VADDPS(x, sum, sum)
			addTo(w.source(dScores, edge), x)
		})
		addTo(Mem{Base: dScores, Index: integer("target"), Scale: 4}, sum)
	})
}
