package onnx

import (
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/steps"
	"github.com/kerf-gnn/kerf/models"
)

// tiny stands in for a divisor of 0, whose dividend is 0 too.
const tiny = 1e-37

// converter walks a model's steps.
type converter struct {
	*Graph
	weights []float32

	// The edges that the steps read: their ends [E] and their factors [E, 1].
	sources, targets, factors string

	x, kept          string
	width, keptWidth int
}

// Convert returns the model's graph. It scales the features itself.
func Convert(model *models.Model) (*Graph, error) {
	spec := model.Spec
	g := &Graph{
		features: spec.Features, classes: spec.Classes,
		Weighted: model.Weighted(),
	}
	c := &converter{Graph: g, weights: model.Weights, x: featuresName, width: spec.Features}
	c.scale(model.Scaling)
	if spec.NeedsEdges() {
		c.connect(spec.Weighting())
	}
	for _, step := range spec.Program(models.Input{}).Steps {
		if err := c.step(step); err != nil {
			return nil, err
		}
	}
	g.nodes[len(g.nodes)-1].output = logitsName
	return g, nil
}

func (c *converter) scale(scaling dataset.Scaling) {
	if scaling.Rows {
		sums := c.apply("MatMul", c.apply("Abs", c.x), c.floats(slices.Repeat([]float32{1}, c.width), c.width, 1))
		c.x = c.divide(c.x, sums)
	}
	if scaling.Mean != nil {
		c.x = c.apply("Sub", c.x, c.vector(scaling.Mean))
	}
	if scaling.Scale != nil {
		c.x = c.apply("Mul", c.x, c.vector(scaling.Scale))
	}
}

func (c *converter) divide(dividend, divisor string) string {
	return c.apply("Div", dividend, c.apply("Max", divisor, c.scalar(tiny)))
}

// connect is steps.Weighting.Apply in operators.
func (c *converter) connect(weighting steps.Weighting) {
	c.sources, c.targets = c.pick(edgesName, c.index(0), 0), c.pick(edgesName, c.index(1), 0)
	if weighting.Loops() {
		loops := c.apply("Range", c.index(0), c.pick(c.apply("Shape", featuresName), c.index(0), 0), c.index(1))
		c.sources, c.targets = c.concat(c.sources, loops), c.concat(c.targets, loops)
	}
	if !weighting.Weighs() {
		return
	}
	var weights string
	switch {
	case !c.Weighted:
		weights = c.filled(1, c.targets, 1)
	case weighting == steps.Mean:
		weights = c.column(weightsName)
	default:
		weights = c.concat(c.column(weightsName), c.filled(1, featuresName, 1))
	}
	degrees := c.collect("add", 0, weights, 1)
	if weighting == steps.Mean {
		c.factors = c.divide(weights, c.pick(degrees, c.targets, 0))
		return
	}
	roots := c.apply("Sqrt", degrees)
	c.factors = c.apply("Div", weights, c.apply("Mul", c.pick(roots, c.sources, 0), c.pick(roots, c.targets, 0)))
}

// collect reduces a row per edge into a row per target, which begins as start.
func (c *converter) collect(reduction string, start float32, messages string, width int) string {
	places := c.apply("Expand", c.column(c.targets), c.integers(1, int64(width)))
	return c.applyWith("ScatterElements", []string{c.filled(start, featuresName, width), places, messages},
		axis(0), attribute{"reduction", reduction})
}

// sum returns out[i] = Σ factors[e]·x[j] over the edges e from j to i.
func (c *converter) sum(factors string) string {
	return c.collect("add", 0, c.apply("Mul", c.pick(c.x, c.sources, 0), factors), c.width)
}

func (c *converter) held(span steps.Span) string { return c.vector(span.In(c.weights)) }

func (c *converter) multiply(x string, width int, weight steps.Span) string {
	return c.apply("MatMul", x, c.floats(weight.In(c.weights), width, weight.Len/width))
}

func (c *converter) step(step steps.Step) error {
	epsilon := attribute{"epsilon", float32(steps.Epsilon)}
	switch s := step.(type) {
	case steps.Linear:
		c.x, c.width = c.multiply(c.x, c.width, s.Weight), s.Weight.Len/c.width
	case steps.Bias:
		c.x = c.apply("Add", c.x, c.held(s.Bias))
	case steps.Keep:
		c.kept, c.keptWidth = c.x, c.width
	case steps.Add:
		c.x = c.apply("Add", c.x, c.kept)
	case steps.AddLinear:
		c.x = c.apply("Add", c.x, c.multiply(c.kept, c.keptWidth, s.Linear.Weight))
	case steps.Aggregate:
		c.x = c.sum(c.factors)
	case steps.Pool:
		c.x = c.collect("max", 0, c.pick(c.x, c.sources, 0), c.width)
	case steps.Attend:
		c.x = c.sum(c.attention(s))
	case steps.BatchNorm:
		c.x = c.applyWith("BatchNormalization", []string{c.x, c.held(s.Scale), c.held(s.Shift), c.held(s.Mean), c.held(s.Variance)}, epsilon)
	case steps.LayerNorm:
		c.x = c.applyWith("LayerNormalization", []string{c.x, c.held(s.Scale), c.held(s.Shift)}, epsilon)
	case steps.Activate:
		c.x = c.apply([...]string{device.Identity: "Identity", device.ReLU: "Relu", device.ELU: "Elu"}[s.Function], c.x)
	default:
		return fmt.Errorf("the step %T has no ONNX form", step)
	}
	return nil
}

// attention returns each edge's coefficient for each column.
func (c *converter) attention(s steps.Attend) string {
	headOf := make([]int64, c.width)
	for column := range headOf {
		headOf[column] = int64(column / (c.width / s.Heads))
	}
	scoresAt := func(ends string, span steps.Span) string {
		scorer := make([]float32, c.width*s.Heads)
		for column, weight := range span.In(c.weights) {
			scorer[column*s.Heads+int(headOf[column])] = weight
		}
		return c.pick(c.apply("MatMul", c.x, c.floats(scorer, c.width, s.Heads)), ends, 0)
	}
	scores := c.apply("Add", scoresAt(c.sources, s.Source), scoresAt(c.targets, s.Target))
	scores = c.applyWith("LeakyRelu", []string{scores}, attribute{"alpha", float32(device.AttentionSlope)})
	// Less each target's largest, no score can overflow.
	peaks := c.pick(c.collect("max", -math.MaxFloat32, scores, s.Heads), c.targets, 0)
	powers := c.apply("Exp", c.apply("Sub", scores, peaks))
	totals := c.pick(c.collect("add", 0, powers, s.Heads), c.targets, 0)
	return c.pick(c.apply("Div", powers, totals), c.integers(headOf...), 1)
}
