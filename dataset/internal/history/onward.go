package history

import (
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// Onward tells a node what its neighbours' edges are as of its own time. Messages cannot: a neighbour passes on only
// the edges that it had at its time. The features are the mean, over the neighbours, of the Summary of their edges,
// whose values are those of the edges' other ends. Only strictly earlier edges count, so never the node's own.
type Onward struct {
	summary *Summary
	log     Log
	edges   Index // by the node that they inform
	last    float64
}

// NewOnward takes edges from the nodes whose values they carry to those that they inform, and from when each is known.
func NewOnward(s *Summary, from, to []int32, known []float64, values graph.Features) *Onward {
	order := Oldest(known)
	o := &Onward{summary: s, log: Log{Times: known, Values: values, Sources: from}, edges: NewIndex(to, order)}
	if len(order) > 0 {
		o.last = known[order[len(order)-1]]
	}
	return o
}

// OfAll returns the features of each node of a graph.
func (o *Onward) OfAll(ctx context.Context, a *graph.Adjacency, times []float64) graph.Features {
	width := o.summary.Width()
	made, answer := graph.Dense(width, make([]float32, len(times)*width)), make([]float32, width)
	askers, order := a.Targets(), make([]int32, 0, len(a.Sources))
	for _, node := range Oldest(times) {
		for edge := a.Offsets[node]; edge < a.Offsets[node+1]; edge++ {
			order = append(order, edge)
		}
	}
	questions, walk := NewIndex(a.Sources, order), o.summary.NewWalk(&o.log)
	for neighbour := int32(0); int(neighbour) < questions.Keys() && ctx.Err() == nil; neighbour++ {
		walk.Start(o.edges.Of(neighbour))
		for _, edge := range questions.Of(neighbour) {
			node := int(askers[edge])
			_, features := made.Row(node)
			walk.Advance(times[node])
			walk.Write(answer, times[node], nil)
			AddShare(features, answer, len(a.SourcesOf(node)))
		}
	}
	return made
}

// OfNew returns the features of a node that the graph does not have. If now is NaN, it is just after the last edge.
func (o *Onward) OfNew(neighbours []int32, now float64) []float32 {
	if math.IsNaN(now) {
		now = After(o.last)
	}
	neighbours = slices.Compact(slices.Sorted(slices.Values(neighbours)))
	walk, width := o.summary.NewWalk(&o.log), o.summary.Width()
	features, answer := make([]float32, width), make([]float32, width)
	for _, neighbour := range neighbours {
		walk.Start(o.edges.Of(neighbour))
		walk.Advance(now)
		walk.Write(answer, now, nil)
		AddShare(features, answer, len(neighbours))
	}
	return features
}
