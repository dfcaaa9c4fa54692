package inference

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
)

// categoryNouns name values that say something of their own, whichever other rows share them.
var categoryNouns = vocabularyOf(`type status state category class kind level grade tier stage phase priority severity reason method
	channel mode gender sex country currency language locale colour color size unit role genre code`)

// proposeImplied decides the keys that name no table's rows. One that only numbers its own rows is the table's key or is
// left out. One with few values is a category, which tells a model more than a row without features does. Others imply a table.
func (p *Proposal) proposeImplied() {
	groups := map[string][]*column{}
	for _, t := range p.used() {
		for _, c := range t.free() {
			if noun := impliedNoun(c); noun != "" && !p.isKeyToOthers(c) && !slices.Contains(t.kept, c) {
				groups[noun] = append(groups[noun], c)
			}
		}
	}
	for _, noun := range slices.Sorted(maps.Keys(groups)) {
		group := groups[noun]
		open := slices.DeleteFunc(slices.Clone(group), func(c *column) bool { return c.table.given[foreignKeysField] })
		switch c := group[0]; {
		case len(group) == 1 && c.hardlyRepeats():
			p.nameRows(c)
		case len(open) > 0 && p.impliesTable(group):
			to := p.imply(noun, group)
			for _, c := range open {
				c.table.links = append(c.table.links, link{from: c, to: to})
			}
			p.warnOfLikeKeys(open[0], to)
		}
	}
}

// warnOfLikeKeys names a table whose keys a column has up to the last, although no name says that it points there.
func (p *Proposal) warnOfLikeKeys(c *column, implied *draft) {
	for _, t := range p.used() {
		if t.key == nil || t.key == c || c.distinct <= handful {
			continue
		}
		if o := c.overlapWith(t.key); o.share == 1 && o.reach >= 0.98 {
			p.options.Warnf("%s is taken for a key to %s, which has no table, but its values are those of %s; "+
				"if it names those rows, say so with --schema", c, implied.Name, t.key)
			return
		}
	}
}

// impliedNoun returns what a column would be a key to, in a spelling that all such keys share, or "".
func impliedNoun(c *column) string {
	stem := c.stem
	if c.bare() {
		stem = c.table.noun
	}
	plain := slices.DeleteFunc(slices.Clone(stem), isRole)
	entity := len(plain) == 1 && (tables.IsPersonWord(plain[0]) || tables.IsThingWord(plain[0])) && !isPlural(plain[0])
	switch {
	case c.unfit || len(c.sample) == 0 || len(stem) == 0:
	case len(plain) == 0 && (c.mark == likeKey || c.table.count(onlyRoles) > 1):
		return "\x00" + c.table.Name // sender_id and receiver_id are of one kind
	case c.mark == likeKey, entity:
		return root(plain...)
	}
	return ""
}

func onlyRoles(c *column) bool {
	return len(c.stem) > 0 && !c.unfit && c.distinct > handful &&
		!slices.ContainsFunc(c.stem, func(word string) bool { return !isRole(word) })
}

func (t *draft) count(fits func(*column) bool) (count int) {
	for _, c := range t.columns {
		if fits(c) {
			count++
		}
	}
	return count
}

func (p *Proposal) nameRows(c *column) {
	switch t := c.table; {
	case c.mark != likeKey:
	case t.key == nil && !t.given[keyField] && c == t.first() && c.unique():
		t.key = c
	default:
		c.leaveOut("it is a key to no table, and its values hardly repeat")
	}
}

func (p *Proposal) impliesTable(group []*column) bool {
	marked := slices.ContainsFunc(group, func(c *column) bool { return c.mark == likeKey })
	many := slices.ContainsFunc(group, func(c *column) bool { return c.distinct > handful })
	category := categoryNouns.has(last(group[0].stem))
	// A table of pairs says nothing but what it joins.
	paired := slices.ContainsFunc(group, func(c *column) bool {
		return len(c.table.columns) > 1 && c.table.count(func(other *column) bool {
			return other != c.table.key && c.table.linkOf(other) == nil && impliedNoun(other) == ""
		}) == 0
	})
	person := tables.IsPersonWord(last(group[0].stem))
	// One of its columns may be all that joins a table to the others.
	shared := slices.ContainsFunc(group, func(c *column) bool { return c.table != group[0].table })
	switch {
	case paired && (marked || many):
		return true
	case category:
		return false
	case marked:
		return many || shared
	}
	return many && (len(group) > 1 || person && !group[0].whole)
}

// imply returns the table for some keys: one that the user's file has under that noun, or a new one.
func (p *Proposal) imply(noun string, group []*column) *draft {
	if at := slices.IndexFunc(p.implied, func(t *draft) bool { return root(wordsOf(t.Name)...) == noun }); at >= 0 {
		return p.implied[at]
	}
	c := group[0]
	name := cmp.Or(strings.Join(slices.DeleteFunc(slices.Clone(c.stem), isRole), "_"), c.table.Name+"_ends")
	for p.find(name) != nil {
		name += "_ids"
	}
	return p.addImplied(name)
}

func (p *Proposal) addImplied(name string) *draft {
	t := &draft{Source: loading.Source{Name: name}}
	at, _ := slices.BinarySearchFunc(p.implied, name, func(t *draft, name string) int { return strings.Compare(t.Name, name) })
	p.implied = slices.Insert(p.implied, at, t)
	return t
}

// find returns the table of a name in any letter case and punctuation, or nil.
func (p *Proposal) find(name string) *draft {
	for _, among := range [][]*draft{p.drafts, p.implied} {
		if at := slices.IndexFunc(among, func(t *draft) bool { return table.Fold(t.Name) == table.Fold(name) }); at >= 0 {
			return among[at]
		}
	}
	return nil
}
