package loading

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// The shares of the labelled nodes that train and validate; the rest test.
const (
	TrainShare      = 0.6
	ValidationShare = 0.2
)

// smallClass is the size below which rounding a class's shares would favour one split noticeably.
const smallClass = 50

// SplitAtRandom splits the labelled nodes 60/20/20, class by class. The draw depends
// on the seed and the nodes' ids, not on their order.
func (g *Graph) SplitAtRandom(seed uint64) {
	g.Splits = make([]graph.Split, len(g.Labels))
	classes := g.shuffledClasses(seed, graph.NoSplit)
	for class, share := range g.shareOut(classes, seed) {
		for i, node := range classes[class] {
			switch {
			case i < share[graph.Train]:
				g.Splits[node] = graph.Train
			case i < share[graph.Train]+share[graph.Validation]:
				g.Splits[node] = graph.Validation
			default:
				g.Splits[node] = graph.Test
			}
		}
	}
}

// shareOut returns how many of each class's nodes train and validate. Small classes take their turns
// from one cycle that starts at random (systematic sampling), so each of their nodes has the
// same chance of being tested as any other. Of two turns in a row, one always trains.
func (g *Graph) shareOut(classes [][]int32, seed uint64) [][graph.Test + 1]int {
	cycle := [...]graph.Split{graph.Train, graph.Validation, graph.Train, graph.Test, graph.Train}
	shares, draws := make([][graph.Test + 1]int, len(classes)), make([]keyed.Key, len(classes))
	var small []int
	nodes := 0
	for class, members := range classes {
		nodes += len(members)
		if len(members) >= smallClass {
			shares[class][graph.Train], shares[class][graph.Validation] = splitSizes(len(members))
		} else {
			small = append(small, class)
			draws[class] = columns.TextKey(keyed.Key(seed).With(1), g.Classes[class])
		}
	}
	slices.SortStableFunc(small, func(a, b int) int { return cmp.Compare(draws[a], draws[b]) })
	turn := 0
	if nodes >= len(cycle) { // fewer could miss the turn to validate
		turn = int(uint64(keyed.Key(seed).With(2)) % uint64(len(cycle)))
	}
	for _, class := range small {
		for range classes[class] {
			shares[class][cycle[turn%len(cycle)]]++
			turn++
		}
	}
	return shares
}

// splitSizes gives the first of count nodes to training and the second to validation.
func splitSizes(count int) (train, validation int) {
	train = int(TrainShare*float64(count) + 0.5)
	validation = int((TrainShare+ValidationShare)*float64(count)+0.5) - train
	return train, min(max(validation, 1), count-train)
}

// shuffledClasses lists each class's nodes within one split, in a seeded order.
func (g *Graph) shuffledClasses(seed uint64, within graph.Split) [][]int32 {
	draws := make([][]uint64, len(g.Classes))
	for node, label := range g.Labels {
		if label != graph.Unlabelled && g.Splits[node] == within {
			draw := uint64(columns.TextKey(keyed.Key(seed), g.ID(node)))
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

// CompleteSplit draws a split where the data gave none, and takes unlabelled
// nodes out of one that it gave.
func (g *Graph) CompleteSplit(o *Options) {
	g.Split = SplitRule{Seed: o.SplitSeed, Index: o.SplitIndex, Given: g.Splits != nil}
	trained := cmp.Or(o.TrainedSplit, &SplitRule{})
	if g.Splits == nil && trained.Given {
		g.trainOnAll(o)
		return
	}
	if g.Splits == nil {
		g.SplitAtRandom(o.SplitSeed)
		if !o.Predicting && len(g.Classes) > 0 {
			sizes, drawn := g.countSplits(), "class by class"
			if g.Targets.Type() != graph.ClassLabel {
				drawn = "at random"
			}
			o.Notef("the data has no split: %d nodes train, %d validate and %d test, drawn %s with --split-seed %d",
				sizes[graph.Train], sizes[graph.Validation], sizes[graph.Test], drawn, o.SplitSeed)
		}
		return
	}
	for node, label := range g.Labels {
		if label == graph.Unlabelled {
			g.Splits[node] = graph.NoSplit
		}
	}
	if o.Predicting && !trained.Carved || g.Stages != nil || slices.Contains(g.Splits, graph.Validation) {
		return
	}
	// A class's only training node stays. What rounding takes from the other small classes is carried over.
	moved, carried := 0, 0
	for _, members := range g.shuffledClasses(o.SplitSeed, graph.Train) {
		const everyFifth = int(1 / ValidationShare)
		count := len(members) / everyFifth
		if len(members) > 1 && len(members) < smallClass {
			carried += len(members)
			count, carried = carried/everyFifth, carried%everyFifth
		}
		for _, node := range members[:count] {
			g.Splits[node] = graph.Validation
		}
		moved += count
	}
	g.Split.Carved = moved > 0
	if moved > 0 && !o.Predicting {
		o.Notef("the split has no validation nodes: %d training nodes choose the epoch instead", moved)
	}
}

// countSplits returns the number of labelled nodes in each split.
func (g *Graph) countSplits() (sizes [graph.Test + 1]int) {
	for node, split := range g.Splits {
		if g.Labels[node] != graph.Unlabelled {
			sizes[split]++
		}
	}
	return sizes
}
