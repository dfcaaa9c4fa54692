package tables

import (
	"math"
	"strconv"
)

// degreeSigns compares the degrees at the two ends, where the ids are numbers. A node that is busy as a source tends to be
// busy as a target, and a gap in the ids is a gap at both ends; but user 7 tells nothing about film 7. Each id is compared
// with the next, since old ids are the busier ones in any kind.
type degreeSigns struct {
	agree, disagree int    // pairs of ids that both ends rank the same way, and the other way round
	differ, leap    [2]int // by end: pairs whose degrees differ, and do so by more than random edges would make them
}

func (k kindSigns) degreeSigns() (d degreeSigns) {
	const mostPairs = 1 << 16
	low, high := max(k.from.low, k.to.low), min(k.from.high, k.to.high, 1<<53)
	if low < 0 || low >= high {
		return d
	}
	degreesOf := func(id int64) (degrees [2]uint32) {
		if node := k.index.find(strconv.FormatInt(id, 10)); node >= 0 {
			degrees = k.degrees[node]
		}
		return degrees
	}
	for id, step := int64(low), 1+int64(high-low)/mostPairs; id < int64(high); id += step {
		d.add(degreesOf(id), degreesOf(id+1))
	}
	return d
}

func (d *degreeSigns) add(first, second [2]uint32) {
	product := 1.0
	for end := range endRoles {
		a, b := float64(first[end]), float64(second[end])
		product *= a - b
		if a != b {
			d.differ[end]++
		}
		// The difference of two Poisson counts with one mean has the variance a+b.
		if (a-b)*(a-b) > 4*(a+b) {
			d.leap[end]++
		}
	}
	if product > 0 {
		d.agree++
	} else if product < 0 {
		d.disagree++
	}
}

// related is a sign test at three standard deviations.
func (d degreeSigns) related() bool {
	return math.Abs(float64(d.agree-d.disagree)) > 3*math.Sqrt(float64(d.agree+d.disagree))
}

// independent reports whether degrees vary widely at both ends, over enough ids that any relation would show.
// Those of a random graph are unrelated too, but only one pair in twenty leaps.
func (d degreeSigns) independent() bool {
	const enoughPairs = 150
	varies := func(end int) bool { return 7*d.leap[end] > d.differ[end] }
	return d.agree+d.disagree >= enoughPairs && varies(sourceEnd) && varies(targetEnd) && !d.related()
}

// chanceLoops is how many rows would have one id at both ends if the ends were unrelated: Σ out·in / rows.
func (s *survey) chanceLoops() (loops float64) {
	for _, degrees := range s.degrees {
		loops += float64(degrees[sourceEnd]) * float64(degrees[targetEnd])
	}
	return loops / float64(max(1, s.rows))
}

// loopsByChance reports whether there are loops, and about that many. One kind of node has none, or far more.
func (s *survey) loopsByChance() bool {
	loops, chance := float64(s.loops), s.chanceLoops()
	return loops > 0 && loops > chance/3 && loops < 3*chance+3
}
