package cpu

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// tileRows keeps a few tiles of 256 columns and a layer's weights in the
// second-level cache, and a 64-wide strip of one tile in the first.
const tileRows = 96

// matrix is values and the ops that have yet to run on them. It gets memory
// only when it must: one that is read once, or is cheap to compute again,
// exists a tile at a time.
type matrix struct {
	device     *Device
	rows, cols int
	references int

	stored  bool
	data    []float32
	foreign bool   // data is the caller's, and is not written
	free    func() // gives data back
	sparse  *sparseInput
	mask    kernel.Mask // on the sparse values

	ops     []op
	applied []int32 // for each stored tile, how many ops it has been through
	cheap   bool    // every op is elementwise and only writes the matrix

	// zeros is the expected share of zeros. gated says that they are a ReLU's,
	// and pass no gradient.
	zeros float64
	gated bool
	// edgeOffsets is set if the matrix is a sum over edges, and tells the rows that have none.
	edgeOffsets []int32
	moments     *rowMoments // once a layer norm has read it

	walk   int
	shared bool // the present pass has several readers of it
}

// op is one operation on a matrix. It holds a reference to each matrix it names.
type op struct {
	// run writes dst, the tile that starts at row first. src is that tile of
	// base, or dst itself when there is no base.
	run    func(t *thread, first int, dst, src kernel.Dense)
	base   *matrix
	inputs []*matrix // read by tile
	held   []*matrix // materialised, and read anywhere
	finish func()    // completes what run writes elsewhere
}

func (d *Device) newMatrix(rows, cols int, ops ...op) *matrix {
	return &matrix{device: d, rows: rows, cols: cols, references: 1, ops: ops}
}

// storedMatrix returns values of no particular content. They are in memory, so they may be read in any order.
func (d *Device) storedMatrix(rows, cols int) *matrix {
	m := d.newMatrix(rows, cols)
	m.stored = true
	m.data, m.free = d.take(rows*cols, false)
	return m
}

// tiledMatrix is storedMatrix for one that is read by tile or in a sweep, and so may lie in a file.
func (d *Device) tiledMatrix(rows, cols int) *matrix {
	m := d.newMatrix(rows, cols)
	m.store()
	return m
}

func (m *matrix) Rows() int { return m.rows }
func (m *matrix) Cols() int { return m.cols }

func (m *matrix) Retain() device.Matrix {
	m.references++
	return m
}

func (m *matrix) Release() {
	m.references--
	if m.references < 0 {
		panic("cpu: a matrix was released once too often")
	}
	if m.references > 0 {
		return
	}
	m.dropOps()
	m.forgetMoments()
	if m.free != nil {
		m.free()
	}
	m.data, m.free = nil, nil
}

func (m *matrix) store() {
	if !m.stored {
		m.stored = true
		m.data, m.free = m.device.take(m.rows*m.cols, scratch.Followed().Spills(4*int64(m.rows)*int64(m.cols)))
	}
}

func (m *matrix) whole() kernel.Dense { return kernel.NewDense(m.data, m.rows, m.cols) }

// complete follows the last tile's way through the ops.
func (m *matrix) complete() {
	if len(m.ops) > 0 {
		scratch.Wrote(m.data)
	}
	m.dropOps()
}

func (m *matrix) dropOps() {
	ops := m.ops
	m.ops, m.applied = nil, nil
	for _, o := range ops {
		if o.finish != nil {
			o.finish()
		}
		for _, named := range append(o.tiled(), o.held...) {
			named.Release()
		}
	}
}

// tiled returns the matrices that the op reads by tile.
func (o op) tiled() []*matrix {
	if o.base == nil {
		return slices.Clip(o.inputs)
	}
	return append([]*matrix{o.base}, o.inputs...)
}

// selfContained reports whether any range of rows can be computed, any number of times.
func (m *matrix) selfContained() bool {
	return !slices.ContainsFunc(m.ops, func(o op) bool { return o.finish != nil || len(o.tiled()) > 0 })
}

// then returns x after an elementwise op: x itself if nobody else holds it.
func then(x device.Matrix, o op) *matrix {
	m := x.(*matrix)
	if m.references > 1 || m.foreign {
		o.base = m
		m = m.device.newMatrix(m.rows, m.cols)
		m.cheap = true
	}
	m.ops = append(m.ops, o)
	m.cheap = m.cheap && o.finish == nil
	m.zeros, m.gated, m.edgeOffsets = 0, false, nil
	m.forgetMoments()
	return m
}

// read returns the tile of m that starts at row first, valid until the thread's scratch is rewound.
func (t *thread) read(m *matrix, first int) kernel.Dense {
	if m.stored {
		return m.storedTile(t, first)
	}
	if m.shared {
		return t.share(m, first)
	}
	tile := t.dense(min(tileRows, m.rows-first), m.cols)
	m.compute(t, 0, first, tile)
	return tile
}

func (m *matrix) storedTile(t *thread, first int) kernel.Dense {
	tile := m.whole().RowRange(first, min(first+tileRows, m.rows))
	if len(m.ops) > 0 {
		applied := &m.applied[first/tileRows]
		m.compute(t, int(*applied), first, tile)
		*applied = int32(len(m.ops))
	}
	return tile
}

// compute runs the ops from the given one on.
func (m *matrix) compute(t *thread, from, first int, tile kernel.Dense) {
	for _, o := range m.ops[from:] {
		mark, src := t.mark(), tile
		if o.base != nil && (o.base.stored || o.base.shared) {
			src = t.read(o.base, first)
		} else if o.base != nil {
			o.base.compute(t, 0, first, tile)
		}
		o.run(t, first, tile, src)
		t.rewind(mark)
	}
}
