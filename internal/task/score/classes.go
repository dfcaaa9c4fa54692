// Package score measures predictions against labels, and fits the two things
// that are chosen on validation nodes: a temperature and a decision threshold.
// Every function skips nodes whose label is negative.
package score

import "slices"

// Confusion counts nodes by true class, then by predicted class.
type Confusion [][]int

// maxConfusedClasses bounds a Confusion, which grows with their square.
const maxConfusedClasses = 256

// NewConfusion compares predicted with labels. A negative prediction, from a
// node that no model answered for, is skipped like a negative label. With too
// many classes for a matrix it returns nil.
func NewConfusion(labels, predicted []int32, classes int) Confusion {
	if classes > maxConfusedClasses {
		return nil
	}
	confusion := make(Confusion, classes)
	for class := range confusion {
		confusion[class] = make([]int, classes)
	}
	for node, label := range labels {
		if label >= 0 && predicted[node] >= 0 {
			confusion[label][predicted[node]]++
		}
	}
	return confusion
}

// Tally has three counts for each class: the nodes that have it, that are said to, and both.
// Unlike a Confusion it does not grow with the square of the classes. Tallies add up value by value.
type Tally []float64

// The counts of one class.
const (
	support = iota
	said
	right
	perClass
)

// TallySize returns the length of a Tally.
func TallySize(classes int) int { return perClass * classes }

// NewTally skips the nodes that NewConfusion does.
func NewTally(labels, predicted []int32, classes int) Tally {
	t := make(Tally, TallySize(classes))
	for node, label := range labels {
		if label >= 0 && predicted[node] >= 0 {
			t.Add(label, predicted[node])
		}
	}
	return t
}

// Add counts one node.
func (t Tally) Add(label, answer int32) {
	t[perClass*label+support]++
	t[perClass*answer+said]++
	if answer == label {
		t[perClass*label+right]++
	}
}

func (t Tally) total(count int) (sum float64) {
	for class := range slices.Chunk(t, perClass) {
		sum += class[count]
	}
	return sum
}

// Nodes returns how many were counted.
func (t Tally) Nodes() float64 { return t.total(support) }

// Accuracy returns the share of right answers; 0 without any node.
func (t Tally) Accuracy() float64 { return t.total(right) / max(t.Nodes(), 1) }

// Recall returns the share of each class's nodes that were found; 0 for a class without nodes.
func (t Tally) Recall() []float64 {
	recall := []float64{}
	for class := range slices.Chunk(t, perClass) {
		recall = append(recall, class[right]/max(class[support], 1))
	}
	return recall
}

// MacroF1 returns the mean F1 of the classes that occur or are predicted.
func (t Tally) MacroF1() float64 {
	var total, present float64
	for class := range slices.Chunk(t, perClass) {
		if occurrences := class[support] + class[said]; occurrences > 0 {
			total += 2 * class[right] / occurrences
			present++
		}
	}
	return total / max(present, 1)
}

// Accuracy returns the share of labelled nodes predicted right; 0 when there are none.
func Accuracy(labels, predicted []int32) float64 {
	var right, labelled int
	for node, label := range labels {
		if label < 0 {
			continue
		}
		labelled++
		if predicted[node] == label {
			right++
		}
	}
	return ratio(right, labelled)
}

// Counts returns the number of nodes of each class.
func Counts(labels []int32, classes int) []int {
	counts := make([]int, classes)
	for _, label := range labels {
		if label >= 0 {
			counts[label]++
		}
	}
	return counts
}

// MajorityBaseline returns the accuracy on labels of always answering with the
// class that is commonest in training.
func MajorityBaseline(training, labels []int32, classes int) float64 {
	trained, counts := Counts(training, classes), Counts(labels, classes)
	commonest := 0
	for class, count := range trained {
		if count > trained[commonest] {
			commonest = class
		}
	}
	return ratio(counts[commonest], sum(counts))
}

// BalancedWeights returns loss weights that give every class in training the
// same total and average 1 over its nodes. An absent class weighs 0.
func BalancedWeights(training []int32, classes int) []float32 {
	counts := Counts(training, classes)
	nodes, present := sum(counts), 0
	for _, count := range counts {
		present += min(count, 1)
	}
	weights := make([]float32, classes)
	for class, count := range counts {
		weights[class] = float32(ratio(nodes, count) / float64(max(present, 1)))
	}
	return weights
}

func sum(counts []int) int {
	total := 0
	for _, count := range counts {
		total += count
	}
	return total
}

// ratio returns part/whole, and 0 for an empty whole so that it can be stored as JSON.
func ratio(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
