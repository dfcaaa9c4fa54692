package devicetest

import (
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
)

func checkStorage(c *trial) {
	x, rows := c.input(), c.picks(c.rows+5, c.rows)
	for range 4 {
		m := c.put(x)
		require.Equal(c, [2]int{c.rows, c.cols}, [2]int{m.Rows(), m.Cols()})
		first, end := c.rows/3, c.rows-c.rows/4
		part := unwritten((end - first) * c.cols)
		c.Read(m, first, part)
		c.near("Read", part, func() table { return x.rowRange(first, end) })
		gathered := unwritten(len(rows) * c.cols)
		c.Gather(m, rows, gathered)
		c.near("Gather", gathered, func() table { return x.selected(rows) })
		selected := c.Select(m, rows)
		c.yields("Select of no rows", c.Select(m, nil), func() table { return x.selected(nil) })
		m.Release()
		c.Trim()
		c.yields("Select", selected, func() table { return x.selected(rows) })
	}

	waiting, y := c.wrapped, c.input()
	sum := c.Add(c.wrap(x), c.wrap(y))
	c.Materialise(sum)
	require.Equal(c, waiting, c.wrapped, "Materialise frees the wrapped matrices behind a result")
	c.yields("a sum of wrapped matrices", sum, func() table { return x.plus(y) })
	c.Wrap(0, c.cols, nil, nil).Release()
}

// checkReset abandons a pass, as an aborted step does.
func checkReset(c *trial) {
	x, w := c.input(), c.weights(c.cols, c.out)
	product := func() device.Matrix { return c.Linear(c.Load(x.features()), c.rows, w.floats()) }
	c.Materialise(product())
	c.Aggregate(c.Graph(c.edges(c.rows, c.rows, 0, true)), product(), c.Wrap(0, c.out, nil, nil))
	c.BiasGrad(product(), make([]float32, c.out))
	c.Reset()
	require.Zero(c, c.InUse())
	c.yields("a product after Reset", product(), func() table { return x.times(w) })
}
