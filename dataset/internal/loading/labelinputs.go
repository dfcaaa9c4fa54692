package loading

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// summarisedLabels is the most classes or tags that a history tells apart.
const summarisedLabels = 32

// FitLabelInputs reads only training labels.
func (g *Graph) FitLabelInputs() *columns.LabelInputs {
	inputs := &columns.LabelInputs{OnlyTraining: true}
	var numbers []float64
	counts := make([]int, len(g.Classes))
	for row, split := range g.Splits {
		switch {
		case split != graph.Train:
		case g.Targets.Type() == graph.NumberLabel:
			numbers = append(numbers, g.Targets.Numbers[row])
		default:
			for _, mark := range g.marksOf(row) {
				counts[mark]++
			}
		}
	}
	commonest := slices.DeleteFunc(graph.Span(0, len(counts)), func(mark int32) bool { return counts[mark] == 0 })
	slices.SortStableFunc(commonest, func(a, b int32) int { return counts[b] - counts[a] })
	if g.Targets.Type() == graph.ClassLabel && len(commonest) > 0 {
		commonest = commonest[1:] // the count and the other classes imply it
	}
	inputs.Names = graph.Pick(g.Classes, commonest[:min(len(commonest), summarisedLabels)])
	inputs.Values, inputs.Prior = len(inputs.Names), 1
	if len(numbers) > 0 {
		inputs.Values = 1
		inputs.Centre, inputs.Spread = medianAndSpread(numbers)
	}
	inputs.Sums = inputs.Values <= history.FewValues
	return inputs
}

// medianAndSpread returns the median, and that of the distances from it that are not 0. It overwrites numbers.
func medianAndSpread(numbers []float64) (median, spread float64) {
	slices.Sort(numbers)
	median = numbers[len(numbers)/2]
	for i, number := range numbers {
		numbers[i] = math.Abs(number - median)
	}
	distances := slices.DeleteFunc(numbers, func(distance float64) bool { return distance == 0 })
	if len(distances) == 0 {
		return median, 1
	}
	slices.Sort(distances)
	return median, distances[len(distances)/2]
}

// marksOf returns a labelled row's class, or its tags.
func (g *Graph) marksOf(row int) []int32 {
	if g.Targets.Type() == graph.TagLabels {
		return g.Targets.TagsOf(int32(row))
	}
	return g.Labels[row : row+1]
}

// EncodeLabels returns the values of the labels that may be inputs, and which those are. All others stay zero.
func (g *Graph) EncodeLabels(inputs *columns.LabelInputs) (labels graph.Features, readable []bool) {
	values, _ := columns.NumberLabels(inputs.Names, g.Classes)
	rows := len(g.Labels)
	labels = graph.Features{Rows: rows, Cols: inputs.Values, Values: make([]float32, rows*inputs.Values)}
	readable = make([]bool, rows)
	for row, label := range g.Labels {
		readable[row] = label != graph.Unlabelled && (!inputs.OnlyTraining || g.Splits[row] == graph.Train)
		_, features := labels.Row(row)
		switch {
		case !readable[row]:
		case g.Targets.Type() == graph.NumberLabel:
			features[0] = float32(history.Squash((g.Targets.Numbers[row] - inputs.Centre) / inputs.Spread))
		default:
			for _, mark := range g.marksOf(row) {
				if values[mark] != graph.Unlabelled {
					features[values[mark]] = 1
				}
			}
		}
	}
	return labels, readable
}
