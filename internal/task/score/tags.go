package score

import (
	"slices"
	"sort"
)

// Precision gives one tag's average precision without sorting the examples that lack the tag, which are most.
type Precision struct {
	levels int // the distinct scores of the examples that have the tag
	// places holds, for each example, twice the number of levels above its score, plus 1 if it has the tag.
	places []int32
}

// NewPrecision ranks examples by their scores. A label is 1 if the example has the tag.
func NewPrecision(labels []int32, scores []float32) Precision {
	var levels []float32
	for i, label := range labels {
		if label == 1 {
			levels = append(levels, scores[i])
		}
	}
	slices.Sort(levels)
	levels = slices.Compact(levels)
	p := Precision{len(levels), make([]int32, len(labels))}
	for i, score := range scores {
		reached := sort.Search(len(levels), func(level int) bool { return levels[level] > score })
		p.places[i] = 2*int32(len(levels)-reached) + labels[i]
	}
	return p
}

// Average returns what Ranking.PRAUC does when example i counts times[i] times, and whether any has the tag.
func (p Precision) Average(times []int32) (area float64, occurs bool) {
	counts := make([]int, 2*(p.levels+1))
	for i, place := range p.places {
		counts[place] += int(times[i])
	}
	var positives, flagged int
	for level := range p.levels {
		found := counts[2*level+1]
		positives, flagged = positives+found, flagged+found+counts[2*level]
		area += float64(found) * ratio(positives, flagged)
	}
	return area / float64(max(positives, 1)), positives > 0
}

// MacroPrecision returns the mean of the average precisions of the tags that occur.
func MacroPrecision(tags []Precision, times []int32) float64 {
	var sum, count float64
	for _, tag := range tags {
		if area, occurs := tag.Average(times); occurs {
			sum, count = sum+area, count+1
		}
	}
	return sum / max(count, 1)
}

// AddTags counts so many times an example that has some tags, and is said to have others. Both lists ascend.
func (t Tally) AddTags(has, answers []int32, times float64) {
	for _, tag := range has {
		t[PerClass*tag+support] += times
	}
	for _, tag := range answers {
		t[PerClass*tag+said] += times
		if _, found := slices.BinarySearch(has, tag); found {
			t[PerClass*tag+right] += times
		}
	}
}

// MicroF1 returns the F1 of all tags' decisions together.
func (t Tally) MicroF1() float64 {
	var found, occurrences float64
	for tag := range slices.Chunk(t, PerClass) {
		found, occurrences = found+tag[right], occurrences+tag[support]+tag[said]
	}
	return 2 * found / max(occurrences, 1)
}

// Of returns how many examples have a tag, and the share of those said to have it that do.
func (t Tally) Of(tag int) (examples int, precision float64) {
	counts := t[PerClass*tag:]
	return int(counts[support]), counts[right] / max(counts[said], 1)
}
