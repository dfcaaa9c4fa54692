//go:build kerfcuda

package cuda

import (
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/backend"
)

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
}

// Finish implements backend.Storage.
func (d *Device) Finish() { d.wait() }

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
	d.launch("pickRows", byColumn(y.rows, y.cols, y.cols), y.cols, y.at, d.values(m), lend(d, rows))
	return y
}
