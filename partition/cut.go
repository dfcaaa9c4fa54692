package partition

import (
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/cluster"
)

// Cut returns one of the k parts of a graph whose node i lies in part owners[i].
func Cut(graph *dataset.Graph, owners []int32, k, index int) *Part {
	part := newCutter(graph, owners).cut(index, cluster.Groups(owners, k)[index])
	part.Features = graph.Features.Select(part.Nodes)
	return part
}

// cutter cuts parts one after another, each in time proportional to its size.
type cutter struct {
	graph   *dataset.Graph
	owners  []int32
	numbers []int32 // each node's number in the current part, plus one; else 0
}

func newCutter(graph *dataset.Graph, owners []int32) *cutter {
	return &cutter{graph: graph, owners: owners, numbers: make([]int32, len(owners))}
}

// cut returns the part that holds nodes, without its features.
func (c *cutter) cut(index int, nodes []int32) *Part {
	halo, edges := c.findHalo(index, nodes)
	all := slices.Concat(nodes, halo)
	for number, node := range all {
		c.numbers[node] = int32(number) + 1
	}
	part := &Part{
		Index:      index,
		Nodes:      nodes,
		Labels:     pick(c.graph.Labels, nodes),
		Splits:     pick(c.graph.Splits, nodes),
		Stages:     pick(c.graph.Stages, nodes),
		Adjacency:  c.renumberEdges(nodes, edges),
		Halo:       halo,
		HaloParts:  pick(c.owners, halo),
		HaloSplits: pick(c.graph.Splits, halo),
		HaloStages: pick(c.graph.Stages, halo),
	}
	for _, node := range all {
		c.numbers[node] = 0
	}
	return part
}

// findHalo returns the other parts' nodes that send to nodes, ascending, and
// the number of edges that end in nodes.
func (c *cutter) findHalo(index int, nodes []int32) (halo []int32, edges int) {
	halo = []int32{}
	for _, node := range nodes {
		sources := c.graph.Adjacency.SourcesOf(int(node))
		edges += len(sources)
		for _, source := range sources {
			if c.numbers[source] == 0 {
				c.numbers[source] = -1
				if int(c.owners[source]) != index {
					halo = append(halo, source)
				}
			}
		}
	}
	slices.Sort(halo)
	return halo, edges
}

func (c *cutter) renumberEdges(nodes []int32, edges int) dataset.Adjacency {
	whole := &c.graph.Adjacency
	own := dataset.Adjacency{Offsets: make([]int32, 1, len(nodes)+1), Sources: make([]int32, 0, edges)}
	if whole.Weights != nil {
		own.Weights = make([]float32, 0, edges)
	}
	for _, node := range nodes {
		for _, source := range whole.SourcesOf(int(node)) {
			own.Sources = append(own.Sources, c.numbers[source]-1)
		}
		if whole.Weights != nil {
			own.Weights = append(own.Weights, whole.Weights[whole.Offsets[node]:whole.Offsets[node+1]]...)
		}
		own.Offsets = append(own.Offsets, int32(len(own.Sources)))
	}
	return own
}

// pick returns the values at rows. An absent column stays absent.
func pick[T any](values []T, rows []int32) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}
