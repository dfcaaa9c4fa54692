package autodiff

import (
	"fmt"
	"hash"
	"hash/crc32"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/program"
)

// op is a gorgonia.Op whose result is a gradient, or nothing.
type op struct {
	tape  *Tape
	name  string // unique, because Gorgonia merges equal ops on equal inputs
	arity int
	run   func(inputs []gorgonia.Value) (device.Matrix, error)
}

func (t *Tape) op(name string, arity int, run func([]gorgonia.Value) (device.Matrix, error)) *op {
	return &op{tape: t, name: name, arity: arity, run: run}
}

func (o *op) Arity() int            { return o.arity }
func (o *op) String() string        { return o.name }
func (o *op) WriteHash(h hash.Hash) { h.Write([]byte(o.name)) }
func (o *op) Hashcode() uint32      { return crc32.ChecksumIEEE([]byte(o.name)) }

// With these three answers the tape neither allocates nor copies results.
func (*op) ReturnsPtr() bool     { return false }
func (*op) CallsExtern() bool    { return false }
func (*op) OverwritesInput() int { return -1 }

func (*op) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return handleShape.Clone(), nil }

func (o *op) Type() hm.Type {
	return hm.NewFnType(slices.Repeat([]hm.Type{hm.TypeVariable('a')}, o.arity+1)...)
}

// Gorgonia asks every op of a graph for its derivative, and the loss's gradient has none.
func (*op) DiffWRT(inputs int) []bool { return make([]bool, inputs) }
func (*op) SymDiff(inputs gorgonia.Nodes, _, _ *gorgonia.Node) (gorgonia.Nodes, error) {
	return make(gorgonia.Nodes, len(inputs)), nil
}

func (o *op) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	gradient, err := o.run(inputs)
	o.tape.err = err
	return o.tape.handles.of(gradient), err
}

// forwardOp computes a node. Its inputs are the node before it, which keeps the program's
// order; the node's Learned inputs; and the weights, if it has parameters.
type forwardOp struct {
	*op
	node *program.Node
}

func (t *Tape) forwardOp(node *program.Node, arity int) forwardOp {
	return forwardOp{node: node, op: t.op(fmt.Sprint("node ", node.Index), arity, func([]gorgonia.Value) (_ device.Matrix, err error) {
		t.backwards[node.Index], err = t.program.Forward(t.pass, t.values, node)
		return nil, err
	})}
}

func (forwardOp) DiffWRT(inputs int) []bool {
	return append([]bool{false}, slices.Repeat([]bool{true}, inputs-1)...)
}

// SymDiff adds the node's backward op, and for each input one that picks its gradient from that op's.
func (f forwardOp) SymDiff(_ gorgonia.Nodes, _, gradient *gorgonia.Node) (gorgonia.Nodes, error) {
	t, index := f.tape, f.node.Index
	backward, err := gorgonia.ApplyOp(t.op("∂ "+f.name, 1, func(inputs []gorgonia.Value) (_ device.Matrix, err error) {
		t.terms[index], err = t.backwards[index](t.handles.gradient(inputs[0]))
		return nil, err
	}), gradient)
	gradients := gorgonia.Nodes{nil}
	for i, input := range f.node.In {
		if input.Learned && err == nil {
			var term *gorgonia.Node
			pick := func([]gorgonia.Value) (device.Matrix, error) { return t.terms[index][i], nil }
			term, err = gorgonia.ApplyOp(t.op(fmt.Sprint("∂ ", f.name, " input ", i), 1, pick), backward)
			gradients = append(gradients, term)
		}
	}
	if len(f.node.Params) > 0 {
		gradients = append(gradients, backward)
	}
	return gradients, err
}
