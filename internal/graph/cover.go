package graph

import (
	"cmp"
	"slices"
)

// Cover is a way to carry a weighted sum over the edges from one worker's sources to another's targets. A row that
// crosses is either one source, or the sum of some sources for one target. Together the rows touch every edge, so the
// cheapest are a minimum vertex cover.
type Cover struct{ Sources, Sums Crossing }

// Crossing is rows that go from one worker to another.
type Crossing struct {
	Outgoing Adjacency // for each row, the sources that the sender adds up
	Incoming Adjacency // for each row, the targets that the receiver adds it to
}

// NewCrossing returns one without rows.
func NewCrossing() Crossing { return Crossing{NoLists(), NoLists()} }

// Rows returns how many there are.
func (c *Crossing) Rows() int { return c.Outgoing.Nodes() }

func (c *Crossing) endRow() {
	c.Outgoing.EndRow()
	c.Incoming.EndRow()
}

// NewCover takes each source's targets, of which there are so many, with weights. It leaves out the edges into those
// that are not wanted. A sum costs as much as sumCost sources, and the cover never more than all sources do.
func NewCover(bySource Adjacency, targets int, wanted func(target int32) bool, sumCost float64) Cover {
	edges := bySource.keeping(wanted)
	read, sources := make([]bool, edges.Nodes()), 0
	for source := range read {
		if read[source] = len(edges.SourcesOf(source)) > 0; read[source] {
			sources++
		}
	}
	mixed := coverWith(edges, sentWhole(edges, targets, sumCost))
	if float64(mixed.Sources.Rows())+sumCost*float64(mixed.Sums.Rows()) <= float64(sources) {
		return mixed
	}
	return coverWith(edges, read)
}

// NoLists returns weighted lists for no nodes, which Add and EndRow extend.
func NoLists() Adjacency { return Adjacency{Offsets: []int32{0}, Weights: []float32{}} }

// keeping returns a copy of weighted lists with only the wanted entries.
func (a *Adjacency) keeping(wanted func(entry int32) bool) Adjacency {
	kept := NoLists()
	for row := range a.Nodes() {
		for edge := a.Offsets[row]; edge < a.Offsets[row+1]; edge++ {
			if wanted(a.Sources[edge]) {
				kept.Add(a.Sources[edge], a.Weights[edge])
			}
		}
		kept.EndRow()
	}
	return kept
}

// Add gives the row that is being built a weighted edge.
func (a *Adjacency) Add(source int32, weight float32) {
	a.Sources, a.Weights = append(a.Sources, source), append(a.Weights, weight)
}

// EndRow completes that row.
func (a *Adjacency) EndRow() { a.Offsets = append(a.Offsets, int32(len(a.Sources))) }

// Extend adds the weighted lists of another.
func (a *Adjacency) Extend(lists Adjacency) {
	for _, end := range lists.Offsets[1:] {
		a.Offsets = append(a.Offsets, int32(len(a.Sources))+end)
	}
	a.Sources, a.Weights = append(a.Sources, lists.Sources...), append(a.Weights, lists.Weights...)
}

// sentWhole chooses the sources that cross as they are: those of each target whose sum would save less than it costs.
// At first a source's targets share what it saves by staying at home. Then each sum that is left must save enough
// by itself. That takes linear time, where a matching would not.
func sentWhole(bySource Adjacency, targets int, sumCost float64) []bool {
	const rounds, rounding = 4, 1e-6
	whole, savings := make([]bool, bySource.Nodes()), make([]float64, targets)
	unpaid := func(target int32) bool { return savings[target] < sumCost-rounding }
	for round := range rounds {
		clear(savings)
		for source, crosses := range whole {
			readers, saving := bySource.SourcesOf(source), 1.0
			if crosses {
				continue
			} else if round == 0 {
				saving /= float64(len(readers))
			}
			for _, target := range readers {
				savings[target] += saving
			}
		}
		for source, crosses := range whole {
			whole[source] = crosses || slices.ContainsFunc(bySource.SourcesOf(source), unpaid)
		}
	}
	return whole
}

// coverWith sends some sources whole, and sums for the targets of all others.
func coverWith(bySource Adjacency, whole []bool) Cover {
	type term struct {
		target, source int32
		weight         float32
	}
	var terms []term
	c := Cover{NewCrossing(), NewCrossing()}
	for source, isWhole := range whole {
		for edge := bySource.Offsets[source]; edge < bySource.Offsets[source+1]; edge++ {
			if isWhole {
				c.Sources.Incoming.Add(bySource.Sources[edge], bySource.Weights[edge])
			} else {
				terms = append(terms, term{bySource.Sources[edge], int32(source), bySource.Weights[edge]})
			}
		}
		if isWhole {
			c.Sources.Outgoing.Add(int32(source), 1)
			c.Sources.endRow()
		}
	}
	slices.SortFunc(terms, func(a, b term) int { return cmp.Or(int(a.target-b.target), int(a.source-b.source)) })
	for i, t := range terms {
		c.Sums.Outgoing.Add(t.source, t.weight)
		if i+1 == len(terms) || terms[i+1].target != t.target {
			c.Sums.Incoming.Add(t.target, 1)
			c.Sums.endRow()
		}
	}
	return c
}
