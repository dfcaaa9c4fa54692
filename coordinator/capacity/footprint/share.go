package footprint

import (
	"math"

	"github.com/kerf-gnn/kerf/partition"
)

// Share is the size of one worker's parts. Counts are expectations, so they need not be whole.
type Share struct {
	Nodes, Halo     float64
	Edges, CutEdges float64 // that end in its nodes; those of them that start in its halo
	FeatureValues   float64 // without the zeros when sparse
	Peers           float64 // the workers that it exchanges rows with
	Rank            float64
}

// Shares adds up the parts of each worker, given the holder of each part.
func Shares(parts []partition.PartInfo, holders []int32, workers int) []Share {
	shares := make([]Share, workers)
	// Two parts' halos overlap as if each were drawn at random from the part
	// that owns it. missed is the chance that a node of that part is in none.
	missed := make([]map[int]float64, workers)
	for index, part := range parts {
		worker := holders[index]
		s := &shares[worker]
		s.Nodes, s.Edges, s.FeatureValues = s.Nodes+float64(part.Nodes), s.Edges+float64(part.Edges), s.FeatureValues+float64(part.FeatureValues)
		if missed[worker] == nil {
			missed[worker] = map[int]float64{}
		}
		for _, link := range part.Links {
			if holders[link.Part] == worker {
				continue
			}
			chance, seen := missed[worker][link.Part]
			if !seen {
				chance = 1
			}
			s.Halo, s.CutEdges, s.Peers = s.Halo+chance*float64(link.Halo), s.CutEdges+float64(link.Edges), float64(workers-1)
			missed[worker][link.Part] = chance * (1 - float64(link.Halo)/float64(parts[link.Part].Nodes))
		}
	}
	for worker := range shares {
		shares[worker].Rank = float64(worker)
	}
	return shares
}

// Guess returns one of k equal shares of a graph that has been cut otherwise.
// It errs towards a large halo.
func Guess(manifest *partition.Manifest, k int) Share {
	whole := Shares(manifest.Parts, make([]int32, len(manifest.Parts)), 1)[0]
	s := whole.scaled(1 / float64(k))
	if k > 1 {
		const leastCut = 0.25
		s.CutEdges, s.Peers = s.Edges*min(max(2*manifest.CutFraction, leastCut), 1), float64(k-1)
		s.Halo, s.Rank = distinct(s.CutEdges, whole.Nodes-s.Nodes), s.Peers
	}
	return s
}

// Alone returns the share without its cut edges.
func (s Share) Alone() Share {
	return Share{Nodes: s.Nodes, Edges: s.Edges - s.CutEdges, FeatureValues: s.FeatureValues}
}

func (s Share) scaled(by float64) Share {
	return Share{s.Nodes * by, s.Halo * by, s.Edges * by, s.CutEdges * by, s.FeatureValues * by, s.Peers, s.Rank}
}

// distinct returns how many of some nodes are hit by random draws.
func distinct(draws, nodes float64) float64 {
	if nodes <= 0 {
		return 0
	}
	return nodes * (1 - math.Exp(-draws/nodes))
}

// OfPart returns the share of a worker that trains on one part alone.
func OfPart(part partition.PartInfo) Share {
	return Share{Nodes: float64(part.Nodes), Edges: float64(part.Edges - part.CutEdges), FeatureValues: float64(part.FeatureValues)}
}
