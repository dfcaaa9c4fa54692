package devicetest

import (
	"math"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
)

// ofSources takes over the two pieces of a gradient by source.
func (c *trial) ofSources(own, halo table, dOwn, dHalo device.Matrix) []gradient {
	require.Equal(c, [2]int{own.rows, halo.rows}, [2]int{dOwn.Rows(), dHalo.Rows()})
	return []gradient{{"the halo", halo, c.take(dHalo)}, {"the own rows", own, c.take(dOwn)}}
}

func checkAggregate(c *trial) {
	c.eachGraph(true, func(e device.Edges, graph device.Graph, own, halo table) {
		twin := func() table { return own.above(halo).aggregated(e) }
		c.yields("Aggregate", c.Aggregate(graph, c.put(own), c.put(halo)), twin)
		g := c.normal(graph.Targets(), c.cols, 1)
		dOwn, dHalo := c.AggregateGrad(graph, c.put(g))
		c.differentiates(twin, g, c.ofSources(own, halo, dOwn, dHalo)...)
	})
}

// checkRareEdges multiplies sums of which most, or whole stretches, have no edges.
func checkRareEdges(c *trial) {
	e := device.Edges{Own: c.rows}
	e.Offsets = []int32{0}
	for target := range c.rows {
		if target%200 < 90 && c.random.IntN(3) == 0 {
			e.Sources, e.Weights = append(e.Sources, c.picks(1, c.rows)...), append(e.Weights, c.random.Float32())
		}
		e.Offsets = append(e.Offsets, int32(len(e.Sources)))
	}
	x, none, w, g := c.input(), c.normal(0, c.cols, 1), c.weights(c.cols, c.out), c.normal(c.rows, c.out, 1)
	twin := func() table { return x.aggregated(e).times(w) }
	graph, dw := c.graph(e), unwritten(len(w.values))
	sum := c.Aggregate(graph, c.put(x), c.put(none))
	c.yields("the product", c.Linear(sum.Retain(), c.rows, w.floats()), twin)
	dOwn, dHalo := c.AggregateGrad(graph, c.LinearGrad(sum, c.put(g), w.floats(), dw))
	c.differentiates(twin, g, append(c.ofSources(x, none, dOwn, dHalo), gradient{"w", w, dw})...)
}

func checkPool(c *trial) {
	c.eachGraph(false, func(e device.Edges, graph device.Graph, own, halo table) {
		twin := func() table { return own.above(halo).pooled(e) }
		c.yields("Pool", c.Pool(graph, c.put(own), c.put(halo)), twin)
		g := c.normal(graph.Targets(), c.cols, 1)
		dOwn, dHalo := c.PoolGrad(graph, c.put(g), c.put(own), c.put(halo))
		c.differentiates(twin, g, c.ofSources(own, halo, dOwn, dHalo)...)
	})
}

// checkPoolTies spells the gradient out, because a tie has no finite difference.
func checkPoolTies(c *trial) {
	c.eachGraph(false, func(e device.Edges, graph device.Graph, own, halo table) {
		few := func(_, _ int) float64 { return float64(1 + c.random.IntN(3)) }
		own, halo = fill(own.rows, c.cols, few), fill(halo.rows, c.cols, few)
		g := c.normal(graph.Targets(), c.cols, 1)
		dOwn, dHalo := c.PoolGrad(graph, c.put(g), c.put(own), c.put(halo))
		c.near("PoolGrad", append(c.take(dOwn), c.take(dHalo)...), func() table {
			x := own.above(halo)
			peaks, dx := x.pooled(e), fill(x.rows, x.cols, func(_, _ int) float64 { return 0 })
			for place, peak := range peaks.values {
				i, j := place/c.cols, place%c.cols
				tied := slices.DeleteFunc(slices.Clone(e.SourcesOf(i)), func(source int32) bool { return x.at(int(source), j) != peak })
				for _, source := range tied {
					dx.row(int(source))[j] += g.at(i, j) / float64(len(tied))
				}
			}
			return dx
		})
	})
}

// heads draws a divisor of width.
func (c *trial) heads(width int) int {
	for {
		if heads := 1 + c.random.IntN(8); width%heads == 0 {
			return heads
		}
	}
}

func checkAttend(c *trial) {
	c.eachGraph(false, func(e device.Edges, graph device.Graph, own, halo table) {
		for _, dropout := range []device.Dropout{c.dropout(0), c.dropout(0.4)} {
			heads := c.heads(c.cols)
			deviation := math.Sqrt(float64(heads) / float64(c.cols))
			source, target := c.normal(1, c.cols, deviation), c.normal(1, c.cols, deviation)
			dropout.Nodes = nil
			attention := device.Attention{Heads: heads, Source: source.floats(), Target: target.floats(), Dropout: dropout}
			twin := func() table { return own.above(halo).attended(e, heads, source, target, dropout) }
			c.yields("Attend", c.Attend(graph, c.put(own), c.put(halo), attention), twin)

			g, dSource, dTarget := c.normal(graph.Targets(), c.cols, 1), unwritten(c.cols), unwritten(c.cols)
			dOwn, dHalo := c.AttendGrad(graph, c.put(g), c.put(own), c.put(halo), attention, dSource, dTarget)
			gradients := c.ofSources(own, halo, dOwn, dHalo)
			c.differentiates(twin, g, append(gradients, gradient{"Source", source, dSource}, gradient{"Target", target, dTarget})...)
		}
	})
}

// checkHugeScores uses whole numbers, whose scores are exact and far beyond the range of exp.
func checkHugeScores(c *trial) {
	c.eachGraph(false, func(e device.Edges, graph device.Graph, own, halo table) {
		whole := func(_, _ int) float64 { return float64(c.random.IntN(7) - 3) }
		own, halo = fill(own.rows, c.cols, whole), fill(halo.rows, c.cols, whole)
		vector := fill(1, c.cols, func(i, j int) float64 { return 500 * whole(i, j) })
		attention := device.Attention{Heads: 1, Source: vector.floats(), Target: vector.floats()}
		c.yields("Attend", c.Attend(graph, c.put(own), c.put(halo), attention), func() table {
			return own.above(halo).attended(e, 1, vector, vector, device.Dropout{})
		})
	})
}
