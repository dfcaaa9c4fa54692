package partition

import (
	"math/bits"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/partition/internal/coarsen"
)

// Cut returns one of the k parts of a graph whose node i lies in part owners[i].
func Cut(graph *dataset.Graph, owners []int32, k, index int) *Part {
	part := newCutter(graph, owners).cut(index, coarsen.Groups(owners, k)[index])
	rows := rowsByType(graph, part.Nodes)
	part.Features = graph.Features.Select(rows[0])
	for i := range graph.OtherFeatures {
		part.OtherFeatures = append(part.OtherFeatures, graph.OtherFeatures[i].Select(rows[i+1]))
	}
	if graph.TrainingFeatures.Rows > 0 {
		part.TrainingFeatures = graph.TrainingFeatures.Select(part.Nodes)
	}
	return part
}

// cutter cuts parts one after another. A part's edges and halo lie in memory
// that the next part reuses.
type cutter struct {
	graph   *dataset.Graph
	owners  []int32
	numbers []int32  // each node's number in the current part, if it has one
	senders []uint64 // a bit for each node; clear between parts
	halo    []int32
	sources []int32
	weights []float32
}

func newCutter(graph *dataset.Graph, owners []int32) *cutter {
	return &cutter{
		graph: graph, owners: owners, halo: []int32{}, sources: []int32{}, weights: []float32{},
		numbers: make([]int32, len(owners)), senders: make([]uint64, len(owners)/64+1),
	}
}

// reserve makes room for the edges of any part that has no more than so many, in scratch files if the budget has none.
func (c *cutter) reserve(edges int) (err error) {
	if c.sources, err = scratch.Grow(c.sources, edges); err == nil && c.graph.Adjacency.Weights != nil {
		c.weights, err = scratch.Grow(c.weights, edges)
	}
	return err
}

func (c *cutter) free() {
	scratch.Free(c.sources)
	scratch.Free(c.weights)
}

// cut returns the part that holds nodes, without its features.
func (c *cutter) cut(index int, nodes []int32) *Part {
	halo, edges := c.findHalo(index, nodes)
	for row, node := range nodes {
		c.numbers[node] = int32(row)
	}
	for row, node := range halo {
		c.numbers[node] = int32(len(nodes) + row)
	}
	return &Part{
		Index:      index,
		Nodes:      nodes,
		Labels:     graph.Pick(c.graph.Labels, nodes),
		Targets:    c.graph.Targets.Select(nodes),
		Splits:     graph.Pick(c.graph.Splits, nodes),
		Stages:     graph.Pick(c.graph.Stages, nodes),
		Adjacency:  c.renumberEdges(nodes, edges),
		Halo:       halo,
		HaloParts:  graph.Pick(c.owners, halo),
		HaloSplits: graph.Pick(c.graph.Splits, halo),
		HaloStages: graph.Pick(c.graph.Stages, halo),
	}
}

// findHalo returns the other parts' nodes that send to nodes, ascending, and
// the number of edges that end in nodes.
func (c *cutter) findHalo(index int, nodes []int32) (halo []int32, edges int) {
	for _, node := range nodes {
		sources := c.graph.Adjacency.SourcesOf(int(node))
		edges += len(sources)
		for _, source := range sources {
			c.senders[source>>6] |= 1 << (source & 63)
		}
	}
	c.halo = c.halo[:0]
	for word, set := range c.senders {
		for ; set != 0; set &= set - 1 {
			if node := word<<6 + bits.TrailingZeros64(set); int(c.owners[node]) != index {
				c.halo = append(c.halo, int32(node))
			}
		}
	}
	clear(c.senders)
	return c.halo, edges
}

func (c *cutter) renumberEdges(nodes []int32, edges int) dataset.Adjacency {
	whole := &c.graph.Adjacency
	c.sources = slices.Grow(c.sources, edges)
	own := dataset.Adjacency{Offsets: make([]int32, 1, len(nodes)+1), Sources: c.sources}
	if whole.Weights != nil {
		own.Weights = slices.Grow(c.weights, edges)
	}
	if whole.Relations != nil {
		own.Relations = make([]uint16, 0, edges)
	}
	for _, node := range nodes {
		first, end := whole.Range(int(node))
		for _, source := range whole.Sources[first:end] {
			own.Sources = append(own.Sources, c.numbers[source])
		}
		if whole.Weights != nil {
			own.Weights = append(own.Weights, whole.Weights[first:end]...)
		}
		if whole.Relations != nil {
			own.Relations = append(own.Relations, whole.Relations[first:end]...)
		}
		own.Offsets = append(own.Offsets, int32(len(own.Sources)))
	}
	return own
}
