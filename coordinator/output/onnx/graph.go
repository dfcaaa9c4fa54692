// Package onnx writes a model as an ONNX graph of standard operators, and
// checks the graph against Kerf's own inference.
package onnx

import "fmt"

// The names of the graph's inputs and output.
const (
	featuresName = "x"
	edgesName    = "edge_index"
	weightsName  = "edge_weight"
	logitsName   = "logits"
)

// Graph is a model as ONNX operators.
type Graph struct {
	features, classes int
	// Weighted says that the graph has a third input, edge_weight [E].
	Weighted bool

	constants []constant
	nodes     []node // each after those that it reads
}

// constant holds floats or, if they are nil, integers.
type constant struct {
	name     string
	shape    []int
	floats   []float32
	integers []int64
}

type node struct {
	op, output string
	inputs     []string
	attributes []attribute
}

// attribute's value is an int, a float32 or a string.
type attribute struct {
	name  string
	value any
}

func axis(index int) attribute { return attribute{"axis", index} }

func (n *node) attribute(name string) any {
	for _, a := range n.attributes {
		if a.name == name {
			return a.value
		}
	}
	return nil
}

// apply adds an operator and returns the name of its result.
func (g *Graph) apply(op string, inputs ...string) string { return g.applyWith(op, inputs) }

func (g *Graph) applyWith(op string, inputs []string, attributes ...attribute) string {
	output := fmt.Sprint(op, "_", len(g.nodes))
	g.nodes = append(g.nodes, node{op, output, inputs, attributes})
	return output
}

func (g *Graph) declare(c constant) string {
	c.name = fmt.Sprint("constant_", len(g.constants))
	g.constants = append(g.constants, c)
	return c.name
}

func (g *Graph) floats(values []float32, shape ...int) string {
	return g.declare(constant{shape: shape, floats: values})
}

func (g *Graph) vector(values []float32) string { return g.floats(values, len(values)) }
func (g *Graph) scalar(value float32) string    { return g.floats([]float32{value}) }
func (g *Graph) index(value int64) string       { return g.declare(constant{integers: []int64{value}}) }

func (g *Graph) integers(values ...int64) string {
	return g.declare(constant{shape: []int{len(values)}, integers: values})
}

func (g *Graph) pick(x, indices string, along int) string {
	return g.applyWith("Gather", []string{x, indices}, axis(along))
}

func (g *Graph) concat(first, second string) string {
	return g.applyWith("Concat", []string{first, second}, axis(0))
}

// column turns a vector [n] into a matrix [n, 1].
func (g *Graph) column(vector string) string { return g.apply("Unsqueeze", vector, g.integers(1)) }

// filled returns a matrix of one value, with as many rows as like.
func (g *Graph) filled(value float32, like string, width int) string {
	rows := g.pick(g.apply("Shape", like), g.integers(0), 0)
	return g.apply("Expand", g.scalar(value), g.concat(rows, g.integers(int64(width))))
}
