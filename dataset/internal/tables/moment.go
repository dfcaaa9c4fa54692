package tables

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// microsPerDay is the unit of dates: in whole microseconds, one moment is one number in every zone.
const microsPerDay = float64(24 * time.Hour / time.Microsecond)

// grain is how long a stretch of time a cell names.
type grain uint8

const (
	instant grain = iota
	day
	month
	year
)

// moment is a cell of a column of times.
type moment struct {
	time     float64 // the number, or microseconds from 1970 to the start of the date; NaN if missing
	grain    grain
	midnight bool // in its own zone
	zoned    bool
	offset   bool // its zone is not UTC
}

// knownAt returns from when on an edge's moment is surely past, for nodes whose times have the given grain.
// An edge that has only a date may be from the evening, so a node of that morning must not see it.
func (m moment) knownAt(nodes grain) float64 {
	switch {
	case m.grain <= nodes:
		return m.time
	case m.grain == day:
		return m.time + microsPerDay
	case m.grain == year:
		return float64(time.UnixMicro(int64(m.time)).UTC().AddDate(1, 0, 0).UnixMicro())
	}
	return float64(time.UnixMicro(int64(m.time)).UTC().AddDate(0, 1, 0).UnixMicro())
}

// timeReader reads the cells of one column of times.
type timeReader struct {
	kind     columns.Kind
	notation table.Notation
	order    table.DateOrder
}

// newTimeReader lets some of the column's cells overrule the order of dates that is otherwise expected.
func newTimeReader(kind columns.Kind, notation table.Notation, cells []string, expected string) timeReader {
	r := timeReader{kind: kind, notation: notation}
	if kind == columns.KindDate {
		r.order = cmp.Or(table.FindDateOrder(cells), table.DateOrder(expected))
	}
	return r
}

var (
	errNumberAmongDates = errors.New("is a number, but the nodes' times are dates")
	errDateAmongNumbers = errors.New("is a date, but the nodes' times are numbers")
)

// read returns an error that reads on from the quoted cell.
func (r timeReader) read(cell string) (moment, error) {
	if table.Missing(cell) {
		return moment{time: math.NaN()}, nil
	}
	if r.kind == columns.KindNumber {
		number, err := r.notation.Number(cell)
		if err != nil && table.IsDate(cell) {
			err = errDateAmongNumbers
		}
		return moment{time: number}, err
	}
	days, err := r.order.Days(cell)
	if err != nil {
		if _, isNumber := table.Plain(cell); isNumber {
			err = errNumberAmongDates
		}
		return moment{}, err
	}
	return describeDate(cell, days), nil
}

// describeDate adds what the spelling of a valid date says.
func describeDate(cell string, days float64) moment {
	whole := math.Floor(days)
	m := moment{time: whole*microsPerDay + math.Round((days-whole)*microsPerDay), midnight: days == whole}
	colon := strings.IndexByte(cell, ':')
	if colon < 0 {
		m.grain = day
		if len(cell) == len("2006-01") && cell[4] == '-' && strings.Count(cell, "-") == 1 {
			m.grain = month
		}
		return m
	}
	clock := cell[strings.LastIndexAny(cell[:colon], " T")+1:]
	if zone := strings.IndexAny(clock, "ZU+-"); zone >= 0 {
		m.zoned, m.offset = true, strings.ContainsAny(clock[zone:], "123456789")
		m.midnight = !strings.ContainsAny(clock[:zone], "123456789")
	}
	return m
}

// spellings says which kinds of moment a column has.
type spellings struct {
	present, missing int
	clock            bool // some time has a clock
	daytime          bool // and is no midnight
	days             bool // some time is a date without a clock
	zoneless, offset bool
}

func (s *spellings) note(m moment) {
	if math.IsNaN(m.time) {
		s.missing++
		return
	}
	s.add(spellings{
		present: 1, clock: m.grain == instant, daytime: !m.midnight, days: m.grain == day,
		zoneless: !m.zoned, offset: m.offset,
	})
}

func (s *spellings) add(other spellings) {
	s.present += other.present
	s.missing += other.missing
	s.clock = s.clock || other.clock
	s.daytime = s.daytime || other.daytime
	s.days = s.days || other.days
	s.zoneless = s.zoneless || other.zoneless
	s.offset = s.offset || other.offset
}

// byDay reports whether the column names days. Data frames write those as midnights; but a few midnights in a
// new table are moments if training's column, which may be nil, held moments.
func (s *spellings) byDay(trained *columns.TimeColumn) bool {
	return !s.daytime && (!s.clock || trained == nil || trained.ByDay)
}
