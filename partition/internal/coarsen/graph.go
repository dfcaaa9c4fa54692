// Package coarsen groups a graph's nodes by label propagation: to shrink a
// graph before it is partitioned, to refine the parts afterwards, and to order
// nodes so that neighbours lie close in memory. Every result is deterministic.
package coarsen

import (
	"iter"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Graph lists node i's neighbours in Neighbours[Offsets[i]:Offsets[i+1]], with the offsets read as unsigned.
type Graph struct {
	Offsets    []int32
	Neighbours []int32
	Weights    []int32 // one per neighbour; nil when every edge weighs 1
	// Spills lets the graphs that are made from this one lie in scratch files. Only then can making them fail.
	Spills bool
}

// Nodes returns the number of nodes.
func (g *Graph) Nodes() int { return len(g.Offsets) - 1 }

// Free gives back the scratch files that the graph lies in, if any.
func (g *Graph) Free() { scratch.Free(g.Neighbours, g.Weights) }

func (g *Graph) neighboursOf(node int32) []int32 {
	scratch.Visit()
	return g.Neighbours[uint32(g.Offsets[node]):uint32(g.Offsets[node+1])]
}

func (g *Graph) weight(edge int32) int32 {
	if g.Weights == nil {
		return 1
	}
	return g.Weights[uint32(edge)]
}

// entryBytes is what an edge takes at one of its ends.
func (g *Graph) entryBytes() int {
	if g.Weights == nil {
		return 4
	}
	return 8
}

// derive returns a graph without nodes that has room for so many nodes and edges.
func (g *Graph) derive(nodes, edges int, weighted bool) (_ *Graph, err error) {
	derived := &Graph{Offsets: make([]int32, 1, nodes+1), Spills: g.Spills}
	if g.Spills {
		derived.Neighbours, derived.Weights, err = scratch.MakeEntries[int32](edges, weighted)
	} else {
		derived.Neighbours = make([]int32, edges)
		if weighted {
			derived.Weights = make([]int32, edges)
		}
	}
	derived.Neighbours, derived.Weights = derived.Neighbours[:0], derived.Weights[:0]
	return derived, err
}

// Symmetric returns g with each edge listed once at both of its ends, weighing
// the sum of its two directions.
func (g *Graph) Symmetric() (*Graph, error) {
	reversed, err := g.reversed()
	if err != nil {
		return nil, err
	}
	defer reversed.Free()
	both, err := g.derive(g.Nodes(), 2*len(g.Neighbours), true)
	if err != nil {
		return nil, err
	}
	self := graph.Span(0, g.Nodes())
	votes := newTally(g.Nodes())
	for node := range int32(g.Nodes()) {
		votes.add(g, node, self)
		votes.add(reversed, node, self)
		both.appendRow(votes.labels(), votes.weights)
		votes.reset()
	}
	return both, nil
}

func (g *Graph) reversed() (*Graph, error) {
	edges := len(g.Neighbours)
	reversed, err := g.derive(0, edges, g.Weights != nil)
	if err != nil {
		return nil, err
	}
	reversed.Offsets, reversed.Neighbours = starts(g.Neighbours, g.Nodes()), reversed.Neighbours[:edges]
	if g.Weights != nil {
		reversed.Weights = reversed.Weights[:edges]
	}
	next := slices.Clone(reversed.Offsets)
	for first, end := range scratch.Bands(reversed.Offsets, reversed.Neighbours, g.entryBytes()) {
		for node := range int32(g.Nodes()) {
			for i, neighbour := range g.neighboursOf(node) {
				if uint32(neighbour-first) >= uint32(end-first) {
					continue
				}
				slot := uint32(next[neighbour])
				reversed.Neighbours[slot] = node
				if g.Weights != nil {
					reversed.Weights[slot] = g.weight(g.Offsets[node] + int32(i))
				}
				next[neighbour]++
			}
		}
	}
	return reversed, nil
}

// byLabel yields each of count labels in turn, with a graph in which the rows of its nodes can be read
// at random. That is g, unless it lies in a file: one pass then copies the rows of as many labels as fit.
func (g *Graph) byLabel(labels []int32, count int) iter.Seq2[int32, *Graph] {
	return func(yield func(int32, *Graph) bool) {
		offsets := make([]int32, count+1)
		for node, label := range labels {
			offsets[label+1] += g.Offsets[node+1] - g.Offsets[node]
		}
		accumulate(offsets)
		near := g
		if scratch.InFile(g.Neighbours) {
			near = &Graph{Offsets: make([]int32, len(g.Offsets))}
		}
		for first, end := range scratch.Bands(offsets, g.Neighbours, g.entryBytes()) {
			if near != g {
				near.copyRows(g, int(offsets[end]-offsets[first]), func(node int32) bool { return first <= labels[node] && labels[node] < end })
			}
			for label := first; label < end; label++ {
				if !yield(label, near) {
					return
				}
			}
		}
	}
}

// copyRows overwrites g with the rows of the wanted nodes, which have so many edges. The other rows become empty.
func (g *Graph) copyRows(from *Graph, edges int, wanted func(node int32) bool) {
	g.Neighbours = slices.Grow(g.Neighbours[:0], edges)
	if from.Weights != nil {
		g.Weights = slices.Grow(g.Weights[:0], edges)
	}
	for node := range int32(from.Nodes()) {
		if wanted(node) {
			neighbours := from.neighboursOf(node)
			g.Neighbours = append(g.Neighbours, neighbours...)
			if from.Weights != nil {
				g.Weights = append(g.Weights, from.Weights[uint32(from.Offsets[node]):][:len(neighbours)]...)
			}
		}
		g.Offsets[node+1] = int32(len(g.Neighbours))
	}
}

// appendRow adds a node; weights is indexed by neighbour.
func (g *Graph) appendRow(neighbours, weights []int32) {
	scratch.Pace(len(g.Offsets))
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
	for i, key := range keys {
		scratch.PaceValues(i)
		offsets[key+1]++
	}
	accumulate(offsets)
	return offsets
}

// accumulate turns counts, row i's at offsets[i+1], into offsets.
func accumulate(offsets []int32) {
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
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
