package program

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// Rates holds the probabilities of dropping a value in training.
type Rates struct {
	Input, Hidden, Attention float64
}

// Builder collects the nodes and tensors of a model. Each op adds a method to it.
type Builder struct {
	Spec
	// X is the features of the first type, or the only one, followed by the labels if the spec has them.
	X *Node

	schema  graph.Schema
	inputs  []*Node // each type's features, and then the labels
	rates   Rates
	tensors []*Tensor
	sites   [atAttention + 1]int // how many of each kind there are so far
}

// NewBuilder begins a model.
func NewBuilder(spec Spec, rates Rates) *Builder {
	b := &Builder{Spec: spec, schema: spec.Schema.OrPlain(spec.Features), rates: rates}
	for index, nodeType := range b.schema.Types {
		b.inputs = append(b.inputs, &Node{Width: nodeType.Features, Type: index})
	}
	b.X = b.inputs[0]
	if spec.Labels > 0 {
		labels := &Node{Width: spec.Labels, labels: true}
		b.X, b.inputs = beside(b.X, labels), append(b.inputs, labels)
	}
	return b
}

// Input returns the features of a type: X for the first.
func (b *Builder) Input(nodeType int) *Node {
	if nodeType == 0 {
		return b.X
	}
	return b.inputs[nodeType]
}

// add returns a node as wide as its first input, and of its type unless the op crosses a relation.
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
	node := &Node{Op: op, In: in, Params: slices.Clip(params), Width: in[0].Width, Type: in[0].Type}
	if weighting, crosses := op.Reads(); crosses {
		node.Type = b.schema.Relations[weighting.Relation].To
	}
	return node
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
