package steps

import (
	"math"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// Weighting says how an architecture turns a graph into the edges that its
// steps read.
type Weighting uint8

// The weightings. d is a node's degree: the weight of its incoming edges.
// Aggregate needs one with weights, and Attend needs Looped.
const (
	NoEdges   Weighting = iota
	Plain               // the edges as they are, without weights
	Looped              // with a self loop on each node, without weights
	Mean                // w[i,j]/d[i]
	Symmetric           // with self loops, w[i,j]/√((d[i]+1)(d[j]+1))
)

// Loops reports whether w adds a self loop to each node.
func (w Weighting) Loops() bool { return w == Looped || w == Symmetric }

// Weighs reports whether w gives the edges weights.
func (w Weighting) Weighs() bool { return w == Mean || w == Symmetric }

// Degrees returns the weight of each node's incoming edges.
func Degrees(adjacency graph.Adjacency) []float32 {
	degrees := make([]float32, adjacency.Nodes())
	for i := range degrees {
		first, end := adjacency.Offsets[i], adjacency.Offsets[i+1]
		if adjacency.Weights == nil {
			degrees[i] = float32(end - first)
			continue
		}
		for _, weight := range adjacency.Weights[first:end] {
			degrees[i] += weight
		}
	}
	return degrees
}

// Apply weights the edges of adjacency, in which target i is also source i.
// degrees has an entry for each target and, under Symmetric, for each source.
func (w Weighting) Apply(adjacency graph.Adjacency, degrees []float32) graph.Adjacency {
	out, nodes := graph.Adjacency{Offsets: adjacency.Offsets, Sources: adjacency.Sources}, adjacency.Nodes()
	looped := w.Loops()
	if looped {
		out.Offsets, out.Sources = make([]int32, nodes+1), pages.Make[int32](len(adjacency.Sources)+nodes)
		for i, offset := range adjacency.Offsets {
			out.Offsets[i] = offset + int32(i)
		}
	}
	var factors []float32
	if w.Weighs() {
		out.Weights, factors = pages.Make[float32](len(out.Sources)), w.factors(degrees)
	}
	const leastRows = 1 << 13
	spread.Over(nodes, leastRows, func(first, end int) {
		for i := first; i < end; i++ {
			if sources := out.SourcesOf(i); looped {
				sources[0] = int32(i)
				copy(sources[1:], adjacency.SourcesOf(i))
			}
			if out.Weights != nil {
				w.weigh(&out, &adjacency, factors, i)
			}
		}
	})
	return out
}

// factors returns each node's share of its edges' weights.
func (w Weighting) factors(degrees []float32) []float32 {
	factors := make([]float32, len(degrees))
	for i, degree := range degrees {
		if w == Symmetric {
			factors[i] = float32(1 / math.Sqrt(float64(degree)+1))
		} else if degree > 0 {
			factors[i] = 1 / degree
		}
	}
	return factors
}

// weigh sets the weights of a target's edges in out, which end with those that it has in given.
func (w Weighting) weigh(out, given *graph.Adjacency, factors []float32, target int) {
	weights, factor := out.Weights[out.Offsets[target]:out.Offsets[target+1]], factors[target]
	for e, source := range out.SourcesOf(target) {
		if weights[e] = factor; w == Symmetric {
			weights[e] *= factors[source]
		}
	}
	if given.Weights != nil {
		own := given.Weights[given.Offsets[target]:given.Offsets[target+1]]
		for e, weight := range own {
			weights[len(weights)-len(own)+e] *= weight
		}
	}
}
