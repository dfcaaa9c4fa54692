// Package coarsen groups a graph's nodes by label propagation: to shrink a
// graph before it is partitioned, to refine the parts afterwards, and to order
// nodes so that neighbours lie close in memory. Every result is deterministic.
package coarsen

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// Graph lists node i's neighbours in Neighbours[Offsets[i]:Offsets[i+1]].
type Graph struct {
	Offsets    []int32
	Neighbours []int32
	Weights    []int32 // one per neighbour; nil when every edge weighs 1
}

// Nodes returns the number of nodes.
func (g *Graph) Nodes() int { return len(g.Offsets) - 1 }

func (g *Graph) neighboursOf(node int32) []int32 {
	return g.Neighbours[g.Offsets[node]:g.Offsets[node+1]]
}

func (g *Graph) weight(edge int32) int32 {
	if g.Weights == nil {
		return 1
	}
	return g.Weights[edge]
}

// Symmetric returns g with each edge listed once at both of its ends, weighing
// the sum of its two directions.
func (g *Graph) Symmetric() *Graph {
	nodes := int32(g.Nodes())
	reversed := g.reversed()
	both := &Graph{
		Offsets:    make([]int32, 1, nodes+1),
		Neighbours: make([]int32, 0, 2*len(g.Neighbours)),
		Weights:    make([]int32, 0, 2*len(g.Neighbours)),
	}
	self := graph.Span(0, g.Nodes())
	votes := newTally(g.Nodes())
	for node := range nodes {
		votes.add(g, node, self)
		votes.add(reversed, node, self)
		both.appendRow(votes.labels(), votes.weights)
		votes.reset()
	}
	return both
}

func (g *Graph) reversed() *Graph {
	reversed := &Graph{Offsets: starts(g.Neighbours, g.Nodes()), Neighbours: make([]int32, len(g.Neighbours))}
	if g.Weights != nil {
		reversed.Weights = make([]int32, len(g.Weights))
	}
	next := slices.Clone(reversed.Offsets)
	for node := range int32(g.Nodes()) {
		for edge := g.Offsets[node]; edge < g.Offsets[node+1]; edge++ {
			slot := &next[g.Neighbours[edge]]
			reversed.Neighbours[*slot] = node
			if g.Weights != nil {
				reversed.Weights[*slot] = g.Weights[edge]
			}
			*slot++
		}
	}
	return reversed
}

// appendRow adds a node; weights is indexed by neighbour.
func (g *Graph) appendRow(neighbours, weights []int32) {
	g.Neighbours = append(g.Neighbours, neighbours...)
	for _, neighbour := range neighbours {
		g.Weights = append(g.Weights, weights[neighbour])
	}
	g.Offsets = append(g.Offsets, int32(len(g.Neighbours)))
}

// Groups lists the nodes of each of count labels, ascending.
func Groups(labels []int32, count int) [][]int32 {
	offsets := starts(labels, count)
	members := make([]int32, len(labels))
	groups := make([][]int32, count)
	for label := range groups {
		groups[label] = members[offsets[label]:offsets[label]:offsets[label+1]]
	}
	for node, label := range labels {
		groups[label] = append(groups[label], int32(node))
	}
	return groups
}

// starts returns where each of count keys would start if keys were sorted,
// and then len(keys).
func starts(keys []int32, count int) []int32 {
	offsets := make([]int32, count+1)
	for _, key := range keys {
		offsets[key+1]++
	}
	for key := range count {
		offsets[key+1] += offsets[key]
	}
	return offsets
}

// Renumber numbers labels, which are below count, in the order in which they first occur.
// It returns the old label of each new one.
func Renumber(labels []int32, count int) (old []int32) {
	numbers := make([]int32, count) // plus one
	for node, label := range labels {
		if numbers[label] == 0 {
			old = append(old, label)
			numbers[label] = int32(len(old))
		}
		labels[node] = numbers[label] - 1
	}
	return old
}
