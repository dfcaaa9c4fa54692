package dataset

// A model of format 1 that was trained with --time-column has no Timing. Its edges ran both ways, and only those
// from a later period of the split than both their ends were left out. It gives its run's answers on that graph.

// predictsByPeriods reports whether the time column is given again for such a model.
func (o *Options) predictsByPeriods() bool {
	e := o.Encoding
	return e != nil && e.Time == nil && e.SplitColumn == "" && o.TimeColumn != "" && isNamed(o.TimeColumn, e.Unused)
}

// periods holds the times of the first validation node and of the first test node.
type periods struct{ validation, test float64 }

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

// weighForPeriods knows only the names that such a model's training did.
func weighForPeriods(name string) timeEvidence {
	if isNamed(name, []string{"time", "timestamp", "ts", "date", "datetime", "year", "createdAt"}) {
		return namedAsTimes
	}
	return noEvidence
}

func (t *timeline) connectByPeriods(g *Graph, edges Edges, times []float64, o *Options) (late int, err error) {
	o.warnf("the model was not trained as of each node's time, so nodes see later ones; train it again with --time-column")
	var kept Edges
	for edge, source := range edges.Sources {
		target := edges.Targets[edge]
		if times != nil && t.periods.stageOf(times[edge]) > max(g.Stages[source], g.Stages[target]) {
			continue
		}
		kept.add(source, target)
		if edges.Weights != nil {
			kept.Weights = append(kept.Weights, edges.Weights[edge])
		}
	}
	return len(edges.Sources) - len(kept.Sources), g.connect(len(g.IDs), kept)
}
