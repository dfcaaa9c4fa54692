// Package drift tells a column that is broken from one that has only moved on. Its bounds are wide on purpose: amounts
// double, dates advance and batches differ, whereas a lost join or another unit changes a column out of recognition.
package drift

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Usual is how a column looked in training. A value of 0 stands for a cell that is empty, zero or of an unknown category.
type Usual struct {
	// Filled is the share of the values that are not 0. The rest describes only those.
	Filled float32 `json:"filled"`
	// Range has the 1st and the 99th percentile, and Sizes the 1st and the 50th of the absolute values.
	Range    [2]float32 `json:"range,omitzero"`
	Sizes    [2]float32 `json:"sizes,omitzero"`
	Positive float32    `json:"positive,omitzero"`
}

const (
	// unitFactor is just below the least that lies between two units.
	unitFactor = 8
	// surprise is the least n·KL(seen ‖ expected) that is not put down to chance, which then has odds below e^−12.
	surprise = 12
	// rare is the share of the values that may always be odd.
	rare = 0.01
	// strays is the share that may lie far outside. It is below a half, as a change of unit moves only one of two far clusters there.
	strays = 1.0 / 3
)

// Describe returns how some values look. Unless they are amounts, it only counts those that are filled.
func Describe(values []float64, amounts bool) Usual {
	filled := filledOf(values)
	u := Usual{Filled: round(shareOf(len(filled), len(values)))}
	if !amounts || len(filled) == 0 {
		return u
	}
	sizes := sizesOf(filled)
	u.Range = [2]float32{round(quantile(filled, rare)), round(quantile(filled, 1-rare))}
	u.Sizes = [2]float32{round(quantile(sizes, rare)), round(quantile(sizes, 0.5))}
	u.Positive = round(shareWhere(filled, isPositive))
	return u
}

// Rule says how a kind of column is judged and spoken of.
type Rule struct {
	// Empty is what a value of 0 means, such as "empty or 0".
	Empty string
	// Shrinks is by how much the sizes may fall, if by less than a change of unit.
	Shrinks float64
	// Format writes an amount. It is nil for plain numbers.
	Format func(float64) string
}

func (r Rule) format(amount float64) string {
	if r.Format != nil {
		return r.Format(amount)
	}
	return strconv.FormatFloat(float64(round(amount)), 'g', -1, 32)
}

// Compare returns how some values differ from the usual ones, in words that read on from the column's name, or "".
func (u Usual) Compare(values []float64, r Rule) string {
	filled := filledOf(values)
	now, then := shareOf(len(filled), len(values)), float64(u.Filled)
	halved, vanished := now < then/2 && then-now > 0.25, now < then/20
	turned := u.Sizes[1] > 0 && now-then > 0.8 // as a rare flag does that is inverted
	if (halved || vanished || turned) && unlikely(len(values), now, then) {
		return fmt.Sprintf("is %s in %.0f%% of the rows, against %.0f%% in training", r.Empty, 100*(1-now), 100*(1-then))
	}
	if u.Sizes[1] == 0 || len(filled) == 0 {
		return ""
	}
	outside := shareWhere(filled, u.isOutside)
	positive := shareWhere(filled, isPositive)
	flipped := math.Abs(positive-float64(u.Positive)) > 0.8 && unlikely(len(filled), positive, float64(u.Positive))
	if flipped || outside > strays && unlikely(len(filled), outside, rare) || u.rescaled(sizesOf(filled), r) {
		return fmt.Sprintf("lies between %s and %s, against %s in training",
			r.format(quantile(filled, rare)), r.format(quantile(filled, 1-rare)), u.span(r))
	}
	return ""
}

// CompareOne is Compare for a single value.
func (u Usual) CompareOne(value float64, r Rule) string {
	switch {
	case value == 0 && u.Filled > 1-rare/2:
		return fmt.Sprintf("is %s, which it hardly ever was in training", r.Empty)
	case value != 0 && u.Sizes[1] > 0 && u.isOutside(value):
		return fmt.Sprintf("is %s, against %s in training", r.format(value), u.span(r))
	}
	return ""
}

func (u Usual) span(r Rule) string {
	return r.format(float64(u.Range[0])) + " to " + r.format(float64(u.Range[1]))
}

// isOutside lets a year or a timestamp advance, however narrow its range was: a value must also be half as large again.
func (u Usual) isOutside(value float64) bool {
	low, high := float64(u.Range[0]), float64(u.Range[1])
	largest := max(math.Abs(low), math.Abs(high))
	margin := max(2*(high-low), largest/2)
	oneSign := low > 0 || high < 0
	return value < low-margin || value > high+margin || oneSign && unitFactor*math.Abs(value) < float64(u.Sizes[0])
}

// rescaled reports whether the median of some sorted sizes is that of another unit.
func (u Usual) rescaled(sizes []float64, r Rule) bool {
	usual, shrinks := float64(u.Sizes[1]), float64(unitFactor)
	if r.Shrinks > 0 {
		shrinks = r.Shrinks
	}
	median := quantile(sizes, 0.5)
	larger := shareWhere(sizes, func(size float64) bool { return size > usual })
	smaller := shareWhere(sizes, func(size float64) bool { return size < usual })
	// Values in two clusters can move their median far with little change, so it must hold for most of them.
	const most = 0.75
	moved := func(share float64) bool { return share > most && unlikely(len(sizes), share, 0.5) }
	return median > unitFactor*usual && moved(larger) || shrinks*median < usual && moved(smaller)
}

// unlikely is Chernoff's bound on seeing one share of so many draws where another is expected.
func unlikely(draws int, seen, expected float64) bool {
	term := func(p, q float64) float64 { return p * math.Log(max(p, math.SmallestNonzeroFloat64)/q) }
	expected = min(max(expected, 1e-4), 1-rare)
	return float64(draws)*(term(seen, expected)+term(1-seen, 1-expected)) > surprise
}

// filledOf returns the values other than 0, sorted.
func filledOf(values []float64) []float64 {
	filled := slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return value == 0 })
	slices.Sort(filled)
	return filled
}

func sizesOf(values []float64) []float64 {
	sizes := make([]float64, len(values))
	for i, value := range values {
		sizes[i] = math.Abs(value)
	}
	slices.Sort(sizes)
	return sizes
}

func quantile(sorted []float64, share float64) float64 {
	return sorted[int(math.Round(share*float64(len(sorted)-1)))]
}

func isPositive(value float64) bool { return value > 0 }

func shareOf(some, all int) float64 { return float64(some) / float64(max(all, 1)) }

func shareWhere(values []float64, holds func(float64) bool) float64 {
	count := 0
	for _, value := range values {
		if holds(value) {
			count++
		}
	}
	return shareOf(count, len(values))
}

// round keeps five digits, which is a day of a date, so that a model's file stays small.
func round(value float64) float32 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 5, 64), 64) // what was just written
	return float32(min(max(rounded, -math.MaxFloat32), math.MaxFloat32))
}
