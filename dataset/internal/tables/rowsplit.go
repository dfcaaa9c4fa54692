package tables

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/rowgraph"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// splitRows reads the rows' labels and times, and splits them as far as the table or the times say.
// All other labelled rows train until finishSplit.
func (r *rowReader) splitRows() (err error) {
	g, o, roles := r.graph, r.options, r.roles
	if err := r.readLabelColumn(); err != nil {
		return err
	}
	if roles.time != nil {
		if r.timeline, err = readTimeline(g, roles.time, o); err != nil {
			return err
		}
	}
	return r.splitLabelled()
}

// splitLabelled splits the rows once their labels and times are read.
func (r *rowReader) splitLabelled() (err error) {
	g, o, roles := r.graph, r.options, r.roles
	g.Splits = slices.Repeat([]graph.Split{graph.Train}, len(g.Labels))
	switch {
	case roles.split != nil:
		err = readSplit(g, roles.split, o)
	case roles.masks != nil:
		err = readMasks(g, roles.masks)
	case r.timeline != nil:
		err = splitByTime(g, r.timeline, o)
	}
	for row, label := range g.Labels {
		if label == graph.Unlabelled {
			g.Splits[row] = graph.NoSplit
		}
	}
	if err == nil && r.timeline != nil && g.Stages == nil && !o.Predicting {
		r.validateOnLatest()
		r.stageByTime()
	}
	return err
}

// validateOnLatest makes the latest training rows validate, if the split follows the times and has none that do.
func (r *rowReader) validateOnLatest() {
	g := r.graph
	if slices.Contains(g.Splits, graph.Validation) || !slices.Contains(g.Splits, graph.Train) || !g.SplitFollowsTimes() {
		return
	}
	times := g.TrainingTimes()
	slices.Sort(times)
	cut := times[int((1-loading.ValidationShare)*float64(len(times)))]
	cut = max(cut, math.Nextafter(times[0], math.Inf(1)))
	r.moveToValidation(func(row int) bool { return g.Times[row] >= cut })
}

func (r *rowReader) moveToValidation(moves func(row int) bool) {
	moved := 0
	for row, split := range r.graph.Splits {
		if split == graph.Train && moves(row) {
			r.graph.Splits[row] = graph.Validation
			moved++
		}
	}
	if moved > 0 && !r.options.Predicting {
		r.options.Notef("the split has no validation rows: %d training rows choose the epoch instead", moved)
	}
}

func (r *rowReader) stageByTime() {
	g := r.graph
	g.StageByTime()
	if !g.SplitFollowsTimes() {
		r.options.Warnf("the split of %s does not follow its times, so the model learns from rows that are later than those "+
			"it is scored on; to split by time, leave the split out with --ignore-columns", r.roles.sheet.Path)
	}
}

// finishSplit draws what the table left open. The draw depends on what a row says, and on no label or row number.
// So copies stay together, and prediction finds the training rows again in a table that has grown.
func (r *rowReader) finishSplit() {
	g, o, e := r.graph, r.options, r.table.Encoding
	given := r.roles.split != nil || r.roles.masks != nil
	if r.trained == nil && (r.timeline == nil || given) && !slices.Contains(g.Splits, graph.Validation) {
		e.Draws = new(o.SplitSeed)
	}
	if e.Draws == nil {
		return
	}
	draw := func(row int) float64 {
		return rowgraph.Uniform((r.table.Facts[row] ^ keyed.Key(*e.Draws).With(0)).With(1))
	}
	if given || g.Encoding.SplitColumn != "" {
		r.moveToValidation(func(row int) bool { return draw(row) < loading.ValidationShare })
		return
	}
	var sizes [graph.Test + 1]int
	for row, split := range g.Splits {
		switch place := draw(row); {
		case split != graph.Train || place < loading.TrainShare:
		case place < loading.TrainShare+loading.ValidationShare:
			g.Splits[row] = graph.Validation
		default:
			g.Splits[row] = graph.Test
		}
		sizes[g.Splits[row]]++
	}
	if !o.Predicting {
		o.Notef("the data has no split: %d rows train, %d validate and %d test, drawn with --split-seed %d; equal rows stay together",
			sizes[graph.Train], sizes[graph.Validation], sizes[graph.Test], o.SplitSeed)
	}
}
