package inference

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
)

// timeRole is what a date is to its row, as far as its name says.
type timeRole int

const (
	attribute timeRole = iota // a birthday, which is not when the row came to be
	deadline                  // lies ahead, so it dates nothing
	change                    // something happened to the row later
	someDate
	beginning // such as signup or start
	ownTime   // date, created_at, or order_date in orders
)

var (
	attributeWords = vocabularyOf(`birth birthday birthdate dob born founded established built release released manufactured
		incorporated anniversary premiere`)
	deadlineWords = vocabularyOf(`due limit required deadline expire expired expiry expiration estimated expected scheduled planned
		promised exp until thru commit maturity renewal next`)
	changeWords = vocabularyOf(`update updated modified changed edit edited last latest closed close shipped ship shipping delivered
		delivery end ended stop finish finished completed completion resolved resolution cancelled canceled cancellation deleted removed
		returned return refunded refund approved paid receipt received death died dod terminated termination churn churned answer answered
		read seen exit left checkout dropoff discharge discharged to out load loaded etl synced extracted ingested imported`)
	beginningWords = vocabularyOf(`signup sign registered registration joined join opened open start started begin placed purchase purchased
		hire hired since first from posted published sent submitted issued pickup admitted admission enrolled booked booking added`)
	creationWords = vocabularyOf("created create creation inserted occurred event transaction txn prediction reference ref observation")
	// plainWords say that a column is a time, but not of what.
	plainWords = vocabularyOf(`date dat time timestamp stamp tstamp datetime dt ts t at on utc gmt local unix unixtime epoch ms of as
		asof cutoff snapshot`)
	// counterWords name times even if they count from a start of their own.
	counterWords = vocabularyOf("timestamp ts step timestep tick")
	periodWords  = vocabularyOf("year season")

	gluedTime = regexp.MustCompile(`^(\pL{3,}?)(date|time|timestamp|datetime|at)$`)
	withYear  = regexp.MustCompile(`^[\pL\d ,./:+-]{0,24}(19|20)\d\d([\pL\d ,./:+-]{0,24})$`)
)

// timeWords returns those of the name that say which time it is: ship for l_shipdate.
func (c *column) timeWords() (words []string) {
	for _, word := range c.words {
		if glued := gluedTime.FindStringSubmatch(word); glued != nil && !plainWords.has(word) && !changeWords.has(word) {
			word = glued[1]
		}
		if !plainWords.has(word) && !periodWords.has(word) && keyMarks[word] != likeKey {
			words = append(words, word)
		}
	}
	return words
}

func (c *column) timeRole() timeRole {
	const sameStem = 4 // letters, as in shipped and shipments
	words, noun := c.timeWords(), last(c.table.noun)
	namesOwn := func(word string) bool {
		return root(word) == root(noun) || len(word) >= sameStem && strings.HasPrefix(noun, word[:sameStem]) ||
			word == "paid" && strings.HasPrefix(noun, "pay")
	}
	// In order_delivered_date, the table's name is only a prefix.
	others := slices.DeleteFunc(slices.Clone(words), namesOwn)
	switch {
	case attributeWords.hasAny(others):
		return attribute
	case deadlineWords.hasAny(others):
		return deadline
	case changeWords.hasAny(others):
		return change
	case len(others) == 0, len(others) == 1 && creationWords.has(others[0]):
		return ownTime
	case beginningWords.hasAny(others), creationWords.hasAny(others):
		return beginning
	}
	return someDate
}

// namedAsTime reports whether the name of a column of numbers, or of text that is no date, says that it holds times.
func (c *column) namedAsTime() bool {
	return c.mark == unmarked && (tables.NamesMoment(c.Name) || len(c.timeWords()) < len(c.words) && c.timeRole() == ownTime) ||
		c.mark == likeKey && len(c.stem) > 0 && plainWords.has(last(c.stem))
}

// stamped reports whether a column has dates as numbers: seconds from 1970, 20240131, or with years, 2024.
func (c *column) stamped(years bool) bool {
	const longerThanYears = len("202401")
	sample := slices.DeleteFunc(slices.Clone(c.sample), tables.IsEmptyKey)
	if len(sample) == 0 || slices.ContainsFunc(tables.ReadDates(sample), math.IsNaN) {
		return false
	}
	if len(columns.PlainSpelling(sample[0])) < longerThanYears {
		return years && periodWords.has(last(c.words))
	}
	return c.namedAsTime() || c.mark == unmarked && len(c.words) == 1 && c.timeRole() != someDate && len(sample[0]) >= len("20240131")
}

// saysDate reports whether a name ends in date, which a spreadsheet may have written as a count of days.
func (c *column) saysDate() bool {
	return c.mark == unmarked && table.IsNamed(last(c.words), []string{"date", "dt", "datetime"})
}

func (c *column) numeric() bool {
	return columns.Most(c.sample, func(cell string) bool {
		_, ok := table.Plain(cell)
		return ok
	})
}

// counts reports whether a column may have times that count from a start of their own.
func (c *column) counts() bool {
	recurs := slices.Index(c.words, "of") > 0 && c.words[0] != "as" // hour_of_day
	return c.numeric() && c.namedAsTime() && !recurs && (c.distinct > 2 || c.asksAsOf())
}

// asksAsOf reports whether a column is named as the time at which its rows are asked about, and as nothing else.
func (c *column) asksAsOf() bool {
	return len(c.table.links) > 0 && plainWords.hasAny(c.words) && c.table.labelled &&
		!slices.ContainsFunc(c.timeWords(), func(word string) bool { return !tables.NamesMoment(word) })
}

func (t *draft) dated() bool { return t.time != nil || len(t.timeFrom) > 0 }

// proposeTimes finds each table's time, and leaves out the dates that come after it.
func (p *Proposal) proposeTimes() {
	dates := map[*draft][]*column{}
	for _, t := range p.used() {
		dates[t] = slices.DeleteFunc(t.free(), func(c *column) bool { return !c.dates && !c.stamped(false) })
		p.chooseTime(t, dates[t])
	}
	p.proposeNumberedTimes(dates)
	p.leaveOutKeysToLatest()
	for grown := true; grown; {
		grown = false
		for _, t := range p.used() {
			grown = p.inheritTime(t) || grown
		}
	}
	anyDated := slices.ContainsFunc(p.used(), (*draft).dated)
	for _, t := range p.used() {
		p.doubtUnreadTimes(t, anyDated)
		for _, c := range dates[t] {
			if c != t.time {
				c.leaveOutIfLater(anyDated)
			}
		}
		for _, c := range t.free() {
			counted := c.numeric() && c.namedAsTime() && (c.saysDate() || t.time != nil && t.time.numeric())
			if role := c.timeRole(); counted && !slices.Contains(dates[t], c) && (role == deadline || role == change) {
				c.leaveOut(namedLater + keepRemedy)
			}
		}
	}
}

func (t *draft) timeIsGiven() bool { return t.given[timeField] || len(t.timeFrom) > 0 }

// chooseTime takes the date whose name says most surely that it is the row's own.
func (p *Proposal) chooseTime(t *draft, dates []*column) {
	if t.timeIsGiven() {
		return
	}
	// A row that nothing names is an event, which is better dated too late than not at all.
	event := !p.isNamed(t) && !t.labelled && len(t.links) > 0
	var best []*column
	for _, c := range dates {
		role, rows := c.timeRole(), c.Sheet.Rows()
		switch {
		case role < change, role == change && (!event || c.distinct < 3 || 10*c.filled < 9*rows):
		case 2*c.filled < rows, !event && role != ownTime && 10*c.filled < 9*rows:
		case best == nil || role > best[0].timeRole():
			best = []*column{c}
		case role == best[0].timeRole():
			best = append(best, c)
		}
	}
	if len(best) == 0 || len(best) > 1 && best[0].timeRole() == change && t.holdsParts() && p.hasDatedParent(t) {
		return
	}
	// An event's own date may be the one that is not named as a beginning: visit_date beside signup_date.
	if best[0].timeRole() == beginning {
		best = append(best, slices.DeleteFunc(slices.Clone(dates), func(c *column) bool {
			return c.timeRole() != someDate || 10*c.filled < 9*c.Sheet.Rows()
		})...)
	}
	// Of two spellings of one moment, such as a date and a timestamp, the later is safe.
	t.time = best[0]
	for _, c := range best[1:] {
		if shareLater(c, t.time, 0) > shareLater(t.time, c, 0) {
			t.time = c
		}
	}
	if slices.ContainsFunc(best, func(c *column) bool { return max(shareLater(t.time, c, day), shareLater(c, t.time, day)) > fewRows }) {
		t.doubts = append(t.doubts, doubt{field: timeField, question: "each row's time may be any of " + listColumns(best)})
	}
}

func (p *Proposal) hasDatedParent(t *draft) bool {
	return slices.ContainsFunc(t.links, func(l link) bool {
		return l.to != t && slices.ContainsFunc(l.to.columns, func(c *column) bool { return c.dates && c.timeRole() >= someDate })
	})
}

func listColumns(all []*column) string {
	var names []string
	for _, c := range all {
		names = append(names, c.Name)
	}
	return table.ListNames(names)
}

const (
	day = 24 * 60 * 60 * 1e6 // microseconds
	// fewRows is the share that may be slips of the pen.
	fewRows = 0.02
)

// shareLater returns the share of the rows with both dates in which one is more than a margin after the other.
func shareLater(c, than *column, margin float64) float64 {
	return laterAmong(c, margin, func(row int) string { return than.Cell(row) })
}

// laterAmong is shareLater for any date of a row. It samples the rows that have c.
func laterAmong(c *column, margin float64, than func(row int) string) float64 {
	var own, others []string
	stride, filled := c.filled/columns.KindSample+1, 0
	for row := range c.Sheet.Rows() {
		if table.Missing(c.Cell(row)) {
			continue
		}
		if filled++; filled%stride == 0 {
			own, others = append(own, c.Cell(row)), append(others, than(row))
		}
	}
	return laterCells(own, others, margin)
}

// laterCells is shareLater for two lists of dates.
func laterCells(own, others []string, margin float64) float64 {
	later, both, limits := 0, 0, tables.ReadDates(others)
	for i, date := range tables.ReadDates(own) {
		if !math.IsNaN(date + limits[i]) {
			both++
		}
		if date > limits[i]+margin {
			later++
		}
	}
	return float64(later) / float64(max(both, 1))
}

const (
	namedLater = "it is named like a later date, which tells the future"
	keepRemedy = `; "keep" in --schema says that it is known beforehand`
)

// leaveOutIfLater keeps a date from becoming a feature, unless it is past when its row is first known.
func (c *column) leaveOutIfLater(anyDated bool) {
	switch t, role := c.table, c.timeRole(); {
	case t.time != nil && shareLater(c, t.time, 0) > fewRows:
		c.leaveOut("it is later than %q, so it tells the future"+keepRemedy, t.time.Name)
	case t.time != nil && role != change, role == attribute:
	case t.time != nil && t.time.timeRole() == change:
	case role <= change:
		c.leaveOut(namedLater + keepRemedy)
	case anyDated && !t.given[timeField]:
		c.leaveOut("it does not date the row, and may lie in the future" + keepRemedy)
	}
}

// proposeNumberedTimes dates events by their year beside tables with dates. Where no table has dates, it takes numbers
// such as step, if their name leaves no doubt, several tables share it, or the labels are as of one.
func (p *Proposal) proposeNumberedTimes(dates map[*draft][]*column) {
	used := p.used()
	calendar := slices.ContainsFunc(used, func(t *draft) bool { return t.time != nil && (t.time.dates || t.time.stamped(false)) })
	counters := map[*draft][]*column{}
	for _, t := range used {
		counters[t] = slices.DeleteFunc(t.free(), func(c *column) bool {
			return slices.Contains(dates[t], c) || !c.counts() && !c.stamped(true) || c.timeRole() <= change
		})
	}
	sure := func(c *column) bool {
		return counterWords.has(last(c.words)) || slices.ContainsFunc(used, func(other *draft) bool {
			shared := slices.ContainsFunc(counters[other], c.sameName) || other.time != nil && c.sameName(other.time)
			many := c.distinct > handful || c.stamped(true)
			return other != c.table && (shared && many || c.asksAsOf() && len(counters[other]) > 0)
		})
	}
	if !calendar && !slices.ContainsFunc(used, func(t *draft) bool { return t.time != nil || slices.ContainsFunc(counters[t], sure) }) {
		return
	}
	for _, t := range used {
		found := counters[t]
		switch {
		case t.time != nil || t.timeIsGiven():
			continue
		case calendar: // the year of a film or a car is only one of its columns
			found = slices.DeleteFunc(found, func(c *column) bool {
				return !c.stamped(true) || c.timeRole() != ownTime || p.isNamed(t) || len(t.links) == 0 || p.hasEventParent(t)
			})
		case slices.ContainsFunc(found, sure):
			found = slices.DeleteFunc(slices.Clone(found), func(c *column) bool { return !sure(c) })
		}
		if len(found) > 0 {
			t.time = found[0]
		}
		if len(found) > 1 {
			t.doubts = append(t.doubts, doubt{field: timeField, question: "each row's time may be any of " + listColumns(found)})
		}
	}
}

// doubtUnreadTimes stops at a table that would be known too early only because its times are not written as the others are.
func (p *Proposal) doubtUnreadTimes(t *draft, anyDated bool) {
	if t.time != nil || t.given[timeField] || t.given[timeFromField] {
		return
	}
	for _, c := range t.free() {
		text := !c.numeric() && !c.dates && columns.Most(c.sample, withYear.MatchString)
		counter := anyDated && c.numeric() && (counterWords.has(last(c.words)) || c.saysDate()) && c.ignored == ""
		if c.namedAsTime() && c.timeRole() > change && (text || counter) {
			t.doubts = append(t.doubts, doubt{field: timeField, question: fmt.Sprintf(
				"column %q is named like a time, but %.60q cannot be read as one. If it is the rows' time, write it as 2024-01-31 or "+
					"2024-01-31 18:30:00; the table may also have none", c.Name, c.sample[0])})
			return
		}
	}
}
