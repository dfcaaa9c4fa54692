//go:build kerfcuda

package cuda

import (
	"slices"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// matrix is values on the device, or a way to compute them. Moving a large matrix
// costs more than most arithmetic on it, so work waits for the kernel that reads its result.
type matrix struct {
	device     *Device
	rows, cols int
	references int

	at cu.DevicePtr
	pending
	// blocks is all the memory that the matrix reads, first that of its values. Others may share it.
	blocks blocks

	// A product has no values yet, so that it can be added to another matrix as it is computed.
	product *product

	cache *cache

	sparse   *sparseInput
	dropouts []device.Dropout // on the sparse values

	// entries counts, for a list that a sampler has drawn, those that its rows have in sparse features.
	entries map[*sparseInput]int
}

// pending is Pending of kernels/pending.cuh.
type pending struct {
	gate, scale, shift cu.DevicePtr
	function           device.Function
	mask               mask
}

// mask is dropout's: the random bits of each row, and the probability.
type mask struct {
	bits        cu.DevicePtr
	probability float64
}

func (m mask) arguments() []any {
	return []any{m.bits, int(keyed.Threshold(m.probability)), float32(1 / (1 - m.probability))}
}

// arguments returns those from which a kernel reads m with its pending work done.
func (m *matrix) arguments() []any {
	return []any{m.at, m.gate, m.scale, m.shift, int(m.function), m.mask.arguments()}
}

func (d *Device) matrixIn(b *block, rows, cols int) *matrix {
	return &matrix{device: d, rows: rows, cols: cols, references: 1, blocks: []*block{b}, at: b.at}
}

func (d *Device) newMatrix(rows, cols int) *matrix { return d.matrixIn(d.take(rows*cols), rows, cols) }

func (m *matrix) Rows() int { return m.rows }
func (m *matrix) Cols() int { return m.cols }

func (m *matrix) Retain() device.Matrix {
	m.references++
	return m
}

func (m *matrix) Release() {
	m.references--
	switch {
	case m.references < 0:
		panic("cuda: a matrix was released once too often")
	case m.references > 0:
	case m.sparse != nil:
		m.sparse.release()
	case m.product != nil:
		m.product.release()
	default:
		m.blocks.release()
	}
}

// done ends an operation, which took over the given matrices.
func (d *Device) done(inputs ...device.Matrix) {
	for _, input := range inputs {
		input.Release()
	}
	d.memory.scratch.release()
	d.memory.scratch = d.memory.scratch[:0]
}

// advance returns the place that lies count words on.
func advance(at cu.DevicePtr, count int) cu.DevicePtr { return at + cu.DevicePtr(4*count) }

// alias returns a new matrix in the memory of m, which is no product.
func (m *matrix) alias() *matrix {
	alias := *m
	alias.references, alias.blocks = 1, slices.Clone(m.blocks)
	for _, b := range m.blocks {
		b.retain()
	}
	return &alias
}

// rowRange is alias for some rows. If work is pending, they must be the first.
func (m *matrix) rowRange(first, end int) *matrix {
	view := m.alias()
	view.rows, view.at = end-first, advance(m.at, first*m.cols)
	return view
}

// successor returns room for a result of m's shape: m's own memory, if nobody else can read that.
func (m *matrix) successor() *matrix {
	if m.references > 1 {
		return m.device.newMatrix(m.rows, m.cols)
	}
	return m.replacement()
}

// replacement is successor for a result that all who hold m will read instead.
func (m *matrix) replacement() *matrix {
	if m.blocks[0].references > 1 {
		return m.device.newMatrix(m.rows, m.cols)
	}
	y := m.device.matrixIn(m.blocks[0].retain(), m.rows, m.cols)
	y.at = m.at
	return y
}

// become takes over y, and makes it the content of m.
func (m *matrix) become(y *matrix) {
	references := m.references
	m.references = 1
	m.Release()
	*m = *y
	m.references = references
}

// readable returns source as a matrix that kernels can read, perhaps with pending work.
func (d *Device) readable(source device.Matrix) *matrix {
	m := source.(*matrix)
	if m.product != nil {
		y := d.newMatrix(m.rows, m.cols)
		d.multiply(y.at, m.product.left, m.product.right.at, m.rows, m.cols, false)
		m.become(y)
	}
	if m.cache != nil {
		m.become(d.pickCached(m, m.cache.slots, m.rows))
	}
	return m
}

// plain returns source with all its work done.
func (d *Device) plain(source device.Matrix) *matrix {
	m := d.readable(source)
	if m.pending != (pending{}) {
		y := m.replacement()
		d.combine(y, m, null, 0, null)
		m.become(y)
	}
	return m
}

// values returns the place of source's values, with all its work done.
func (d *Device) values(source device.Matrix) cu.DevicePtr { return d.plain(source).at }
