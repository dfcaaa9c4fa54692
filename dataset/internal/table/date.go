package table

import (
	"errors"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder string

// The orders. With neither, only a date that fits one of them can be read.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

// Why a cell is not a usable date. Each reads on from the quoted cell.
var (
	ErrNotDate       = errors.New("is not a date like the others")
	ErrAmbiguousDate = errors.New("may have the day or the month first; write dates as 2024-01-31")
)

var (
	yearFirstDays = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2006-01"}
	spelledDays   = []string{"2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}
	dottedDays    = []string{"2.1.2006", "2.1.06"}
	orderedDays   = map[DateOrder][]string{
		DayFirst:   {"2/1/2006", "2-1-2006", "2/1/06"},
		MonthFirst: {"1/2/2006", "1-2-2006", "1/2/06"},
	}
	clocks = []string{
		"15:04:05", "15:04:05Z07:00", "15:04", "15:04:05Z07", "15:04:05Z0700", "15:04:05 Z0700", "15:04:05 Z07:00",
		"15:04:05 UTC", "15:04Z07:00", "3:04:05 PM", "3:04 PM",
	}
)

// IsDate reports whether a cell is a date in any order.
func IsDate(cell string) bool {
	_, err := DateOrder("").Days(cell)
	return err != ErrNotDate //nolint:errorlint // never wrapped
}

// Days returns the days from 1970 to a date, with the time of day as a fraction.
func (order DateOrder) Days(cell string) (float64, error) {
	if len(cell) < 6 || len(cell) > 48 || cell[len(cell)-1]-'0' > 9 && !strings.Contains(cell, ":") {
		return 0, ErrNotDate
	}
	day, fraction := cell, 0.0
	if colon := strings.IndexByte(cell, ':'); colon >= 0 {
		gap := strings.LastIndexAny(cell[:colon], " T")
		clock, ok := parseTime(cell[gap+1:], clocks)
		if gap < 0 || !ok {
			return 0, ErrNotDate
		}
		midnight := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)
		day, fraction = strings.TrimRight(cell[:gap], ", "), clock.Sub(midnight).Hours()/24
	}
	date, err := order.parseDay(day)
	return float64(date.Unix())/secondsPerDay + fraction, err
}

func (order DateOrder) parseDay(day string) (time.Time, error) {
	var layouts []string
	switch mark := strings.IndexAny(day, "-/. "); {
	case mark < 0:
		return time.Time{}, ErrNotDate
	case mark == 4 && day[0]-'0' <= 9:
		layouts = yearFirstDays
	case strings.ContainsFunc(day, func(r rune) bool { return r > '9' }):
		layouts = spelledDays
	case day[mark] == '.':
		layouts = dottedDays
	case order != "":
		layouts = orderedDays[order]
	default:
		byDay, dayFits := parseTime(day, orderedDays[DayFirst])
		byMonth, monthFits := parseTime(day, orderedDays[MonthFirst])
		if dayFits && monthFits && !byDay.Equal(byMonth) {
			return time.Time{}, ErrAmbiguousDate
		}
		if dayFits {
			return byDay, nil
		}
		layouts = orderedDays[MonthFirst]
	}
	if date, ok := parseTime(day, layouts); ok {
		return date, nil
	}
	return time.Time{}, ErrNotDate
}

func parseTime(text string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

// FindDateOrder returns the order of the first date that fits only one, or "".
func FindDateOrder(cells []string) DateOrder {
	for _, cell := range cells {
		if mark := strings.IndexAny(cell, "-/"); mark < 1 || mark > 2 {
			continue
		}
		_, notByDay := DayFirst.Days(cell)
		_, notByMonth := MonthFirst.Days(cell)
		if notByDay == nil && notByMonth != nil {
			return DayFirst
		} else if notByDay != nil && notByMonth == nil {
			return MonthFirst
		}
	}
	return ""
}
