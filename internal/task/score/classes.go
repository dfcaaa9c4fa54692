// Package score measures predictions against labels, and fits the two things
// that are chosen on validation nodes: a temperature and a decision threshold.
// Its callers leave out the nodes without a label.
package score

import "slices"

// Confusion counts nodes by true class, then by predicted class. With too many classes for a matrix it is nil.
func Confusion(labels, predicted []int32, classes int) [][]int {
	const mostClasses = 256
	if classes > mostClasses || classes == 0 {
		return nil
	}
	counts := make([]int, classes*classes)
	for node, label := range labels {
		counts[int(label)*classes+int(predicted[node])]++
	}
	return slices.Collect(slices.Chunk(counts, classes))
}

// Tally has PerClass counts for each class: the nodes that have it, that are said to, and both.
// Tallies add up value by value.
type Tally []float64

// The counts of one class.
const (
	support = iota
	said
	right
	PerClass
)

// NewTally compares predicted with labels.
func NewTally(labels, predicted []int32, classes int) Tally {
	t := make(Tally, PerClass*classes)
	for node, label := range labels {
		t.Add(label, predicted[node])
	}
	return t
}

// Add counts one node.
func (t Tally) Add(label, answer int32) { t.addTimes(label, answer, 1) }

func (t Tally) addTimes(label, answer int32, times float64) {
	t[PerClass*label+support] += times
	t[PerClass*answer+said] += times
	if answer == label {
		t[PerClass*label+right] += times
	}
}

// Rates is what follows from a Tally. A rate over no nodes is 0.
type Rates struct {
	Nodes, Accuracy float64
	MacroF1         float64   // the mean over the classes that occur or are predicted
	Recall          []float64 // by class
}

// Rates works them out.
func (t Tally) Rates() Rates {
	var nodes, correct, f1, present float64
	recall := []float64{}
	for class := range slices.Chunk(t, PerClass) {
		nodes, correct = nodes+class[support], correct+class[right]
		recall = append(recall, class[right]/max(class[support], 1))
		if occurrences := class[support] + class[said]; occurrences > 0 {
			f1, present = f1+2*class[right]/occurrences, present+1
		}
	}
	return Rates{nodes, correct / max(nodes, 1), f1 / max(present, 1), recall}
}

// Counts returns the number of nodes of each class.
func Counts(labels []int32, classes int) []int {
	counts := make([]int, classes)
	for _, label := range labels {
		counts[label]++
	}
	return counts
}

// MajorityBaseline returns the accuracy on labels of always answering with the
// class that is commonest in training.
func MajorityBaseline(training, labels []int32, classes int) float64 {
	return ratio(Counts(labels, classes)[Argmax(Counts(training, classes))], len(labels))
}

// BalancedWeights returns loss weights that give every class in training the
// same total and average 1 over its nodes. An absent class weighs 0.
func BalancedWeights(training []int32, classes int) []float32 {
	counts, present := Counts(training, classes), 0
	for _, count := range counts {
		present += min(count, 1)
	}
	weights := make([]float32, classes)
	for class, count := range counts {
		weights[class] = float32(ratio(len(training), count) / float64(max(present, 1)))
	}
	return weights
}

// ratio returns part/whole, and 0 for an empty whole so that it can be stored as JSON.
func ratio(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
