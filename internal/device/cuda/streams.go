//go:build kerfcuda

package cuda

import (
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// runRows is how many rows of a matrix cross the bus at once.
func runRows(cols int) int { return max(pieceBytes/(4*cols), 1) }

// Scan implements device.Streams.
func (d *Device) Scan(m device.Matrix, visit func(rows []float32)) {
	defer m.Release()
	most := runRows(m.Cols())
	room := make([]float32, min(most, m.Rows())*m.Cols())
	for first := 0; first < m.Rows(); first += most {
		run := room[:min(most, m.Rows()-first)*m.Cols()]
		d.Read(m, first, run)
		visit(run)
	}
}

// Generate implements device.Streams.
func (d *Device) Generate(rows, cols int, source device.Source) device.Matrix {
	values := make([]float32, rows*cols)
	spread.Over(rows, max(leastShareBytes/(4*cols), 1), func(first, end int) { source.Add(first, values[first*cols:end*cols]) })
	return d.Wrap(rows, cols, values, source.Done)
}

// Advance implements device.Streams. The device works on while the host waits.
func (d *Device) Advance(m device.Matrix, _ func() bool) { d.Materialise(m) }
