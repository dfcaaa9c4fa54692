package autodiff

import (
	"fmt"
	"hash"
	"hash/crc32"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// opaqueShape stands in for every shape: row counts change from run to run,
// which Gorgonia does not allow.
var opaqueShape = tensor.Shape{2, 2}

// value is what flows along the graph's edges.
type value struct {
	matrix device.Matrix
	// kept is, going forward, a Keep's own reference to matrix, and going
	// backward, a Joining step's gradient for it.
	kept     device.Matrix
	backward steps.Backward
}

func (*value) Shape() tensor.Shape        { return opaqueShape }
func (*value) Size() int                  { return opaqueShape.TotalSize() }
func (*value) Data() any                  { return nil }
func (*value) Dtype() tensor.Dtype        { return tensor.Float32 }
func (*value) Type() hm.Type              { return gorgonia.TensorType{Dims: 2, Of: tensor.Float32} }
func (*value) Uintptr() uintptr           { return 0 }
func (*value) MemSize() uintptr           { return 0 }
func (*value) Format(s fmt.State, _ rune) { fmt.Fprint(s, "matrix") }

// node is the part of gorgonia.Op that all our ops share. Names are unique,
// because Gorgonia merges equal ops on equal inputs.
type node struct {
	tape  *Tape
	name  string
	arity int
}

func (n node) Arity() int            { return n.arity }
func (n node) String() string        { return n.name }
func (n node) WriteHash(h hash.Hash) { h.Write([]byte(n.name)) }
func (n node) Hashcode() uint32      { return crc32.ChecksumIEEE([]byte(n.name)) }

// With these three answers the tape neither allocates nor copies results.
func (node) ReturnsPtr() bool     { return false }
func (node) CallsExtern() bool    { return false }
func (node) OverwritesInput() int { return -1 }

func (node) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return opaqueShape.Clone(), nil }

func (n node) Type() hm.Type {
	types := make([]hm.Type, n.arity+1)
	for i := range types {
		types[i] = hm.TypeVariable('a')
	}
	return hm.NewFnType(types...)
}

func (n node) result(v *value, err error) (gorgonia.Value, error) {
	n.tape.err = err
	return v, err
}

// forwardOp runs a step. Gorgonia can add up gradients only for its own
// tensors, so a Joining step calls its kept input constant and hands that
// gradient to the Keep, whose backward op adds it.
type forwardOp struct {
	node
	step steps.Step

	keeper    *forwardOp     // of a Joining step; nil if the value was kept before the chain
	keptLater bool           // another Joining step reads the same value
	joined    gorgonia.Nodes // of a Keep: the backward ops of its Joining steps
}

func (op *forwardOp) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	var kept device.Matrix
	if op.arity == 2 {
		if kept = inputs[1].(*value).kept; op.keptLater {
			kept.Retain()
		}
	}
	y, backward, err := op.step.Forward(op.tape.pass, inputs[0].(*value).matrix, kept)
	out := &value{matrix: y, backward: backward}
	if _, keeps := op.step.(steps.Keep); keeps {
		out.kept = y.Retain()
	}
	return op.result(out, err)
}

func (op *forwardOp) DiffWRT(inputs int) []bool { return []bool{true, false}[:inputs] }

func (op *forwardOp) SymDiff(inputs gorgonia.Nodes, output, gradient *gorgonia.Node) (gorgonia.Nodes, error) {
	operands := append(gorgonia.Nodes{output, gradient}, op.joined...)
	backward, err := gorgonia.ApplyOp(backwardOp{node{tape: op.tape, name: "∂ " + op.name, arity: len(operands)}}, operands...)
	if op.keeper != nil {
		op.keeper.joined = append(op.keeper.joined, backward)
	}
	return gorgonia.Nodes{backward, nil}[:len(inputs)], err
}

// backwardOp takes a forward op's result, its gradient, and for a Keep the
// results of the Joining steps' backward ops.
type backwardOp struct{ node }

func (op backwardOp) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	g := inputs[1].(*value).matrix
	for _, joined := range inputs[2:] {
		g = op.tape.pass.Backend.Add(g, joined.(*value).kept)
	}
	dx, dKept, err := inputs[0].(*value).backward(g)
	return op.result(&value{matrix: dx, kept: dKept}, err)
}
