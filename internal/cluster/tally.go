package cluster

// tally sums edge weights by the label at the far end, in time proportional
// to the edges and not to the labels.
type tally struct {
	weights []int32 // by label
	met     []int32 // the labels with weight, in met[:count]
	count   int
}

func newTally(labels int) *tally {
	return &tally{weights: make([]int32, labels), met: make([]int32, labels+1)}
}

// add counts node's edges. Neighbours beyond labels, a halo's, are skipped.
func (t *tally) add(g *Graph, node int32, labels []int32) {
	weights, met, count := t.weights, t.met, t.count
	first := g.Offsets[node]
	for i, neighbour := range g.neighboursOf(node) {
		if uint(neighbour) >= uint(len(labels)) {
			continue
		}
		label := labels[neighbour]
		before := weights[label]
		weights[label] = before + g.weight(first+int32(i))
		// Whether a label is new cannot be predicted, so it is noted without a branch.
		met[count] = label
		count += int(uint32(before-1) >> 31)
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
