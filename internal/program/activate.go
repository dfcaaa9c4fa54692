package program

import "github.com/kerf-gnn/kerf/internal/device"

// The kinds of place where values are dropped. They key the masks, so their numbers must stay.
const (
	atInput = iota + 1
	atHidden
	atAttention
)

// dropout is one place where values are dropped: the index-th of its kind in the model.
type dropout struct {
	kind, index int
	probability float64
}

func (b *Builder) site(kind int, probability float64) dropout {
	b.sites[kind]++
	return dropout{kind: kind, index: b.sites[kind] - 1, probability: probability}
}

func (d dropout) in(c *Call) device.Dropout {
	if !c.training() {
		return device.Dropout{}
	}
	dropout := device.Dropout{Probability: d.probability, Key: c.Key.With(d.index).With(d.kind)}
	if c.ListedNodes != nil {
		dropout.Drawn = c.ListedNodes[c.node.Type]
	} else {
		dropout.Nodes = c.Nodes[c.node.Type]
	}
	return dropout
}

// activate is y = dropout(f(x)).
type activate struct {
	rowWise
	function device.Function
	dropout  dropout
}

// ReLU returns max(x, 0).
func (b *Builder) ReLU(x *Node) *Node { return b.add(activate{function: device.ReLU}, []*Node{x}) }

// ELU returns x where it is positive, and exp(x) − 1 elsewhere.
func (b *Builder) ELU(x *Node) *Node { return b.add(activate{function: device.ELU}, []*Node{x}) }

// Dropout drops values in training: at the input's rate if x is the features, else at the hidden one. It spares labels.
func (b *Builder) Dropout(x *Node) *Node {
	if x.halves != nil {
		return beside(b.Dropout(x.halves[0]), x.halves[1])
	}
	kind, probability := atHidden, b.rates.Hidden
	if x.Op == nil && !x.labels {
		kind, probability = atInput, b.rates.Input
	}
	if probability == 0 {
		return x
	}
	y := b.add(activate{dropout: b.site(kind, probability)}, []*Node{x})
	y.random = true
	return y
}

func onlyDrops(node *Node) bool {
	return is[activate](node) && node.Op.(activate).function == device.Identity
}

// Forward implements Op. dx = dropout(g)·f'(x), with the same mask.
func (op activate) Forward(c *Call, in []device.Matrix) (device.Matrix, Backward, error) {
	x, mask := in[0], op.dropout.in(c)
	return c.Backend.Activate(c.save(x), op.function, mask), func(g device.Matrix) ([]device.Matrix, error) {
		return []device.Matrix{c.Backend.ActivateGrad(g, x, op.function, mask)}, nil
	}, nil
}

func (op activate) Emit(e *Emitter, in []string) string {
	return e.Apply([...]string{device.Identity: "Identity", device.ReLU: "Relu", device.ELU: "Elu"}[op.function], in[0])
}
