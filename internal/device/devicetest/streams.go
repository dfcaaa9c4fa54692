package devicetest

import (
	"sync/atomic"

	"github.com/kerf-gnn/kerf/internal/device"
)

func checkStreams(c *trial) {
	x, y, w := c.input(), c.input(), c.weights(c.cols, c.out)
	generated := func() device.Matrix {
		values := x.floats()
		c.wrapped++
		return c.Generate(c.rows, c.cols, device.Source{
			Add: func(first int, rows []float32) {
				for i := range rows {
					rows[i] += values[first*c.cols+i]
				}
			},
			Done: func() { c.wrapped-- },
		})
	}
	scanned := func(m device.Matrix) (values []float32) {
		c.Scan(m, func(rows []float32) { values = append(values, rows...) })
		return values
	}
	c.yields("Generate", c.Add(c.put(y), generated()), func() table { return x.plus(y) })
	c.near("Scan", scanned(c.put(y)), func() table { return y })

	product := c.Linear(generated(), c.rows, w.floats())
	c.near("Scan of a product that is kept", scanned(product.Retain()), func() table { return x.times(w) })
	c.yields("a product after Scan", product, func() table { return x.times(w) })

	var asked atomic.Int32
	sum := c.Add(generated(), c.put(y))
	c.Advance(sum, func() bool { return asked.Add(1) > 1 })
	c.yields("a sum after Advance", c.Add(sum, c.put(y)), func() table { return x.plus(y).plus(y) })
}
