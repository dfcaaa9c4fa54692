package devicetest

import (
	"fmt"
	"math"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
)

// chain is a program that is being built, and its twin.
type chain struct {
	*trial
	builder *program.Builder
	pass    program.Pass
	// latest is the node that the next op reads, and kept the one that a sum adds to it.
	latest, kept *program.Node
	twins        []func(x, kept table) table
	keeps        int // the twins before kept

	height   int // of the latest node
	tensors  []tensor
	halos    []*fixedHalo
	dropouts map[int]int // by kind, how many there are so far
	// margin is how near the twin has come to a point without a derivative,
	// where rounding decides the gradient.
	margin float64
}

type tensor struct {
	name   string
	values table
}

// fixedHalo stands for other workers, whose rows are one more input.
type fixedHalo struct {
	trial    *trial
	values   table
	gradient []float32
}

func (h *fixedHalo) Fetch(device.Matrix) (device.Matrix, error) { return h.trial.wrap(h.values), nil }

func (*fixedHalo) Release() {}

func (h *fixedHalo) Return(own, halo device.Matrix) (device.Matrix, error) {
	h.gradient = unwritten(len(h.values.values))
	h.trial.Read(halo, 0, h.gradient)
	halo.Release()
	return own, nil
}

func (m *chain) add(node *program.Node, twin func(x, kept table) table) {
	m.latest, m.twins = node, append(m.twins, twin)
}

// name returns a new one for a module.
func (m *chain) name() string { return fmt.Sprint("op ", len(m.twins)) }

// holds notes the values of a tensor, and returns them.
func (m *chain) holds(name string, values table) table {
	m.tensors = append(m.tensors, tensor{name, values})
	return values
}

func (m *chain) product(x *program.Node, out int) (*program.Node, table) {
	name := m.name() + ".weight"
	return m.builder.Linear(x, m.builder.Weight(name, x.Width, out, 0)), m.holds(name, m.weights(x.Width, out))
}

func (m *chain) vector(name string) table {
	return m.holds(m.name()+name, m.normal(1, m.latest.Width, 1))
}

func (m *chain) linear(out int) {
	node, w := m.product(m.latest, out)
	m.add(node, func(x, _ table) table { return x.times(w) })
}

func (m *chain) bias() {
	b := m.vector(".bias")
	m.add(m.builder.Bias(m.name()+".bias", m.latest, 0), func(x, _ table) table { return x.shifted(b) })
}

func (m *chain) keep() { m.kept, m.keeps = m.latest, len(m.twins) }

func (m *chain) addKept() { m.add(m.builder.Add(m.latest, m.kept), table.plus) }

func (m *chain) addLinear() {
	node, w := m.product(m.kept, m.latest.Width)
	m.add(m.builder.Add(m.latest, node), func(x, kept table) table { return x.plus(kept.times(w)) })
}

// addHalf adds half of the kept value, which needs fewer rows than it has once an op has crossed edges.
func (m *chain) addHalf() {
	m.add(m.builder.Add(m.latest, m.builder.Scale(0.5, m.kept)), func(x, kept table) table {
		return x.plus(kept.scaled(table{rows: 1, cols: kept.cols, values: slices.Repeat([]float64{0.5}, kept.cols)}))
	})
}

func (m *chain) batchNorm() {
	scale, shift := m.vector(".weight"), m.vector(".bias")
	m.add(m.builder.BatchNorm(m.name(), m.latest), func(x, _ table) table {
		return x.transposed().standardised(program.Epsilon).transposed().scaled(scale).shifted(shift)
	})
}

func (m *chain) layerNorm() {
	scale, shift := m.vector(".weight"), m.vector(".bias")
	m.add(m.builder.LayerNorm(m.name(), m.latest), func(x, _ table) table {
		return x.standardised(program.Epsilon).scaled(scale).shifted(shift)
	})
}

var rates = program.Rates{Hidden: 0.6, Attention: 0.3}

// The kinds of dropout, as stored runs key them.
const hiddenDropout, attentionDropout = 2, 3

func (m *chain) nextDropout(kind int, probability float64) device.Dropout {
	m.dropouts[kind]++
	return device.Dropout{Probability: probability, Key: m.pass.Key.With(m.dropouts[kind] - 1).With(kind), Nodes: m.pass.Nodes[0]}
}

func (m *chain) activate(f device.Function) {
	activation, dropout := m.builder.ELU, m.nextDropout(hiddenDropout, rates.Hidden)
	if f == device.ReLU {
		activation = m.builder.ReLU
	}
	m.add(m.builder.Dropout(activation(m.latest)), func(x, _ table) table {
		for _, value := range x.values {
			if f == device.ReLU {
				m.margin = min(m.margin, math.Abs(value))
			}
		}
		return x.activated(f, dropout)
	})
}

// block gives a node a graph that keeps three quarters of the rows.
func (m *chain) block(node *program.Node) (e device.Edges, halo table) {
	weighting, _ := node.Reads()
	e = m.edges(m.height, m.height-m.height/4, 1+m.height/3, weighting.Weighs())
	others := &fixedHalo{trial: m.trial, values: m.normal(e.Halo, node.Width, 1)}
	m.halos, m.height = append(m.halos, others), len(e.Offsets)-1
	block := program.NewBlock([]int{m.height}, []int{e.Own})
	block.Graphs[weighting], block.Halos[0] = m.graph(e), others
	m.pass.Blocks = slices.Insert(m.pass.Blocks, 0, block)
	return e, others.values
}

func (m *chain) aggregate() {
	node := m.builder.Aggregate(m.latest, program.Weighting{})
	e, halo := m.block(node)
	m.add(node, func(x, _ table) table { return x.above(halo).aggregated(e) })
}

func (m *chain) pool() {
	node := m.builder.Pool(m.latest, 0)
	e, halo := m.block(node)
	m.add(node, func(x, _ table) table { return x.above(halo).pooled(e) })
}

func (m *chain) attend() {
	width := m.latest.Width
	heads, dropout := m.heads(width), m.nextDropout(attentionDropout, rates.Attention)
	scorer := func(name string) (*program.Tensor, table) {
		values := m.holds(m.name()+name, m.normal(1, width, 1/math.Sqrt(float64(width))))
		return m.builder.Tensor(m.name()+name, program.Vector, 0, 1, heads, width/heads), values
	}
	ofSource, source := scorer(".source")
	ofTarget, target := scorer(".target")
	node := m.builder.Attend(m.latest, ofSource, ofTarget)
	e, halo := m.block(node)
	m.add(node, func(x, _ table) table { return x.above(halo).attended(e, heads, source, target, dropout) })
}

func (m *chain) twin(x table) table {
	var kept table
	for i, twin := range m.twins {
		if i == m.keeps {
			kept = x
		}
		x = twin(x, kept)
	}
	return x
}

// follows checks the chain that build makes, drawn anew until it is clear of kinks.
func (c *trial) follows(name string, build func(m *chain)) {
	var m *chain
	var x table
	for margin := 0.0; margin < 1e-5; {
		builder := program.NewBuilder(program.Spec{Features: c.cols}, rates)
		builder.X.Learned = true
		m = &chain{trial: c, builder: builder, latest: builder.X, height: c.rows, margin: 1, dropouts: map[int]int{}, pass: program.Pass{
			Backend: c.Device, Nodes: [][]int32{c.picks(c.rows, math.MaxInt32)}, Key: keyed.Key(c.random.Uint64()),
			AllReduce: func([]float64) error { return nil },
		}}
		build(m)
		x = c.input()
		margin = c.answer(func() table {
			m.twin(x)
			return scalar(m.margin)
		}).values[0]
	}
	p := m.builder.Compile(m.latest, program.Options{Schedule: program.Sampled})
	m.pass.Weights, m.pass.Gradient = make([]float32, p.Layout.Size), unwritten(p.Layout.Size)
	var gradients []gradient
	for _, t := range m.tensors {
		placed := p.Layout.Tensors[slices.IndexFunc(p.Layout.Tensors, func(held program.Tensor) bool { return held.Name == t.name })]
		if placed.Role != program.Zero {
			copy(placed.Span.In(m.pass.Weights), t.values.floats())
			gradients = append(gradients, gradient{name + ": " + t.name, t.values, placed.Span.In(m.pass.Gradient)})
		}
	}

	twin, g := func() table { return m.twin(x) }, c.normal(m.height, m.latest.Width, 1)
	dx, err := p.Differentiate(&m.pass, p.Start(c.put(x)), 1, func(y device.Matrix) (device.Matrix, error) {
		c.yields(name, y, twin)
		return c.put(g), nil
	})
	require.NoError(c, err)
	gradients = append(gradients, gradient{name + ": x", x, c.take(dx)})
	for _, halo := range m.halos {
		gradients = append(gradients, gradient{name + ": a halo", halo.values, halo.gradient})
	}
	c.differentiates(twin, g, gradients...)
}

// checkOps takes each op alone.
func checkOps(c *trial) {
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

// checkChains takes the orders of ops that models use, which back ends fuse.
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
	c.follows("initial residual", func(m *chain) {
		m.bias()
		m.activate(device.ReLU)
		m.keep()
		m.aggregate()
		m.addHalf()
		m.activate(device.ELU)
		m.aggregate()
		m.addHalf()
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
