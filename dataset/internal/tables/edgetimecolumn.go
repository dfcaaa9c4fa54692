package tables

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// noColumn is the value of --edge-time-column for edges that have no time of their own.
const noColumn = "none"

// Words in the name of an edge's column.
var (
	timeWords = strings.Fields(`time timestamp stamp ts t tstamp date datetime dt when since at epoch unix unixtime
		created createdat creation occurred step timestep snapshot tick period year month week day hour`)
	// durationWords make a length of time, not a moment: travel_time.
	durationWords = strings.Fields(`duration elapsed travel wait response delay latency age length total watch dwell`)
	// measureWords name numbers that are no times, unless a word for time follows: rating, but not rating_time.
	measureWords = slices.Concat(
		slices.DeleteFunc(slices.Clone(amountWords), func(word string) bool { return unitWords[word] != "" || isAmong(word, timeWords) }),
		strings.Fields(`amt fee balance n num stars share ratio percent similarity probability prob confidence size bytes
			type kind label class category sign usd eur`))
)

func endsInTime(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && (isAmong(words[len(words)-1], timeWords) || unitWords[words[len(words)-1]] != "")
}

// timeEvidence is how much speaks for a column being the edges' times.
type timeEvidence int

const (
	noEvidence timeEvidence = iota
	couldBeTimes
	namedAsTimes
	writtenAsDates
)

// findTimeColumn follows the flag, the model, the name of the nodes' time, and then the evidence.
// It returns -1 for none, and asks when in doubt.
func (e *edgeTable) findTimeColumn(start *table.Block, t *timeline, o *Options) (int, error) {
	switch {
	case o.EdgeTimeColumn == noColumn:
		return -1, nil
	case o.EdgeTimeColumn != "":
		column, err := findColumn(e.Table, "--edge-time-column", o.EdgeTimeColumn)
		if err == nil && e.used(column) {
			err = fault.Inputf("--edge-time-column %q: that column has a role already", o.EdgeTimeColumn)
		}
		return column, err
	case t.trained != nil && t.trained.Edges.Name != "":
		if column := e.Find(t.trained.Edges.Name); column >= 0 && !e.used(column) {
			return column, nil
		}
		return -1, fault.Inputf("%s has no column %q, which held the edges' times in training, so nodes would see later edges; "+
			"add it, or name it with --edge-time-column", e.Path, t.trained.Edges.Name)
	}
	var candidates []string
	var evidence []timeEvidence
	for column, name := range e.Names {
		if e.used(column) || t.trained != nil && slices.Contains(t.trained.Timeless, name) {
			continue
		}
		if e.Headed && column == e.Find(o.TimeColumn) {
			return column, nil
		}
		if found := t.weigh(name, columns.SamplePresent(start.Column(column)), e.Notation); found != noEvidence {
			candidates, evidence = append(candidates, name), append(evidence, found)
		}
	}
	if len(candidates) == 0 {
		return -1, nil
	}
	// Numbers that merely could be times do not rival a column of dates.
	best := slices.Index(evidence, slices.Max(evidence))
	rivals := slices.Delete(slices.Clone(evidence), best, best+1)
	if evidence[best] == writtenAsDates {
		rivals = slices.DeleteFunc(rivals, func(other timeEvidence) bool { return other == couldBeTimes })
	}
	if evidence[best] > couldBeTimes && len(rivals) == 0 {
		return e.Find(candidates[best]), nil
	}
	return -1, fault.Inputf("%s: which column holds the edges' times? Name it with --edge-time-column, "+
		"or pass --edge-time-column %s if each edge is as old as its nodes; the candidates are %s",
		e.Path, noColumn, table.ListNames(candidates))
}

// datelike matches a clock, or a year beside a month, week or quarter, in spellings that Kerf does not read.
var datelike = regexp.MustCompile(`\d:\d\d|\b(19|20)\d\d([-/ ]?[WQ]\d|[01]\d[0-3]\dT|[-/.年]\d\d?\b)|` +
	`\b\pL{3,9}\.?,? (19|20)\d\d\b|(?i:(\b|\d)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[-/ ]?\d\d)`)

// weigh judges a column by its name and a sample of its cells.
func (t *timeline) weigh(name string, sample []string, notation table.Notation) timeEvidence {
	switch {
	case columns.Most(sample, table.IsDate):
		return writtenAsDates
	case t.periods != nil:
		return weighForPeriods(name)
	case table.NamesRowNumber(name) || table.NamesCode(name) && !hasWord(name, timeWords):
		return noEvidence
	}
	var numbers []float64
	dates := 0
	for _, cell := range sample {
		if number, err := notation.Number(cell); err == nil {
			numbers = append(numbers, number)
		} else if datelike.MatchString(cell) {
			dates++
		}
	}
	span := spanOf(numbers)
	measures := hasWord(name, durationWords) || hasWord(name, measureWords) && !endsInTime(name)
	meetsNodes := t.Kind == columns.KindNumber && span.low <= t.span.last && span.high >= t.span.first
	switch {
	case measures && span.stamped() && (meetsNodes || hasWord(name, timeWords)):
		return couldBeTimes
	case measures:
		return noEvidence
	case hasWord(name, timeWords):
		return namedAsTimes
	case 2*dates > len(sample), 2*len(numbers) > len(sample) && t.couldCount(numbers, span):
		return couldBeTimes
	}
	return noEvidence
}

// couldCount reports whether numbers could be times in some unit: they are large, or lie among the nodes' times,
// or are whole and too many to be marks or codes.
func (t *timeline) couldCount(numbers []float64, span timeSpan) bool {
	const fewValues, leastYear = 10, 1900
	amongNodes := t.Kind == columns.KindNumber && span.last >= t.span.first && span.last >= t.span.last/20
	whole := !slices.ContainsFunc(numbers, func(number float64) bool { return number != math.Trunc(number) })
	distinct := len(slices.Compact(slices.Sorted(slices.Values(numbers))))
	return span.low >= leastYear || amongNodes && (distinct > 1 || span.last > 1) || whole && distinct > fewValues
}
