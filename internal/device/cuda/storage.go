//go:build kerfcuda

package cuda

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Load implements device.Storage.
func (d *Device) Load(features graph.Features) device.Matrix {
	if features.Sparse() {
		return d.sparseMatrix(&sparseInput{features: features, layouts: map[cut]*layout{}}, nil)
	}
	return d.Wrap(features.Rows, features.Cols, features.Values, nil)
}

// Wrap implements device.Storage.
func (d *Device) Wrap(rows, cols int, values []float32, done func()) device.Matrix {
	if done != nil {
		defer done()
	}
	return d.matrixIn(upload(d, values[:rows*cols]), rows, cols)
}

// Materialise implements device.Storage. Wrapped memory is free from the start,
// so the host need not wait for the device.
func (d *Device) Materialise(m device.Matrix) {
	defer d.done()
	d.values(m)
}

// Finish implements device.Storage.
func (d *Device) Finish() {
	d.wait()
	d.memory.constants.endStep()
}

// Read implements device.Storage.
func (d *Device) Read(m device.Matrix, first int, dst []float32) {
	defer d.done()
	download(d, dst, advance(d.values(m), first*m.Cols()))
	d.wait()
}

// Gather implements device.Storage.
func (d *Device) Gather(m device.Matrix, rows []int32, dst []float32) {
	picked := d.Select(m, rows)
	defer picked.Release()
	d.Read(picked, 0, dst[:len(rows)*m.Cols()])
}

// Select implements device.Storage.
func (d *Device) Select(m device.Matrix, rows []int32) device.Matrix {
	if sparse := m.(*matrix).sparse; sparse != nil {
		return d.Load(sparse.features.Select(rows))
	}
	defer d.done()
	return d.pick(m.(*matrix), lend(d, rows), len(rows))
}
