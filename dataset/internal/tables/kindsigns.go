package tables

import (
	"fmt"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Whether the two ends of an edge are one kind of node or two. User 1 and film 1 must not become one node,
// nor user 1 and friend 1 two, so where neither the names nor the ids show which it is, the user is asked.

// kindsTold reports whether there are two kinds, as far as the model, the flag or the header says. It is nil if the ids must show it.
func kindsTold(e *edgeTable, listed nodeList, o *Options) (two *bool, err error) {
	if o.Predicting {
		trained := o.Encoding.HasKinds() && !o.Encoding.HasTwins()
		if o.Bipartite != nil && *o.Bipartite != trained {
			return nil, fault.Inputf("--bipartite=%t: the model was trained with --bipartite=%t; leave the flag out", *o.Bipartite, trained)
		}
		return &trained, nil
	}
	if o.Bipartite != nil {
		return o.Bipartite, nil
	}
	source, target := e.endNames()
	if idSpace(source) != "" && idSpace(target) != "" {
		return new(idSpace(source) != idSpace(target)), nil
	}
	if o.memory.used || listed.index != nil && (e.anonymous() || e.namesOneKind() || namesRole(source) || namesRole(target)) {
		return new(false), nil
	}
	if listed.index != nil && e.beginsAsOneKind(listed) {
		return new(false), nil
	}
	return nil, nil
}

// beginsAsOneKind reports whether the first rows already range over the table of nodes at both ends, which saves a pass.
func (e *edgeTable) beginsAsOneKind(listed nodeList) bool {
	start, err := e.Peek()
	if err != nil {
		return false // reading the table reports it
	}
	s := &survey{index: newIDIndex(0)}
	s.add(start, e.endColumns())
	all := rangeOf(listed.index.ids, nil)
	for end := range endRoles {
		r := s.rangeAt(end, listed.index)
		if r.count == 0 || r.listed < r.count || r.density() > 0 && differInSize(r, all) {
			return false
		}
	}
	source, target := e.endNames()
	return !namesThing(source) && !namesThing(target) && !namesKind(listed.column, source) && !namesKind(listed.column, target)
}

// namesOneKind reports whether the header is one like source,target or node1,node2.
func (e *edgeTable) namesOneKind() bool { return e.hasUsualEnds() || namesOneKind(e.endNames()) }

// mayHaveKinds reports whether the header, if there is one, leaves the kinds open.
func (e *edgeTable) mayHaveKinds() bool { return e.anonymous() || !e.namesOneKind() }

// kindSigns is what the ids at the two ends have in common.
type kindSigns struct {
	*survey
	from, to idRange
	shared   int
}

func signsOf(s *survey, listed *idIndex) kindSigns {
	return kindSigns{s, s.rangeAt(sourceEnd, listed), s.rangeAt(targetEnd, listed), s.shared()}
}

// countTwice reports whether each end counts from the start up to a number of its own, as users and films do.
func (k kindSigns) countTwice() bool {
	return k.from.counted() && k.to.counted() && differInSize(k.from, k.to)
}

// stopsShort reports whether one end counts with hardly a gap, and the other goes on. With one kind of node, an end
// that lacks several of the last ids lacks more of the earlier ones.
func (k kindSigns) stopsShort() bool {
	const several = 5
	short, long := k.from, k.to
	if short.high > long.high {
		short, long = long, short
	}
	skipped := short.high - short.low + 1 - float64(short.numbers)
	return short.counted() && long.counted() && long.high-short.high >= several+2*skipped
}

// rootedTree reports whether each node has one parent, and just one is its own.
func (k kindSigns) rootedTree() bool { return k.loops == 1 && k.rows == max(k.from.count, k.to.count) }

// meetByChance reports whether numbers lie so close that two unrelated sets of them would share as many.
func (k kindSigns) meetByChance() bool {
	return 4*max(k.from.density(), k.to.density()) > k.overlap()
}

// avoidLoops reports whether no id is at both ends of a row, though two unrelated kinds would expect some such rows.
func (k kindSigns) avoidLoops(expected int) bool {
	return k.loops == 0 && k.rows >= expected*max(k.from.count, k.to.count)
}

// woven reports whether ids recur at both ends, as they do not in a tree, a star or a list of pairs.
func (k kindSigns) woven() bool {
	return 2*k.rows >= 3*max(k.from.count, k.to.count) && min(k.from.count, k.to.count) > 2
}

// overlap is the share of the smaller end's ids that the other has too.
func (k kindSigns) overlap() float64 {
	return float64(k.shared) / float64(max(1, min(k.from.count, k.to.count)))
}

// showsTwoKinds decides by the ids, or refuses.
func (e *edgeTable) showsTwoKinds(s *survey, listed nodeList, o *Options) (bool, error) {
	k := signsOf(s, listed.index)
	source, target := e.endNames()
	role := namesRole(source) || namesRole(target)
	things := namesThing(source) || namesThing(target)
	plain := e.anonymous() || e.namesOneKind()
	switch {
	case k.shared == 0:
		return e.keepsEndsApart(k, listed, plain || role, o)
	case plain && o.pairs != nil && !o.pairs.directed && k.woven() && k.loops > 0 && (k.countTwice() || e.likeRatings):
		return true, nil // pairs to rank seldom are of one kind, and then nobody rates themself
	case plain:
		return false, e.checkPlainList(k, o)
	case !role && e.hasTwoRanges(k, things):
		return true, nil
	case !k.meetByChance() && (role || k.overlap() >= 0.25 || k.from.mostlyListed() && k.to.mostlyListed()):
		return false, nil
	case listed.index == nil:
	case !k.from.mostlyListed() && !k.to.mostlyListed():
		return false, nil // the unknown ids are the fault to report
	case k.avoidLoops(2) && k.from.mostlyListed() && k.to.mostlyListed() && !differInSize(k.from, k.to):
		return false, nil
	case !things && !namesKind(listed.column, source) && !namesKind(listed.column, target) && !differInSize(k.from, k.to):
		return false, nil // both ends range over the table of nodes
	}
	return false, e.askKinds(k, "their names do not say whether those are the same nodes")
}

// hasTwoRanges reports whether the ends are numbered apart, though some numbers are at both. things says that one is named
// like an item.
func (e *edgeTable) hasTwoRanges(k kindSigns, things bool) bool {
	source, target := e.endNames()
	unlike := namesPersonAndThing(source, target)
	entities := namesTwoEntities(source, target)
	if e.ends == byUser && (e.namesRowsOfPeople(source, target) || e.namesRowsOfPeople(target, source)) {
		unlike, entities = true, true
	}
	// Authors, mentors, or the papers that are cited, may be just the early ones of a kind.
	people := endsInPerson(source) && endsInPerson(target)
	if !unlike && (people || k.ordered() || k.loops == 0 && k.chanceLoops() > 5) {
		return false
	}
	// A node is seldom its own neighbour, but user 7 may well rate film 7.
	if k.countTwice() {
		return k.loops > 0 || things
	}
	// With gaps it takes more. Where each node has one row, the loops may be the roots of trees.
	coincide := k.loops > 1 && k.loopsByChance() && k.woven()
	return entities && (unlike || coincide) && differInSize(k.from, k.to) && k.meetByChance() && !k.degreeSigns().related()
}

// namesRowsOfPeople reports whether two names are like id and user_id, in a file of what users have rather than of users.
func (e *edgeTable) namesRowsOfPeople(rows, people string) bool {
	return table.Fold(rows) == "id" && namesKey(people) && isAmong(kindIn(people), personWords) && !hasWord(people, roleWords) &&
		!hasWord(loading.Stem(e.Path), personWords)
}

// keepsEndsApart decides for ends that share no id. alike says that their names suggest one kind.
func (e *edgeTable) keepsEndsApart(k kindSigns, listed nodeList, alike bool, o *Options) (bool, error) {
	sources, targets := k.idsAt(sourceEnd), k.idsAt(targetEnd)
	source, target := e.endNames()
	if clause := lookalikes(targets[:min(len(targets), keptUnknown)], sources); clause != "" && !o.trusted() {
		return false, fault.Inputf("%s: %q and %q share no id%s. Spell the ids alike, or pass --bipartite if they are two kinds of node",
			e.Path, source, target, clause)
	}
	if listed.index != nil {
		return k.from.mostlyListed() && k.to.listed == 0 || k.to.mostlyListed() && k.from.listed == 0, nil
	}
	// In a few rows, a star or a list of pairs, no id is at both ends by the nature of the thing.
	return k.rows >= enoughRows && o.Features == "" && (k.woven() || !alike), nil
}

// checkPlainList doubts that a list is of one kind, if it has the shape of a table of ratings and its header allows that.
func (e *edgeTable) checkPlainList(k kindSigns, o *Options) error {
	if !e.mayHaveKinds() || o.trusted() {
		return nil
	}
	counts := (k.from.counted() || k.to.counted()) && min(k.from.density(), k.to.density()) > 0
	uneven := counts && differInSize(k.from, k.to)
	// A list that puts the lower id first also lacks the last ids at one end, but then it lacks the first at the other.
	startAlike := k.from.low == k.to.low
	twoRanges := k.woven() && startAlike && (k.countTwice() || k.stopsShort()) || uneven && k.loops > 0 && !k.rootedTree()
	if !e.anonymous() { // a role in the header, as in employee,manager, outweighs all but the plainest shape
		twoRanges = k.woven() && k.countTwice() && k.loops > 0
	}
	switch {
	case twoRanges:
		return e.askKinds(k, fmt.Sprintf("one runs up to %.0f and the other up to %.0f, as two kinds of node would",
			k.from.high, k.to.high))
	case e.likeRatings && counts && k.woven() && (uneven || !k.avoidLoops(5)):
		return e.askKinds(k, "the columns look like user, item, rating and time")
	case e.anonymous() && !e.repeatsPairs && k.loopsByChance() && k.degreeSigns().independent():
		return e.askKinds(k, "how often an id is in one says nothing of how often it is in the other, as with two kinds of node")
	}
	return nil
}

func (e *edgeTable) askKinds(k kindSigns, cause string) error {
	source, target := e.endNames()
	return fault.Inputf("%s: %d ids are in both %q and %q, and %s. Pass --bipartite if they are two kinds of node, such as users "+
		"and items, or --bipartite=false if an id means the same node in both", e.Path, k.shared, source, target, cause)
}
