package coarsen

import "math/bits"

// A node is in the halo of each other part in which it has a neighbour. That is what crosses between workers, once
// however many edges it has there, so the fewest cut edges are not the smallest halo.
const (
	mostHaloParts = 64 // a bit each
	haloRounds    = 3
	// edgesPerRow cut edges weigh as much as a row of a halo: they are work, and leave a sender fewer rows to add up.
	edgesPerRow = 4
	// A node with more neighbours than this stays where it is, and what it touches is not recounted within a round.
	haloDegree = 64
)

// haloTrimmer knows the parts in which each node has a neighbour, and those in which it has several.
type haloTrimmer struct {
	*refiner
	once, twice []uint64
}

// TrimHalo moves the nodes of a symmetric graph whose move shrinks the sum of all halos, as far as the loads allow.
// It leaves more than 64 parts alone.
func TrimHalo(g *Graph, parts []int32, k int, loads []Load) {
	if k > mostHaloParts {
		return
	}
	nodes := len(parts)
	t := haloTrimmer{newRefiner(g, parts, k, loads), make([]uint64, nodes), make([]uint64, nodes)}
	for range haloRounds {
		for node := range int32(nodes) {
			t.recount(node)
		}
		for node := range int32(nodes) {
			if to := t.bestMove(node); to != parts[node] {
				t.moveAndRecount(node, to)
			}
		}
	}
}

func (t *haloTrimmer) recount(node int32) {
	var once, twice uint64
	for _, neighbour := range t.graph.neighboursOf(node) {
		part := uint64(1) << t.parts[neighbour]
		once, twice = once|part, twice|once&part
	}
	t.once[node], t.twice[node] = once, twice
}

func (t *haloTrimmer) moveAndRecount(node, to int32) {
	t.move(node, to)
	for _, neighbour := range t.graph.neighboursOf(node) {
		if len(t.graph.neighboursOf(neighbour)) <= haloDegree {
			t.recount(neighbour)
		} else {
			t.twice[neighbour] |= t.once[neighbour] & (1 << to)
			t.once[neighbour] |= 1 << to
		}
	}
}

// bestMove returns the part of a neighbour in which a node adds least to the halos, or else its own.
func (t *haloTrimmer) bestMove(node int32) int32 {
	own, neighbours := t.parts[node], t.graph.neighboursOf(node)
	here := uint64(1) << own
	others := t.once[node] &^ here
	if others == 0 || len(neighbours) > haloDegree {
		return own
	}
	// The node's part may lose it as its only reason to hold a neighbour, and the new part may hold a neighbour already.
	var held, tied [mostHaloParts]uint8
	saved := 0
	if t.once[node]&here == 0 {
		saved++
	}
	for _, neighbour := range neighbours {
		home := uint64(1) << t.parts[neighbour]
		tied[t.parts[neighbour]]++
		if (t.twice[neighbour]|home)&here == 0 {
			saved++
		}
		for holders := (t.once[neighbour] | home) & others; holders != 0; holders &= holders - 1 {
			held[bits.TrailingZeros64(holders)]++
		}
	}
	best, bestGain := own, 0
	for ; others != 0; others &= others - 1 {
		part := int32(bits.TrailingZeros64(others))
		rows, edges := saved+int(held[part])-len(neighbours), int(tied[part])-int(tied[own])
		if gain := edgesPerRow*rows + edges; gain > bestGain && t.allAllow(node, part) {
			best, bestGain = part, gain
		}
	}
	return best
}
