package tables

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

const likeTheNodes = "write the edges' times like the nodes', or pass --edge-time-column " + noColumn + " if they are no times"

// edgeTimes reads the edges' own times.
type edgeTimes struct {
	column int
	reader timeReader
	nodes  *timeline
}

// timeList has, for each edge of a list, the time from which it is known.
type timeList struct {
	blocks [][]float64
	spelt  spellings
}

func (l *timeList) add(other timeList) {
	l.blocks = append(l.blocks, other.blocks...)
	l.spelt.add(other.spelt)
}

// all joins the blocks, so that a change to a time stays in the list.
func (l *timeList) all() []float64 {
	if len(l.blocks) != 1 {
		l.blocks = [][]float64{slices.Concat(l.blocks...)}
	}
	return l.blocks[0]
}

// findTimes sets e.times, if the edges have times of their own.
func (e *edgeTable) findTimes(t *timeline, o *Options) error {
	start, err := e.Peek()
	if err != nil {
		return err
	}
	column, err := e.findTimeColumn(start, t, o)
	if err != nil {
		return err
	}
	if column < 0 {
		t.Timeless = e.unusedNames()
		return nil
	}
	order := cmp.Or(cmp.Or(t.trained, &columns.Timing{}).Edges.DateOrder, t.Nodes.DateOrder)
	e.times = &edgeTimes{column: column, nodes: t, reader: newTimeReader(t.Kind, e.Notation, start.Column(column), order)}
	t.Edges = columns.TimeColumn{Name: e.Names[column], DateOrder: string(e.times.reader.order)}
	return nil
}

// readTime adds a row's time to the list of its block.
func (e *edgeTable) readTime(b *table.Block, row int, list *timeList) error {
	t := e.times
	cell := b.Cell(row, t.column)
	made, err := t.reader.read(cell)
	if err == nil && t.nodes.Kind == columns.KindNumber && t.nodes.periods == nil {
		err = t.nodes.span.checkUnit(made.time)
	}
	if err != nil {
		return e.Errorf(b.Line(row), "column %q: %.60q %v; %s", e.Names[t.column], cell, err, likeTheNodes)
	}
	if t.nodes.periods == nil {
		made.time = made.knownAt(t.nodes.grain())
	}
	if list.blocks == nil {
		list.blocks = [][]float64{make([]float64, 0, b.Rows())}
	}
	list.blocks[0] = append(list.blocks[0], made.time)
	list.spelt.note(made)
	return nil
}

// connect gives the graph its edges.
func (r *tableReader) connect(path string, edges arrays.Edges, tally *edgeTally) (err error) {
	if r.timeline == nil {
		return r.graph.Connect(len(r.graph.IDs), edges)
	}
	tally.onward = r.wantsOnward()
	tally.unheard, err = connectInTime(r.graph, r.timeline, path, edges, &tally.times, r.options)
	return err
}

// connectInTime gives g the messages that the edges carry as of each node's time, and returns how many edges carry none.
func connectInTime(g *loading.Graph, t *timeline, path string, edges arrays.Edges, list *timeList, o *Options) (unheard int, err error) {
	times := list.all()
	if t.periods != nil {
		return t.connectByPeriods(g, edges, times, o)
	}
	if t.Edges.Name != "" {
		if err := t.align(path, times, list.spelt, o); err != nil {
			return 0, err
		}
	}
	messages, unheard := t.messages(edges, times)
	listed := len(edges.Sources)
	const fewHeard = 0.05
	if float64(listed-unheard) < fewHeard*float64(listed) {
		o.Warnf("only %d of the %d edges in %s are known to a node at its own time; check that the times mean what they should, "+
			"or use a split column instead of --time-column to score every node as of today", listed-unheard, listed, path)
	}
	g.Directed = true
	return unheard, g.Connect(len(g.IDs), messages)
}

// align refuses times that cannot be compared with the nodes', and makes them comparable where it can.
func (t *timeline) align(path string, times []float64, spelt spellings, o *Options) error {
	if spelt.missing > 0 && spelt.present == 0 && !o.Predicting {
		return fault.Inputf("%s column %q is empty; %s", path, t.Edges.Name, likeTheNodes)
	}
	if spelt.missing > 0 {
		o.Warnf("%d edges in %s have no %q; they may be from any time, so no node sees them", spelt.missing, path, t.Edges.Name)
	}
	if t.Kind == columns.KindNumber {
		return t.checkUnits(path, times)
	}
	both := spelt
	if !t.Nodes.ByDay {
		both.add(t.spelt)
	}
	if both.offset && both.zoneless {
		return fault.Inputf("%s column %q and the nodes' %q: some times have a zone such as +02:00 and some have none, "+
			"so their order is unknown; give all a zone, or none", path, t.Edges.Name, t.Nodes.Name)
	}
	var trained *columns.TimeColumn
	if t.trained != nil {
		trained = &t.trained.Edges
	}
	t.Edges.ByDay = spelt.byDay(trained)
	if t.Edges.ByDay && spelt.clock && !t.Nodes.ByDay { // those without a clock were moved as they were read
		for edge := range times {
			times[edge] += microsPerDay
		}
	}
	return nil
}

// reportTimes says what the times did to the edges. spare says that some column has no role.
func (e *edgeTable) reportTimes(tally edgeTally, spare bool, o *Options) {
	switch {
	case tally.unheard == 0:
	case tally.onward:
		o.Notef("  %d of %d edges came after their nodes, and count for later nodes two hops away", tally.unheard, tally.rows)
	default:
		o.Notef("  left out %d of %d edges that no node knows of at its own time", tally.unheard, tally.rows)
	}
	if e.times == nil && spare && o.EdgeTimeColumn == "" && !o.Predicting {
		o.Notef("  each edge counts as old as its nodes; if it has a time of its own, name that with --edge-time-column")
	}
}
