package ranking

import (
	"math"
	"slices"
)

// Cutoff is the length of the lists that are scored and written.
const Cutoff = 20

// Quality is that of one list, or a mean over lists.
type Quality struct{ Recall, NDCG float64 }

// Judge scores a list against the targets that it should have found, which ascend and are at least one. Recall is
// the share of them in the list. NDCG gives a hit at place p the gain 1/log₂(p+1), as a share of the most possible.
// Unless found is nil, it marks the hits there, by their place in wanted.
func Judge(list []Match, wanted []int32, found []bool) (q Quality) {
	gain := func(index int) float64 { return 1 / math.Log2(float64(index+2)) }
	for index, match := range list {
		at, hit := slices.BinarySearch(wanted, match.Node)
		if !hit {
			continue
		}
		q.Recall++
		q.NDCG += gain(index)
		if found != nil {
			found[at] = true
		}
	}
	ideal := 0.0
	for index := range min(len(wanted), Cutoff) {
		ideal += gain(index)
	}
	return Quality{q.Recall / float64(len(wanted)), q.NDCG / ideal}
}
