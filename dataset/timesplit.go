package dataset

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// periods says which stage of a split by time a moment belongs to.
type periods struct {
	kind  Kind            // of the times: numbers or dates
	order table.DateOrder // of the nodes' dates
	// The times of the first validation node and of the first test node.
	validation, test float64
}

// stageOf takes a missing time, NaN, for the latest.
func (p *periods) stageOf(time float64) Stage {
	switch {
	case time < p.validation:
		return Training
	case time < p.test:
		return Validating
	}
	return Predicting
}

// splitByTime trains on the oldest 60% of the labelled nodes and tests on the
// newest 20%. Nodes of one time stay together. Every node, labelled or not,
// gets the stage of its time.
func (g *Graph) splitByTime(f *field, o *Options) (*periods, error) {
	p := &periods{kind: KindNumber}
	times, err := p.readTimes(f)
	if err != nil {
		return nil, err
	}
	var sorted []float64
	for node, label := range g.Labels {
		if label != Unlabelled || len(g.Classes) == 0 {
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
		return nil, fault.Inputf("--time-column %q: the labelled nodes of %s have %d distinct time(s), and a split needs three",
			f.name, f.sheet.Path, len(cuts)+1)
	}
	first := nearest(cuts[:len(cuts)-1], trainShare*float64(len(sorted)))
	second := first + 1 + nearest(cuts[first+1:], (trainShare+validationShare)*float64(len(sorted)))
	lastTraining, lastValidating := sorted[cuts[first]-1], sorted[cuts[second]-1]
	p.validation, p.test = sorted[cuts[first]], sorted[cuts[second]]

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
	return p, nil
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

// holdsDates reports whether most cells that are not missing are dates.
func holdsDates(cells []string) bool {
	sample := samplePresent(cells)
	count := len(sample)
	return count > 0 && 2*len(slices.DeleteFunc(sample, table.IsDate)) <= count
}

// readTimes takes dates or numbers, whichever most cells are, and notes which.
func (p *periods) readTimes(f *field) ([]float64, error) {
	cells := f.cells(nil)
	if holdsDates(cells) {
		p.kind = KindDate
	}
	c := coder{Column: &Column{Kind: p.kind}, notation: f.sheet.Notation}
	c.findOrder(cells)
	p.order = c.order
	times := make([]float64, len(cells))
	for node, cell := range cells {
		var err error
		if times[node], err = c.number(cell); err != nil {
			return nil, f.errorf(node, "%v", err)
		}
		if math.IsNaN(times[node]) {
			return nil, f.errorf(node, "is a missing time; a split by time needs one for every node")
		}
	}
	return times, nil
}
