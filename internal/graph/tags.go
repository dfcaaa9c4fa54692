package graph

import "slices"

// Renumber returns the targets with tag t as numbers[t], or without it where that is negative.
// Each row's tags ascend again, and none is there twice.
func (t Targets) Renumber(numbers []int32) Targets {
	to := Targets{TagOffsets: make([]int32, len(t.TagOffsets)), Tags: make([]int32, 0, len(t.Tags))}
	for row := range int32(len(t.TagOffsets) - 1) {
		first := len(to.Tags)
		for _, tag := range t.TagsOf(row) {
			if numbers[tag] >= 0 {
				to.Tags = append(to.Tags, numbers[tag])
			}
		}
		slices.Sort(to.Tags[first:])
		to.Tags = to.Tags[:first+len(slices.Compact(to.Tags[first:]))]
		to.TagOffsets[row+1] = int32(len(to.Tags))
	}
	return to
}
