package steps

import (
	"math"

	"github.com/kerf-gnn/kerf/dataset"
)

// Weighting says how an architecture turns a graph into the edges that its
// steps read.
type Weighting uint8

// The weightings. d is a node's degree: the weight of its incoming edges.
const (
	NoEdges   Weighting = iota
	Plain               // the edges as they are, without weights
	Looped              // with a self loop on each node, without weights
	Mean                // w[i,j]/d[i]
	Symmetric           // with self loops, w[i,j]/√((d[i]+1)(d[j]+1))
)

// Degrees returns the weight of each node's incoming edges.
func Degrees(adjacency dataset.Adjacency) []float32 {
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
func (w Weighting) Apply(adjacency dataset.Adjacency, degrees []float32) dataset.Adjacency {
	if w == Looped || w == Symmetric {
		adjacency = withLoops(adjacency)
	}
	if w != Mean && w != Symmetric {
		adjacency.Weights = nil
		return adjacency
	}
	factors := make([]float32, len(degrees))
	for i, degree := range degrees {
		if w == Symmetric {
			factors[i] = float32(1 / math.Sqrt(float64(degree)+1))
		} else if degree > 0 {
			factors[i] = 1 / degree
		}
	}
	weights := make([]float32, len(adjacency.Sources))
	for i := range adjacency.Nodes() {
		for e := adjacency.Offsets[i]; e < adjacency.Offsets[i+1]; e++ {
			weights[e] = factors[i]
			if w == Symmetric {
				weights[e] *= factors[adjacency.Sources[e]]
			}
			if adjacency.Weights != nil {
				weights[e] *= adjacency.Weights[e]
			}
		}
	}
	adjacency.Weights = weights
	return adjacency
}

// withLoops puts an edge of weight 1 from each node to itself first in its list.
func withLoops(adjacency dataset.Adjacency) dataset.Adjacency {
	nodes := adjacency.Nodes()
	looped := dataset.Adjacency{Offsets: make([]int32, nodes+1), Sources: make([]int32, 0, len(adjacency.Sources)+nodes)}
	if adjacency.Weights != nil {
		looped.Weights = make([]float32, 0, cap(looped.Sources))
	}
	for i := range nodes {
		looped.Sources = append(append(looped.Sources, int32(i)), adjacency.SourcesOf(i)...)
		if adjacency.Weights != nil {
			looped.Weights = append(append(looped.Weights, 1), adjacency.Weights[adjacency.Offsets[i]:adjacency.Offsets[i+1]]...)
		}
		looped.Offsets[i+1] = int32(len(looped.Sources))
	}
	return looped
}
