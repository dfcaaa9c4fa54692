package coarsen

import "slices"

// tally sums edge weights by the label at the far end, in time proportional
// to the edges and not to the labels.
type tally struct {
	weights []int32 // by label
	met     []int32 // the labels with weight, in met[:count]
	count   int
	fetched []int32 // scratch
}

func newTally(labels int) *tally {
	return &tally{weights: make([]int32, labels), met: make([]int32, labels+1)}
}

// add counts node's edges. Neighbours beyond labels, a halo's, are skipped.
func (t *tally) add(g *Graph, node int32, labels []int32) {
	// The labels are fetched in a loop of their own, where cache misses overlap.
	neighbours := g.neighboursOf(node)
	t.fetched = slices.Grow(t.fetched[:0], len(neighbours))
	fetched := t.fetched[:len(neighbours)]
	for i, neighbour := range neighbours {
		fetched[i] = -1
		if uint(neighbour) < uint(len(labels)) {
			fetched[i] = labels[neighbour]
		}
	}
	weights, met, count, first := t.weights, t.met, t.count, g.Offsets[node]
	for i, label := range fetched {
		if label < 0 {
			continue
		}
		before := weights[label]
		weights[label] = before + g.weight(first+int32(i))
		// Whether a label is new cannot be predicted, so it is noted without a branch.
		met[count] = label
		count += int(isNegative(before - 1))
	}
	t.count = count
}

// labels returns the labels met since the last reset, in the order met.
func (t *tally) labels() []int32 { return t.met[:t.count] }

func (t *tally) reset() {
	for _, label := range t.labels() {
		t.weights[label] = 0
	}
	t.count = 0
}
