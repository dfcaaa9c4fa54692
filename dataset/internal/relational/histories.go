package relational

import (
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// describeExamples returns their features. When fitting, it also finds the histories' scale.
func (b *builder) describeExamples(ctx context.Context, fitting bool) (graph.Features, error) {
	own, clock := b.Tables[b.Target].Features, 0
	if b.plan.Clock {
		clock = history.ClockWidth
	}
	made := graph.Features{Rows: len(b.order), Cols: clock + b.plan.HistoryWidth()}
	if int64(made.Rows)*int64(made.Cols) > arrays.MaxValues {
		return made, arrays.ErrTooManyValues
	}
	made.Values = make([]float32, made.Rows*made.Cols)
	b.writeAges(&made, clock)
	surveys := b.surveys(clock + len(b.plan.Ages))
	spread.Each(ctx, len(surveys), func() func(int) {
		return func(index int) { b.sumUp(ctx, &surveys[index], &made) }
	})
	if fitting {
		b.fitScale(&made, clock)
	}
	for example := range made.Rows {
		_, features := made.Row(example)
		if b.plan.Clock {
			history.WriteClock(features, b.now(b.Target, int32(example)))
		}
		for i, centre := range b.plan.Centre {
			features[clock+i] = (features[clock+i] - centre) * b.plan.Scale[i]
		}
	}
	if own.Cols == 0 {
		return made, ctx.Err()
	}
	return graph.Beside(own, made, own.Sparse() && own.Cols > made.Cols), ctx.Err()
}

// survey is the work for one block of the examples' features.
type survey struct {
	summary *history.Summary
	trail   *trail
	find    func(entities []int32, example int32) []int32
	log     func() history.Log // of the trail's rows, without times
	// ownRows says that the examples have no times, and are rows of the trail.
	ownRows bool
	first   int // of its features
}

func (b *builder) surveys(first int) (surveys []survey) {
	var labels graph.Features
	var labelTimes []float64
	if inputs := b.plan.Labels; inputs != nil {
		var readable []bool
		labels, readable = b.Labelled.EncodeLabels(inputs)
		labelTimes = inputs.KnownAfter(b.Tables[b.Target].Times, readable)
	}
	for i := range b.plan.Histories {
		h := &b.plan.Histories[i]
		t := b.trailOf(&h.Path)
		s := survey{summary: &h.Summary, trail: t, find: b.entityFinder(&h.Path), ownRows: !b.timed && h.Table == b.Target, first: first}
		s.log = func() history.Log { return history.Log{Values: b.valuesOf(h, t)} }
		surveys = append(surveys, s)
		if h.Labelled {
			s.summary, s.trail, s.first = &b.plan.Labels.Summary, t.ofLabels(labelTimes), first+h.Summary.Width()
			s.log = func() history.Log { return history.Log{Values: labels, Sources: t.sources} }
			surveys = append(surveys, s)
		}
		first += b.plan.WidthOf(h)
	}
	return surveys
}

// valuesOf returns what a history sums up of each row. A parent's values are 0 for a row that cannot know it.
func (b *builder) valuesOf(h *columns.PathHistory, t *trail) graph.Features {
	table, width := b.Tables[h.Table], len(h.Values)
	values := graph.Features{Rows: table.Rows, Cols: width, Values: make([]float32, table.Rows*width)}
	for row := range int32(table.Rows) {
		_, out := values.Row(int(row))
		now := t.known[row]
		if !b.timed {
			now = b.end
		} else if h.Table == b.Target { // an example reads its own values too, for its contrasts
			now = b.timeOf(b.Target, row)
		}
		for i, v := range h.Values {
			if v.Key == columns.NoKey {
				out[i] = valueAt(&table.Features, row, v.Feature)
				continue
			}
			foreign := &table.Keys[v.Key]
			if parent := foreign.Rows[row]; parent != database.None && b.timeOf(foreign.To, parent) <= now {
				out[i] = valueAt(&b.Tables[foreign.To].Features, parent, v.Feature)
			}
		}
	}
	return values
}

func valueAt(matrix *graph.Features, row, feature int32) float32 {
	places, values := matrix.Row(int(row))
	if !matrix.Sparse() {
		return values[feature]
	}
	if at, found := slices.BinarySearch(places, feature); found {
		return values[at]
	}
	return 0
}

// sumUp gives each example the mean summary of its entities. It walks once along each entity's rows, however many ask.
func (b *builder) sumUp(ctx context.Context, s *survey, made *graph.Features) {
	entities, askers := make([]int32, 0, len(b.order)), make([]int32, 0, len(b.order))
	counts := make([]int, len(b.order))
	for _, example := range b.order {
		entities = s.find(entities, example)
		counts[example] = len(entities) - len(askers)
		for len(askers) < len(entities) {
			askers = append(askers, example)
		}
	}
	questions := history.NewIndex(entities, graph.Span(0, len(entities)))
	log := s.log()
	if !s.ownRows {
		log.Times = s.trail.known
	}
	walk, answer := s.summary.NewWalk(&log), make([]float32, s.summary.Width())
	for entity := int32(0); int(entity) < questions.Keys() && ctx.Err() == nil; entity++ {
		walk.Start(s.trail.index.Of(entity))
		for _, question := range questions.Of(entity) {
			example := askers[question]
			now := b.now(b.Target, example)
			walk.Advance(history.After(now))
			var own []float32
			if s.summary.Contrasts {
				_, own = log.Values.Row(int(example))
			}
			amongThem := s.ownRows && s.trail.entities[example] == entity && s.trail.known[example] != database.Never
			if amongThem {
				walk.Weigh(example, -1)
			}
			walk.Write(answer, now, own)
			if amongThem {
				walk.Weigh(example, 1)
			}
			_, features := made.Row(int(example))
			history.AddShare(features[s.first:], answer, counts[example])
		}
	}
}

// fitScale standardises the features from first on, over the training examples. One that never varies is switched
// off, as its weights would stay as they were drawn.
func (b *builder) fitScale(made *graph.Features, first int) {
	const leastDeviation = 0.1 // less is not magnified further
	width := made.Cols - first
	sums, squares := make([]float64, width), make([]float64, width)
	count := float64(max(len(b.training), 1))
	for _, example := range b.training {
		_, features := made.Row(int(example))
		for i, value := range features[first:] {
			sums[i] += float64(value)
			squares[i] += float64(value) * float64(value)
		}
	}
	p := b.plan
	p.Centre, p.Scale = make([]float32, width), make([]float32, width)
	for i := range width {
		mean, meanSquare := sums[i]/count, squares[i]/count
		variance := meanSquare - mean*mean
		if variance <= 1e-10*meanSquare {
			continue
		}
		p.Centre[i], p.Scale[i] = float32(mean), float32(1/max(math.Sqrt(variance), leastDeviation))
	}
}
