//go:build kerfcuda

package cuda

import (
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/backend"
)

// matrix is values on the device, which never change once they are written.
type matrix struct {
	device     *Device
	rows, cols int
	references int

	block *block // may be shared
	at    cu.DevicePtr
	// scale and shift have yet to be applied. An activation does that as it
	// reads, so the result of a norm is never stored.
	scale, shift []float32

	sparse   *sparseInput
	dropouts []backend.Dropout // on the sparse values
}

func (d *Device) matrixIn(b *block, rows, cols int) *matrix {
	return &matrix{device: d, rows: rows, cols: cols, references: 1, block: b, at: b.at}
}

func (d *Device) newMatrix(rows, cols int) *matrix { return d.matrixIn(d.take(rows*cols), rows, cols) }

func (m *matrix) Rows() int { return m.rows }
func (m *matrix) Cols() int { return m.cols }

func (m *matrix) Retain() backend.Matrix {
	m.references++
	return m
}

// Release may be the last use of a result, by which gradients must be complete.
func (m *matrix) Release() {
	m.drop()
	m.device.deliver()
}

func (m *matrix) drop() {
	switch m.references--; {
	case m.references < 0:
		panic("cuda: a matrix was released once too often")
	case m.references > 0:
	case m.sparse != nil:
		m.sparse.release()
	default:
		m.block.release()
	}
}

// done ends an operation, which took over the given matrices.
func (d *Device) done(inputs ...backend.Matrix) {
	for _, input := range inputs {
		input.(*matrix).drop()
	}
	for _, b := range d.memory.scratch {
		b.release()
	}
	d.memory.scratch = d.memory.scratch[:0]
}

// advance returns the place that lies count words on.
func advance(at cu.DevicePtr, count int) cu.DevicePtr { return at + cu.DevicePtr(4*count) }

// rowRange returns a new matrix in the memory of m, which has nothing left to apply.
func (m *matrix) rowRange(first, end int) *matrix {
	view := m.device.matrixIn(m.block, end-first, m.cols)
	view.at = advance(m.at, first*m.cols)
	m.block.references++
	return view
}

// values returns the place of a matrix with nothing left to apply.
func (d *Device) values(source backend.Matrix) cu.DevicePtr {
	m := source.(*matrix)
	if m.scale != nil || m.shift != nil {
		applied := d.activate(m, null, backend.Identity, backend.Dropout{})
		m.block.release()
		m.block, m.at, m.scale, m.shift = applied.block, applied.at, nil, nil
	}
	return m.at
}

// Load implements backend.Storage.
func (d *Device) Load(features dataset.Features) backend.Matrix {
	if features.Sparse() {
		return d.sparseMatrix(&sparseInput{features: features, layouts: map[cut]*layout{}}, nil)
	}
	return d.Wrap(features.Rows, features.Cols, features.Values, nil)
}

// Wrap implements backend.Storage.
func (d *Device) Wrap(rows, cols int, values []float32, done func()) backend.Matrix {
	if done != nil {
		defer done()
	}
	return d.matrixIn(upload(d, values[:rows*cols]), rows, cols)
}

// Settle implements backend.Storage. Wrapped memory is free from the start,
// so the host need not wait for the device.
func (d *Device) Settle(m backend.Matrix) {
	defer d.done()
	d.values(m)
	d.deliver()
}

// Read implements backend.Storage.
func (d *Device) Read(m backend.Matrix, first int, dst []float32) {
	defer d.done()
	download(d, dst, advance(d.values(m), first*m.Cols()))
	d.wait()
}

// Gather implements backend.Storage.
func (d *Device) Gather(m backend.Matrix, rows []int32, dst []float32) {
	picked := d.Select(m, rows)
	defer picked.Release()
	d.Read(picked, 0, dst[:len(rows)*m.Cols()])
}

// Select implements backend.Storage.
func (d *Device) Select(m backend.Matrix, rows []int32) backend.Matrix {
	if sparse := m.(*matrix).sparse; sparse != nil {
		return d.Load(sparse.features.Select(rows))
	}
	defer d.done()
	y := d.newMatrix(len(rows), m.Cols())
	d.launch("pickRows", y.byColumn(), y.cols, y.at, d.values(m), lend(d, rows))
	return y
}

func (m *matrix) byColumn() grid { return byColumn(m.rows, m.cols, m.cols) }
