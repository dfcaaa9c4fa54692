package dataset

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// The shares of the labelled nodes that train and validate; the rest test.
const (
	trainShare      = 0.6
	validationShare = 0.2
)

// SplitAtRandom splits each class's nodes 60/20/20. The draw depends on the
// seed and the nodes' ids, not on their order.
func (g *Graph) SplitAtRandom(seed uint64) {
	g.Splits = make([]Split, len(g.Labels))
	for _, members := range g.shuffledClasses(seed, NoSplit) {
		train, validation := splitSizes(len(members))
		for i, node := range members {
			switch {
			case i < train:
				g.Splits[node] = Train
			case i < train+validation:
				g.Splits[node] = Validation
			default:
				g.Splits[node] = Test
			}
		}
	}
}

// splitSizes gives the first of count nodes to training and the second to validation.
func splitSizes(count int) (train, validation int) {
	train = int(trainShare*float64(count) + 0.5)
	validation = int((trainShare+validationShare)*float64(count)+0.5) - train
	return train, min(max(validation, 1), count-train)
}

// shuffledClasses lists each class's nodes within one split, in a seeded order.
func (g *Graph) shuffledClasses(seed uint64, within Split) [][]int32 {
	draws := make([][]uint64, len(g.Classes))
	for node, label := range g.Labels {
		if label != Unlabelled && g.Splits[node] == within {
			draw := uint64(textKey(keyed.Key(seed), g.ID(node)))
			draws[label] = append(draws[label], draw>>nodeBits<<nodeBits|uint64(node))
		}
	}
	classes := make([][]int32, len(draws))
	for class, members := range draws {
		slices.Sort(members)
		classes[class] = make([]int32, len(members))
		for i, draw := range members {
			classes[class][i] = int32(draw & (1<<nodeBits - 1))
		}
	}
	return classes
}

// nodeBits is enough for any node's number: MaxNodes is below 1<<nodeBits.
const nodeBits = 29

// textKey derives a random stream from text: FNV-1a, then SplitMix64. Stored
// encodings rely on it never changing.
func textKey(key keyed.Key, text string) keyed.Key {
	hash := uint64(14695981039346656037)
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 1099511628211
	}
	return (key.With(0) ^ keyed.Key(hash)).With(0)
}

// assign puts a node in a split that the data gives.
func (g *Graph) assign(node int, split Split) error {
	if g.Splits == nil {
		g.Splits = make([]Split, len(g.Labels))
	}
	if uint(node) >= uint(len(g.Splits)) {
		return fault.Inputf("node %d does not exist: the nodes are numbered 0 to %d", node, len(g.Splits)-1)
	}
	if earlier := g.Splits[node]; earlier != NoSplit && earlier != split {
		return fault.Inputf("node %d is in both %s and %s; keep it in one", node, earlier, split)
	}
	g.Splits[node] = split
	return nil
}

// completeSplit draws a split where the data gave none, and takes unlabelled
// nodes out of one that it gave.
func (g *Graph) completeSplit(o *Options) {
	if g.Splits == nil {
		g.SplitAtRandom(o.SplitSeed)
		if !o.Predicting && len(g.Classes) > 0 {
			o.notef("the data has no split: each class is split 60/20/20 with --split-seed %d", o.SplitSeed)
		}
		return
	}
	for node, label := range g.Labels {
		if label == Unlabelled {
			g.Splits[node] = NoSplit
		}
	}
	if o.Predicting || g.Stages != nil || slices.Contains(g.Splits, Validation) {
		return
	}
	moved := 0
	for _, members := range g.shuffledClasses(o.SplitSeed, Train) {
		for _, node := range members[:int(validationShare*float64(len(members)))] {
			g.Splits[node] = Validation
			moved++
		}
	}
	if moved > 0 {
		o.notef("the split has no validation nodes: %d training nodes choose the epoch instead", moved)
	}
}
