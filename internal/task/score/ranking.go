package score

import (
	"cmp"
	"math"
	"slices"
)

// Ranking is a list of nodes by falling score for the positive class. Nodes of
// equal score form one step, since no threshold can part them.
type Ranking struct {
	steps                []step
	positives, negatives int
}

// step counts the nodes that score at least score.
type step struct {
	score                float32
	positives, negatives int
}

// NewRanking ranks nodes by scores; all classes but positive are negative.
func NewRanking(labels []int32, scores []float32, positive int32) Ranking {
	type entry struct {
		score    float32
		positive bool
	}
	entries := make([]entry, len(labels))
	for node, label := range labels {
		entries[node] = entry{scores[node], label == positive}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.score, a.score) })

	var ranking Ranking
	for _, node := range entries {
		ranking.add(node.score, node.positive, 1)
	}
	return ranking
}

// add appends a node so many times. Its score is no higher than any before.
func (r *Ranking) add(score float32, positive bool, times int) {
	if positive {
		r.positives += times
	} else {
		r.negatives += times
	}
	if last := len(r.steps) - 1; last >= 0 && r.steps[last].score == score {
		r.steps = r.steps[:last]
	}
	r.steps = append(r.steps, step{score, r.positives, r.negatives})
}

// ROCAUC returns the chance that a positive node outscores a negative one, a
// tie counting half; 0.5 when either kind is absent.
func (r Ranking) ROCAUC() float64 {
	if r.positives == 0 || r.negatives == 0 {
		return 0.5
	}
	var area float64
	var previous step
	for _, at := range r.steps {
		area += float64(at.negatives-previous.negatives) * float64(at.positives+previous.positives) / 2
		previous = at
	}
	return area / float64(r.positives) / float64(r.negatives)
}

// PRAUC returns the average precision: the mean, over positive nodes, of the
// precision at each one's score; 0 when there are none.
func (r Ranking) PRAUC() float64 {
	var area float64
	found := 0
	for _, at := range r.steps {
		area += ratio(at.positives-found, r.positives) * ratio(at.positives, at.positives+at.negatives)
		found = at.positives
	}
	return area
}

// Threshold returns t such that flagging the nodes with score >= t gives the
// positive class its best F1. It lies midway to the next lower score, so that
// rounding elsewhere flips no node. It is 0.5 when either kind is absent.
func (r Ranking) Threshold() float64 {
	threshold, best := 0.5, 0.0
	if r.negatives == 0 {
		return threshold
	}
	for i, at := range r.steps {
		f1 := ratio(2*at.positives, at.positives+at.negatives+r.positives)
		if f1 > best {
			below := r.steps[min(i+1, len(r.steps)-1)]
			threshold, best = (float64(at.score)+float64(below.score))/2, f1
		}
	}
	return threshold
}

// LogisticLoss is −log σ(margin), in a form that cannot overflow.
func LogisticLoss(margin float64) float64 {
	return max(-margin, 0) + math.Log1p(math.Exp(-math.Abs(margin)))
}
