// Package history answers what an entity had done by some moment: it sums up the rows that name the entity in one of
// their keys and came earlier, and finds the latest of them. It knows nothing of what the rows or the entities are.
//
// The questions about one entity are answered in one walk along its rows, so the cost is linear in both.
package history

import (
	"cmp"
	"slices"
	"sort"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// Index lists the rows that have each key, oldest first.
type Index struct{ lists graph.Adjacency }

// NewIndex files the rows of order, which goes by time, under their keys. A negative key is none.
func NewIndex(keys, order []int32) Index {
	count := 0
	for _, key := range keys {
		count = max(count, int(key)+1)
	}
	offsets := make([]int32, count+1)
	for _, row := range order {
		if key := keys[row]; key >= 0 {
			offsets[key+1]++
		}
	}
	for key := range count {
		offsets[key+1] += offsets[key]
	}
	rows, next := make([]int32, offsets[count]), slices.Clone(offsets)
	for _, row := range order {
		if key := keys[row]; key >= 0 {
			rows[next[key]] = row
			next[key]++
		}
	}
	return Index{graph.Adjacency{Offsets: offsets, Sources: rows}}
}

// Keys returns one more than the largest key.
func (x Index) Keys() int { return x.lists.Nodes() }

// Of returns the rows that have a key, which may be any number.
func (x Index) Of(key int32) []int32 {
	if key < 0 || int(key) >= x.Keys() {
		return nil
	}
	return x.lists.SourcesOf(int(key))
}

// Before returns those of an entity's rows that are strictly earlier than a moment. times is by row.
func Before(rows []int32, times []float64, moment float64) []int32 {
	return rows[:sort.Search(len(rows), func(i int) bool { return times[rows[i]] >= moment })]
}

// Latest returns the last few of them.
func Latest(rows []int32, times []float64, before float64, few int) []int32 {
	earlier := Before(rows, times, before)
	return earlier[max(0, len(earlier)-few):]
}

// Oldest returns the rows in the order of their times. Those of one time keep theirs.
func Oldest(times []float64) []int32 {
	rows := graph.Span(0, len(times))
	SortByTime(rows, times)
	return rows
}

// SortByTime does that for some rows.
func SortByTime(rows []int32, times []float64) {
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b)) })
}
