package graph

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// EveryNeighbour is the fan-out that samples nothing away.
const EveryNeighbour = -1

// Sample returns up to fanout of the edges of each given row, without replacement.
// The choice depends on the row's random bits alone, which EveryNeighbour does not ask for.
func (a *Adjacency) Sample(rows []int32, fanout int, bits func(row int32) uint32) Adjacency {
	drawn := Adjacency{Offsets: make([]int32, len(rows)+1)}
	for i, row := range rows {
		count := a.Offsets[row+1] - a.Offsets[row]
		if fanout != EveryNeighbour {
			count = int32(min(int(count), fanout))
		}
		drawn.Offsets[i+1] = drawn.Offsets[i] + count
	}
	drawn.Sources = make([]int32, drawn.Offsets[len(rows)])
	if a.Weights != nil {
		drawn.Weights = make([]float32, len(drawn.Sources))
	}
	if a.Relations != nil {
		drawn.Relations = make([]uint16, len(drawn.Sources))
	}
	// draw chooses the edges first and reads them afterwards, so that the cache misses overlap.
	draw := func(first, end int) {
		for i := first; i < end; i++ {
			var random uint32
			if fanout != EveryNeighbour {
				random = bits(rows[i])
			}
			choose(drawn.Sources[drawn.Offsets[i]:drawn.Offsets[i+1]], a.Offsets[rows[i]], a.Offsets[rows[i]+1], random)
		}
		for at := drawn.Offsets[first]; at < drawn.Offsets[end]; at++ {
			edge := uint32(drawn.Sources[at])
			drawn.Sources[at] = a.Sources[edge]
			if a.Weights != nil {
				drawn.Weights[at] = a.Weights[edge]
			}
			if a.Relations != nil {
				drawn.Relations[at] = a.Relations[edge]
			}
		}
	}
	const leastRows = 2048
	for low, high := range scratch.Bands(a.Offsets, a.Sources, a.EdgeBytes()) {
		spread.Over(len(rows), leastRows, func(first, end int) {
			for first < end {
				next := first
				for next < end && rows[next] >= low && rows[next] < high {
					next++
				}
				draw(first, next)
				first = next + 1
			}
		})
	}
	return drawn
}

// EdgeBytes returns the memory that each edge takes.
func (a *Adjacency) EdgeBytes() int {
	bytes := 4
	if a.Weights != nil {
		bytes += 4
	}
	if a.Relations != nil {
		bytes += 2
	}
	return bytes
}

// choose fills chosen with distinct numbers from first up to end, by Floyd's algorithm.
func choose(chosen []int32, first, end int32, bits uint32) {
	spare := end - first - int32(len(chosen))
	for i := range int32(len(chosen)) {
		chosen[i] = first + spare + i
		if spare > 0 {
			candidate := first + int32(uint64(keyed.At(bits, i))*uint64(spare+i+1)>>32)
			if !slices.Contains(chosen[:i], candidate) {
				chosen[i] = candidate
			}
		}
	}
}
