package models

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/steps"
)

// architecture is what tells one kind of model from another.
type architecture struct {
	activation device.Function
	weighting  func(Spec) steps.Weighting
	validate   func(Spec) error // optional
	layer      func(*layer)     // adds the steps of one convolution
}

var architectures = map[string]architecture{"gcn": gcn, "sage": sage, "gat": gat, "mlp": mlp}

// GNNs returns the names of the architectures that read edges, in order.
func GNNs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(architectures)), func(name string) bool { return !Spec{Architecture: name}.NeedsEdges() })
}

// Input is what is known about a model's input. It decides the order of steps
// that commute, never the weights or the result.
type Input struct {
	Sparse  bool // the features are sparse, so they are multiplied before all else
	Dropped bool // values are dropped from the features
	// Reused means that many passes see the same features and graph, so steps
	// before the first weight are run only once.
	Reused bool
	// Narrowing means that layers have far fewer targets than sources.
	Narrowing bool
	// Layered means that all rows of whatever is aggregated are stored between
	// layers. A layer's input is stored anyway, so a tie goes to aggregating it.
	Layered bool
}

// Program is a model as a chain of steps.
type Program struct {
	Steps []steps.Step
	// Prelude counts the steps before the first that has weights.
	Prelude int
	Layout  Layout
}

// Program returns the steps of the model for the given kind of input.
func (s Spec) Program(input Input) Program {
	// Statistics follow the trainable weights, whose number a first build finds.
	return s.build(input, s.build(input, 0).Layout.Trainable)
}

func (s Spec) build(input Input, statistics int) Program {
	arch := architectures[s.Architecture]
	program := Program{Prelude: -1, Layout: Layout{Size: statistics}}
	if input.Dropped {
		program.Steps = append(program.Steps, steps.Activate{Site: steps.AtInput})
	}
	for index := range s.Layers {
		l := &layer{Spec: s, program: &program, input: input, index: index, in: s.Hidden, out: s.Hidden, last: index == s.Layers-1}
		if index == 0 {
			l.in = s.Features
		}
		if l.last {
			l.out = s.Classes
		}
		residual := s.Residual && index > 0 && !l.last
		if residual {
			l.keep()
		}
		arch.layer(l)
		if residual {
			l.add(steps.Add{})
		}
		if !l.last {
			l.normalise()
			l.add(steps.Activate{Function: arch.activation, Layer: index, Site: steps.AtHidden})
		}
	}
	return program
}

// layer builds the steps and tensors of one layer.
type layer struct {
	Spec
	program        *Program
	input          Input
	index, in, out int
	last, kept     bool
}

func (l *layer) add(step steps.Step) { l.program.Steps = append(l.program.Steps, step) }

// keep marks the layer's input for a later step.
func (l *layer) keep() {
	if !l.kept {
		l.kept = true
		l.add(steps.Keep{})
	}
}

// tensor places a tensor of this layer in the module list of the given name.
func (l *layer) tensor(list string, t Tensor) steps.Span {
	layout := &l.program.Layout
	t.Name = fmt.Sprintf("%s.%d.%s", list, l.index, t.Name)
	switch size := int(t.count()); t.Role {
	case Vector, Matrix:
		t.Span = steps.Span{Offset: layout.Trainable, Len: size}
		layout.Trainable += size
	case Statistic:
		t.Span = steps.Span{Offset: layout.Size, Len: size}
		layout.Size += size
	}
	layout.Tensors = append(layout.Tensors, t)
	return t.Span
}

// The two ways in which PyG bounds fresh weights.
func glorot(in, out int) float64 { return math.Sqrt(6 / float64(in+out)) }
func kaiming(in int) float64     { return 1 / math.Sqrt(float64(in)) }

// matrix declares a weight from the layer's input width to out.
func (l *layer) matrix(name string, out int, bound float64) steps.Span {
	return l.tensor("convs", Tensor{Name: name, Shape: []int{out, l.in}, Role: Matrix, bound: bound})
}

func (l *layer) vector(name string, bound float64, shape ...int) steps.Span {
	return l.tensor("convs", Tensor{Name: name, Shape: shape, bound: bound})
}

func (l *layer) linear(weight steps.Span) {
	first := l.program.Prelude < 0
	if first {
		l.program.Prelude = len(l.program.Steps)
	}
	l.add(steps.Linear{Weight: weight, Constant: first})
}

// propagate multiplies by weight and aggregates, in the cheaper order.
func (l *layer) propagate(weight steps.Span) {
	aggregateFirst := l.in < l.out || l.input.Narrowing || l.input.Layered && l.in == l.out
	if l.index == 0 {
		aggregateFirst = !l.input.Sparse && (aggregateFirst || l.in == l.out || l.input.Reused && !l.input.Dropped)
	}
	if aggregateFirst {
		l.add(steps.Aggregate{Layer: l.index})
		l.linear(weight)
	} else {
		l.linear(weight)
		l.add(steps.Aggregate{Layer: l.index})
	}
}

// bias ends a convolution. Before batch norm a bias has a gradient of pure
// rounding noise, which Adam would amplify, so there it stays zero.
func (l *layer) bias(name string, bound float64) {
	if l.Norm == "batch" && !l.last {
		l.tensor("convs", Tensor{Name: name, Shape: []int{l.out}, Role: ZeroBias})
		return
	}
	l.add(steps.Bias{Bias: l.vector(name, bound, l.out)})
}

func (l *layer) normalise() {
	if l.Norm == "none" {
		return
	}
	column := func(name string, role Role, value float64) steps.Span {
		return l.tensor("norms", Tensor{Name: name, Shape: []int{l.out}, Role: role, centre: value})
	}
	scale, shift := column("weight", Vector, 1), column("bias", Vector, 0)
	if l.Norm == "layer" {
		l.add(steps.LayerNorm{Scale: scale, Shift: shift})
		return
	}
	l.add(steps.BatchNorm{Scale: scale, Shift: shift, Mean: column("running_mean", Statistic, 0), Variance: column("running_var", Statistic, 1)})
	l.tensor("norms", Tensor{Name: "num_batches_tracked", Role: Counter})
}
