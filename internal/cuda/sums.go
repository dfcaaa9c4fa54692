//go:build kerfcuda

package cuda

import (
	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/backend"
)

// runLength is how many rows one thread adds up. Longer runs would leave a large card idle.
const runLength = 64

func runsOf(rows int) int { return (rows + runLength - 1) / runLength }

// total returns the column sums of a float64 matrix, which arrive with the next wait.
func (d *Device) total(at cu.DevicePtr, rows, cols int) []float64 {
	for ; rows > 1; rows = runsOf(rows) {
		folded := d.scratch(2 * runsOf(rows) * cols)
		d.launch("foldRows", byColumn(runsOf(rows), cols, 1), cols, folded, at, rows, runLength)
		at = folded
	}
	sums := make([]float64, cols)
	download(d, sums[:rows*cols], at)
	return sums
}

func (d *Device) columnSums(x, y backend.Matrix) []float64 {
	runs, cols := runsOf(x.Rows()), x.Cols()
	partial := d.scratch(2 * runs * 2 * cols)
	d.launch("sumColumns", byColumn(runs, cols, cols), cols, partial, d.values(x), d.values(y), x.Rows(), runLength)
	return d.total(partial, runs, 2*cols)
}

// ColumnSums implements backend.Elementwise.
func (d *Device) ColumnSums(x, y backend.Matrix) []float64 {
	defer d.done()
	defer d.wait()
	return d.columnSums(x, y)
}

// BiasGrad implements backend.Elementwise.
func (d *Device) BiasGrad(g backend.Matrix, db []float32) backend.Matrix {
	defer d.done()
	sums := d.columnSums(g, g)
	d.afterwards(func() {
		for c := range db {
			db[c] = float32(sums[c])
		}
	})
	return g
}

// Loss implements backend.Backend.
func (d *Device) Loss(logits backend.Matrix, targets backend.Targets) (float64, backend.Matrix) {
	defer d.done(logits)
	rows, teacher, teacherWeights := logits.Rows(), null, null
	if targets.Teacher != nil {
		teacher, teacherWeights = d.values(targets.Teacher), lend(d, targets.TeacherWeights[:rows])
	}
	gradient, losses := d.newMatrix(rows, logits.Cols()), d.scratch(2*rows)
	d.launch("crossEntropy", byTeam(rows), gradient.cols, gradient.at, losses, d.values(logits),
		lend(d, targets.Labels[:rows]), lend(d, targets.LabelWeights[:rows]), teacher, teacherWeights, targets.Temperature)
	loss := d.total(losses, rows, 1)
	d.wait()
	return loss[0], gradient
}
