package tables

import (
	"cmp"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// timeline is the nodes' times, and what the edges' times are measured against.
type timeline struct {
	columns.Timing                 // of these tables
	trained        *columns.Timing // nil unless a model with times predicts
	field          *columns.Field
	times          []float64
	span           timeSpan
	spelt          spellings
	periods        *periods // only for a model that predictsByPeriods
}

// AdoptTiming makes prediction follow the model's times without any flag.
func (o *Options) AdoptTiming() {
	if trained := o.Encoding.Timing(); trained != nil {
		o.TimeColumn = cmp.Or(o.TimeColumn, trained.Nodes.Name)
		o.Directed = trained.Directed
	}
}

// CheckTimed refuses a graph in which a model would see later nodes for want of their times.
func CheckTimed(g *loading.Graph, o *Options) error {
	if o.TimeColumn == "" || g.Times != nil || len(g.Adjacency.Sources) == 0 || o.predictsByPeriods() {
		return nil
	}
	return fault.Inputf("%s has no column %q with the nodes' times, so nodes would see their future; "+
		"give a table of nodes that has it, or name it with --time-column", cmp.Or(o.Nodes, o.Edges, g.Name), o.TimeColumn)
}

// readTimes reads the nodes' times, and splits the nodes by them.
func (r *tableReader) readTimes() (err error) {
	if r.timeline, err = readTimeline(r.graph, r.roles.time, r.options); err != nil {
		return err
	}
	return r.readSplit()
}

// readTimeline takes dates or numbers, whichever most cells are. Nodes without a row have no time.
func readTimeline(g *loading.Graph, f *columns.Field, o *Options) (*timeline, error) {
	cells := f.Cells(nil)
	t := &timeline{Timing: columns.Timing{Kind: columns.KindNumber, Directed: o.Directed}, trained: o.Encoding.Timing(), field: f}
	if columns.Most(columns.SamplePresent(cells), table.IsDate) {
		t.Kind = columns.KindDate
	}
	var trained *columns.TimeColumn
	if t.trained != nil {
		trained = &t.trained.Nodes
		if t.Kind != t.trained.Kind {
			return nil, fault.Inputf("%s column %q holds a %s, but the model's times were each a %s; write them as in training",
				f.Sheet.Path, f.Name, t.Kind, t.trained.Kind)
		}
	}
	reader := newTimeReader(t.Kind, f.Sheet.Notation, cells, cmp.Or(trained, &columns.TimeColumn{}).DateOrder)
	t.times = make([]float64, len(g.IDs))
	for node := range t.times {
		if f.Row(node) < 0 {
			t.times[node] = always
			continue
		}
		at, err := reader.read(cells[node])
		if err != nil {
			return nil, f.Errorf(node, "%v", err)
		}
		if math.IsNaN(at.time) {
			return nil, f.Errorf(node, "is a missing time; without one, what the %s may see is unknown", o.Noun())
		}
		t.times[node] = at.time
		t.spelt.note(at)
	}
	t.span = spanOf(t.times)
	t.Nodes = columns.TimeColumn{Name: f.Name, DateOrder: string(reader.order)}
	t.Nodes.ByDay = t.Kind == columns.KindDate && t.spelt.byDay(trained)
	if o.predictsByPeriods() {
		return t, nil
	}
	g.Times, g.Encoding.Time = t.times, &t.Timing
	if t.spelt.offset && t.spelt.zoneless {
		return nil, fault.Inputf("%s column %q: some times have a zone such as +02:00 and some have none, "+
			"so their order is unknown; give all a zone, or none", f.Sheet.Path, f.Name)
	}
	return t, t.checkOneUnit()
}

// grain is that of the nodes' times.
func (t *timeline) grain() grain {
	switch {
	case !t.Nodes.ByDay:
		return instant
	case t.spelt.clock || t.spelt.days:
		return day
	}
	return month
}

// messages returns the directed edges that the rule leaves of a list, and how many of the list gave none.
// times has one for each edge, or is nil.
func (t *timeline) messages(edges arrays.Edges, times []float64) (kept arrays.Edges, unheard int) {
	count := len(edges.Sources)
	kept = arrays.Edges{Sources: make([]int32, 0, count), Targets: make([]int32, 0, count)}
	if edges.Weights != nil {
		kept.Weights = make([]float32, 0, count)
	}
	for edge, source := range edges.Sources {
		target, made := edges.Targets[edge], always
		if times != nil {
			made = times[edge]
		}
		forward := source == target || informs(t.times[source], made, t.times[target]) // loops are counted later
		backward := !t.Directed && source != target && informs(t.times[target], made, t.times[source])
		if forward {
			carry(&kept, &edges, edge, source, target)
		}
		if backward {
			carry(&kept, &edges, edge, target, source)
		}
		if !forward && !backward {
			unheard++
		}
	}
	return kept, unheard
}

// carry adds a message with the weight of one of the listed edges.
func carry(kept, listed *arrays.Edges, edge int, source, target int32) {
	kept.Add(source, target)
	if listed.Weights != nil {
		kept.Weights = append(kept.Weights, listed.Weights[edge])
	}
}

// warnOfLaterDates names the features that are dates after their node's own time. A due date is known in advance
// and a last visit is not, which only the user can tell apart.
func (t *timeline) warnOfLaterDates(fields []*columns.Field, encoded []columns.Column, o *Options) {
	for _, f := range fields {
		at := slices.IndexFunc(encoded, func(c columns.Column) bool { return c.Name == f.Name && c.Kind == columns.KindDate })
		if at < 0 || t.Kind != columns.KindDate {
			continue
		}
		cells, later := f.Cells(nil), 0
		reader := newTimeReader(columns.KindDate, f.Sheet.Notation, cells, encoded[at].DateOrder)
		for node, cell := range cells {
			if date, err := reader.read(cell); err == nil && date.time >= t.times[node]+microsPerDay {
				later++
			}
		}
		if later > 0 {
			o.Warnf("column %q is later than %q for %d %ss; unless it was known in advance, it carries the future: "+
				"leave it out with --ignore-columns", f.Name, t.Nodes.Name, later, o.Noun())
		}
	}
}
