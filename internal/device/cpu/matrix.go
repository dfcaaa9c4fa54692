package cpu

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
)

// tileRows keeps a few tiles of 256 columns and a layer's weights in the
// second-level cache, and a 64-wide strip of one tile in the first.
const tileRows = 96

// matrix is values and the stages that have yet to run on them. It gets memory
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

	stages  []stage
	applied []int32 // for each stored tile, how many stages it has been through
	cheap   bool    // every stage is elementwise and only writes the matrix

	// zeros is the expected share of zeros. gated says that they are a ReLU's,
	// and pass no gradient.
	zeros float64
	gated bool

	walk int
}

// stage is one operation on a matrix. It holds a reference to each matrix it names.
type stage struct {
	// run writes dst, the tile that starts at row first. src is that tile of
	// base, or dst itself when there is no base.
	run    func(t *thread, first int, dst, src kernel.Dense)
	base   *matrix
	inputs []*matrix // read by tile
	held   []*matrix // materialised, and read anywhere
	finish func()    // completes what run writes elsewhere
}

func (d *Device) newMatrix(rows, cols int, stages ...stage) *matrix {
	return &matrix{device: d, rows: rows, cols: cols, references: 1, stages: stages}
}

// storedMatrix returns stored values of no particular content.
func (d *Device) storedMatrix(rows, cols int) *matrix {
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
	m.dropStages()
	if m.free != nil {
		m.free()
	}
	m.data, m.free = nil, nil
}

func (m *matrix) store() {
	if !m.stored {
		m.stored = true
		m.data, m.free = m.device.arena.take(m.rows * m.cols)
	}
}

func (m *matrix) whole() kernel.Dense { return kernel.NewDense(m.data, m.rows, m.cols) }

func (m *matrix) dropStages() {
	stages := m.stages
	m.stages, m.applied = nil, nil
	for _, s := range stages {
		if s.finish != nil {
			s.finish()
		}
		for _, named := range append(s.tiled(), s.held...) {
			named.Release()
		}
	}
}

// tiled returns the matrices that the stage reads by tile.
func (s stage) tiled() []*matrix {
	if s.base == nil {
		return slices.Clip(s.inputs)
	}
	return append([]*matrix{s.base}, s.inputs...)
}

// selfContained reports whether any range of rows can be computed, any number of times.
func (m *matrix) selfContained() bool {
	return !slices.ContainsFunc(m.stages, func(s stage) bool { return s.finish != nil || len(s.tiled()) > 0 })
}

// then returns x after an elementwise stage: x itself if nobody else holds it.
func then(x device.Matrix, s stage) *matrix {
	m := x.(*matrix)
	if m.references > 1 || m.foreign {
		s.base = m
		m = m.device.newMatrix(m.rows, m.cols)
		m.cheap = true
	}
	m.stages = append(m.stages, s)
	m.cheap = m.cheap && s.finish == nil
	m.zeros, m.gated = 0, false
	return m
}

// read returns the tile of m that starts at row first, valid until the thread's scratch is rewound.
func (t *thread) read(m *matrix, first int) kernel.Dense {
	if m.stored {
		return m.storedTile(t, first)
	}
	tile := t.dense(min(tileRows, m.rows-first), m.cols)
	m.compute(t, 0, first, tile)
	return tile
}

func (m *matrix) storedTile(t *thread, first int) kernel.Dense {
	tile := m.whole().RowRange(first, min(first+tileRows, m.rows))
	if len(m.stages) > 0 {
		applied := &m.applied[first/tileRows]
		m.compute(t, int(*applied), first, tile)
		*applied = int32(len(m.stages))
	}
	return tile
}

// compute runs the stages from the given one on.
func (m *matrix) compute(t *thread, from, first int, tile kernel.Dense) {
	for _, s := range m.stages[from:] {
		mark, src := t.mark(), tile
		if s.base != nil && s.base.stored {
			src = s.base.storedTile(t, first)
		} else if s.base != nil {
			s.base.compute(t, 0, first, tile)
		}
		s.run(t, first, tile, src)
		t.rewind(mark)
	}
}
