package engine

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
)

// farthest stands for that distance from the loss and all greater ones. So many hops reach nearly all of most graphs.
const farthest = 3

// crossing is all edges of a relation into a worker's rows, and their halo.
type crossing struct {
	index int
	graph.Relation
	hop  program.Hop
	halo *halo
}

// survey is what the routes of a crossing are planned from.
type survey struct {
	distances  []uint8 // of its targets from the loss
	ownersRows []int32 // of the halo's nodes
}

// divideWhole gives the hops their Divide, if the job needs it. It is collective.
func (s *shard) divideWhole(crossings []crossing) error {
	if !s.peers.divides {
		return nil
	}
	distances, err := s.distances(crossings)
	if err != nil {
		return err
	}
	for i, c := range crossings {
		ownersRows, err := allToAll(s.peers, c.halo.answers, 1, c.halo.servedTo)
		if err != nil {
			return err
		}
		crossings[i].hop.Divide = c.halo.divider(&survey{distances[c.To], ownersRows})
	}
	return nil
}

// distances returns, by type, over how many edges each own row reaches one that the loss reads. It is collective.
func (s *shard) distances(crossings []crossing) ([][]uint8, error) {
	distances := make([][]uint8, len(s.types))
	if s.lossRows == nil {
		for index, t := range s.types {
			distances[index] = make([]uint8, len(t.nodes))
		}
		return distances, nil
	}
	for index, t := range s.types {
		distances[index] = slices.Repeat([]uint8{farthest}, len(t.nodes))
	}
	for _, row := range s.lossRows() {
		distances[0][row] = 0
	}
	for distance := uint8(1); distance < farthest; distance++ {
		for _, c := range crossings {
			if err := c.reach(distances[c.From], distances[c.To], distance); err != nil {
				return nil, err
			}
		}
	}
	return distances, nil
}

// reach lowers to distance that of each own source which any worker's target reads that is one edge nearer.
func (c crossing) reach(sources, targets []uint8, distance uint8) error {
	h := c.halo
	read := make([]int32, len(sources)+h.size())
	for target := range targets {
		if targets[target] == distance-1 {
			for _, source := range c.hop.SourcesOf(target) {
				read[source] = 1
			}
		}
	}
	ofHalo := read[len(sources):]
	byPeers, err := allToAll(h.peers, h.asks, 1, func(owner int) []int32 { return ofHalo[h.first[owner]:h.first[owner+1]] })
	if err != nil {
		return err
	}
	for i, row := range h.served {
		read[row] |= byPeers[i]
	}
	for row := range sources {
		if read[row] != 0 {
			sources[row] = min(sources[row], distance)
		}
	}
	return nil
}
