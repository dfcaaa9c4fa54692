// Package onnx builds and writes graphs of standard ONNX operators.
package onnx

import "fmt"

// The names of the graph's inputs and output.
const (
	FeaturesName = "x"
	EdgesName    = "edge_index"
	WeightsName  = "edge_weight"
	LabelsName   = "labels"
	LogitsName   = "logits"
)

// Graph is a model as ONNX operators. Its methods add one or a few, and return the name of the result.
type Graph struct {
	Features, Outputs int
	// Weighted says that the graph has a third input, edge_weight [E].
	Weighted bool
	// Labels, unless it is 0, is the width of a last input, labels [N, Labels].
	Labels int

	// Answers names the outputs that come before the logits, each as wide as those.
	Answers []string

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
	attributes Attributes
}

// Attributes are each an int, a float32 or a string.
type Attributes map[string]any

// Apply adds an operator.
func (g *Graph) Apply(op string, inputs ...string) string { return g.ApplyWith(op, inputs, nil) }

// ApplyWith adds an operator that has attributes.
func (g *Graph) ApplyWith(op string, inputs []string, attributes Attributes) string {
	output := fmt.Sprint(op, "_", len(g.nodes))
	g.nodes = append(g.nodes, node{op, output, inputs, attributes})
	return output
}

// Finish makes the last operator's result the output.
func (g *Graph) Finish() { g.nodes[len(g.nodes)-1].output = LogitsName }

// Answer makes the last operator's result one of the Answers.
func (g *Graph) Answer(name string) {
	g.nodes[len(g.nodes)-1].output, g.Answers = name, append(g.Answers, name)
}

func (g *Graph) declare(c constant) string {
	c.name = fmt.Sprint("constant_", len(g.constants))
	g.constants = append(g.constants, c)
	return c.name
}

// Floats adds a constant.
func (g *Graph) Floats(values []float32, shape ...int) string {
	return g.declare(constant{shape: shape, floats: values})
}

// Scalar adds one float.
func (g *Graph) Scalar(value float32) string { return g.Floats([]float32{value}) }

// Index adds one integer.
func (g *Graph) Index(value int64) string { return g.declare(constant{integers: []int64{value}}) }

// Integers adds a vector.
func (g *Graph) Integers(values ...int64) string {
	return g.declare(constant{shape: []int{len(values)}, integers: values})
}

// Pick takes rows or columns of x.
func (g *Graph) Pick(x, indices string, axis int) string {
	return g.ApplyWith("Gather", []string{x, indices}, Attributes{"axis": axis})
}

// Concat joins the rows of two tensors.
func (g *Graph) Concat(first, second string) string {
	return g.ApplyWith("Concat", []string{first, second}, Attributes{"axis": 0})
}

// Column turns a vector [n] into a matrix [n, 1].
func (g *Graph) Column(vector string) string { return g.Apply("Unsqueeze", vector, g.Integers(1)) }

// Filled returns a matrix of one value, with as many rows as like.
func (g *Graph) Filled(value float32, like string, width int) string {
	rows := g.Pick(g.Apply("Shape", like), g.Integers(0), 0)
	return g.Apply("Expand", g.Scalar(value), g.Concat(rows, g.Integers(int64(width))))
}
