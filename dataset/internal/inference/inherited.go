package inference

import (
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

var (
	calendarNouns = vocabularyOf("date day calendar time")
	// partNouns name rows that are written together with their parent, unlike its refunds or reviews.
	partNouns = vocabularyOf("item line lineitem orderline detail position product")
)

// isCalendar reports whether a table's rows are days, which the facts of a star schema name in place of a date.
func (t *draft) isCalendar() bool { return t.time != nil && calendarNouns.has(last(t.noun)) }

func (t *draft) holdsParts() bool { return partNouns.has(last(t.noun)) }

// isEvent reports whether a table's rows are things that happen, such as orders, rather than people or things.
func (t *draft) isEvent() bool {
	return t.dated() && !t.holdsPeople() &&
		(eventNouns.has(last(t.noun)) || slices.ContainsFunc(t.links, func(l link) bool { return l.to != t }))
}

func (p *Proposal) hasEventParent(t *draft) bool {
	return slices.ContainsFunc(t.links, func(l link) bool { return l.to != t && l.to.isEvent() })
}

// inheritTime dates a table without a time by its parents, since no row is older than those that it names. But people
// and things may change their keys, so only details do so: those that nothing names, and those named after the parent.
func (p *Proposal) inheritTime(t *draft) (grown bool) {
	if t.time != nil || t.given[timeField] || t.given[timeFromField] {
		return false
	}
	for _, l := range t.links {
		if !l.to.dated() || l.to.leadsTo(t) || slices.Contains(t.timeFrom, l.from) {
			continue
		}
		detail := len(t.noun) > 0 && len(l.to.noun) > 0 && strings.HasPrefix(root(t.noun...), root(l.to.noun...))
		fits := !p.isNamed(t) && !t.holdsPeople() || detail && l.to.isEvent()
		if t.labelled {
			fits = fits && l.to.isEvent() && l.from.filled == t.Rows()
		}
		if l.to.isCalendar() && l.from.timeRole() >= someDate && l.from.filled == t.Rows() {
			fits = true
		}
		if fits {
			t.timeFrom, grown = append(t.timeFrom, l.from), true
		}
	}
	return grown
}

// warnOfInheritedTimes names the tables whose proposed time is only the earliest that their rows can have.
func (p *Proposal) warnOfInheritedTimes(joined map[*draft]bool) {
	var early []string
	for _, t := range p.used() {
		byCalendar := slices.ContainsFunc(t.timeFrom, func(c *column) bool { return t.linkOf(c).to.isCalendar() })
		withParent := t.holdsParts() && p.hasEventParent(t)
		if joined[t] && len(t.timeFrom) > 0 && !t.labelled && !t.given[timeFromField] && !byCalendar && !withParent {
			early = append(early, t.Name)
		}
	}
	if early != nil && p.label.table.dated() {
		p.options.Warnf("the rows of %s have no time, and count as known once the rows that they name are. Any that were added "+
			"later, as a refund or a review is, leak the future; say \"time\", \"time_from\" or \"skip: true\" in --schema",
			table.ListNames(early))
	}
}

// leadsTo reports whether t is another table, or has its time from that one.
func (t *draft) leadsTo(other *draft) bool {
	return t == other || slices.ContainsFunc(t.timeFrom, func(c *column) bool { return t.linkOf(c).to.leadsTo(other) })
}

// checkTimeFrom refuses a file's keys that lead to no time.
func (p *Proposal) checkTimeFrom() error {
	for _, t := range p.used() {
		for _, c := range t.timeFrom {
			if to := t.linkOf(c).to; !to.dated() {
				return fault.Inputf("%s: %s has its time from %q, but %s has none; give that one a time, or empty %s",
					p.options.Schema, t.Name, c.Name, to.Name, timeFromField)
			}
		}
	}
	return nil
}
