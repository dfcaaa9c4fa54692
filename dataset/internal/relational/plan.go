package relational

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
)

// halfLives are shares of the span. Of four years they are 3 days, 2 weeks, 10 weeks and a year.
var halfLives = []float64{0.002, 0.01, 0.05, 0.25}

// trend gives a mean of about the last 15 moments, between the recent one and that of all.
const trend = 0.125

func (b *builder) fitPlan() {
	b.plan = &columns.GraphPlan{}
	b.schema.Graph = b.plan
	if b.timed {
		times := b.Labelled.TrainingTimes()
		b.plan.Clock = b.schema.TimeKind == columns.KindDate && slices.ContainsFunc(times, history.HasClock)
	}
	b.plan.Span = b.span()
	if delay := b.schema.LabelDelay; delay != nil {
		labels := b.Labelled.FitLabelInputs()
		labels.Delay, labels.OnlyTraining = *delay, !b.Labelled.SplitFollowsTimes()
		labels.Span, labels.HalfLives, labels.Trend = b.plan.Span, halfLives, trend
		b.plan.Labels = labels
	}
	b.questions = b.onlyAsks()
	paths := b.findPaths()
	b.fitAges(paths)
	b.fitHistories(paths)
	b.fitRelations(paths)
}

// span is that of all rows up to the end of training, since the examples may all be of one day.
func (b *builder) span() float64 {
	times := slices.DeleteFunc(b.allTimes(), func(time float64) bool { return time > b.TrainingEnd })
	if len(times) == 0 {
		return 0
	}
	return loading.SpanOf(times)
}

func (b *builder) fitHistories(paths []columns.Path) {
	values := b.chooseValues(paths)
	for i, path := range paths {
		h := columns.PathHistory{Path: path, Values: values[i], Summary: history.Summary{Values: len(values[i])}}
		h.Labelled = b.plan.Labels != nil && b.schema.SourceOf(path) == b.Target
		s, many := &h.Summary, len(path.Keys) > 0
		s.Sums = many && path.Peers == nil && s.Values <= history.FewValues
		s.Contrasts = many && path.Peers == nil && path.Table == b.Target
		switch {
		case !b.dated(&path) || b.plan.Span == 0:
		case many && path.Peers == nil:
			s.Span, s.Ages, s.HalfLives, s.Trend = b.plan.Span, true, halfLives, trend
		default:
			s.Span, s.Ages, s.HalfLives = b.plan.Span, true, halfLives[2:3]
		}
		b.plan.Histories = append(b.plan.Histories, h)
	}
}

// fitRelations goes outwards from the examples. With times they hear the rows of all their paths directly, since
// the rows between are older and so cannot pass those on. That leaves little for further hops.
func (b *builder) fitRelations(paths []columns.Path) {
	hops := 4
	if b.timed {
		hops = 2
	}
	p := b.plan
	p.Types = []int{b.Target}
	for done := 0; hops > 0; hops-- {
		reached := p.Types[done:]
		done = len(p.Types)
		for _, table := range reached {
			candidates := b.steps(itself(table))
			if b.timed && table == b.Target {
				candidates = paths
			}
			for _, path := range candidates {
				if path.Peers != nil || b.timed && b.isBlank(&path) {
					continue
				}
				p.Relations = append(p.Relations, columns.Relation{To: table, Path: path})
				if source := b.schema.SourceOf(path); !slices.Contains(p.Types, source) {
					p.Types = append(p.Types, source)
				}
			}
		}
	}
}

// isBlank reports whether the rows of a path have no column, and no key but the one that leads back. Their number and
// their ages, which a history tells, are then all that there is to know.
func (b *builder) isBlank(path *columns.Path) bool {
	source := b.Tables[b.schema.SourceOf(*path)]
	keysBack := 0
	if path.Far == columns.NoKey {
		keysBack = min(len(path.Keys), 1)
	}
	return source.Features.Cols == 0 && len(source.Keys) <= keysBack
}

// report says what an example sees.
func (b *builder) report(o *loading.Options) {
	p, target := b.plan, b.schema.Target
	var names []string
	for i := range p.Histories {
		names = append(names, b.name(b.Target, &p.Histories[i].Path))
	}
	if len(names) > 0 {
		o.Notef("each row of %s sums up, in %d features, the rows of these paths:", target, p.HistoryWidth())
	}
	for _, name := range names {
		o.Notef("  %s", name)
	}
	switch {
	case p.Labels != nil:
		o.Notef("it also reads the labels of other rows of %s on them, once more than %s has passed", target, cmp.Or(o.LabelDelay, "0"))
	case b.timed && slices.ContainsFunc(p.Histories, func(h columns.PathHistory) bool { return h.Table == b.Target }):
		o.Notef("it reads no labels of earlier rows; --label-delay says when those are known")
	case !b.timed && p.Span > 0:
		o.Warnf("the rows of %s have no time, so each sees all rows of the dated tables; if its label was settled before "+
			"some of those, they carry the future: give it a column with the time at which it is to be answered", target)
	}
}

// warnOfMissingPast catches a table of only today's rows, where the model sums up the earlier ones of that table.
func (b *builder) warnOfMissingPast(o *loading.Options) {
	read := false
	for i := range b.plan.Histories {
		path := &b.plan.Histories[i].Path
		if path.Table != b.Target || len(path.Keys) == 0 {
			continue
		}
		if read = true; b.countSeeing(b.order, path, 1) > 0 {
			return
		}
	}
	if read && b.timed {
		o.Warnf("the model sums up earlier rows of %s, and none of these rows has one, so each is answered as a newcomer; "+
			"if there are earlier rows, keep them in the same table as those to be answered", b.schema.Target)
	}
}
