package devicetest

import (
	"math"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// normal draws values that float32 holds exactly.
func (c *trial) normal(rows, cols int, deviation float64) table {
	return fill(rows, cols, func(_, _ int) float64 { return float64(float32(deviation * c.random.NormFloat64())) })
}

func (c *trial) input() table  { return c.normal(c.rows, c.cols, 1) }
func (c *trial) vector() table { return c.normal(1, c.cols, 1) }

// weights keeps a product's values near the size of its input's.
func (c *trial) weights(in, out int) table { return c.normal(in, out, 1/math.Sqrt(float64(in))) }

// thinned is an input with few non-zeros, but for one full row and one full column.
func (c *trial) thinned() table {
	x := c.input()
	return fill(x.rows, x.cols, func(i, j int) float64 {
		if i == 2 || j == 3 || c.random.IntN(10) == 0 {
			return x.at(i, j)
		}
		return 0
	})
}

// unwritten is room for a result, in which a value that is left alone shows.
func unwritten(count int) []float32 { return slices.Repeat([]float32{float32(math.NaN())}, count) }

// put takes x to the device, in one of the states that an operation may find it in.
func (c *trial) put(x table) device.Matrix {
	var m device.Matrix
	switch c.random.IntN(3) {
	case 0:
		m = c.Load(x.features())
	case 1:
		m = c.wrap(x)
	default: // with work put off
		halves := fill(x.rows, x.cols, func(i, j int) float64 { return x.at(i, j) / 2 })
		m = c.Affine(c.Load(halves.features()), slices.Repeat([]float32{2}, x.cols), nil)
	}
	if c.random.IntN(2) == 0 {
		m.Retain()
		c.atEnd = append(c.atEnd, func() { require.True(c, slices.Equal(x.floats(), c.take(m)), "a retained input was changed") })
	}
	return m
}

// wrap spoils the memory as soon as the device says that it is done with it.
func (c *trial) wrap(x table) device.Matrix {
	values := x.floats()
	c.wrapped++
	return c.Wrap(x.rows, x.cols, values, func() {
		require.True(c, slices.Equal(x.floats(), values), "wrapped memory was written")
		copy(values, unwritten(len(values)))
		c.wrapped--
	})
}

func (c *trial) putSparse(x table) device.Matrix {
	dense := x.features()
	return c.Load(dense.ToSparse())
}

// take returns the values of m, and releases it.
func (c *trial) take(m device.Matrix) []float32 {
	defer m.Release()
	values := unwritten(m.Rows() * m.Cols())
	c.Materialise(m)
	c.Read(m, 0, values)
	return values
}

// picks draws numbers below limit, with repeats.
func (c *trial) picks(count, limit int) []int32 {
	picks := []int32{}
	for range count * min(limit, 1) {
		picks = append(picks, c.random.Int32N(int32(limit)))
	}
	return picks
}

func (c *trial) dropout(probability float64) device.Dropout {
	return device.Dropout{Probability: probability, Key: keyed.Key(c.random.Uint64()), Nodes: c.picks(c.rows, math.MaxInt32)}
}

// edges draws a graph. Target 1 has every source and
// source 0 every target that has any; some targets and sources have no edge.
func (c *trial) edges(own, targets, halo int, weighted bool) device.Edges {
	sources := own + halo
	e := device.Edges{Adjacency: graph.Adjacency{Offsets: []int32{0}, Sources: []int32{}}, Own: own, Halo: halo, Nodes: c.picks(sources, math.MaxInt32)}
	for target := range targets {
		list := append(c.picks(c.random.IntN(6), sources), 0)
		switch {
		case target == 1:
			for source := range max(sources-1, 1) {
				list = append(list, int32(source))
			}
		case target%11 == 2:
			list = nil
		}
		slices.Sort(list)
		list = slices.Compact(list)
		c.random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		e.Sources = append(e.Sources, list...)
		e.Offsets = append(e.Offsets, int32(len(e.Sources)))
	}
	if weighted {
		e.Weights = c.normal(1, len(e.Sources), 0.3).floats()
	}
	return e
}

// graph gives the device a copy, because it takes over the slices.
func (c *trial) graph(e device.Edges) device.Graph {
	e.Offsets, e.Sources, e.Weights, e.Nodes = slices.Clone(e.Offsets), slices.Clone(e.Sources), slices.Clone(e.Weights), slices.Clone(e.Nodes)
	graph := c.Graph(e)
	require.Equal(c, len(e.Offsets)-1, graph.Targets())
	c.atEnd = append(c.atEnd, graph.Release)
	return graph
}

// eachGraph visits a whole graph, and a sampled one with a halo.
func (c *trial) eachGraph(weighted bool, visit func(e device.Edges, graph device.Graph, own, halo table)) {
	for _, e := range []device.Edges{c.edges(c.rows, c.rows, 0, weighted), c.edges(c.rows, c.rows*2/3, 1+c.rows/2, weighted)} {
		visit(e, c.graph(e), c.input(), c.normal(e.Halo, c.cols, 1))
	}
}
