//go:build kerfcuda

package cuda

import (
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
)

// runLength is how many rows one thread adds up. Longer runs would leave a large card idle.
const runLength = 64

func runsOf(rows int) int { return ceilDiv(rows, runLength) }

// fold returns the place of the column sums of a float64 matrix.
func (d *Device) fold(at cu.DevicePtr, rows, cols int) cu.DevicePtr {
	if rows == 0 {
		return d.zeros(2 * cols)
	}
	for ; rows > 1; rows = runsOf(rows) {
		folded := d.scratch(2 * runsOf(rows) * cols)
		d.launch("foldRows", byItem(runsOf(rows)*cols), runLength, rows, cols, folded, at)
		at = folded
	}
	return at
}

// fetchSums returns some, which arrive with the next wait.
func (d *Device) fetchSums(at cu.DevicePtr, count int) []float64 {
	sums := make([]float64, count)
	download(d, sums, at)
	return sums
}

// sumColumns is ColumnSums, left on the device.
func (d *Device) sumColumns(x, y device.Matrix) cu.DevicePtr {
	runs, cols := runsOf(x.Rows()), x.Cols()
	partial := d.scratch(2 * runs * 2 * cols)
	right := null
	if y != x {
		right = d.values(y)
	}
	d.launch("sumColumns", byColumn(runs, cols, cols), runLength, x.Rows(), cols, partial, d.readable(x).arguments(), right)
	return d.fold(partial, runs, 2*cols)
}

// ColumnSums implements device.Elementwise.
func (d *Device) ColumnSums(x, y device.Matrix) []float64 {
	defer d.done()
	defer d.wait()
	return d.fetchSums(d.sumColumns(x, y), 2*x.Cols())
}

// BiasGrad implements device.Elementwise.
func (d *Device) BiasGrad(g device.Matrix, db []float32) device.Matrix {
	defer d.done()
	sums := d.fetchSums(d.sumColumns(d.plain(g), g), len(db)) // as the next step will need it
	d.afterwards(func() {
		for c := range db {
			db[c] = float32(sums[c])
		}
	})
	return g
}

// Loss implements device.Backend.
func (d *Device) Loss(logits device.Matrix, targets device.Targets, total *float64) device.Matrix {
	defer d.done(logits)
	rows, teacher, teacherWeights := logits.Rows(), null, null
	if targets.Teacher != nil {
		teacher, teacherWeights = d.values(targets.Teacher), remember(d, targets.TeacherWeights[:rows])
	}
	gradient, losses := d.newMatrix(rows, logits.Cols()), d.scratch(2*rows)
	d.launch("crossEntropy", byTeam(rows), gradient.cols, gradient.at, losses, d.values(logits),
		remember(d, targets.Labels[:rows]), remember(d, targets.LabelWeights[:rows]), teacher, teacherWeights, targets.Temperature)
	d.addUp(total, losses, rows)
	return gradient
}
