package inference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
)

// proposeOwnKeys finds the keys that are named id, or after their table.
func (p *Proposal) proposeOwnKeys() {
	for _, t := range p.used() {
		if t.given[keyField] {
			continue
		}
		named := p.namedKeys(t)
		if at := slices.IndexFunc(named, (*column).unique); at >= 0 {
			t.key = named[at]
		}
	}
}

// namedKeys returns the columns that are named as the table's key would be, the likeliest first.
func (p *Proposal) namedKeys(t *draft) []*column {
	own := root(t.noun...)
	named := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool {
		stem := root(c.stem...)
		switch {
		case c.reserved || c.unfit || c.mark == unmarked || t.linkOf(c) != nil:
			return true
		case len(c.stem) == 0 || stem == own, stem == root(last(t.noun)) && p.numbersOwnRows(c):
			return false
		case slices.ContainsFunc(p.drafts, func(other *draft) bool { return root(other.noun...) == stem }),
			slices.ContainsFunc(c.stem, tables.IsRoleWord):
			return true
		}
		// driverStandingsId in standings, review_id in order_reviews, c_custkey in customer.
		return !strings.HasSuffix(stem, own) && stem != root(last(t.noun)) && !abbreviates(c.stem, t.noun)
	})
	slices.SortStableFunc(named, func(a, b *column) int { return int(b.mark - a.mark) })
	return named
}

// numbersOwnRows reports whether a column counts the rows of its table, as resultId does in sprint_results, beside keys
// of other names. That says more than its name, which may be that of a table of another size.
func (p *Proposal) numbersOwnRows(c *column) bool {
	t := c.table
	sameRows := func(other *draft) bool { return root(other.noun...) == root(c.stem...) && other.Rows() == t.Rows() }
	if c != t.first() || t.count(func(key *column) bool { return key.mark == likeKey }) < 2 || slices.ContainsFunc(p.drafts, sameRows) {
		return false
	}
	for row := range t.Rows() {
		first, _ := table.Plain(c.Cell(0))
		if number, ok := table.Plain(c.Cell(row)); !ok || number != first+float64(row) {
			return false
		}
	}
	return true
}

// abbreviates reports whether a stem is the start of a noun, as cust is, and not a noun of its own, as user in userlogs.
func abbreviates(stem, noun []string) bool {
	const shortest = 3
	if len(stem) != 1 || len(noun) != 1 || len(stem[0]) < shortest || !strings.HasPrefix(noun[0], stem[0]) {
		return false
	}
	return len(stem[0]) == shortest || !tables.IsPersonWord(stem[0]) && !tables.IsThingWord(stem[0]) && !eventNouns.has(stem[0])
}

var eventNouns = vocabularyOf("order invoice payment transaction session ticket sale")

// keysFor returns the columns by which c could name the rows of t, the likeliest first.
func (p *Proposal) keysFor(c *column, t *draft) (keys []*column) {
	for _, key := range t.columns {
		// A column of numbers that merely has no repeats, such as a rank, is no key.
		plausible := key.mark != unmarked || !key.whole || key == t.first()
		endsAlike := len(key.words) == 1 && len(c.words) > 1 && key.words[0] == last(c.words) // country_code and code
		if key != t.key && plausible && (c.sameName(key) && !c.bare() || endsAlike) {
			keys = append(keys, key)
		}
	}
	keys = append(keys, t.key)
	if t.key == nil && !t.given[keyField] {
		keys = append(keys, t.first())
	}
	return slices.DeleteFunc(keys, func(key *column) bool {
		return key == nil || key == c || key != t.key && (key.reserved || key.unfit || p.namesAnother(key)) || !key.unique()
	})
}

// first returns the table's first column, after a data frame's row numbers.
func (t *draft) first() *column {
	if len(t.columns) > 1 && table.NamesRowNumber(t.columns[0].Name) {
		return t.columns[1]
	}
	return t.columns[0]
}

// namesAnother reports whether a column is a key to another table, as user_id is in user_profiles.
func (p *Proposal) namesAnother(c *column) bool {
	return c.table.linkOf(c) != nil || slices.ContainsFunc(p.drafts, func(t *draft) bool {
		return t != c.table && t.key != nil && !c.bare() && (root(c.stem...) == root(t.noun...) || c.sameName(t.key))
	})
}

// reading is one way to take a column for a foreign key.
type reading struct {
	link
	overlap
	evidence evidence
}

// proposeLinks finds the foreign keys to tables that were given.
func (p *Proposal) proposeLinks() error {
	for _, t := range p.used() {
		if t.given[foreignKeysField] {
			continue
		}
		for _, c := range t.free() {
			if c.unfit || c.bare() && c.hardlyRepeats() {
				continue
			}
			if err := p.proposeLink(c); err != nil {
				return err
			}
		}
	}
	p.joinByBareIDs()
	return nil
}

func (p *Proposal) proposeLink(c *column) error {
	var fitting, misfits []reading
	for _, t := range p.used() {
		r, found := p.read(c, t)
		switch {
		case found && r.fits():
			fitting = append(fitting, r)
		case found && r.evidence == namesTable && c.mark == likeKey && t != c.table:
			misfits = append(misfits, r)
		case !found && c.mark == likeKey && t != c.table && !t.given[keyField] && p.evidenceFor(c, t, nil) == namesTable:
			// A key with a few repeats or gaps is a fault of the table, and not a sign that it has none.
			if named := p.namedKeys(t); len(named) > 0 && named[0].hardlyRepeats() && named[0].notKey != nil {
				return named[0].notKey
			}
		}
	}
	p.choose(c, p.withoutDetails(fitting))
	if len(fitting) > 0 || len(misfits) == 0 {
		return nil
	}
	r := misfits[0]
	r.adopt()
	if !p.options.DropDangling {
		unknown := slices.IndexFunc(c.sample, func(cell string) bool { return r.key.index.Find(cell) < 0 && !tables.IsEmptyKey(cell) })
		c.table.doubts = append(c.table.doubts, doubt{foreignKeysField, fmt.Sprintf(
			"column %q is named like a key to %s, but only %.0f%% of its values are in %s, and %.60q is not%s. It may be no key to that "+
				"table, or one whose missing rows --drop-dangling leaves out", c.Name, r.to.Name, 100*r.share, r.key, c.sample[unknown],
			tables.Lookalike(c.sample[unknown], r.key.index.Keys())), c})
	}
	return nil
}

// read returns the best reading of c as a key to t, if t has any column that it could name.
func (p *Proposal) read(c *column, t *draft) (best reading, found bool) {
	if c.mark != likeKey && c.whole && p.evidenceFor(c, t, t.column(c.Name)) == noEvidence {
		return best, false
	}
	for _, key := range p.keysFor(c, t) {
		if key != t.key && c.sameName(key) && !p.owns(key, c) {
			continue
		}
		r := reading{link{c, t, key}, c.overlapWith(key), p.evidenceFor(c, t, key)}
		if !found || r.fits() && !best.fits() || r.fits() == best.fits() && r.share > best.share {
			best, found = r, true
		}
	}
	return best, found
}

// owns decides between two columns of one name, of which neither is named after its table.
func (p *Proposal) owns(key, other *column) bool {
	if key.table.labelled && key.mark == likeKey {
		// A list of labels may be of some users only, or ask about them again at another time.
		asksAtTimes := key.table.count(func(c *column) bool { return c.dates && c.timeRole() > attribute }) > 0
		return !asksAtTimes && other.overlapWith(key).share == 1
	}
	if !other.unique() || other.table.labelled && key.Sheet.Rows() >= other.Sheet.Rows() {
		return true
	}
	return p.compareClaims(key, other) > 0
}

// compareClaims is positive if a is likelier than b to be the key that both are named after: its table has more rows, or
// no other key, or the shorter name, as patients has beside patient_details.
func (p *Proposal) compareClaims(a, b *column) int {
	otherKeys := func(c *column) int {
		return c.table.count(func(key *column) bool { return key == c.table.key && key != c })
	}
	return cmp.Or(a.Sheet.Rows()-b.Sheet.Rows(), otherKeys(b)-otherKeys(a), len(b.table.Name)-len(a.table.Name),
		slices.Index(p.drafts, b.table)-slices.Index(p.drafts, a.table))
}

// withoutDetails drops the readings whose key only repeats that of another reading, in a table with a row for each.
func (p *Proposal) withoutDetails(readings []reading) []reading {
	named := func(r reading) bool { return root(r.key.stem...) == root(r.to.noun...) }
	return slices.DeleteFunc(slices.Clone(readings), func(r reading) bool {
		return !r.key.bare() && !named(r) && slices.ContainsFunc(readings, func(other reading) bool {
			likelier := other.to != r.to && (named(other) || p.compareClaims(other.key, r.key) > 0)
			return likelier && other.key.sameName(r.key) && r.key.overlapWith(other.key).share >= mostKeys
		})
	})
}

// fits reports whether the values bear a reading out. The less the name says, the more they must.
func (r reading) fits() bool {
	c := r.from
	marked := c.mark == likeKey
	switch {
	case len(c.sample) == 0:
		return marked && r.evidence >= endsInTable
	case r.evidence == namesTable && marked, r.evidence == endsInTable && marked && !r.key.whole:
		return r.share >= 0.5
	case r.evidence == endsInTable && marked:
		return r.share >= 0.75
	case r.share < mostKeys:
		return false
	case r.evidence == noEvidence:
		// Words such as a country's name are in a list of countries, but are as good as a category.
		return r.convincing && (marked || c.distinct > handful && r.key.mark != unmarked)
	case r.convincing, r.evidence == namesKin && r.to == c.table, r.evidence == namesKin && last(c.stem) == "by":
		return true
	case r.evidence == namesRole:
		return r.spans() && (marked || c.distinct > handful)
	}
	return r.spans() && (marked || !isPlural(last(c.stem)))
}

// choose takes the reading with the best evidence, and doubts it if the values do not rule out another as good.
func (p *Proposal) choose(c *column, readings []reading) {
	if len(readings) == 0 {
		return
	}
	strength := func(r reading) int {
		score := 4 * int(r.evidence)
		if r.convincing {
			score += 2
		}
		if r.spans() {
			score++
		}
		return score
	}
	// Of two tables whose names end a column's, the longer says more: order_item_id is not a key to items.
	length := func(r reading) int {
		if r.evidence != endsInTable {
			return 0
		}
		return len(root(r.to.noun...))
	}
	slices.SortStableFunc(readings, func(a, b reading) int {
		return cmp.Or(strength(b)-strength(a), length(b)-length(a), cmp.Compare(b.share, a.share), a.to.Rows()-b.to.Rows())
	})
	best := readings[0]
	best.adopt()
	rivals := []string{best.to.Name}
	for _, r := range readings[1:] {
		if strength(r) == strength(best) && length(r) == length(best) && r.share > best.share-0.02 {
			rivals = append(rivals, r.to.Name)
		}
	}
	if len(rivals) > 1 {
		question := fmt.Sprintf("column %q may be a key to any of %s", c.Name, table.ListNames(rivals))
		c.table.doubts = append(c.table.doubts, doubt{foreignKeysField, question, c})
	}
}

func (r reading) adopt() {
	r.from.table.links = append(r.from.table.links, r.link)
	if r.to.key == nil && !r.to.given[keyField] {
		r.to.key = r.key
	}
}

// joinByBareIDs joins a list of labels such as id,churned to the table that has those ids, if nothing else joins it.
func (p *Proposal) joinByBareIDs() {
	if p.label == nil {
		return
	}
	t := p.label.table
	id := t.first()
	isKey := func(c *column) bool { return c != id && c.mark == likeKey }
	if len(t.links) > 0 || t.given[foreignKeysField] || p.isNamed(t) || !id.bare() || id.reserved || slices.ContainsFunc(t.free(), isKey) {
		return
	}
	var readings []reading
	for _, other := range p.used() {
		if other == t || other.key == nil {
			continue
		}
		if r := (reading{link{id, other, other.key}, id.overlapWith(other.key), namesRole}); r.share >= mostKeys && r.spans() {
			readings = append(readings, r)
		}
	}
	p.choose(id, readings)
	if len(readings) > 0 && !t.given[keyField] {
		t.key = nil
	}
}
