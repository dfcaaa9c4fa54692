package devicetest

import (
	"fmt"
	"math"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// chain is some steps, and beside each its twin.
type chain struct {
	*trial
	pass  steps.Pass
	steps []steps.Step
	twins []func(x, kept table) table

	height, width int // of the latest step's result
	keptWidth     int
	tensors       []tensor
	halos         []*fixedHalo
	// margin is how near the twin has come to a point without a derivative,
	// where rounding decides the gradient.
	margin float64
}

type tensor struct {
	name   string
	span   steps.Span
	values table
}

// fixedHalo stands for other workers, whose rows are one more input.
type fixedHalo struct {
	trial    *trial
	values   table
	gradient []float32
}

func (h *fixedHalo) Fetch(device.Matrix) (device.Matrix, error) { return h.trial.wrap(h.values), nil }

func (h *fixedHalo) Return(own, halo device.Matrix) (device.Matrix, error) {
	h.gradient = unwritten(len(h.values.values))
	h.trial.Read(halo, 0, h.gradient)
	halo.Release()
	return own, nil
}

func (m *chain) add(step steps.Step, twin func(x, kept table) table) {
	m.steps, m.twins = append(m.steps, step), append(m.twins, twin)
}

func (m *chain) place(values table) steps.Span {
	span := steps.Span{Offset: len(m.pass.Weights), Len: len(values.values)}
	m.pass.Weights = append(m.pass.Weights, values.floats()...)
	return span
}

func (m *chain) trainable(name string, values table) steps.Span {
	span := m.place(values)
	m.tensors = append(m.tensors, tensor{fmt.Sprintf("%s of step %d", name, len(m.steps)), span, values})
	return span
}

func (m *chain) linear(out int) {
	w := m.weights(m.width, out)
	m.add(steps.Linear{Weight: m.trainable("the weights", w)}, func(x, _ table) table { return x.times(w) })
	m.width = out
}

func (m *chain) bias() {
	b := m.normal(1, m.width, 1)
	m.add(steps.Bias{Bias: m.trainable("the bias", b)}, func(x, _ table) table { return x.shifted(b) })
}

func (m *chain) keep() {
	m.keptWidth = m.width
	m.add(steps.Keep{}, func(x, _ table) table { return x })
}

func (m *chain) addKept() { m.add(steps.Add{}, table.plus) }

func (m *chain) addLinear() {
	w := m.weights(m.keptWidth, m.width)
	m.add(steps.AddLinear{Linear: steps.Linear{Weight: m.trainable("the weights", w)}}, func(x, kept table) table { return x.plus(kept.times(w)) })
}

func (m *chain) batchNorm() {
	scale, shift := m.normal(1, m.width, 1), m.normal(1, m.width, 1)
	step := steps.BatchNorm{Scale: m.trainable("the scale", scale), Shift: m.trainable("the shift", shift), Mean: m.place(scale), Variance: m.place(scale)}
	m.add(step, func(x, _ table) table {
		return x.transposed().standardised(steps.Epsilon).transposed().scaled(scale).shifted(shift)
	})
}

func (m *chain) layerNorm() {
	scale, shift := m.normal(1, m.width, 1), m.normal(1, m.width, 1)
	m.add(steps.LayerNorm{Scale: m.trainable("the scale", scale), Shift: m.trainable("the shift", shift)}, func(x, _ table) table {
		return x.standardised(steps.Epsilon).scaled(scale).shifted(shift)
	})
}

func (m *chain) dropoutAt(layer int, site steps.Site, probability float64) device.Dropout {
	return device.Dropout{Probability: probability, Key: m.pass.Key.With(layer).With(int(site)), Nodes: m.pass.Nodes}
}

func (m *chain) activate(f device.Function) {
	layer := len(m.steps)
	m.add(steps.Activate{Function: f, Layer: layer, Site: steps.AtHidden}, func(x, _ table) table {
		for _, value := range x.values {
			if f == device.ReLU {
				m.margin = min(m.margin, math.Abs(value))
			}
		}
		return x.activated(f, m.dropoutAt(layer, steps.AtHidden, m.pass.Rates.Hidden))
	})
}

// block adds a graph that keeps three quarters of the rows.
func (m *chain) block(weighted bool) (layer int, e device.Edges, halo table) {
	e = m.edges(m.height, m.height-m.height/4, 1+m.height/3, weighted)
	others := &fixedHalo{trial: m.trial, values: m.normal(e.Halo, m.width, 1)}
	m.halos, m.height = append(m.halos, others), len(e.Offsets)-1
	m.pass.Blocks = append(m.pass.Blocks, steps.Block{Graph: m.graph(e), Halo: others})
	return len(m.halos) - 1, e, others.values
}

func (m *chain) aggregate() {
	layer, e, halo := m.block(true)
	m.add(steps.Aggregate{Layer: layer}, func(x, _ table) table { return x.above(halo).aggregated(e) })
}

func (m *chain) pool() {
	layer, e, halo := m.block(false)
	m.add(steps.Pool{Layer: layer}, func(x, _ table) table { return x.above(halo).pooled(e) })
}

func (m *chain) attend() {
	layer, e, halo := m.block(false)
	heads, deviation := m.heads(m.width), 1/math.Sqrt(float64(m.width))
	source, target := m.normal(1, m.width, deviation), m.normal(1, m.width, deviation)
	step := steps.Attend{Layer: layer, Heads: heads, Source: m.trainable("Source", source), Target: m.trainable("Target", target)}
	m.add(step, func(x, _ table) table {
		return x.above(halo).attended(e, heads, source, target, m.dropoutAt(layer, steps.AtAttention, m.pass.Rates.Attention))
	})
}

func (m *chain) twin(x table) table {
	var kept table
	for i, twin := range m.twins {
		if _, keeps := m.steps[i].(steps.Keep); keeps {
			kept = x
		}
		x = twin(x, kept)
	}
	return x
}

// forward runs the steps as a tape does.
func (m *chain) forward(x device.Matrix) (device.Matrix, []steps.Backward) {
	var kept device.Matrix
	backwards := make([]steps.Backward, len(m.steps))
	for i, step := range m.steps {
		switch step.(type) {
		case steps.Keep:
			kept = x.Retain()
		case steps.Joining:
			if steps.JoinsLater(m.steps[i+1:]) {
				kept.Retain()
			}
		}
		var err error
		x, backwards[i], err = step.Forward(&m.pass, x, kept)
		require.NoError(m, err)
	}
	return x, backwards
}

func (m *chain) backward(g device.Matrix, backwards []steps.Backward) device.Matrix {
	var joined []device.Matrix
	for i, backward := range slices.Backward(backwards) {
		if _, keeps := m.steps[i].(steps.Keep); keeps {
			for _, dKept := range joined {
				g = m.Add(g, dKept)
			}
			joined = nil
		}
		dx, dKept, err := backward(g)
		require.NoError(m, err)
		if g = dx; dKept != nil {
			joined = append(joined, dKept)
		}
	}
	return g
}

// follows checks the chain that build makes, drawn anew until it is clear of kinks.
func (c *trial) follows(name string, build func(m *chain)) {
	var m *chain
	var x table
	for margin := 0.0; margin < 1e-5; {
		m = &chain{trial: c, height: c.rows, width: c.cols, margin: 1, pass: steps.Pass{
			Backend: c.Device, Nodes: c.picks(c.rows, math.MaxInt32), Key: keyed.Key(c.random.Uint64()),
			Rates: steps.Rates{Hidden: 0.6, Attention: 0.3}, Sum: func([]float64) error { return nil },
		}}
		build(m)
		x = c.input()
		margin = c.answer(func() table {
			m.twin(x)
			return scalar(m.margin)
		}).values[0]
	}
	m.pass.Gradient = unwritten(len(m.pass.Weights))
	twin := func() table { return m.twin(x) }
	y, backwards := m.forward(c.put(x))
	c.yields(name, y, twin)

	g := c.normal(m.height, m.width, 1)
	gradients := []gradient{{name + ": x", x, c.take(m.backward(c.put(g), backwards))}}
	for _, t := range m.tensors {
		gradients = append(gradients, gradient{name + ": " + t.name, t.values, t.span.In(m.pass.Gradient)})
	}
	for _, halo := range m.halos {
		gradients = append(gradients, gradient{name + ": a halo", halo.values, halo.gradient})
	}
	c.differentiates(twin, g, gradients...)
}

// checkSteps takes each step alone.
func checkSteps(c *trial) {
	c.follows("Linear", func(m *chain) { m.linear(min(c.out, 9)) })
	c.follows("Bias", (*chain).bias)
	c.follows("BatchNorm", (*chain).batchNorm)
	c.follows("LayerNorm", (*chain).layerNorm)
	c.follows("Activate", func(m *chain) { m.activate(device.ELU) })
	c.follows("Aggregate", (*chain).aggregate)
	c.follows("Pool", (*chain).pool)
	c.follows("Attend", (*chain).attend)
	c.follows("Add", func(m *chain) { m.keep(); m.addKept() })
	c.follows("AddLinear", func(m *chain) { m.keep(); m.linear(3); m.addLinear() })
}

// checkChains takes the orders of steps that models use, which back ends fuse.
func checkChains(c *trial) {
	if c.rows < 12 {
		return // norms over so few values magnify rounding beyond any tolerance
	}
	c.follows("convolution", func(m *chain) {
		m.aggregate()
		m.batchNorm()
		m.activate(device.ReLU)
		m.linear(c.out)
		m.aggregate()
		m.bias()
	})
	c.follows("two joins", func(m *chain) {
		m.bias()
		m.activate(device.ReLU)
		m.keep()
		m.aggregate()
		m.addKept()
		m.linear(min(c.out, 72))
		m.addLinear()
		m.bias()
	})
	c.follows("attention", func(m *chain) {
		m.layerNorm()
		m.activate(device.ELU)
		m.linear(8)
		m.keep()
		m.attend()
		m.bias()
		m.addKept()
		m.batchNorm()
		m.activate(device.ELU)
	})
	c.follows("pooling", func(m *chain) {
		m.keep()
		m.linear(12)
		m.bias()
		m.activate(device.ReLU)
		m.pool()
		m.addLinear()
	})
}
