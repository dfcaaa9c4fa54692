package capacity

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/partition"
)

// Share is the size of one worker's parts. Counts are expectations, so they need not be whole.
type Share struct {
	Nodes, Halo     float64
	Served          float64 // its rows in the halos of others
	Edges, CutEdges float64 // that end in its nodes; those of them that start in its halo
	FeatureValues   float64 // without the zeros when sparse
	LargestDegree   float64
	Peers           float64 // the workers that it exchanges rows with
	Rank            float64
	Parts           int
	Largest         PartSize // of its parts
}

// PartSize counts what a worker holds of one part while it reads it.
type PartSize struct{ Nodes, Edges, Halo float64 }

// MostEdges is a worker's limit, with a self loop for each node.
const MostEdges = math.MaxInt32

// Shares adds up the parts of each worker, given the holder of each part.
func Shares(parts []partition.PartInfo, holders []int32, workers int) []Share {
	shares := make([]Share, workers)
	// Two parts' halos overlap as if each were drawn at random from the part that
	// owns it. reached is, by worker and part, the chance that a node is in one.
	reached := map[[2]int]float64{}
	for index, part := range parts {
		worker := int(holders[index])
		s := &shares[worker]
		s.Parts++
		s.Largest = PartSize{
			max(s.Largest.Nodes, float64(part.Nodes)), max(s.Largest.Edges, float64(part.Edges)), max(s.Largest.Halo, float64(part.Halo)),
		}
		s.Nodes += float64(part.Nodes)
		s.Edges += float64(part.Edges)
		s.FeatureValues += float64(part.FeatureValues)
		s.LargestDegree, s.Rank = max(s.LargestDegree, float64(part.LargestDegree)), float64(worker)
		for _, inflow := range part.Inflows {
			owner, pair := &shares[holders[inflow.Part]], [2]int{worker, inflow.Part}
			if owner == s {
				continue
			}
			fresh := (1 - reached[pair]) * float64(inflow.Halo)
			reached[pair] += fresh / float64(parts[inflow.Part].Nodes)
			s.Halo += fresh
			owner.Served += fresh
			s.CutEdges += float64(inflow.Edges)
			s.Peers, owner.Peers = float64(workers-1), float64(workers-1)
		}
	}
	return shares
}

// Guess returns one of k equal shares of a graph that has been cut otherwise. It errs towards a large halo.
func Guess(manifest *partition.Manifest, k int) Share {
	whole := Shares(manifest.Parts, make([]int32, len(manifest.Parts)), 1)[0]
	s := whole.scaled(1 / float64(k))
	if k > 1 {
		const leastCut = 0.25
		s.CutEdges, s.Peers = s.Edges*min(max(2*manifest.CutFraction, leastCut), 1), float64(k-1)
		s.Halo, s.Rank = distinct(s.CutEdges, whole.Nodes-s.Nodes), s.Peers
		s.Served = s.Halo
	}
	s.Parts, s.Largest = 1, PartSize{s.Nodes, s.Edges, s.Halo}
	return s
}

// OfPart returns the share of a worker that trains on one part alone.
func OfPart(part partition.PartInfo) Share {
	part.Inflows, part.Edges = nil, part.Edges-part.CutEdges
	return Shares([]partition.PartInfo{part}, []int32{0}, 1)[0]
}

// Alone returns the share without its cut edges.
func (s Share) Alone() Share {
	return Share{
		Nodes: s.Nodes, Edges: s.Edges - s.CutEdges, FeatureValues: s.FeatureValues, LargestDegree: s.LargestDegree,
		Parts: s.Parts, Largest: s.Largest,
	}
}

func (s Share) scaled(by float64) Share {
	for _, count := range []*float64{&s.Nodes, &s.Halo, &s.Served, &s.Edges, &s.CutEdges, &s.FeatureValues} {
		*count *= by
	}
	return s
}

// distinct returns how many of some nodes are hit by random draws.
func distinct(draws, nodes float64) float64 {
	return nodes * -math.Expm1(-draws/max(nodes, 1))
}

// hop is the size of one block.
type hop struct{ targets, own, halo, served, edges float64 }

// around returns the hop in which some rows draw their sources. If they take all, the largest hub is among them.
// So many of the sources' type are in the batch already.
func (s relationShare) around(rows, reached float64, fanout int) hop {
	degree, hub := s.Edges/max(s.Nodes, 1), s.LargestDegree
	if fanout != graph.EveryNeighbour {
		degree, hub = distinct(degree, float64(fanout)), 0 // degrees vary, so some nodes have fewer neighbours than that
	}
	// A hub's sources are all different, while other edges meet by chance.
	reach := func(share, nodes float64) float64 { return min(share*hub+distinct(share*rows*degree, nodes), nodes) }
	cut := s.CutEdges / max(s.Edges, 1)
	halo := reach(cut, s.Halo)
	return hop{
		targets: rows, own: reached + (1-reached/max(s.sources, 1))*reach(1, s.sources), edges: min(rows*degree+hub, s.Edges),
		halo: halo, served: s.Served * halo / max(s.Halo, 1),
	}
}

// exchange returns the worker's own inbox, and how much of its peers' it touches, given the rows that cross at each width.
// It writes behind the lower ranks, so at another place for each width, and each place brings its huge pages with it.
func (s Share) exchange(halos map[int]float64) (inbox, borrowed float64) {
	var sizes []float64
	for width, rows := range halos {
		sizes = append(sizes, word*rows*float64(width))
	}
	slices.Sort(sizes)
	for _, size := range sizes {
		fresh := min(size, (s.Rank+1)*(size-inbox))
		inbox, borrowed = size, borrowed+fresh+s.Peers*min(pages.Huge, fresh/2)
	}
	return inbox, min(borrowed, s.Peers*inbox)
}
