package dataset

import (
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// noColumn is the value of --edge-time-column for edges that have no time of their own.
const noColumn = "none"

// timeNames are the names under which numbers are taken for times. Dates are under any.
var timeNames = []string{"time", "timestamp", "ts", "date", "datetime", "year", "createdAt"}

// edgeTimes tells the edges that would carry the future into a split by time.
// A stage sees every edge between its nodes, so an edge that was made in a later
// period than both its ends must be left out.
type edgeTimes struct {
	column  int
	reader  coder
	periods *periods
	stages  []Stage // of the nodes
}

// findTimes sets e.times, if the edges have times of their own.
func (e *edgeTable) findTimes(p *periods, stages []Stage, o *Options) error {
	if o.EdgeTimeColumn == noColumn {
		return nil
	}
	start, err := e.Peek()
	if err != nil {
		return err
	}
	column, err := e.findTimeColumn(start, o)
	if err != nil || column < 0 {
		return err
	}
	e.times = &edgeTimes{column: column, periods: p, stages: stages}
	e.times.reader.Column, e.times.reader.notation = &Column{Kind: p.kind, DateOrder: string(p.order)}, e.Notation
	e.times.reader.findOrder(start.Column(column))
	return nil
}

// findTimeColumn follows the flag, then the name of the nodes' time, then what looks like times. It returns -1 for none.
func (e *edgeTable) findTimeColumn(start *table.Block, o *Options) (int, error) {
	if o.EdgeTimeColumn != "" {
		column, err := findColumn(e.Table, "--edge-time-column", o.EdgeTimeColumn)
		if err == nil && e.used(column) {
			err = fault.Inputf("--edge-time-column %q: that column has a role already", o.EdgeTimeColumn)
		}
		return column, err
	}
	if column := e.Find(o.TimeColumn); column >= 0 && e.Headed && !e.used(column) {
		return column, nil
	}
	var candidates []string
	for column, name := range e.Names {
		if !e.used(column) && (isNamed(name, timeNames) || holdsDates(start.Column(column))) {
			candidates = append(candidates, name)
		}
	}
	if len(candidates) > 1 {
		return 0, fault.Inputf("%s: which column says when an edge was made? Name it with --edge-time-column, or pass %q; the candidates are %s",
			e.Path, noColumn, listNames(candidates))
	}
	return e.Find(candidates...), nil
}

// late reports whether a row's edge was made after the periods of both its ends, and counts it in tally.
func (e *edgeTable) late(b *table.Block, row int, source, target int32, tally *edgeTally) (bool, error) {
	t := e.times
	cell := b.Cell(row, t.column)
	time, err := t.reader.number(cell)
	if err != nil {
		return false, e.Errorf(b.Line(row), "column %q: %.60q %v; write the edges' times like the nodes', or pass --edge-time-column %s",
			e.Names[t.column], cell, err, noColumn)
	}
	stage := t.periods.stageOf(time)
	if stage == Training {
		tally.early++
	}
	if stage <= max(t.stages[source], t.stages[target]) {
		return false, nil
	}
	tally.late++
	return true, nil
}
