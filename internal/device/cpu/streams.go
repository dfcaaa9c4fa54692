package cpu

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
)

// Scan implements device.Streams. The threads compute a few tiles each, and visit reads them while they are in cache.
func (d *Device) Scan(source device.Matrix, visit func(rows []float32)) {
	m := source.(*matrix)
	defer m.Release()
	runRows := tileRows
	if len(d.threads) > 1 { // then a run must pay for waking them
		runRows *= 4 * len(d.threads)
	}
	run := d.storedMatrix(runRows, m.cols)
	defer run.Release()
	d.walks++
	m.plan(true)
	for start := 0; start < m.rows; start += runRows {
		rows := run.whole().RowRange(0, min(runRows, m.rows-start))
		d.eachTile(rows.Rows, func(t *thread, first int) {
			tile := rows.RowRange(first, min(first+tileRows, rows.Rows))
			if m.stored {
				copy(tile.Data, m.storedTile(t, start+first).Data)
			} else {
				m.compute(t, 0, start+first, tile)
			}
		})
		visit(rows.Data)
	}
	d.walks++
	m.tidy()
}

// Generate implements device.Streams.
func (d *Device) Generate(rows, cols int, source device.Source) device.Matrix {
	lease := d.Wrap(0, cols, nil, source.Done).(*matrix)
	m := d.newMatrix(rows, cols, op{held: []*matrix{lease}, run: func(_ *thread, first int, dst, _ kernel.Dense) {
		clear(dst.Data)
		source.Add(first, dst.Data)
	}})
	m.cheap, m.zeros, m.gated = true, source.Zeros, source.Zeros > 0
	return m
}

// Advance implements device.Streams. Each thread stops somewhere in its own tiles, and a later pass over as many rows
// has it go on from there, so sums keep their order.
func (d *Device) Advance(source device.Matrix, enough func() bool) {
	m := source.(*matrix)
	m.store()
	d.pass(m.rows, false, []*matrix{m}, func(t *thread, first int) {
		if !enough() {
			m.storedTile(t, first)
		}
	})
}
