// Package graph holds what a graph is made of: edges as compressed rows, features and splits.
package graph

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Adjacency lists, for each node, the nodes that send it messages. Node i's
// sources are Sources[Offsets[i]:Offsets[i+1]], without self loops or repeats.
// A whole graph may have up to 2³² of them, so Range reads its offsets as unsigned. A part has fewer than 2³¹.
type Adjacency struct {
	Offsets []int32
	Sources []int32
	Weights []float32 // one per source; nil when every edge weighs 1
	// Relations has one per source in a typed graph, where two nodes may be joined more than once. It is nil in any other.
	Relations []uint16
}

// Nodes returns the number of nodes that have a list of sources.
func (a *Adjacency) Nodes() int { return len(a.Offsets) - 1 }

// Range returns the places of a node's edges in Sources, which the caller is about to visit.
func (a *Adjacency) Range(node int) (first, end uint32) {
	scratch.Visit()
	return uint32(a.Offsets[node]), uint32(a.Offsets[node+1])
}

// CheckSigned refuses a whole graph that is too large for some work, which reads offsets as they are.
func (a *Adjacency) CheckSigned(work string) error {
	if edges := int64(len(a.Sources)); edges > math.MaxInt32 {
		return fault.Inputf("the graph has %d edges, each direction counted, and %s takes at most %d", edges, work, math.MaxInt32)
	}
	return nil
}

// SourcesOf returns the nodes that send messages to node.
func (a *Adjacency) SourcesOf(node int) []int32 {
	first, end := a.Range(node)
	return a.Sources[first:end]
}

// Targets returns the node in which each edge ends.
func (a *Adjacency) Targets() []int32 { return a.AppendTargets(make([]int32, 0, len(a.Sources))) }

// AppendTargets appends the Targets.
func (a *Adjacency) AppendTargets(targets []int32) []int32 {
	for node := range a.Nodes() {
		for range a.SourcesOf(node) {
			targets = append(targets, int32(node))
		}
	}
	return targets
}

// Degree returns the weight of a node's incoming edges.
func (a *Adjacency) Degree(node int) (degree float32) {
	first, end := a.Range(node)
	if a.Weights == nil {
		return float32(end - first)
	}
	for _, weight := range a.Weights[first:end] {
		degree += weight
	}
	return degree
}

// Degrees returns each node's.
func (a *Adjacency) Degrees() []float32 {
	degrees := make([]float32, a.Nodes())
	for node := range degrees {
		degrees[node] = a.Degree(node)
	}
	return degrees
}

// Clone returns a copy that shares no memory.
func (a *Adjacency) Clone() Adjacency {
	return Adjacency{slices.Clone(a.Offsets), slices.Clone(a.Sources), slices.Clone(a.Weights), slices.Clone(a.Relations)}
}

// Remove takes out, in place, the edges for whose place in Sources gone is true.
func (a *Adjacency) Remove(gone func(edge int32) bool) {
	var kept, edge int32
	for node := range a.Nodes() {
		scratch.Pace(node)
		for ; edge < a.Offsets[node+1]; edge++ {
			if gone(edge) {
				continue
			}
			a.Sources[kept] = a.Sources[edge]
			if a.Weights != nil {
				a.Weights[kept] = a.Weights[edge]
			}
			if a.Relations != nil {
				a.Relations[kept] = a.Relations[edge]
			}
			kept++
		}
		a.Offsets[node+1] = kept
	}
	a.Sources = a.Sources[:kept]
	if a.Weights != nil {
		a.Weights = a.Weights[:kept]
	}
	if a.Relations != nil {
		a.Relations = a.Relations[:kept]
	}
}
