package tables

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/fault"
)

var (
	delayPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]*)$`)
	delayUnits   = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "min": time.Minute, "h": time.Hour,
		"d": 24 * time.Hour, "w": 7 * 24 * time.Hour,
	}
)

// readDelay returns --label-delay in the unit of the times.
func (t *timeline) readDelay(text string) (float64, error) {
	match := delayPattern.FindStringSubmatch(text)
	if match == nil || match[2] != "" && delayUnits[match[2]] == 0 {
		return 0, fault.Inputf("--label-delay %q: give 0, or a number with one of the units ms, s, m, h, d and w, such as 30d; "+
			"where the times are numbers, a number in their unit", text)
	}
	number, err := strconv.ParseFloat(match[1], 64)
	if err != nil {
		return 0, fault.Inputf("--label-delay: %w", err)
	}
	unit, tick := delayUnits[match[2]], t.tick()
	switch {
	case number == 0, unit == 0 && t.Kind == columns.KindNumber:
		return number, nil
	case unit == 0:
		return 0, fault.Inputf("--label-delay %s: the times in %q are dates, so give it a unit, as in %[1]sd or %[1]sh", text, t.Nodes.Name)
	case tick == 0:
		return 0, fault.Inputf("--label-delay %s: the times in %q are numbers, from %s, and do not say their unit; "+
			"give the delay as a number in that unit", text, t.Nodes.Name, t.span)
	}
	return math.Ceil(number * float64(unit) / float64(tick)), nil
}

// checkSameDelay refuses a --label-delay that is not a trained model's, which is nil if that had none.
func checkSameDelay(text string, trained *float64, t *timeline) error {
	if text == "" {
		return nil
	}
	if trained == nil || t == nil {
		return fault.Inputf("--label-delay: the model was trained without it; leave the flag out")
	}
	if delay, err := t.readDelay(text); err != nil || delay != *trained {
		return cmp.Or(err, fault.Inputf("--label-delay %s: the model was trained with another delay; leave the flag out", text))
	}
	return nil
}

// tick returns the unit of dates, or of numbers that count from 1970. It is 0 for other numbers.
func (t *timeline) tick() time.Duration {
	if t.Kind == columns.KindDate {
		return time.Microsecond
	}
	return tickOf(t.span.first, t.span.last)
}

// tickOf returns the unit in which two numbers are both times from 1970, or 0.
func tickOf(first, last float64) time.Duration {
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
		if loading.InSeconds(first*unit.Seconds()) && loading.InSeconds(last*unit.Seconds()) {
			return unit
		}
	}
	return 0
}
