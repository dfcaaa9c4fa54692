package devicetest

import (
	"math"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
)

func checkAdd(c *trial) {
	x := c.input()
	for _, rows := range []int{c.rows, c.rows / 3, 0, c.rows + 100} {
		y := c.normal(rows, c.cols, 1)
		c.yields("Add", c.Add(c.put(x), c.put(y)), func() table { return x.plus(y) })
	}
	m := c.put(x)
	c.yields("Add to itself", c.Add(m, m.Retain()), func() table { return x.plus(x) })
}

func checkAffine(c *trial) {
	x, scale, shift := c.input(), c.vector(), c.vector()
	both := func() device.Matrix { return c.Affine(c.put(x), scale.floats(), shift.floats()) }
	c.yields("Affine", both(), func() table { return x.scaled(scale).shifted(shift) })
	c.yields("Affine without a shift", c.Affine(c.put(x), scale.floats(), nil), func() table { return x.scaled(scale) })
	c.yields("Affine without a scale", c.Affine(c.put(x), nil, shift.floats()), func() table { return x.shifted(shift) })
	c.yields("Affine twice", c.Affine(both(), shift.floats(), nil), func() table { return x.scaled(scale).shifted(shift).scaled(shift) })

	g, dScale, dShift := c.input(), unwritten(c.cols), unwritten(c.cols)
	dx := c.take(c.AffineGrad(c.put(g), c.put(x), scale.floats(), dScale, dShift))
	c.differentiates(func() table { return x.scaled(scale).shifted(shift) }, g,
		gradient{"x", x, dx}, gradient{"the scale", scale, dScale}, gradient{"the shift", shift, dShift})
}

func checkCombine(c *trial) {
	x, y, a, b, offset := c.input(), c.input(), c.vector(), c.vector(), c.vector()
	for range 3 {
		c.yields("Combine", c.Combine(c.put(x), c.put(y), a.floats(), b.floats(), offset.floats()), func() table {
			return x.scaled(a).plus(y.scaled(b)).shifted(offset)
		})
	}
}

func checkColumnSums(c *trial) {
	x, y := c.input(), c.input()
	left, right := c.put(x), c.put(y)
	sums := func(y table) func() table {
		return func() table {
			xs, ys := x.transposed(), y.transposed()
			ones := fill(1, c.rows, func(_, _ int) float64 { return 1 })
			return fill(2, c.cols, func(i, j int) float64 { return dot(xs.row(j), [2][]float64{ones.values, ys.row(j)}[i]) })
		}
	}
	c.near("ColumnSums", narrowed(c.ColumnSums(left, right)), sums(y))
	c.near("ColumnSums with itself", narrowed(c.ColumnSums(left, left)), sums(x))
	c.yields("the borrowed x", left, x.clone)
	c.yields("the borrowed y", right, y.clone)
}

func checkBias(c *trial) {
	x, bias, g := c.input(), c.vector(), c.input()
	for range 3 {
		db := unwritten(c.cols)
		c.yields("BiasGrad", c.BiasGrad(c.put(g), db), g.clone)
		c.differentiates(func() table { return x.shifted(bias) }, g, gradient{"the bias", bias, db})
	}
}

func checkLayerNorm(c *trial) {
	x, g := c.input(), c.input()
	twin := func() table { return x.standardised(program.Epsilon) }
	c.yields("LayerNorm", c.LayerNorm(c.put(x), program.Epsilon), twin)
	c.differentiates(twin, g, gradient{"x", x, c.take(c.LayerNormGrad(c.put(g), c.put(x), program.Epsilon))})
}

func checkActivate(c *trial) {
	x, g := c.input(), c.input()
	for _, f := range []device.Function{device.Identity, device.ReLU, device.ELU} {
		for _, dropout := range []device.Dropout{c.dropout(0), c.dropout(0.3)} {
			twin := func() table { return x.activated(f, dropout) }
			c.yields("Activate", c.Activate(c.put(x), f, dropout), twin)
			c.differentiates(twin, g, gradient{"x", x, c.take(c.ActivateGrad(c.put(g), c.put(x), f, dropout))})
		}
	}
}

// checkMasks drops from ones, where a single wrong decision cannot hide.
func checkMasks(c *trial) {
	ones := fill(c.rows, c.cols, func(_, _ int) float64 { return 1 })
	for _, probability := range []float64{0.01, 0.5, 0.9} {
		dropout := c.dropout(probability)
		twin := func() table { return ones.activated(device.Identity, dropout) }
		c.yields("the mask", c.Activate(c.put(ones), device.ReLU, dropout), twin)
		c.yields("the gradient's mask", c.ActivateGrad(c.put(ones), c.put(ones), device.ELU, dropout), twin)
	}
	c.yields("no dropout and no nodes", c.Activate(c.put(ones), device.ReLU, device.Dropout{}), ones.clone)
}

func checkLoss(c *trial) { c.loss(c.normal(c.rows, c.cols, 2)) }

func checkHugeLogits(c *trial) { c.loss(c.normal(c.rows, c.cols, 200)) }

func (c *trial) loss(logits table) {
	teacher := c.input()
	for i := range teacher.rows {
		total := logSumExp(teacher.row(i))
		for j, value := range teacher.row(i) {
			teacher.row(i)[j] = float64(float32(math.Exp(value - total)))
		}
	}
	targets := device.Targets{Labels: c.picks(c.rows, c.cols), Temperature: 2.5}
	for i := range c.rows {
		targets.LabelWeights = append(targets.LabelWeights, c.random.Float32())
		targets.TeacherWeights = append(targets.TeacherWeights, c.random.Float32()*float32(min(i%4, 1)))
		if i%3 == 1 {
			targets.Labels[i], targets.LabelWeights[i] = graph.Unlabelled, 0
		}
	}
	for _, targets.Teacher = range []device.Matrix{nil, c.put(teacher)} {
		// A term per row, so that the differences of one are not lost in the sum of all.
		terms := func() table { return logits.losses(targets, teacher) }
		ones := fill(c.rows, 1, func(_, _ int) float64 { return 1 })
		var loss float64
		dLogits := c.Loss(c.put(logits), targets, &loss)
		c.Finish()
		c.near("Loss", []float32{float32(loss)}, func() table { return ones.transposed().times(terms()) })
		require.Equal(c, c.rows, dLogits.Rows())
		c.differentiates(terms, ones, gradient{"the logits", logits, c.take(dLogits)})
	}
	c.yields("the borrowed teacher", targets.Teacher, teacher.clone)
}
