package devicetest

import (
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
)

func checkLinear(c *trial) {
	x, w := c.input(), c.weights(c.cols, c.out)
	for _, rows := range []int{c.rows, c.rows / 3} {
		twin := func() table { return x.rowRange(0, rows).times(w) }
		c.yields("Linear", c.Linear(c.put(x), rows, w.floats()), twin)

		g, dw := c.normal(rows, c.out, 1), unwritten(len(w.values))
		dx := c.take(c.LinearGrad(c.put(x), c.put(g), w.floats(), dw))
		c.differentiates(twin, g, gradient{"x", x, dx}, gradient{"w", w, dw})
		c.weightGradient(c.put(x), x, g)

		other, v := c.input(), c.weights(c.cols, c.out)
		for _, height := range []int{rows, c.rows} {
			sum := c.Add(c.Linear(c.put(x), rows, w.floats()), c.Linear(c.put(other), height, v.floats()))
			c.yields("a sum of products", sum, func() table { return twin().plus(other.rowRange(0, height).times(v)) })
		}
	}
}

// weightGradient checks LinearGrad for a constant input m, whose values are x.
func (c *trial) weightGradient(m device.Matrix, x, g table) {
	dw := unwritten(x.cols * g.cols)
	require.Nil(c, c.LinearGrad(m, c.put(g), nil, dw))
	c.Finish()
	c.near("dw of a constant input", dw, func() table { return x.rowRange(0, g.rows).transposed().times(g) })
}

func checkSparseLinear(c *trial) {
	x, w, picks := c.thinned(), c.weights(c.cols, c.out), c.picks(c.rows, c.rows)
	m := c.putSparse(x)
	defer m.Release()
	c.Materialise(m)
	check := func(input device.Matrix, values table, rows int) {
		c.yields("Linear", c.Linear(input.Retain(), rows, w.floats()), func() table { return values.rowRange(0, rows).times(w) })
		c.weightGradient(input, values, c.normal(rows, c.out, 1))
	}
	for _, dropout := range []device.Dropout{c.dropout(0.4), c.dropout(0)} {
		for _, rows := range []int{c.rows, c.rows / 3} {
			check(c.Activate(m.Retain(), device.Identity, dropout), x.activated(device.Identity, dropout), rows)
		}
		check(c.Activate(c.Select(m, picks), device.Identity, dropout), x.selected(picks).activated(device.Identity, dropout), c.rows)
	}
}
