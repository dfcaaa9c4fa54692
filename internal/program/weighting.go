package program

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program/onnx"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// Weighting says how an op reads a graph's edges.
type Weighting struct {
	Kind WeightingKind
	// SelfLoops gives each node an edge of weight 1 from itself, which counts in its degree.
	SelfLoops bool
	Relation  int // in the schema. Self loops and Symmetric need one within a type.
}

// WeightingKind says what becomes of the weight w of an edge from j to i. d is the weight of a node's incoming edges.
type WeightingKind uint8

// The kinds of weighting.
const (
	Sum              WeightingKind = iota // w
	Mean                                  // w/d[i]
	Symmetric                             // w/√(d[i]·d[j])
	unweighted                            // none
	attention                             // none; the op reads its targets' rows too, and the sources' numbers
	stackedAttention                      // likewise, where the targets are no sources
)

// Weighs reports whether the edges have weights.
func (w Weighting) Weighs() bool { return w.Kind < unweighted }

// Stacked returns how many of so many targets lie in front of the own sources: all or none.
func (w Weighting) Stacked(targets int) int {
	if w.Kind == stackedAttention {
		return targets
	}
	return 0
}

// SelfLoops reports whether any of some weightings adds them.
func SelfLoops(weightings []Weighting) bool {
	return slices.ContainsFunc(weightings, func(w Weighting) bool { return w.SelfLoops })
}

// Relations returns those that some weightings read, ascending.
func Relations(weightings []Weighting) []int {
	relations := make([]int, len(weightings))
	for i, w := range weightings {
		relations[i] = w.Relation
	}
	slices.Sort(relations)
	return slices.Compact(relations)
}

// apply returns a hop's edges as the op reads them.
func (w Weighting) apply(hop Hop) device.Edges {
	if w.Kind == stackedAttention {
		return stacked(hop)
	}
	out := device.Edges{Adjacency: graph.Adjacency{Offsets: hop.Offsets, Sources: hop.Sources}, Own: hop.Own, Halo: hop.Halo}
	targets := hop.Adjacency.Nodes()
	if w.SelfLoops {
		out.Offsets, out.Sources = make([]int32, targets+1), scratch.Beside[int32](hop.Sources, len(hop.Sources)+targets)
		for i, offset := range hop.Offsets {
			out.Offsets[i] = offset + int32(i)
		}
	}
	if w.Kind == attention && hop.Nodes != nil {
		out.Nodes = hop.Nodes()
	}
	var factors []float32
	if w.Weighs() {
		out.Weights, factors = scratch.Beside[float32](hop.Sources, len(out.Sources)), w.factors(hop)
	}
	const leastRows = 1 << 13
	spread.Over(targets, leastRows, func(first, end int) {
		for i := first; i < end; i++ {
			if w.SelfLoops {
				sources := out.SourcesOf(i)
				sources[0] = int32(i)
				copy(sources[1:], hop.SourcesOf(i))
			}
			if w.Weighs() {
				w.weigh(&out.Adjacency, &hop, factors, i)
			}
		}
	})
	return out
}

// factors returns each target's share of its edges' weights, and under Symmetric each source's.
func (w Weighting) factors(hop Hop) []float32 {
	var factors []float32
	switch w.Kind {
	case Mean:
		factors = hop.Adjacency.Degrees() // of the sample, if it is one
	case Symmetric:
		factors = slices.Clone(hop.Degrees())
	default:
		return slices.Repeat([]float32{1}, hop.Adjacency.Nodes())
	}
	for i, weight := range factors {
		degree := float64(weight)
		if w.SelfLoops {
			degree++
		}
		if w.Kind == Symmetric {
			degree = math.Sqrt(degree)
		}
		if degree > 0 {
			factors[i] = float32(1 / degree)
		}
	}
	return factors
}

// weigh sets the weights of a target's edges in out, which end with those that it has in hop.
func (w Weighting) weigh(out *graph.Adjacency, hop *Hop, factors []float32, target int) {
	weights := out.Weights[out.Offsets[target]:out.Offsets[target+1]]
	for e, source := range out.SourcesOf(target) {
		weights[e] = factors[target]
		if w.Kind == Symmetric {
			weights[e] *= factors[source]
		}
	}
	listed := weights[len(weights)-len(hop.SourcesOf(target)):]
	if hop.Weights != nil {
		for e, weight := range hop.Weights[hop.Offsets[target]:][:len(listed)] {
			listed[e] *= weight
		}
	}
	if hop.Count != nil && w.Kind != Mean { // the sample stands in for all, so that the expected sum is the whole one
		ratio := float32(hop.Count(target)) / float32(len(listed))
		for e := range listed {
			listed[e] *= ratio
		}
	}
}

// emit is apply in ONNX.
func (w Weighting) emit(e *Emitter) edgeList {
	l := edgeList{Emitter: e, sources: e.Pick(onnx.EdgesName, e.Index(0), 0), targets: e.Pick(onnx.EdgesName, e.Index(1), 0)}
	if e.Weighted && w.Weighs() {
		l.weights = e.Column(onnx.WeightsName)
	} else if w.Weighs() {
		l.weights = e.Filled(1, l.targets, 1)
	}
	if w.SelfLoops {
		loops := e.Apply("Range", e.Index(0), e.Pick(e.Apply("Shape", onnx.FeaturesName), e.Index(0), 0), e.Index(1))
		l.sources, l.targets = e.Concat(l.sources, loops), e.Concat(l.targets, loops)
	}
	if w.SelfLoops && w.Weighs() {
		l.weights = e.Concat(l.weights, e.Filled(1, onnx.FeaturesName, 1))
	}
	switch w.Kind {
	case Mean:
		l.weights = e.divide(l.weights, e.Pick(l.scatter("add", 0, l.weights, 1), l.targets, 0))
	case Symmetric:
		degrees := l.scatter("add", 0, l.weights, 1)
		inverseRoots := e.divide(e.Apply("Sqrt", degrees), degrees) // 0 for a node without sources
		l.weights = e.Apply("Mul", l.weights, e.Apply("Mul", e.Pick(inverseRoots, l.sources, 0), e.Pick(inverseRoots, l.targets, 0)))
	}
	return l
}
