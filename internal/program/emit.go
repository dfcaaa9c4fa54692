package program

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program/onnx"
)

// Emitter is the ONNX graph to which an op adds its operators.
type Emitter struct {
	*onnx.Graph
	weights []float32
	width   int // of the op's result
	lists   map[Weighting]edgeList
}

// ONNX returns the program as a graph that scales the features itself. weighted gives it the input edge_weight.
func (p *Program) ONNX(weights []float32, scaling graph.Scaling, weighted bool) *onnx.Graph {
	g := &onnx.Graph{Features: p.Nodes[0].Width, Outputs: p.Output().Width, Weighted: weighted}
	e := &Emitter{Graph: g, weights: weights, lists: map[Weighting]edgeList{}}
	names := []string{e.scaled(scaling)}
	if p.inputs() > 1 {
		g.Labels, names = p.Nodes[1].Width, append(names, onnx.LabelsName)
	}
	for _, node := range p.Nodes[len(names):] {
		var in []string
		for _, input := range node.In {
			in = append(in, names[input.Index])
		}
		e.width = node.Width
		names = append(names, node.Op.Emit(e, in))
	}
	g.Finish()
	return g
}

func (e *Emitter) scaled(scaling graph.Scaling) string {
	x := onnx.FeaturesName
	if scaling.Curves != nil {
		x = e.curved(x, scaling.Curves)
	}
	if scaling.Rows {
		ones := e.Floats(slices.Repeat([]float32{1}, e.Features), e.Features, 1)
		x = e.divide(x, e.Apply("MatMul", e.Apply("Abs", x), ones))
	}
	if scaling.Mean != nil {
		x = e.Apply("Sub", x, e.Floats(scaling.Mean, e.Features))
	}
	if scaling.Scale != nil {
		x = e.Apply("Mul", x, e.Floats(scaling.Scale, e.Features))
	}
	return x
}

// curved adds up the curves' pieces for all features at once: y = To[0] + Σ slope[k]·(clamp(x, From[k], From[k+1]) − From[k]).
func (e *Emitter) curved(x string, curves []graph.Curve) string {
	plain, start, knots := slices.Repeat([]float32{1}, e.Features), make([]float32, e.Features), 0
	for _, c := range curves {
		plain[c.Feature], start[c.Feature], knots = 0, c.To[0], max(knots, len(c.From))
	}
	y := e.Apply("Add", e.Apply("Mul", x, e.Floats(plain, e.Features)), e.Floats(start, e.Features))
	for k := range knots - 1 {
		from, length, slope := make([]float32, e.Features), make([]float32, e.Features), make([]float32, e.Features)
		for _, c := range curves {
			if k+1 < len(c.From) {
				from[c.Feature], length[c.Feature] = c.From[k], c.From[k+1]-c.From[k]
				slope[c.Feature] = (c.To[k+1] - c.To[k]) / length[c.Feature]
			}
		}
		beyond := e.Apply("Relu", e.Apply("Sub", x, e.Floats(from, e.Features)))
		within := e.Apply("Min", beyond, e.Floats(length, e.Features))
		y = e.Apply("Add", y, e.Apply("Mul", within, e.Floats(slope, e.Features)))
	}
	return y
}

// divide takes 0/0 for 0.
func (e *Emitter) divide(dividend, divisor string) string {
	const tiny = 1e-37
	return e.Apply("Div", dividend, e.Apply("Max", divisor, e.Scalar(tiny)))
}

func (e *Emitter) held(t *Tensor) string { return e.Floats(t.Span.In(e.weights), t.Span.Len) }

// edgeList names the ends [E] and the weights [E, 1] of the edges under one weighting.
type edgeList struct {
	*Emitter
	sources, targets, weights string
}

func (e *Emitter) edges(weighting Weighting) edgeList {
	if _, emitted := e.lists[weighting]; !emitted {
		e.lists[weighting] = weighting.emit(e)
	}
	return e.lists[weighting]
}

// scatter reduces a row per edge into a row per target, which begins as start.
func (l edgeList) scatter(reduction string, start float32, messages string, width int) string {
	places := l.Apply("Expand", l.Column(l.targets), l.Integers(1, int64(width)))
	return l.ApplyWith("ScatterElements", []string{l.Filled(start, onnx.FeaturesName, width), places, messages},
		onnx.Attributes{"axis": 0, "reduction": reduction})
}

// sum returns out[i] = Σ factors[e]·x[j] over the edges e from j to i.
func (l edgeList) sum(x, factors string) string {
	return l.scatter("add", 0, l.Apply("Mul", l.Pick(x, l.sources, 0), factors), l.width)
}
