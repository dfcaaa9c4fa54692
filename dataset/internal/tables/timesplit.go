package tables

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// splitByTime trains on the oldest 60% of the labelled nodes and tests on the
// newest 20%. Nodes of one time stay together. Every node, labelled or not,
// gets the stage of its time.
func splitByTime(g *loading.Graph, t *timeline, o *Options) error {
	if o.Predicting && !o.predictsByPeriods() {
		return nil
	}
	f, times := t.field, t.times
	var sorted []float64
	for node, label := range g.Labels {
		if times[node] != always && (label != graph.Unlabelled || len(g.Classes) == 0) {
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
		return fault.Inputf("--time-column %q: the labelled %ss of %s have %d distinct time(s), and a split needs three",
			f.Name, o.Noun(), f.Sheet.Path, len(cuts)+1)
	}
	first := nearest(cuts[:len(cuts)-1], loading.TrainShare*float64(len(sorted)))
	second := first + 1 + nearest(cuts[first+1:], (loading.TrainShare+loading.ValidationShare)*float64(len(sorted)))
	lastTraining, lastValidating := sorted[cuts[first]-1], sorted[cuts[second]-1]
	if o.predictsByPeriods() {
		t.periods = &periods{validation: sorted[cuts[first]], test: sorted[cuts[second]]}
	}

	g.Splits, g.Stages = make([]graph.Split, len(times)), make([]graph.Stage, len(times))
	for node, time := range times {
		switch {
		case time <= lastTraining:
			g.Splits[node], g.Stages[node] = graph.Train, graph.Training
		case time <= lastValidating:
			g.Splits[node], g.Stages[node] = graph.Validation, graph.Validating
		default:
			g.Splits[node], g.Stages[node] = graph.Test, graph.Predicting
		}
	}
	o.Notef("split by time: training up to %s, validation up to %s, test after that",
		loading.FormatTime(lastTraining, t.Kind), loading.FormatTime(lastValidating, t.Kind))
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

// A model of format 1 that was trained with --time-column has no Timing. Its edges ran both ways, and only those
// from a later period of the split than both their ends were left out. It gives its run's answers on that graph.

// predictsByPeriods reports whether the time column is given again for such a model.
func (o *Options) predictsByPeriods() bool {
	e := o.Encoding
	return e != nil && e.Time == nil && e.SplitColumn == "" && o.TimeColumn != "" && table.IsNamed(o.TimeColumn, e.Unused)
}

// periods holds the times of the first validation node and of the first test node.
type periods struct{ validation, test float64 }

// stageOf takes a missing time, NaN, for the latest.
func (p *periods) stageOf(time float64) graph.Stage {
	switch {
	case time < p.validation:
		return graph.Training
	case time < p.test:
		return graph.Validating
	}
	return graph.Predicting
}

// weighForPeriods knows only the names that such a model's training did.
func weighForPeriods(name string) timeEvidence {
	if table.IsNamed(name, []string{"time", "timestamp", "ts", "date", "datetime", "year", "createdAt"}) {
		return namedAsTimes
	}
	return noEvidence
}

func (t *timeline) connectByPeriods(g *loading.Graph, edges arrays.Edges, times []float64, o *Options) (late int, err error) {
	o.Warnf("the model was not trained as of each node's time, so nodes see later ones; train it again with --time-column")
	var kept arrays.Edges
	for edge, source := range edges.Sources {
		target := edges.Targets[edge]
		if times == nil || t.periods.stageOf(times[edge]) <= max(g.Stages[source], g.Stages[target]) {
			carry(&kept, &edges, edge, source, target)
		}
	}
	return len(edges.Sources) - len(kept.Sources), g.Connect(len(g.IDs), kept)
}
