package onnx

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// tensor has at most two dimensions. Integers are held as floats too.
type tensor struct {
	shape  []int
	values []float64
}

func tensorOf[T float32 | int32 | int64 | int](values []T, shape ...int) tensor {
	t := tensor{shape, make([]float64, len(values))}
	for i, value := range values {
		t.values[i] = float64(value)
	}
	return t
}

// extent returns the rows and columns of a shape that broadcasting has made a matrix.
func extent(shape []int) (rows, cols int) {
	padded := slices.Concat([]int{1, 1}, shape)
	return padded[len(padded)-2], padded[len(padded)-1]
}

// at broadcasts a dimension of size 1.
func (t tensor) at(i, j int) float64 {
	rows, cols := extent(t.shape)
	return t.values[i%rows*cols+j%cols]
}

func generate(shape []int, value func(i, j int) float64) tensor {
	rows, cols := extent(shape)
	t := tensor{shape, make([]float64, rows*cols)}
	for i := range t.values {
		t.values[i] = value(i/cols, i%cols)
	}
	return t
}

func broadcast(a, b []int) []int {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape := slices.Clone(a)
	for i, size := range b {
		if at := len(a) - len(b) + i; shape[at] == 1 {
			shape[at] = size
		}
	}
	return shape
}

func (t tensor) sizes() []int {
	sizes := make([]int, len(t.values))
	for i, value := range t.values {
		sizes[i] = int(value)
	}
	return sizes
}

// operator follows ONNX's definition, for the ranks and attributes that ops emit.
type operator func(n *node, in []tensor) tensor

func unary(f func(x float64) float64) operator {
	return pairwise(func(x, _ float64) float64 { return f(x) })
}

func pairwise(f func(x, y float64) float64) operator {
	return func(_ *node, in []tensor) tensor {
		x, y := in[0], in[len(in)-1]
		return generate(broadcast(x.shape, y.shape), func(i, j int) float64 { return f(x.at(i, j), y.at(i, j)) })
	}
}

var operators = map[string]operator{
	"Identity": unary(func(x float64) float64 { return x }),
	"Abs":      unary(math.Abs),
	"Sqrt":     unary(math.Sqrt),
	"Exp":      unary(math.Exp),
	"Sinh":     unary(math.Sinh),
	"Sigmoid":  unary(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
	"Relu":     unary(func(x float64) float64 { return max(x, 0) }),
	"Elu":      unary(func(x float64) float64 { return max(x, 0) + math.Expm1(min(x, 0)) }),
	"LeakyRelu": func(n *node, in []tensor) tensor {
		return unary(func(x float64) float64 { return max(x, x*float64(n.attributes["alpha"].(float32))) })(n, in)
	},
	"Add": pairwise(func(x, y float64) float64 { return x + y }),
	"Sub": pairwise(func(x, y float64) float64 { return x - y }),
	"Mul": pairwise(func(x, y float64) float64 { return x * y }),
	"Div": pairwise(func(x, y float64) float64 { return x / y }),
	"Max": pairwise(math.Max),
	"Min": pairwise(math.Min),

	"Shape":     func(_ *node, in []tensor) tensor { return tensorOf(in[0].shape, len(in[0].shape)) },
	"Unsqueeze": func(_ *node, in []tensor) tensor { return tensor{[]int{len(in[0].values), 1}, in[0].values} },
	"Expand":    func(_ *node, in []tensor) tensor { return generate(broadcast(in[0].shape, in[1].sizes()), in[0].at) },
	"Range": func(_ *node, in []tensor) tensor {
		return generate(in[1].sizes(), func(_, j int) float64 { return float64(j) })
	},
	"Concat": func(_ *node, in []tensor) tensor {
		return tensor{append([]int{in[0].shape[0] + in[1].shape[0]}, in[0].shape[1:]...), slices.Concat(in[0].values, in[1].values)}
	},
	"Gather":             gather,
	"ScatterElements":    scatter,
	"MatMul":             matMul,
	"BatchNormalization": batchNorm,
	"LayerNormalization": layerNorm,
}

func gather(n *node, in []tensor) tensor {
	x, indices := in[0], in[1].sizes()
	if n.attributes["axis"] == 1 {
		return generate([]int{x.shape[0], len(indices)}, func(i, j int) float64 { return x.at(i, indices[j]) })
	}
	picked := tensor{shape: slices.Concat(in[1].shape, x.shape[1:])}
	_, width := extent(x.shape[1:])
	for _, row := range indices {
		picked.values = append(picked.values, x.values[row*width:][:width]...)
	}
	return picked
}

func scatter(n *node, in []tensor) tensor {
	out, cols := tensor{in[0].shape, slices.Clone(in[0].values)}, in[0].shape[1]
	for i, row := range in[1].sizes() {
		place := &out.values[row*cols+i%cols]
		if n.attributes["reduction"] == "max" {
			*place = max(*place, in[2].values[i])
		} else {
			*place += in[2].values[i]
		}
	}
	return out
}

func matMul(_ *node, in []tensor) tensor {
	a, b, depth, cols := in[0], in[1], in[1].shape[0], in[1].shape[1]
	out := tensor{[]int{a.shape[0], cols}, make([]float64, a.shape[0]*cols)}
	for i, factor := range a.values {
		row := out.values[i/depth*cols:]
		for j, weight := range b.values[i%depth*cols:][:cols] {
			row[j] += factor * weight
		}
	}
	return out
}

// normalise takes x, scale and shift, and the mean and variance at each place.
func normalise(n *node, in []tensor, mean, variance tensor) tensor {
	epsilon := float64(n.attributes["epsilon"].(float32))
	return generate(in[0].shape, func(i, j int) float64 {
		return (in[0].at(i, j)-mean.at(i, j))/math.Sqrt(variance.at(i, j)+epsilon)*in[1].at(i, j) + in[2].at(i, j)
	})
}

func batchNorm(n *node, in []tensor) tensor { return normalise(n, in, in[3], in[4]) }

func layerNorm(n *node, in []tensor) tensor {
	x, cols := in[0], in[0].shape[1]
	averager := generate([]int{cols, 1}, func(_, _ int) float64 { return 1 / float64(cols) })
	mean := matMul(nil, []tensor{x, averager})
	squares := generate(x.shape, func(i, j int) float64 { return (x.at(i, j) - mean.at(i, j)) * (x.at(i, j) - mean.at(i, j)) })
	return normalise(n, in, mean, matMul(nil, []tensor{squares, averager}))
}

// Evaluate returns the graph's logits for some nodes and edges.
func (g *Graph) Evaluate(features graph.Features, edges graph.Adjacency, labels ...float32) []float64 {
	return g.Output(LogitsName, features, edges, labels)
}

// Output does the same for any of the graph's outputs.
func (g *Graph) Output(name string, features graph.Features, edges graph.Adjacency, labels []float32) []float64 {
	ends := slices.Concat(edges.Sources, edges.Targets())
	values := map[string]tensor{
		FeaturesName: tensorOf(features.ToDense().Values, features.Rows, features.Cols),
		EdgesName:    tensorOf(ends, 2, len(edges.Sources)),
		WeightsName:  tensorOf(edges.Weights, len(edges.Weights)),
		LabelsName:   tensorOf(labels, features.Rows, g.Labels),
	}
	for _, c := range g.constants {
		values[c.name] = tensorOf(c.floats, c.shape...)
		if c.floats == nil {
			values[c.name] = tensorOf(c.integers, c.shape...)
		}
	}
	for _, n := range g.nodes {
		var inputs []tensor
		for _, name := range n.inputs {
			inputs = append(inputs, values[name])
		}
		values[n.output] = operators[n.op](&n, inputs)
	}
	return values[name].values
}
