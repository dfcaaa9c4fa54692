package tables

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// readInDatabase is read for a table among others, which may write their dates as numbers.
func (r timeReader) readInDatabase(cell string) (moment, error) {
	if r.kind != columns.KindDate {
		return r.read(cell)
	}
	number, isNumber := table.Plain(cell)
	switch {
	case isNumber && number == 0, strings.HasPrefix(cell, "0000-00-00"):
		return r.read("")
	case !isNumber:
		return r.read(cell)
	}
	if unit := tickOf(number, number); unit != 0 {
		micros := math.Round(number * float64(unit) / float64(time.Microsecond))
		return moment{time: micros, zoned: true, midnight: math.Mod(micros, microsPerDay) == 0}, nil
	}
	for layout, length := range map[string]grain{"2006": year, "200601": month, "20060102": day} {
		if date, err := time.Parse(layout, columns.PlainSpelling(cell)); err == nil && date.Year() >= 1800 && date.Year() < 2200 {
			return moment{time: float64(date.UnixMicro()), grain: length, midnight: true}, nil
		}
	}
	return moment{}, table.ErrNotDate
}

// ReadDates returns cells as microseconds from 1970. Those that are no dates, in words or in numbers, are NaN.
func ReadDates(cells []string) []float64 {
	reader, times := newTimeReader(columns.KindDate, table.Notation{}, cells, string(table.MonthFirst)), make([]float64, len(cells))
	for i, cell := range cells {
		at, err := reader.readInDatabase(cell)
		if times[i] = at.time; err != nil {
			times[i] = math.NaN()
		}
	}
	return times
}

// datedColumn is the moments of one table's rows.
type datedColumn struct {
	field   *columns.Field
	moments []moment
	spelt   spellings
	grain   grain // the shortest that the column can tell apart
}

// readTimes gives each table that has a time the one from which each of its rows is surely known.
func (r *databaseReader) readTimes() error {
	if r.trained == nil {
		r.encoding.TimeKind = r.findTimeKind()
	}
	own := make([]*datedColumn, len(r.tables))
	for i, t := range r.tables {
		if t.schema.Time.Name == "" {
			continue
		}
		var err error
		if own[i], err = r.readMoments(t); err != nil {
			return err
		}
	}
	// The rows to be answered set the clock: beside one of the morning, a row that has only that day is yet to come.
	clock := r.clockOf(r.db.Target, own)
	for i, t := range r.tables {
		if own[i] != nil {
			t.Times = own[i].knownAt(cmp.Or(clock, own[i]).grain)
		}
	}
	if err := r.checkComparable(own, clock); err != nil {
		return err
	}
	for _, t := range r.tables {
		r.inheritTimes(t)
	}
	if clock == nil {
		return nil
	}
	return r.adoptTargetTimes(clock)
}

// findTimeKind takes the times for dates if any table writes them so, or all as numbers that can only be dates.
func (r *databaseReader) findTimeKind() (kind columns.Kind) {
	for _, t := range r.tables {
		if t.schema.Time.Name == "" {
			continue
		}
		f := columns.Field{Sheet: t.sheet, Column: t.sheet.Find(t.schema.Time.Name)}
		sample := columns.SamplePresent(f.Cells(nil))
		if columns.Most(sample, table.IsDate) {
			return columns.KindDate
		}
		kind = cmp.Or(kind, columns.KindDate)
		if slices.ContainsFunc(ReadDates(slices.DeleteFunc(sample, IsEmptyKey)), math.IsNaN) {
			kind = columns.KindNumber
		}
	}
	return kind
}

func (r *databaseReader) readMoments(t *sourceTable) (*datedColumn, error) {
	f, err := t.claim(t.schema.Time.Name, "the rows' time")
	if err != nil {
		return nil, err
	}
	cells := f.Cells(nil)
	reader := newTimeReader(r.encoding.TimeKind, t.sheet.Notation, cells, cmp.Or(t.schema.Time.DateOrder, r.dateOrder()))
	c, errs := &datedColumn{field: f, moments: make([]moment, t.Rows), grain: year}, make([]error, t.Rows)
	spread.Over(t.Rows, 1<<12, func(first, end int) {
		for row := first; row < end; row++ {
			c.moments[row], errs[row] = reader.readInDatabase(cells[row])
		}
	})
	for row, at := range c.moments {
		if errs[row] != nil {
			return nil, f.Errorf(row, "%v; write the times of all tables alike, or name another time with --schema", errs[row])
		}
		if c.spelt.note(at); !math.IsNaN(at.time) {
			c.grain = min(c.grain, at.grain)
		}
	}
	var trained *columns.TimeColumn
	if r.trained != nil {
		trained = &t.schema.Time
	}
	byDay := r.encoding.TimeKind == columns.KindDate && c.spelt.byDay(trained)
	if byDay {
		c.grain = max(c.grain, day)
	}
	if r.trained == nil {
		t.schema.Time = columns.TimeColumn{Name: f.Name, DateOrder: string(reader.order), ByDay: byDay}
	}
	t.say(f.Name, "the time")
	if c.spelt.missing > 0 && t != r.target() {
		r.options.Warnf("%d rows of %s have no %q; they may be from any time, so no row sees them", c.spelt.missing, t.sheet.Path, f.Name)
	}
	return c, nil
}

// dateOrder returns that of the first table whose dates show one, for a table whose own do not.
func (r *databaseReader) dateOrder() string {
	for _, t := range r.tables {
		if name := t.schema.Time.Name; name != "" && t.sheet.Find(name) >= 0 {
			f := columns.Field{Sheet: t.sheet, Column: t.sheet.Find(name)}
			if order := table.FindDateOrder(columns.SamplePresent(f.Cells(nil))); order != "" {
				return string(order)
			}
		}
	}
	return ""
}

func (c *datedColumn) knownAt(clock grain) []float64 {
	times := make([]float64, len(c.moments))
	for row, at := range c.moments {
		at.grain = max(at.grain, c.grain)
		switch {
		case math.IsNaN(at.time):
			times[row] = database.Never
		case at.grain == c.grain && clock == c.grain:
			times[row] = at.time
		default:
			times[row] = at.knownAt(clock)
		}
	}
	return times
}

// clockOf returns the column that dates a table, itself or through its parents, or nil.
func (r *databaseReader) clockOf(place int, own []*datedColumn) *datedColumn {
	if own[place] != nil {
		return own[place]
	}
	for _, key := range r.tables[place].timeKeys() {
		if clock := r.clockOf(key.To, own); clock != nil {
			return clock
		}
	}
	return nil
}

func (t *sourceTable) timeKeys() []database.ForeignKey {
	return slices.DeleteFunc(slices.Clone(t.Keys), func(key database.ForeignKey) bool {
		return !slices.Contains(t.schema.TimeFrom, key.Column)
	})
}

// checkComparable refuses tables whose times cannot be put in one order.
func (r *databaseReader) checkComparable(own []*datedColumn, clock *datedColumn) error {
	var all spellings
	var clockSpan timeSpan
	if clock != nil {
		clockSpan = spanOf(slices.DeleteFunc(clock.knownAt(clock.grain), isNever))
	}
	for i, c := range own {
		if c == nil || c.grain != instant {
			continue
		}
		if all.add(c.spelt); all.offset && all.zoneless {
			return fault.Inputf("%s column %q: some times of the tables have a zone such as +02:00 and some have none, "+
				"so their order is unknown; give all a zone, or none", c.field.Sheet.Path, c.field.Name)
		}
		if r.encoding.TimeKind != columns.KindNumber || clock == nil || c == clock || r.trained != nil {
			continue
		}
		if span := spanOf(slices.DeleteFunc(slices.Clone(r.tables[i].Times), isNever)); clockSpan.clashesWith(span) {
			return fault.Inputf("%s column %q runs from %s, and %s column %q from %s, so they seem to be in different units; "+
				"write the times alike, or name another time with --schema",
				c.field.Sheet.Path, c.field.Name, span, clock.field.Sheet.Path, clock.field.Name, clockSpan)
		}
	}
	return nil
}

func isNever(time float64) bool { return time == database.Never }

// inheritTimes dates each row by the latest of its parents. One that has none, or misses one, may be from any time.
func (r *databaseReader) inheritTimes(t *sourceTable) {
	if t.Times != nil || len(t.schema.TimeFrom) == 0 {
		return
	}
	t.Times = slices.Repeat([]float64{always}, t.Rows)
	for _, key := range t.timeKeys() {
		parent, column := r.tables[key.To], t.sheet.Find(key.Column)
		r.inheritTimes(parent)
		for row, named := range key.Rows {
			if named != database.None {
				t.Times[row] = max(t.Times[row], parent.Times[named])
			} else if !IsEmptyKey(t.sheet.Cell(row, column)) {
				t.Times[row] = database.Never
			}
		}
	}
	undated := 0
	for row, time := range t.Times {
		if math.IsInf(time, 0) {
			t.Times[row] = database.Never
			undated++
		}
	}
	if undated > 0 && t != r.target() {
		r.options.Warnf("%d rows of %s get no time from their %s; they may be from any time, so no row sees them",
			undated, t.sheet.Path, table.ListNames(t.schema.TimeFrom))
	}
}

// adoptTargetTimes refuses a row to be answered that has no time, and gives the labels' reader its timeline.
func (r *databaseReader) adoptTargetTimes(clock *datedColumn) error {
	t, f := r.target(), clock.field
	problem := "is a missing time"
	if keys := t.timeKeys(); len(keys) > 0 {
		f = &columns.Field{Name: keys[0].Column, Sheet: t.sheet, Column: t.sheet.Find(keys[0].Column)}
		problem = fmt.Sprintf("names no row of %s that has a time", r.tables[keys[0].To].Name)
	}
	if row := slices.IndexFunc(t.Times, func(time float64) bool { return math.IsInf(time, 0) }); row >= 0 {
		return f.Errorf(row, "%s, so what the row may see is unknown; fix it, delete the row, or take the table's time away with --schema",
			problem)
	}
	// A split by time is told in the words of the column that has them.
	shown := *clock.field
	if clock.field.Sheet != t.sheet {
		shown.Rows = rowsOfClock(t, clock)
	}
	timing := columns.Timing{Kind: r.encoding.TimeKind, Nodes: columns.TimeColumn{Name: clock.field.Name}}
	r.labelled.timeline = &timeline{Timing: timing, field: &shown, times: t.Times, span: spanOf(t.Times)}
	return nil
}

// rowsOfClock returns, for each row of a table that inherits its time, a row of the clock's table with that time, or -1.
func rowsOfClock(t *sourceTable, clock *datedColumn) []int32 {
	byTime := map[float64]int32{}
	for row, time := range clock.knownAt(clock.grain) {
		byTime[time] = int32(row) + 1
	}
	rows := make([]int32, t.Rows)
	for row, time := range t.Times {
		rows[row] = byTime[time] - 1
	}
	return rows
}
