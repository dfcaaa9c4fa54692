//go:build kerfcuda

package cuda

import (
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
)

// runLength is how many rows one thread adds up. Longer runs would leave a large card idle.
const runLength = 64

func runsOf(rows int) int { return ceilDiv(rows, runLength) }

// total returns the column sums of a float64 matrix, which arrive with the next wait.
func (d *Device) total(at cu.DevicePtr, rows, cols int) []float64 {
	for ; rows > 1; rows = runsOf(rows) {
		folded := d.scratch(2 * runsOf(rows) * cols)
		d.launch("foldRows", byItem(runsOf(rows)*cols), runLength, rows, cols, folded, at)
		at = folded
	}
	sums := make([]float64, cols)
	download(d, sums[:rows*cols], at)
	return sums
}

func (d *Device) columnSums(x, y device.Matrix) []float64 {
	runs, cols := runsOf(x.Rows()), x.Cols()
	partial := d.scratch(2 * runs * 2 * cols)
	right := null
	if y != x {
		right = d.values(y)
	}
	d.launch("sumColumns", byColumn(runs, cols, cols), runLength, x.Rows(), cols, partial, d.readable(x).arguments(), right)
	return d.total(partial, runs, 2*cols)
}

// ColumnSums implements device.Elementwise.
func (d *Device) ColumnSums(x, y device.Matrix) []float64 {
	defer d.done()
	defer d.wait()
	return d.columnSums(x, y)
}

// BiasGrad implements device.Elementwise.
func (d *Device) BiasGrad(g device.Matrix, db []float32) device.Matrix {
	defer d.done()
	sums := d.columnSums(d.plain(g), g) // as the next step will need it
	d.afterwards(func() {
		for c := range db {
			db[c] = float32(sums[c])
		}
	})
	return g
}

// Loss implements device.Backend.
func (d *Device) Loss(logits device.Matrix, targets device.Targets) (float64, device.Matrix) {
	defer d.done(logits)
	rows, teacher, teacherWeights := logits.Rows(), null, null
	if targets.Teacher != nil {
		teacher, teacherWeights = d.values(targets.Teacher), remember(d, targets.TeacherWeights[:rows])
	}
	gradient, losses := d.newMatrix(rows, logits.Cols()), d.scratch(2*rows)
	d.launch("crossEntropy", byTeam(rows), gradient.cols, gradient.at, losses, d.values(logits),
		remember(d, targets.Labels[:rows]), remember(d, targets.LabelWeights[:rows]), teacher, teacherWeights, targets.Temperature)
	loss := d.total(losses, rows, 1)
	d.wait()
	return loss[0], gradient
}
