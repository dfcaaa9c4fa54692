package program

import "slices"

// Rates holds the probabilities of dropping a value in training.
type Rates struct {
	Input, Hidden, Attention float64
}

// Builder collects the nodes and tensors of a model. Each op adds a method to it.
type Builder struct {
	Spec
	// X is the features, followed by the labels if the spec has them.
	X *Node

	inputs  []*Node // those two
	rates   Rates
	tensors []*Tensor
	sites   [atAttention + 1]int // how many of each kind there are so far
}

// NewBuilder begins a model.
func NewBuilder(spec Spec, rates Rates) *Builder {
	features := &Node{Width: spec.Features}
	b := &Builder{Spec: spec, X: features, inputs: []*Node{features}, rates: rates}
	if spec.Labels > 0 {
		labels := &Node{Width: spec.Labels, labels: true}
		b.X, b.inputs = beside(features, labels), append(b.inputs, labels)
	}
	return b
}

// add returns a node as wide as its first input.
func (b *Builder) add(op Op, in []*Node, params ...*Tensor) *Node {
	if in[0].halves != nil {
		return b.addToHalves(op, in)
	}
	for _, param := range params {
		if param.used {
			panic("program: two ops read " + param.Name + ", but each sets its gradient")
		}
		param.used = true
	}
	return &Node{Op: op, In: in, Params: slices.Clip(params), Width: in[0].Width}
}

// Norm applies the spec's norm, as the PyTorch module of the given name.
func (b *Builder) Norm(name string, x *Node) *Node {
	switch b.Spec.Norm {
	case "batch":
		return b.BatchNorm(name, x)
	case "layer":
		return b.LayerNorm(name, x)
	}
	return x
}
