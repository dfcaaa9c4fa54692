// Package cpu is the back end for processors.
//
// Memory is slower than arithmetic, so operations do not run when they are
// called. Each adds an op to a matrix, and when a result is needed all ops
// run on one tile of rows after the other, while the tile is in cache.
package cpu

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Device implements device.Backend. Its results depend on the number of
// threads only through the order of sums.
type Device struct {
	arena
	kernels *kernel.Set
	threads []*thread
	walks   int // counts walks over the ops, so that each visits a matrix once
}

var _ device.Backend = (*Device)(nil)

// New returns a back end that uses the given number of threads.
func New(threads int) *Device { return NewWith(kernel.Best(), threads) }

// NewWith is New with a choice of kernels.
func NewWith(kernels *kernel.Set, threads int) *Device {
	d := &Device{kernels: kernels}
	for index := range max(threads, 1) {
		d.threads = append(d.threads, &thread{index: index})
	}
	return d
}

// Load implements device.Storage.
func (d *Device) Load(features graph.Features) device.Matrix {
	if features.Sparse() {
		return d.sparseMatrix(&sparseInput{features: features}, kernel.Mask{})
	}
	return d.Wrap(features.Rows, features.Cols, features.Values, nil)
}

// Wrap implements device.Storage.
func (d *Device) Wrap(rows, cols int, values []float32, done func()) device.Matrix {
	m := d.newMatrix(rows, cols)
	m.data, m.stored, m.foreign, m.free = values[:rows*cols], true, true, done
	return m
}

// Materialise implements device.Storage.
func (d *Device) Materialise(m device.Matrix) { d.materialised(m) }

// Finish implements device.Storage.
func (*Device) Finish() {}

// Read implements device.Storage.
func (d *Device) Read(source device.Matrix, first int, dst []float32) {
	m := source.(*matrix)
	out := kernel.NewDense(dst, len(dst)/m.cols, m.cols)
	if m.stored || !m.selfContained() {
		d.copyRows(out, d.materialised(m).whole().RowRange(first, first+out.Rows))
		return
	}
	// Computing straight into dst saves a trip through memory.
	d.eachTile(out.Rows, func(t *thread, row int) {
		m.compute(t, 0, first+row, out.RowRange(row, min(row+tileRows, out.Rows)))
	})
}

// copyRows takes all threads for a file, since the kernel clears each new page on the thread that touches it.
func (d *Device) copyRows(dst, source kernel.Dense) {
	if !scratch.InFile(dst.Data) {
		scratch.Copy(dst.Data, source.Data)
		return
	}
	d.eachTile(dst.Rows, func(_ *thread, first int) {
		end := min(first+tileRows, dst.Rows)
		copy(dst.RowRange(first, end).Data, source.RowRange(first, end).Data)
	})
}

// Drain is Read for all of m, which it takes over. A matrix that has no memory
// yet is computed straight into dst.
func (d *Device) Drain(source device.Matrix, dst []float32) {
	m := source.(*matrix)
	defer m.Release()
	if m.stored || m.references > 1 {
		d.Read(m, 0, dst)
		return
	}
	m.data, m.stored = dst[:m.rows*m.cols], true
	d.materialised(m)
}

// Gather implements device.Storage.
func (d *Device) Gather(source device.Matrix, rows []int32, dst []float32) {
	sources := kernel.Sources{Own: d.materialised(source).whole()}
	d.sweep(kernel.NewDense(dst, len(rows), source.Cols()), randomReads{Sources: sources}, func(t *thread, first int, dst kernel.Dense, w window) {
		picks := rows[first:][:dst.Rows]
		if w != allSources {
			for i, row := range picks {
				if row >= w.first && row < w.end {
					copy(dst.Row(i), sources.Own.Row(int(row)))
				}
			}
			return
		}
		// As a product, because that kernel asks for rows ahead of their use.
		d.kernels.Gather(dst, kernel.Sparse{Offsets: t.evenOffsets(dst.Rows, 1), Indices: rows[first:], Values: t.filled(dst.Rows, 1)}, sources, false)
	})
}

// Select implements device.Storage.
func (d *Device) Select(source device.Matrix, rows []int32) device.Matrix {
	if sparse := source.(*matrix).sparse; sparse != nil {
		return d.Load(sparse.features.Select(rows))
	}
	m := d.tiledMatrix(len(rows), source.Cols())
	d.Gather(source, rows, m.data)
	scratch.Wrote(m.data)
	return m
}
