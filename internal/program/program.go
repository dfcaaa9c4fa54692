// Package program holds a model as a directed acyclic graph of ops, and runs it on a device.
//
// An architecture describes the model to a Builder. Compile then derives all else in a few passes:
// what needs a gradient, on which side of a product to aggregate, how many hops each value
// is from the output, and when it is read last. Training, inference, the memory estimate and
// ONNX all follow the Program that results, and none of them knows an architecture or an op.
package program

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Op is one kind of computation, with all its duties.
type Op interface {
	// Forward takes over in. The result has a row for each of call.Rows.
	Forward(call *Call, in []device.Matrix) (device.Matrix, Backward, error)
	// Reads returns the edges that the op's first input crosses, if any.
	Reads() (Weighting, bool)
	// Emit adds the op's ONNX form, and returns the name of its result.
	Emit(e *Emitter, in []string) string
}

// Backward takes over the gradient of an op's result, sets that of its parameters, and returns
// that of each input. A gradient may have fewer rows than its value: the rest are zero.
type Backward func(g device.Matrix) ([]device.Matrix, error)

// rowWise is embedded by the ops that cross no edges.
type rowWise struct{}

func (rowWise) Reads() (Weighting, bool) { return Weighting{}, false }

// Node is one value of a model: a matrix with a row for each node of one type.
type Node struct {
	Op     Op // nil for an input
	In     []*Node
	Params []*Tensor
	Width  int
	Type   int // in the schema
	// random marks dropout, and collective an op that reduces over all workers.
	random, collective bool
	// labels marks the input that may differ in every pass. A node with halves only stands for those two, side by side.
	labels bool
	halves []*Node

	// The passes derive the rest.

	Index    int  // in Program.Nodes
	LastRead int  // the Index of its last reader; past the end for the output
	Hop      int  // the most edges that it crosses on its way to the output
	Learned  bool // it depends on a parameter, so it has a gradient
	static   bool // it depends on no parameter and no dropout
	readers  []*Node
}

// Reads returns the edges that the node's op crosses, if any.
func (n *Node) Reads() (Weighting, bool) {
	if n.Op == nil {
		return Weighting{}, false
	}
	return n.Op.Reads()
}

func (n *Node) crosses() bool {
	_, crosses := n.Reads()
	return crosses
}

// Program is a compiled model.
type Program struct {
	// Nodes has the inputs first, each node after its inputs, and the output last.
	Nodes  []*Node
	Layout Layout
	// Schema is the spec's, or that of a plain graph.
	Schema graph.Schema
	// Static counts the first nodes: the inputs, and those that are the same in every pass over one graph.
	Static int
	// Weightings lists the ways in which the ops read edges.
	Weightings []Weighting
	// Dense says that an op other than a product or dropout reads the features, which must then be dense.
	Dense bool
	// features counts the first nodes, which are those of each type that the output depends on.
	features int
	// branched says that some exchange between workers does not depend on the one before it.
	branched bool
}

// Hops returns how far from a node the features lie that its output depends on.
func (p *Program) Hops() (hops int) {
	for _, input := range p.Nodes[:p.features] {
		hops = max(hops, input.Hop)
	}
	return hops
}

// WidestMoment returns the most columns of computed values that a forward pass holds at once.
func (p *Program) WidestMoment() (widest int) {
	computed := p.Nodes[p.inputs():]
	for i, node := range computed {
		width := 0
		for _, earlier := range computed[:i+1] {
			if earlier.LastRead >= node.Index {
				width += earlier.Width
			}
		}
		widest = max(widest, width)
	}
	return widest
}

// ReadsFeatures reports whether the output depends on those of a type.
func (p *Program) ReadsFeatures(nodeType int) bool {
	return slices.ContainsFunc(p.Nodes[:p.features], func(input *Node) bool { return input.Type == nodeType })
}

// weightingsAt returns those of the ops that lie so many hops from the output.
func (p *Program) weightingsAt(hop int) (weightings []Weighting) {
	for _, node := range p.Nodes {
		if weighting, crosses := node.Reads(); crosses && node.Hop == hop && !slices.Contains(weightings, weighting) {
			weightings = append(weightings, weighting)
		}
	}
	return weightings
}

// Output returns the last node.
func (p *Program) Output() *Node { return p.Nodes[len(p.Nodes)-1] }
