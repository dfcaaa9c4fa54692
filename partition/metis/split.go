// Package metis decides which part each node of a graph goes to, with the
// METIS library. A program that uses it must call ServeIfChild first in main.
package metis

import (
	"context"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/partition/internal/coarsen"
)

// How far a part may be from the mean. Nodes cost more than edges do.
const (
	nodeTolerance     = 0.03
	edgeTolerance     = 0.10
	trainingTolerance = 0.10
)

// METIS's time and memory grow with the edges, so a graph with more than
// directEdges is first shrunk by clustering.
const (
	directEdges     = 1 << 20
	firstSize       = 16  // nodes in a cluster of the first level
	growth          = 8   // of that size with each level
	clustersPerPart = 200 // at least, so that METIS can still balance them
	keptDegree      = 32
)

// Split returns each node's part. Parts have equal shares of nodes and edges,
// none is empty, and they are numbered in the order of their lowest node. The
// same graph and options give the same answer. A graph with times is left to partition.SplitInTime.
func Split(ctx context.Context, graph *dataset.Graph, options partition.Options) ([]int32, error) {
	nodes := graph.Adjacency.Nodes()
	if err := options.Validate(nodes); err != nil {
		return nil, err
	}
	if options.K == 1 {
		return make([]int32, nodes), nil
	}
	if graph.Times != nil {
		return partition.SplitInTime(graph, options.K), nil
	}
	links, err := linksOf(graph)
	if err != nil {
		return nil, err
	}
	if graph.Directed {
		defer links.Free()
	}
	loads := loadsOf(graph, links, options)
	parts, err := splitCoarsely(ctx, links, loads, options.K, clusterSizes(links, options.K))
	if err != nil {
		return nil, err
	}
	coarsen.Refine(links, parts, options.K, loads)
	if options.LeastHalo {
		coarsen.TrimHalo(links, parts, options.K, loads)
	}
	coarsen.Renumber(parts, options.K)
	return parts, ctx.Err()
}

// linksOf returns a graph's edges without their direction.
func linksOf(graph *dataset.Graph) (*coarsen.Graph, error) {
	links := &coarsen.Graph{Offsets: graph.Adjacency.Offsets, Neighbours: graph.Adjacency.Sources, Spills: true}
	if graph.Directed {
		return links.Symmetric()
	}
	return links, nil
}

// loadsOf returns what is to be balanced, nodes first.
func loadsOf(graph *dataset.Graph, links *coarsen.Graph, options partition.Options) []coarsen.Load {
	degrees, training := make([]int32, links.Nodes()), make([]int32, links.Nodes())
	for node := range degrees {
		degrees[node] = links.Offsets[node+1] - links.Offsets[node]
		if options.BalanceTraining && graph.Splits[node] == dataset.Train {
			training[node] = 1
		}
	}
	loads := []coarsen.Load{
		{Amounts: slices.Repeat([]int32{1}, links.Nodes()), Tolerance: nodeTolerance},
		{Amounts: degrees, Tolerance: edgeTolerance},
		{Amounts: training, Tolerance: trainingTolerance},
	}
	// A load of nothing has no shares to even out.
	return slices.DeleteFunc(loads, func(load coarsen.Load) bool { return load.Total() == 0 })
}

// clusterSizes returns the largest cluster of each level of coarsening.
func clusterSizes(links *coarsen.Graph, k int) []int32 {
	if len(links.Neighbours) <= directEdges {
		return nil
	}
	largest := int32(links.Nodes() / (k * clustersPerPart))
	var sizes []int32
	for size := int32(firstSize); size < largest; size *= growth {
		sizes = append(sizes, size)
	}
	return append(sizes, max(largest, 1))
}

// splitCoarsely calls METIS on the last level of coarsening.
func splitCoarsely(ctx context.Context, links *coarsen.Graph, loads []coarsen.Load, k int, sizes []int32) ([]int32, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(sizes) == 0 {
		scratch.Shrink()
		return callInChild(ctx, newRequest(links, loads, k))
	}
	coarsening := coarsen.Coarsening{MaxSize: sizes[0], MaxDegree: keptDegree, Rounds: 1}
	level, err := coarsening.Coarsen(links, loads[0].Amounts)
	if err != nil {
		return nil, err
	}
	defer level.Graph.Free()
	coarseLoads := make([]coarsen.Load, len(loads))
	for i, load := range loads {
		coarseLoads[i] = load.Contract(level)
	}
	coarseParts, err := splitCoarsely(ctx, level.Graph, coarseLoads, k, sizes[1:])
	return graph.Pick(coarseParts, level.Labels), err
}
