package dataset

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// The shares of the labelled nodes that train and validate; the rest test.
const (
	trainShare      = 0.6
	validationShare = 0.2
)

// smallClass is the size below which rounding a class's shares would favour one split noticeably.
const smallClass = 50

// SplitAtRandom splits the labelled nodes 60/20/20, class by class. The draw depends
// on the seed and the nodes' ids, not on their order.
func (g *Graph) SplitAtRandom(seed uint64) {
	g.Splits = make([]Split, len(g.Labels))
	classes := g.shuffledClasses(seed, NoSplit)
	for class, share := range g.shareOut(classes, seed) {
		for i, node := range classes[class] {
			switch {
			case i < share[Train]:
				g.Splits[node] = Train
			case i < share[Train]+share[Validation]:
				g.Splits[node] = Validation
			default:
				g.Splits[node] = Test
			}
		}
	}
}

// shareOut returns how many of each class's nodes train and validate. Small classes take their turns
// from one cycle that starts at random (systematic sampling), so each of their nodes has the
// same chance of being tested as any other. Of two turns in a row, one always trains.
func (g *Graph) shareOut(classes [][]int32, seed uint64) [][Test + 1]int {
	cycle := [...]Split{Train, Validation, Train, Test, Train}
	shares, draws := make([][Test + 1]int, len(classes)), make([]keyed.Key, len(classes))
	var small []int
	nodes := 0
	for class, members := range classes {
		nodes += len(members)
		if len(members) >= smallClass {
			shares[class][Train], shares[class][Validation] = splitSizes(len(members))
		} else {
			small = append(small, class)
			draws[class] = textKey(keyed.Key(seed).With(1), g.Classes[class])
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
			sizes := g.countSplits()
			o.notef("the data has no split: %d nodes train, %d validate and %d test, drawn class by class with --split-seed %d",
				sizes[Train], sizes[Validation], sizes[Test], o.SplitSeed)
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
	// A class's only training node stays. What rounding takes from the other small classes is carried over.
	moved, carried := 0, 0
	for _, members := range g.shuffledClasses(o.SplitSeed, Train) {
		const everyFifth = int(1 / validationShare)
		count := len(members) / everyFifth
		if len(members) > 1 && len(members) < smallClass {
			carried += len(members)
			count, carried = carried/everyFifth, carried%everyFifth
		}
		for _, node := range members[:count] {
			g.Splits[node] = Validation
		}
		moved += count
	}
	if moved > 0 {
		o.notef("the split has no validation nodes: %d training nodes choose the epoch instead", moved)
	}
}

// countSplits returns the number of labelled nodes in each split.
func (g *Graph) countSplits() (sizes [Test + 1]int) {
	for node, split := range g.Splits {
		if g.Labels[node] != Unlabelled {
			sizes[split]++
		}
	}
	return sizes
}
