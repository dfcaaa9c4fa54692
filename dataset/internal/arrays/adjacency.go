// Package arrays reads edge lists and matrices from NumPy, SciPy and Matrix Market files, and lays them out as
// compressed or dense rows, within the limits on input.
package arrays

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// Edges is an edge list: edge i runs from Sources[i] to Targets[i].
type Edges struct {
	Sources, Targets []int32
	Weights          []float32 // nil when every edge weighs 1
}

// Add appends an edge, and leaves the weights alone.
func (e *Edges) Add(source, target int32) {
	e.Sources = append(e.Sources, source)
	e.Targets = append(e.Targets, target)
}

// Free gives back the scratch files that the list lies in, if any.
func (e *Edges) Free() {
	scratch.Free(e.Sources, e.Targets)
	scratch.Free(e.Weights)
}

// MakeEdges returns a list of so many edges without weights, in scratch files if the budget has no room.
func MakeEdges(count int) (edges Edges, err error) {
	if edges.Sources, err = scratch.Make[int32](count); err == nil {
		edges.Targets, err = scratch.Make[int32](count)
	}
	return edges, err
}

// EdgeList collects edges in pieces, so that a long list is copied only once.
type EdgeList struct {
	sources, targets scratch.List[int32]
	weights          scratch.List[float32]
	Count            int
}

// Add appends a piece of the file that source names.
func (l *EdgeList) Add(source string, edges Edges) error {
	l.Count += len(edges.Sources)
	if l.Count > MaxEdges {
		return fault.Inputf("%s has more edges than the limit of %d", source, MaxEdges)
	}
	return cmp.Or(l.sources.Append(edges.Sources), l.targets.Append(edges.Targets), l.weights.Append(edges.Weights))
}

// Join empties the list.
func (l *EdgeList) Join() (Edges, error) {
	sources, sourceErr := l.sources.Join()
	targets, targetErr := l.targets.Join()
	weights, weightErr := l.weights.Join()
	l.Count = 0
	return Edges{Sources: sources, Targets: targets, Weights: weights}, cmp.Or(sourceErr, targetErr, weightErr)
}

// Merged counts the listed edges that an Adjacency does not hold on their own.
type Merged struct {
	SelfLoops int `json:"self_loops"`
	// Repeats includes an undirected edge that is listed from both ends.
	Repeats int `json:"repeats"`
}

// NewAdjacency sorts an edge list by target, then source. It drops self loops
// and merges repeats, whose weights add up. Unless directed, it lists every
// edge at both ends.
func NewAdjacency(nodes int, edges Edges, directed bool) (graph.Adjacency, Merged, error) {
	listed := len(edges.Sources)
	if len(edges.Targets) != listed || edges.Weights != nil && len(edges.Weights) != listed {
		return graph.Adjacency{}, Merged{}, fmt.Errorf("an edge list has %d sources, %d targets and %d weights",
			listed, len(edges.Targets), len(edges.Weights))
	}
	if err := cmp.Or(CheckNodes(nodes), CheckLimit("edges", listed, MaxEdges)); err != nil {
		return graph.Adjacency{}, Merged{}, err
	}

	// An undirected edge is filed under its higher end only, and mirrored once merged.
	ends := func(i int) (source, target int32) {
		source, target = edges.Sources[i], edges.Targets[i]
		if directed {
			return source, target
		}
		return min(source, target), max(source, target)
	}
	a := graph.Adjacency{Offsets: make([]int32, nodes+1)}
	for i := range listed {
		scratch.PaceValues(i)
		source, target := ends(i)
		if uint(source) >= uint(nodes) || uint(target) >= uint(nodes) {
			return graph.Adjacency{}, Merged{}, fault.Inputf("edge %d joins %d and %d, but the nodes are numbered 0 to %d",
				i, edges.Sources[i], edges.Targets[i], nodes-1)
		}
		if source != target {
			a.Offsets[target+1]++
		}
	}
	next := accumulate(a.Offsets)
	kept := int(a.Offsets[nodes])
	entryBytes, err := makeEntries(&a, kept, edges.Weights != nil)
	if err != nil {
		return graph.Adjacency{}, Merged{}, err
	}
	for first, end := range scratch.Bands(a.Offsets, a.Sources, entryBytes) {
		for i := range listed {
			scratch.PaceValues(i)
			if source, target := ends(i); inBand(target, first, end) && source != target {
				a.Sources[next[target]] = source
				if a.Weights != nil {
					a.Weights[next[target]] = edges.Weights[i]
				}
				next[target]++
			}
		}
	}
	a.Sources, a.Weights = mergeRows(a.Offsets, a.Sources, a.Weights)
	merged := Merged{SelfLoops: listed - kept, Repeats: kept - len(a.Sources)}
	if directed {
		return a, merged, nil
	}
	defer scratch.Free(a.Sources)
	defer scratch.Free(a.Weights)
	both, err := mirror(a)
	return both, merged, err
}

// makeEntries gives an adjacency so many sources, and returns the bytes that each takes with its weight.
func makeEntries(a *graph.Adjacency, count int, weighted bool) (entryBytes int, err error) {
	entryBytes = 4
	if weighted {
		entryBytes = 8
	}
	a.Sources, a.Weights, err = scratch.MakeEntries[float32](count, weighted)
	return entryBytes, err
}

func inBand(row, first, end int32) bool { return uint32(row-first) < uint32(end-first) }

// accumulate turns counts, row i's at offsets[i+1], into offsets, and returns
// a copy of where each row starts.
func accumulate(offsets []int32) []int32 {
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	return slices.Clone(offsets[:len(offsets)-1])
}

// mergeRows sorts each row of a compressed sparse matrix by column and adds up
// the entries that share one, in place. values may be nil.
func mergeRows(offsets, columns []int32, values []float32) ([]int32, []float32) {
	spread.Over(len(offsets)-1, 1, func(first, end int) {
		var keys []uint64
		for row := first; row < end; row++ {
			scratch.Visit()
			from, to := offsets[row], offsets[row+1]
			if values == nil {
				slices.Sort(columns[from:to])
			} else {
				keys = sortEntries(columns[from:to], values[from:to], keys[:0])
			}
		}
	})
	var kept, from int32
	for row := 1; row < len(offsets); row++ {
		scratch.Pace(row)
		previous := int32(-1)
		for ; from < offsets[row]; from++ {
			if columns[from] != previous {
				previous = columns[from]
				columns[kept] = previous
				if values != nil {
					values[kept] = values[from]
				}
				kept++
			} else if values != nil {
				values[kept-1] += values[from]
			}
		}
		offsets[row] = kept
	}
	if values != nil {
		values = values[:kept]
	}
	return columns[:kept], values
}

// sortEntries orders a row by column, then value, so that the sum of repeats
// does not depend on the order of listing. It returns its scratch space.
func sortEntries(columns []int32, values []float32, keys []uint64) []uint64 {
	for i, column := range columns {
		keys = append(keys, uint64(column)<<32|uint64(math.Float32bits(values[i])))
	}
	slices.Sort(keys)
	for i, key := range keys {
		columns[i], values[i] = int32(key>>32), math.Float32frombits(uint32(key))
	}
	return keys
}

// mirror lists at both ends the edges that lower holds at their higher end.
// A row's lower sources are copied, and its higher ones arrive in order.
func mirror(lower graph.Adjacency) (graph.Adjacency, error) {
	nodes := int32(lower.Nodes())
	both := graph.Adjacency{Offsets: make([]int32, nodes+1)}
	entryBytes, err := makeEntries(&both, 2*len(lower.Sources), lower.Weights != nil)
	if err != nil {
		return both, err
	}
	for node := range nodes {
		both.Offsets[node+1] = lower.Offsets[node+1] - lower.Offsets[node]
	}
	for i, source := range lower.Sources {
		scratch.PaceValues(i)
		both.Offsets[source+1]++
	}
	next := accumulate(both.Offsets)
	place := func(row, source int32, edge uint32) {
		slot := uint32(next[row])
		both.Sources[slot] = source
		if both.Weights != nil {
			both.Weights[slot] = lower.Weights[edge]
		}
		next[row]++
	}
	for first, end := range scratch.Bands(both.Offsets, both.Sources, entryBytes) {
		for node := first; node < nodes; node++ {
			from, to := lower.Range(int(node))
			for edge := from; edge < to; edge++ {
				source := lower.Sources[edge]
				if node < end {
					place(node, source, edge)
				}
				if inBand(source, first, end) {
					place(source, node, edge)
				}
			}
		}
	}
	return both, nil
}
