package dataset

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// splitByTime trains on the oldest 60% of the labelled nodes and tests on the
// newest 20%. Nodes of one time stay together. Every node, labelled or not,
// gets the stage of its time.
func (g *Graph) splitByTime(t *timeline, o *Options) error {
	if o.Predicting && !o.predictsByPeriods() {
		return nil
	}
	f, times := t.field, t.times
	var sorted []float64
	for node, label := range g.Labels {
		if times[node] != always && (label != Unlabelled || len(g.Classes) == 0) {
			sorted = append(sorted, times[node])
		}
	}
	slices.Sort(sorted)
	var cuts []int // the places in sorted where the time changes
	for i := 1; i < len(sorted); i++ {
		if sorted[i] != sorted[i-1] {
			cuts = append(cuts, i)
		}
	}
	if len(cuts) < 2 {
		return fault.Inputf("--time-column %q: the labelled nodes of %s have %d distinct time(s), and a split needs three",
			f.name, f.sheet.Path, len(cuts)+1)
	}
	first := nearest(cuts[:len(cuts)-1], trainShare*float64(len(sorted)))
	second := first + 1 + nearest(cuts[first+1:], (trainShare+validationShare)*float64(len(sorted)))
	lastTraining, lastValidating := sorted[cuts[first]-1], sorted[cuts[second]-1]
	if o.predictsByPeriods() {
		t.periods = &periods{validation: sorted[cuts[first]], test: sorted[cuts[second]]}
	}

	g.Splits, g.Stages = make([]Split, len(times)), make([]Stage, len(times))
	for node, time := range times {
		switch {
		case time <= lastTraining:
			g.Splits[node], g.Stages[node] = Train, Training
		case time <= lastValidating:
			g.Splits[node], g.Stages[node] = Validation, Validating
		default:
			g.Splits[node], g.Stages[node] = Test, Predicting
		}
	}
	o.notef("split by time: training up to %s, validation up to %s, test after that",
		f.cell(slices.Index(times, lastTraining)), f.cell(slices.Index(times, lastValidating)))
	return nil
}

// nearest returns the index of the cut closest to goal.
func nearest(cuts []int, goal float64) int {
	best := 0
	for i, cut := range cuts {
		if math.Abs(float64(cut)-goal) < math.Abs(float64(cuts[best])-goal) {
			best = i
		}
	}
	return best
}
