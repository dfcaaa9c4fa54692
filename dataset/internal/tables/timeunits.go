package tables

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Numbers do not say their unit, and edges in seconds would all seem older than nodes in milliseconds. These
// checks tell a clash by what the numbers look like.

// timeSpan is where a column's times lie. Low and high leave out a twentieth at each end.
type timeSpan struct {
	first, low, high, last float64
	count                  int
}

// spanOf passes over missing times. Low and high come from a sample.
func spanOf(times []float64) timeSpan {
	const sampled = 1000
	s := timeSpan{first: math.Inf(1), last: math.Inf(-1)}
	var sample []float64
	stride := len(times)/sampled + 1
	for _, time := range times {
		if math.IsNaN(time) || time == always {
			continue
		}
		if s.count%stride == 0 {
			sample = append(sample, time)
		}
		s.first, s.last = min(s.first, time), max(s.last, time)
		s.count++
	}
	if s.count > 0 {
		slices.Sort(sample)
		s.low, s.high = sample[len(sample)/20], sample[len(sample)-1-len(sample)/20]
	}
	return s
}

// leastStamp is below every date that is written as 20240131, or counted in seconds or less from 1970.
const leastStamp = 1e7

// stamped reports whether the times are such dates, rather than counted from a start of their own.
func (s timeSpan) stamped() bool { return s.count > 0 && s.first >= leastStamp && s.last < 10*s.first }

var errOtherUnit = errors.New("is not in the unit of the nodes' times")

// checkUnit refuses a time that cannot be in the span's unit. Its error reads on from the quoted cell.
func (s timeSpan) checkUnit(time float64) error {
	const apart = 50 // seconds from 1970 are 80 times 20240131
	if s.stamped() && (time < s.first/apart || time > s.last*apart) {
		return fmt.Errorf("%w, which run from %s", errOtherUnit, s)
	}
	return nil
}

func (s timeSpan) String() string { return fmt.Sprintf("%.14g to %.14g", s.first, s.last) }

// clashesWith reports whether the edges' times, as a whole, look like another unit than the nodes' in s.
func (s timeSpan) clashesWith(edges timeSpan) bool {
	const (
		fewEdges    = 20 // too few to say where edges lie
		leastFactor = 20 // between two units: a day has 24 hours
		thousandths = 500
	)
	switch {
	case edges.count == 0 || s.high <= 0:
		return false
	case edges.stamped() && edges.first > thousandths*s.last:
		return true
	case edges.count < fewEdges || edges.low == edges.high:
		return false
	}
	smaller := edges.high > 0 && s.high >= leastFactor*edges.high
	larger := edges.low >= leastFactor*s.high || edges.high >= thousandths*s.high
	otherStart := s.low-edges.high > 10*(s.high-s.low+edges.high-edges.low) // days from 1900 and from 1970
	return smaller || larger || otherStart
}

// unitWords maps the words in a column's name that say its unit.
var unitWords = map[string]string{
	"ns": "nanoseconds", "nanos": "nanoseconds", "micros": "microseconds", "ms": "milliseconds", "millis": "milliseconds",
	"s": "seconds", "sec": "seconds", "secs": "seconds", "second": "seconds", "seconds": "seconds",
	"minute": "minutes", "minutes": "minutes", "hour": "hours", "hours": "hours", "day": "days", "days": "days",
	"week": "weeks", "weeks": "weeks", "month": "months", "months": "months", "year": "years", "years": "years",
}

// unitOf returns "" for a name that says no unit.
func unitOf(name string) string {
	for _, word := range wordsOf(name) {
		if unit := unitWords[word]; unit != "" {
			return unit
		}
	}
	return ""
}

// checkUnits refuses edges whose times are numbers in another unit than the nodes'.
func (t *timeline) checkUnits(path string, times []float64) error {
	span := spanOf(times)
	ours, theirs := unitOf(t.Nodes.Name), unitOf(t.Edges.Name)
	named := ours != "" && theirs != "" && ours != theirs
	if !named && !t.span.clashesWith(span) {
		return nil
	}
	return fault.Inputf("%s column %q runs from %s, and the nodes' %q from %s, so they seem to be in different units; %s",
		path, t.Edges.Name, span, t.Nodes.Name, t.span, likeTheNodes)
}

// checkOneUnit refuses nodes whose times are partly seconds and partly milliseconds from 1970.
func (t *timeline) checkOneUnit() error {
	mixed := t.Kind == columns.KindNumber && loading.InSeconds(t.span.first) && loading.InSeconds(t.span.last/1000) &&
		!slices.ContainsFunc(t.times, func(time float64) bool {
			return time != always && !loading.InSeconds(time) && !loading.InSeconds(time/1000)
		})
	if mixed {
		return t.field.Errorf(slices.Index(t.times, t.span.last),
			"seems to be in milliseconds, and other rows in seconds; write all times in one unit")
	}
	return nil
}
