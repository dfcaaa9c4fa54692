// Package propagate spreads known values along edges, after Zhu and Ghahramani, "Learning from
// Labeled and Unlabeled Data with Label Propagation", 2002. A step sets
//
//	y[i] = Σ_j w[i,j]·y[j] / Σ_j w[i,j]
//
// at each node whose value is not known. The first step is therefore the neighbours' vote.
package propagate

import (
	"context"
	"iter"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// MostColumns is how many are spread at once: a cache line of each node.
const MostColumns = 16

// BytesPerNode is what a Propagation holds besides its pieces.
const BytesPerNode = 2*4*MostColumns + 4

// Piece is the incoming edges of some nodes. Nodes and sources are global numbers.
type Piece struct {
	Nodes []int32
	graph.Adjacency
}

// Propagation spreads columns over one graph.
type Propagation struct {
	pieces []Piece
	known  []int32
	// scales has 1 / degree by node, and 0 where a step changes nothing.
	scales     []float32
	ones       []float32 // stands in for a tile's weights
	last, next []float32
}

// tileRows is how many rows are summed before they are stored.
const tileRows = 128

// New prepares to spread up to so many columns from the known nodes, of so many in all.
func New(pieces []Piece, nodes int, known []int32, columns int) *Propagation {
	size := nodes*min(columns, MostColumns) + kernel.Slack
	p := &Propagation{
		pieces: pieces, known: known, scales: make([]float32, nodes),
		last: make([]float32, size), next: make([]float32, size),
	}
	var mostEdges int32
	for _, piece := range pieces {
		for row, node := range piece.Nodes {
			if degree := piece.Degree(row); degree > 0 {
				p.scales[node] = 1 / degree
			}
			mostEdges = max(mostEdges, piece.Offsets[min(row+tileRows, len(piece.Nodes))]-piece.Offsets[row])
		}
	}
	for _, node := range known {
		p.scales[node] = 0
	}
	p.ones = slices.Repeat([]float32{1}, int(mostEdges))
	return p
}

// Steps yields the number of each step, from 1, and a row for each node after it, until the caller stops or ctx ends.
// The rows have up to MostColumns columns and start at zero; fill writes those of the known nodes.
func (p *Propagation) Steps(
	ctx context.Context, columns int, fill func(node int32, row []float32),
) iter.Seq2[int, kernel.Dense] {
	return func(yield func(int, kernel.Dense) bool) {
		last, next := kernel.NewDense(p.last, len(p.scales), columns), kernel.NewDense(p.next, len(p.scales), columns)
		clear(last.Data)
		for _, node := range p.known {
			fill(node, last.Row(int(node)))
		}
		copy(next.Data, last.Data)
		for step := 1; ctx.Err() == nil; step++ {
			for _, piece := range p.pieces {
				const leastRows = 4096
				spread.Over(len(piece.Nodes), leastRows, func(first, end int) { p.average(next, last, piece, first, end) })
			}
			if !yield(step, next) {
				return
			}
			last, next = next, last
		}
	}
}

// average takes one step for the rows of a piece from first up to end.
func (p *Propagation) average(next, last kernel.Dense, piece Piece, first, end int) {
	room, offsets := make([]float32, tileRows*last.Cols+kernel.Slack), make([]int32, tileRows+1)
	for ; first < end; first += tileRows {
		scratch.Visit()
		rows, firstEdge := min(tileRows, end-first), piece.Offsets[first]
		for row := range rows + 1 {
			offsets[row] = piece.Offsets[first+row] - firstEdge
		}
		tile := kernel.Sparse{Offsets: offsets[:rows+1], Indices: piece.Sources[firstEdge:], Values: p.ones}
		if piece.Weights != nil {
			tile.Values = piece.Weights[firstEdge:]
		}
		sums := kernel.NewDense(room, rows, last.Cols)
		kernel.Best().Gather(sums, tile, kernel.Sources{Own: last}, false)
		for row, node := range piece.Nodes[first:][:rows] {
			scale, mean := p.scales[node], next.Row(int(node))
			if scale == 0 {
				continue
			}
			for column, sum := range sums.Row(row) {
				mean[column] = scale * sum
			}
		}
	}
}
