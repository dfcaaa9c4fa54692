//go:build kerfcuda

package cuda

import (
	"slices"

	"gorgonia.org/cu"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// addUp adds so many float64 losses to total, at the next wait.
func (d *Device) addUp(total *float64, losses cu.DevicePtr, count int) {
	sum := d.fetchSums(d.fold(losses, count, 1), 1)
	d.afterwards(func() { *total += sum[0] })
}

// ValueLoss implements device.Objectives.
func (d *Device) ValueLoss(outputs device.Matrix, targets device.ValueTargets, total *float64) device.Matrix {
	defer d.done(outputs)
	rows, teacher, teacherWeights := outputs.Rows(), null, null
	if targets.Teacher != nil {
		teacher, teacherWeights = d.values(targets.Teacher), remember(d, targets.TeacherWeights[:rows])
	}
	gradient, losses := d.newMatrix(rows, outputs.Cols()), d.scratch(2*rows)
	d.launch("valueLoss", byTeam(rows), gradient.cols, gradient.at, losses, d.values(outputs),
		d.values(targets.Labels), remember(d, targets.LabelWeights[:rows]), teacher, teacherWeights, targets.Temperature, targets.Bend)
	d.addUp(total, losses, rows)
	return gradient
}

// Pairs implements device.Objectives.
func (d *Device) Pairs(pairs device.Edges, negatives *device.Negatives) device.Graph {
	defer d.done()
	l := &layout{rows: pairs.Adjacency.Nodes(), edges: len(pairs.Sources)}
	l.offsets, l.indices, l.weights = l.keep(upload(d, pairs.Offsets)), l.keep(upload(d, pairs.Sources)), l.keep(d.take(l.edges))
	d.cut(l, l.edges)
	g := &edgeSet{edges: device.Edges{Own: pairs.Own, Halo: pairs.Halo}, byTarget: l}
	if negatives == nil {
		return g
	}
	starts := []int32{0}
	for p, pool := range negatives.Pools {
		starts = append(starts, starts[p]+int32(len(pool)))
	}
	nodes, members := l.keep(upload(d, negatives.Nodes)), l.keep(upload(d, slices.Concat(negatives.Pools...)))
	g.negatives = []any{l.indices, l.offsets, l.rows, nodes, l.keep(upload(d, starts)), members, negatives.Stride}
	l.indices = l.keep(d.take(l.edges))
	return g
}

// DrawNegatives implements device.Objectives.
func (d *Device) DrawNegatives(pairs device.Graph, key keyed.Key) {
	g := pairs.(*edgeSet)
	g.forgetReversed()
	d.launch("drawNegatives", byItem(g.byTarget.edges), g.byTarget.indices, g.negatives, uint64(key))
}

// WeighPairs implements device.Objectives.
func (d *Device) WeighPairs(pairs device.Graph, own, halo device.Matrix, loss device.PairLoss, total *float64) {
	defer d.done()
	g := pairs.(*edgeSet)
	g.forgetReversed()
	l := g.byTarget
	d.launch("pairDots", byTeam(l.edges), own.Cols(), l.weights, l.indices, l.offsets, l.rows, d.sources(own, halo))
	if loss.Negatives > 0 {
		losses := d.scratch(2 * l.rows)
		d.launch("softmaxPairs", byItem(l.rows), l.weights, losses, l.offsets, loss.Negatives, float32(loss.Weight))
		d.addUp(total, losses, l.rows)
		return
	}
	losses := d.scratch(2 * l.edges)
	d.launch("logisticPairs", byItem(l.edges), l.weights, losses, float32(loss.Weight), float32(loss.Offset))
	d.addUp(total, losses, l.edges)
}

// Dots implements device.Objectives.
func (d *Device) Dots(pairs, own, halo device.Matrix, dst []float32) {
	defer d.done()
	dots := d.scratch(len(dst))
	d.launch("pairDots", byTeam(len(dst)), own.Cols(), dots, d.values(pairs), null, 0, d.sources(own, halo))
	download(d, dst, dots)
	d.wait()
}

// Likeliest implements device.Objectives.
func (d *Device) Likeliest(logits device.Matrix, temperature float32) device.Matrix {
	defer d.done(logits)
	y := d.newMatrix(logits.Rows(), 2)
	d.launch("likeliest", byItem(y.rows), logits.Cols(), y.at, d.values(logits), temperature)
	return y
}

// Tally implements device.Objectives.
func (d *Device) Tally(logits, labels device.Matrix) (loss float64, counts []int32) {
	defer d.done(logits)
	rows := logits.Rows()
	counts = make([]int32, 3*logits.Cols())
	losses, tallies := d.scratch(2*rows), d.zeros(len(counts))
	d.launch("tally", byItem(rows), logits.Cols(), losses, tallies, d.values(logits), d.values(labels))
	d.addUp(&loss, losses, rows)
	download(d, counts, tallies)
	d.wait()
	return loss, counts
}
