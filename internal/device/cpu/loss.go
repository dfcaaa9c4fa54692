package cpu

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Loss implements device.Backend. With p = softmax(z) and q = softmax(z/T), a
// row's gradient is labelWeight·(p − onehot) + teacherWeight·(q − teacher)/T.
func (d *Device) Loss(logits device.Matrix, targets device.Targets, total *float64) device.Matrix {
	var teacher kernel.Dense
	if targets.Teacher != nil {
		teacher = d.materialised(targets.Teacher).whole()
	}
	losses := make([]float64, len(d.threads))
	gradient := d.materialised(then(logits, op{run: func(t *thread, first int, dst, z kernel.Dense) {
		rows := z.Rows
		weights, zeros := targets.LabelWeights[first:first+rows], t.filled(rows, 0)
		p, loss := d.softmax(t, z, 1), 0.0
		for i, weight := range weights {
			if weight != 0 {
				label := targets.Labels[first+i]
				loss += float64(weight) * (logSumExp(z.Row(i), p.Row(i), 1, int(label)) - float64(z.Row(i)[label]))
				p.Row(i)[label]--
			}
		}
		soft, softWeights := p, zeros
		if targets.Teacher != nil {
			var softLoss float64
			soft, softWeights, softLoss = d.distil(t, z, teacher.RowRange(first, first+rows), targets.TeacherWeights[first:], targets.Temperature)
			loss += softLoss
		}
		d.kernels.CombineRows(dst, p, soft, weights, softWeights, zeros)
		losses[t.index] += loss
	}}))
	*total += graph.Sum(losses)
	return gradient
}

// distil returns q − teacher, its factor in each row's gradient, and the tile's cross-entropy with the teacher.
func (d *Device) distil(t *thread, z, teacher kernel.Dense, weights []float32, temperature float32) (difference kernel.Dense, factors []float32, loss float64) {
	scale := 1 / temperature
	q, factors := d.softmax(t, z, scale), t.floats.take(z.Rows)
	sums, dots := t.doubles.take(z.Rows), t.doubles.take(z.Rows)
	d.kernels.RowSums(sums, dots, teacher, z)
	for i := range factors {
		loss += float64(weights[i]) * (sums[i]*logSumExp(z.Row(i), q.Row(i), scale, 0) - dots[i]*float64(scale))
		factors[i] = weights[i] * scale
	}
	d.kernels.CombineRows(q, q, teacher, t.filled(z.Rows, 1), t.filled(z.Rows, -1), t.filled(z.Rows, 0))
	return q, factors, loss
}

func (d *Device) softmax(t *thread, z kernel.Dense, scale float32) kernel.Dense {
	p := t.dense(z.Rows, z.Cols)
	d.kernels.Affine(p, z, t.filled(z.Cols, scale), t.filled(z.Cols, 0))
	d.kernels.Softmax(p.Data, t.evenOffsets(z.Rows, z.Cols))
	return p
}

// logSumExp recovers log Σ exp(z·scale) from the softmax p at any class whose
// probability has not underflowed.
func logSumExp(z, p []float32, scale float32, class int) float64 {
	if p[class] < 1e-15 {
		class = max(slices.Index(p, slices.Max(p)), 0)
	}
	return float64(z[class]*scale) - math.Log(float64(p[class]))
}
