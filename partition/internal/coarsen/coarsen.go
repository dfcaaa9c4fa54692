package coarsen

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// Level is a graph whose nodes are clusters of a finer graph's.
type Level struct {
	Graph  *Graph
	Sizes  []int32 // of each cluster, the sum of its members' sizes
	Labels []int32 // the cluster of each finer node
}

// Coarsening bounds one step of coarsening.
type Coarsening struct {
	MaxSize   int32 // of a cluster with more than one member
	MaxDegree int   // a cluster keeps this many of its heaviest edges
	Rounds    int   // of label propagation
	InBatches bool  // see moveEach
}

// Coarsen clusters g, whose nodes have the given sizes, and contracts each
// cluster into a node. The result is symmetric.
func (c Coarsening) Coarsen(g *Graph, sizes []int32) (Level, error) {
	labels, totals := c.propagate(g, sizes)
	c.gatherLoners(g, sizes, labels, totals)
	old := Renumber(labels, len(labels))
	level := Level{Sizes: graph.Pick(totals, old), Labels: labels}
	coarse, err := c.contract(g, labels, len(old))
	if err != nil {
		return level, err
	}
	defer coarse.Free()
	level.Graph, err = coarse.Symmetric()
	return level, err
}

// propagate moves each node to the cluster with room that it is tied to most.
// It returns each node's label and each label's size.
func (c Coarsening) propagate(g *Graph, sizes []int32) (labels, totals []int32) {
	labels, totals = graph.Span(0, g.Nodes()), slices.Clone(sizes)
	fits := func(node, label int32) bool { return totals[label] <= c.MaxSize-sizes[node] }
	newChooser := func() func(node int32) int32 {
		votes := newTally(g.Nodes())
		return func(node int32) int32 {
			votes.add(g, node, labels)
			best, most := labels[node], votes.weights[labels[node]]
			for _, label := range votes.labels() {
				if weight := votes.weights[label]; weight > most && fits(node, label) {
					best, most = label, weight
				}
			}
			votes.reset()
			return best
		}
	}
	visits := byDegree(g)
	for range c.Rounds {
		moveEach(visits, c.InBatches, newChooser, func(node, label int32) {
			if fits(node, label) { // its batch may have filled the cluster
				totals[labels[node]] -= sizes[node]
				totals[label] += sizes[node]
				labels[node] = label
			}
		})
	}
	return labels, totals
}

// byDegree orders nodes by the magnitude of their degree, so that a hub
// chooses after its neighbours have.
func byDegree(g *Graph) []int32 {
	magnitudes := make([]int32, g.Nodes())
	for node := range magnitudes {
		magnitudes[node] = int32(bits.Len32(uint32(g.Offsets[node+1] - g.Offsets[node])))
	}
	return slices.Concat(Groups(magnitudes, 33)...)
}

// gatherLoners clusters the nodes left alone with others that wanted the same
// full cluster, or that have no edges. Stars would not shrink without it.
func (c Coarsening) gatherLoners(g *Graph, sizes, labels, totals []int32) {
	votes := newTally(g.Nodes())
	open := map[int32]int32{} // by the cluster wanted, the one to join instead
	for node := range int32(g.Nodes()) {
		own, size := labels[node], sizes[node]
		if totals[own] != size || size > c.MaxSize/2 {
			continue
		}
		votes.add(g, node, labels)
		wanted := int32(-1)
		if met := votes.labels(); len(met) > 0 {
			wanted = slices.MaxFunc(met, func(a, b int32) int { return cmp.Compare(votes.weights[a], votes.weights[b]) })
		}
		votes.reset()
		if label, ok := open[wanted]; ok && totals[label] <= c.MaxSize-size {
			labels[node], totals[own] = label, 0
			totals[label] += size
		} else {
			open[wanted] = own
		}
	}
}

// contract sums the edges between clusters and keeps each cluster's heaviest.
// Long-range edges hardly ever merge, so with all of them a coarse graph would
// be nearly as large as the fine one.
func (c Coarsening) contract(g *Graph, labels []int32, count int) (*Graph, error) {
	coarse, err := g.derive(count, min(count*c.MaxDegree, len(g.Neighbours)), true)
	if err != nil {
		return nil, err
	}
	votes, members := newTally(count), Groups(labels, count)
	var kept []int32
	for label, near := range g.byLabel(labels, count) {
		for _, node := range members[label] {
			votes.add(near, node, labels)
		}
		votes.weights[label] = 0
		kept = heaviest(kept[:0], votes, c.MaxDegree)
		coarse.appendRow(kept, votes.weights)
		votes.reset()
	}
	if g.Weights != nil {
		// Symmetric adds the two directions. Halving keeps the sum of a
		// graph's weights from doubling with each level.
		for edge, weight := range coarse.Weights {
			scratch.PaceValues(edge)
			coarse.Weights[edge] = (weight + 1) / 2
		}
	}
	return coarse, nil
}

// heaviest appends up to limit labels of the largest positive weights to kept,
// heaviest first.
func heaviest(kept []int32, votes *tally, limit int) []int32 {
	var floor int32
	for _, label := range votes.labels() {
		weight := votes.weights[label]
		if weight <= floor {
			continue
		}
		if len(kept) < limit {
			kept = append(kept, label)
		}
		slot := len(kept) - 1
		for ; slot > 0 && votes.weights[kept[slot-1]] < weight; slot-- {
			kept[slot] = kept[slot-1]
		}
		kept[slot] = label
		if len(kept) == limit {
			floor = votes.weights[kept[limit-1]]
		}
	}
	return kept
}
