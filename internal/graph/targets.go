package graph

import (
	"cmp"
	"fmt"
	"slices"
)

// LabelType is what a node's label is.
type LabelType string

// The types of label. Files of format 1 name none, and hold classes.
const (
	ClassLabel  LabelType = ""
	NumberLabel LabelType = "number"
	TagLabels   LabelType = "tags"
	// PairLabels says that a source's targets take the place of its label. No graph holds those as Targets.
	PairLabels LabelType = "pairs"
)

// String returns the value of --label-type.
func (t LabelType) String() string { return cmp.Or(string(t), "class") }

// Describe says what a model with so many outputs learns.
func (t LabelType) Describe(outputs int) string {
	switch {
	case t == NumberLabel:
		return "a number to learn"
	case t == TagLabels:
		return fmt.Sprint(outputs, " tags")
	case t == PairLabels:
		return "pairs to rank"
	case outputs == 0:
		return "no labels"
	}
	return fmt.Sprint(outputs, " classes")
}

// Targets holds the labels that are no classes: a number for each row, or a set of tags. For classes it is empty.
// The list of classes beside it then only says which rows have a label, by Labelled or Unlabelled.
type Targets struct {
	Numbers []float64
	// Row i has the tags Tags[TagOffsets[i]:TagOffsets[i+1]], ascending.
	TagOffsets, Tags []int32
}

// Labelled stands for the class of a row whose label is among its Targets.
const Labelled = 0

// Type returns that of the labels.
func (t Targets) Type() LabelType {
	switch {
	case t.Numbers != nil:
		return NumberLabel
	case t.TagOffsets != nil:
		return TagLabels
	}
	return ClassLabel
}

// TagsOf returns a row's tags.
func (t Targets) TagsOf(row int32) []int32 { return t.Tags[t.TagOffsets[row]:t.TagOffsets[row+1]] }

// Select returns the targets of some rows.
func (t Targets) Select(rows []int32) Targets {
	return GatherTargets(t.Type(), len(rows), func(i int) (*Targets, int32) { return &t, rows[i] })
}

// GatherTargets returns so many rows, each taken from where source says.
func GatherTargets(kind LabelType, rows int, source func(i int) (from *Targets, row int32)) (t Targets) {
	switch kind {
	case NumberLabel:
		t.Numbers = make([]float64, rows)
		for i := range rows {
			from, row := source(i)
			t.Numbers[i] = from.Numbers[row]
		}
	case TagLabels:
		t.TagOffsets = make([]int32, rows+1)
		for i := range rows {
			from, row := source(i)
			t.Tags = append(t.Tags, from.TagsOf(row)...)
			t.TagOffsets[i+1] = int32(len(t.Tags))
		}
	}
	return t
}

// Fits reports whether the targets are whole for so many rows, and name only tags below a limit.
func (t Targets) Fits(rows, tags int) bool {
	switch t.Type() {
	case NumberLabel:
		return len(t.Numbers) == rows
	case TagLabels:
		offsets := t.TagOffsets
		return len(offsets) == rows+1 && offsets[0] == 0 && int(offsets[rows]) == len(t.Tags) && slices.IsSorted(offsets) &&
			!slices.ContainsFunc(t.Tags, func(tag int32) bool { return tag < 0 || int(tag) >= tags })
	}
	return true
}
