package tables

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// checkEnds refuses ends that were taken for want of better, when another column has as good a claim.
func (s *edgeShape) checkEnds() error {
	if s.ends == byUser || s.rows < enoughRows || len(s.unused) == 0 {
		return nil
	}
	cause := s.moreEnds()
	if cause == "" && s.ends == byPlace {
		cause = cmp.Or(s.noEnd(&s.to, &s.from), s.noEnd(&s.from, &s.to), s.numbersRows(), s.namesThirdKind())
	}
	if cause == "" && !s.hasUsualEnds() {
		cause = s.describesSource()
	}
	mayBePeriod := s.source >= 2 && table.Fold(s.from.name) == "from"
	if cause == "" && mayBePeriod && s.from.mostly(isYearOrDate) && s.to.mostly(isYearOrDate) {
		cause = "they hold times"
	}
	if cause == "" {
		return nil
	}
	return fault.Inputf("%s: %q and %q would be the edges' ends, but %s. Name the two ends with --source-column and --target-column (%s)",
		s.Path, s.from.name, s.to.name, cause, describeColumns(s.Table))
}

// moreEnds finds the unused columns that are full of the same ids as the ends.
func (s *edgeShape) moreEnds() (cause string) {
	var names []string
	for i := range s.unused {
		if s.isAnotherEnd(&s.unused[i]) {
			names = append(names, s.unused[i].name)
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("the nodes' ids also fill %s, as in triples with the relation in the middle, or a row of neighbours. "+
		"If each of these makes an edge, save a row for each edge", table.ListNames(names))
}

func (s *edgeShape) isAnotherEnd(c *columnSample) bool {
	// Without a table of nodes, some of the column's ids may be at neither end.
	known, _ := c.share(s.isID)
	if c.distinct < 3 || known < 0.5 || s.listed && known < 0.9 || hasWord(c.name, amountWords) {
		return false
	}
	if !s.anonymous() && (namesSiblings(c.name, s.from.name) || namesSiblings(c.name, s.to.name)) {
		return true
	}
	// In user_id,friend_id,approved_by the role marks the end, unlike in step,sender,receiver.
	if s.ends != byPlace || namesRole(s.to.name) && s.from.repeats() && !hasWord(c.name, roleWords) {
		return false
	}
	if !c.whole || c.distinct > handful && 10*float64(len(s.ids.ids)) < c.high-c.low {
		return true
	}
	// Where ids are small numbers, any count or amount is one. It takes the range of an end, and one more sign:
	// a row for each node, ends whose own ranges are apart, or a second such column.
	likeAnEnd := func(c columnSample) bool {
		return c.distinct > handful && c.repeats() && (c.spansLike(&s.from) || c.spansLike(&s.to))
	}
	apart := s.from.whole && s.to.whole && s.from.low > s.to.high
	twice := slices.ContainsFunc(s.unused, func(other columnSample) bool { return other.name != c.name && likeAnEnd(other) })
	// If the source is only a row's key, the target and this column are the ends, and range alike.
	besideTarget := c.spansLike(&s.to) && (apart || !s.from.repeats() && !s.growsAsTree())
	return likeAnEnd(*c) && (besideTarget || twice)
}

// growsAsTree reports whether both ends range over the same numbers, and each source hangs from an earlier one.
func (s *edgeShape) growsAsTree() bool {
	if len(s.from.cells) != len(s.to.cells) || !s.to.spansLike(&s.from) {
		return false
	}
	for row, cell := range s.from.cells {
		child, _ := table.Plain(cell)
		if parent, _ := table.Plain(s.to.cells[row]); parent > child {
			return false
		}
	}
	return true
}

func isYearOrDate(cell string) bool {
	return len(cell) == 4 && columns.IsDigits(cell) && cell >= "1900" && cell < "2100" || table.IsDate(cell)
}

// noEnd says why an end looks like something that describes the edge.
func (s *edgeShape) noEnd(end, other *columnSample) (cause string) {
	isAmount := func(cell string) bool {
		value, ok := table.Plain(cell)
		return ok && value != math.Trunc(value) || table.IsDate(cell)
	}
	hasSpace := func(cell string) bool { return strings.Contains(cell, " ") }
	if s.listed && end.distinct > handful && end.mostly(s.isID) && !end.whole {
		return ""
	}
	if end.mostly(isAmount) && !other.mostly(isAmount) || namesAmount(end.name) {
		return fmt.Sprintf("%q holds amounts or times", end.name)
	}
	if !other.repeats() { // each leaf of a star comes once
		return ""
	}
	for i := range s.unused {
		c := &s.unused[i]
		if c.distinct < 2*end.distinct || !c.repeats() || hasWord(c.name, amountWords) || c.mostly(isAmount) {
			continue
		}
		likeIDs := table.NamesCode(c.name) || !c.mostly(isPlainNumber) && !c.mostly(hasSpace)
		if c.spansLike(other) && c.mostly(s.isID) || likeIDs && end.distinct <= handful {
			return fmt.Sprintf("%q has only %d values, like a relation or a category, and %q looks more like ids",
				end.name, end.distinct, c.name)
		}
	}
	return ""
}

// numbersRows says so if the source looks like the edges' own id, as in order_id,user_id,item_id.
func (s *edgeShape) numbersRows() (cause string) {
	next := &s.unused[0]
	if s.from.repeats() || !table.NamesCode(s.from.name) || namesRole(s.to.name) || !table.NamesCode(next.name) || !next.repeats() {
		return ""
	}
	return fmt.Sprintf("%q never repeats, so it may only number the edges between %q and %q", s.from.name, s.to.name, next.name)
}

// namesThirdKind says so if a third column has ids of its own, as in order_id,customer_id,product_id.
// One that only describes an end, as an item's category_id does, has no claim.
func (s *edgeShape) namesThirdKind() (cause string) {
	if namesRole(s.from.name) || namesRole(s.to.name) {
		return ""
	}
	for _, c := range s.unused {
		namedAlike := table.NamesCode(c.name) && table.NamesCode(s.to.name)
		onlyThing := isAmong(table.Fold(c.name), thingWords) && !hasWord(s.from.name+" "+s.to.name, thingWords)
		if !namedAlike && !onlyThing || c.distinct <= handful || !c.repeats() {
			continue
		}
		column := slices.Index(s.Names, c.name)
		if !s.sample.determines(s.source, column) && !s.sample.determines(s.target, column) {
			return fmt.Sprintf("%q holds ids too, and no name says which two of them an edge joins", c.name)
		}
	}
	return ""
}

// describesSource says so if the target is only a fact about the source, as in user_id,user_name,friend_id.
func (s *edgeShape) describesSource() (cause string) {
	namedAsEnd := (s.ends == byName || namesRole(s.to.name)) && !table.NamesTitle(s.to.name)
	if namedAsEnd || len(s.from.cells)-s.from.distinct < enoughRows || !s.sample.determines(s.source, s.target) {
		return ""
	}
	for i := range s.unused {
		c := &s.unused[i]
		likeIDs := table.NamesCode(c.name) || c.mostly(s.isID) && (!c.whole || c.spansLike(&s.from))
		if likeIDs && c.repeats() && c.distinct > handful && !hasWord(c.name, amountWords) {
			return fmt.Sprintf("each %q always has the same %q, which may only describe it, and %q looks like ids too",
				s.from.name, s.to.name, c.name)
		}
	}
	return ""
}
