package columns

import (
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// EdgeEncoding says how columns of the edges become features of their ends. They follow the nodes' own.
//
// For the edges into a node, and then if Directed for those out of it, with n their number, f the features of an
// edge's Columns and x those of its other end's, they are:
//
//	Squash(n)/2
//	the mean of f, its squashed sum, its maximum and its minimum
//	for each feature of f, the mean of its products with the first Crossed of x
//
// The products tell a model which neighbours came by which kind of edge.
type EdgeEncoding struct {
	Columns  []Column `json:"columns"`
	Crossed  int      `json:"crossed,omitempty"`
	Directed bool     `json:"directed,omitempty"`
}

// OfEdges returns nil unless columns of the edges give features to the nodes. It may be called on nil.
func (e *Encoding) OfEdges() *EdgeEncoding {
	if e == nil {
		return nil
	}
	return e.Edges
}

// Own returns the encoding of the edges' columns alone.
func (e *EdgeEncoding) Own() *Encoding {
	return &Encoding{Version: EncodingVersion, Columns: e.Columns}
}

func (e *EdgeEncoding) valid(nodes int) bool {
	return e.Own().Validate() == nil && (e.Crossed == 0 || e.Crossed == nodes)
}

// The statistics of an edge's features, in order.
const (
	edgeMean = iota
	edgeSum
	edgeMaximum
	edgeMinimum
	edgeStatistics
)

// SideWidth returns the number of features from the edges of one direction.
func (e *EdgeEncoding) SideWidth() int { return 1 + e.Own().Width()*(edgeStatistics+e.Crossed) }

// Width returns the number of features. It may be called on nil.
func (e *EdgeEncoding) Width() int {
	switch {
	case e == nil:
		return 0
	case e.Directed:
		return 2 * e.SideWidth()
	}
	return e.SideWidth()
}

// EdgeSums adds up the edges on one side of a node.
type EdgeSums struct {
	count       int
	edge, other []float32
	sums        []float64
}

// NewSums returns those of no edges. nodes is the width of the other ends' features.
func (e *EdgeEncoding) NewSums(nodes int) *EdgeSums {
	return &EdgeSums{
		edge: make([]float32, e.Own().Width()), other: make([]float32, e.Crossed, nodes), sums: make([]float64, e.SideWidth()-1),
	}
}

// Add takes one of some edges, and the one of some nodes that is its other end.
func (s *EdgeSums) Add(edges *graph.Features, edge int, nodes *graph.Features, other int) {
	edges.CopyRow(s.edge, edge)
	if len(s.other) > 0 {
		nodes.CopyRow(s.other[:nodes.Cols], other)
	}
	stride := edgeStatistics + len(s.other)
	for i, feature := range s.edge {
		value, sums := float64(feature), s.sums[i*stride:][:stride]
		if s.count == 0 {
			sums[edgeMaximum], sums[edgeMinimum] = value, value
		}
		sums[edgeSum] += value
		sums[edgeMaximum], sums[edgeMinimum] = max(sums[edgeMaximum], value), min(sums[edgeMinimum], value)
		for j := 0; value != 0 && j < len(s.other); j++ {
			sums[edgeStatistics+j] += value * float64(s.other[j])
		}
	}
	s.count++
}

// Drain sets the SideWidth features of the edges so far, and forgets them.
func (s *EdgeSums) Drain(features []float32) {
	count, stride := float64(max(s.count, 1)), edgeStatistics+len(s.other)
	features[0] = float32(history.Squash(float64(s.count)) / 2)
	for i, value := range s.sums {
		switch i % stride {
		case edgeMean:
			value = s.sums[i-edgeMean+edgeSum] / count
		case edgeSum:
			value = history.Squash(value)
		case edgeMaximum, edgeMinimum:
		default:
			value /= count
		}
		features[1+i] = float32(value)
	}
	s.count = 0
	clear(s.sums)
}
