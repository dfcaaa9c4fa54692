package shapes

import "github.com/kerf-gnn/kerf/internal/device"

// Scan implements device.Streams, and visits nothing.
func (d *Device) Scan(m device.Matrix, _ func([]float32)) {
	read(true, d.readable(m))
	m.Release()
}

// Generate implements device.Streams.
func (d *Device) Generate(rows, cols int, _ device.Source) device.Matrix {
	m := d.computed(rows, cols)
	m.view = d.Tiled
	return d.eager(m)
}

// Advance implements device.Streams.
func (*Device) Advance(m device.Matrix, _ func() bool) { materialised(m) }
