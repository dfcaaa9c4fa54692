package loading

import (
	"cmp"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// Periods returns the first and the last time in each split.
func (g *Graph) Periods() (first, last [graph.Test + 1]float64) {
	for split := range first {
		first[split], last[split] = math.Inf(1), math.Inf(-1)
	}
	for row, split := range g.Splits {
		first[split], last[split] = min(first[split], g.Times[row]), max(last[split], g.Times[row])
	}
	return first, last
}

// SplitFollowsTimes reports whether no row is earlier than one of a split before its own.
func (g *Graph) SplitFollowsTimes() bool {
	first, last := g.Periods()
	return last[graph.Train] <= first[graph.Validation] && max(last[graph.Train], last[graph.Validation]) <= first[graph.Test]
}

// TrainingTimes returns those of the training nodes.
func (g *Graph) TrainingTimes() (times []float64) {
	for row, split := range g.Splits {
		if split == graph.Train {
			times = append(times, g.Times[row])
		}
	}
	return times
}

// TrainingSpan returns the length of the training period.
func (g *Graph) TrainingSpan() float64 { return SpanOf(g.TrainingTimes()) }

// SpanOf leaves out a twentieth of the times at each end, so that a few rows dated 1970 do not stretch it. It sorts them.
func SpanOf(times []float64) float64 {
	if len(times) == 0 {
		return 1
	}
	slices.Sort(times)
	last, outliers := len(times)-1, len(times)/20
	return cmp.Or(times[last-outliers]-times[outliers], times[last]-times[0], 1)
}

// StageByTime hides from training what is later than its last example, and likewise from validation.
func (g *Graph) StageByTime() {
	_, last := g.Periods()
	g.Stages = make([]graph.Stage, len(g.Times))
	for node, time := range g.Times {
		switch {
		case time <= last[graph.Train]:
		case time <= last[graph.Validation]:
			g.Stages[node] = graph.Validating
		default:
			g.Stages[node] = graph.Predicting
		}
	}
}
