package relational

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
)

const (
	// Paths are taken shortest first. Those of up to two keys may fill mostPaths, and longer ones usualPaths.
	mostPaths, usualPaths = 64, 24
	// mostDetours are the paths by way of rows of another table than the entity's own.
	mostDetours = 4
	// leastExamples must see a row of a path, or one in a hundred if that is fewer.
	leastExamples = 20
)

// child is a foreign key, seen from the table that it names.
type child struct{ table, key int }

func (b *builder) childrenOf(table int) (children []child) {
	for place, t := range b.Tables {
		for key, foreign := range t.Keys {
			if foreign.To == table {
				children = append(children, child{place, key})
			}
		}
	}
	return children
}

// isEdges reports whether a table's rows only join two others.
func (b *builder) isEdges(table int) bool {
	t := b.Tables[table]
	return table != b.Target && len(t.Keys) == 2 && t.Features.Cols == 0 && len(b.childrenOf(table)) == 0
}

// parentsOf returns the paths that go one key further up than one that ends at its entity.
func (b *builder) parentsOf(from columns.Path) (paths []columns.Path) {
	for key, foreign := range b.Tables[from.Table].Keys {
		paths = append(paths, columns.Path{Up: append(slices.Clone(from.Up), key), Table: foreign.To, Far: columns.NoKey})
	}
	return paths
}

// below returns the paths that go one key further down.
func (b *builder) below(from columns.Path) (paths []columns.Path) {
	for _, c := range b.childrenOf(from.Table) {
		if c.table == b.Target && b.questions {
			continue
		}
		path := from
		path.Table, path.Keys, path.Far = c.table, append([]int{c.key}, from.Keys...), columns.NoKey
		if b.isEdges(c.table) {
			path.Far = 1 - c.key
		}
		paths = append(paths, path)
	}
	return paths
}

// steps returns the paths that are one key longer. None turns up again after it has gone down.
func (b *builder) steps(from columns.Path) []columns.Path {
	if len(from.Keys) > 0 {
		return b.below(from)
	}
	return append(b.parentsOf(from), b.below(from)...)
}

func itself(table int) columns.Path { return columns.Path{Table: table, Far: columns.NoKey} }

func length(path *columns.Path) int {
	if path.Peers != nil {
		return length(path.Peers) + 1 + len(path.Keys)
	}
	return len(path.Up) + len(path.Keys)
}

// findPaths returns those along which training examples see something.
func (b *builder) findPaths() []columns.Path {
	var paths []columns.Path
	take := func(candidates []columns.Path, limit int) {
		for _, path := range candidates {
			if len(paths) < limit && b.isSeen(&path) {
				paths = append(paths, path)
			}
		}
	}
	further := func(from []columns.Path) (longer []columns.Path) {
		for _, path := range from {
			longer = append(longer, b.steps(path)...)
		}
		return longer
	}
	one := b.steps(itself(b.Target))
	take(one, mostPaths)
	two := further(one)
	take(two, mostPaths)
	peers, detours := b.detours(paths)
	take(further(two), usualPaths)
	take(peers, len(paths)+usualPaths/2)
	take(detours, min(len(paths)+mostDetours, usualPaths))
	return paths
}

// detours returns the paths that go down to some rows, up another of their keys, and down to dated rows: what a
// user's friends, or the products that the user bought, have done since. Messages cannot tell that, as a row hears
// nothing later than itself. Peers are rows of the entity's own table.
func (b *builder) detours(direct []columns.Path) (peers, others []columns.Path) {
	reached, seen := map[int]bool{}, map[string]int{}
	for _, path := range direct {
		seen[b.name(b.Target, &path)] = b.countSeeing(b.training, &path, len(b.training))
	}
	direct = slices.Clone(direct)
	slices.SortStableFunc(direct, func(p, q columns.Path) int {
		return seen[b.name(b.Target, &q)] - seen[b.name(b.Target, &p)]
	})
	for _, path := range direct {
		if len(path.Keys) != 1 {
			continue
		}
		keys := b.Tables[path.Table].Keys
		for far, foreign := range keys {
			isPeer := foreign.To == keys[path.Keys[0]].To
			if far == path.Keys[0] || !isPeer && reached[foreign.To] {
				continue
			}
			first := path
			first.Far = far
			onward := b.below(columns.Path{Peers: &first, Table: foreign.To})
			onward = slices.DeleteFunc(onward, func(p columns.Path) bool { return !b.dated(&p) })
			switch {
			case isPeer:
				peers = append(peers, onward...)
			case b.Tables[foreign.To].Times == nil: // a lasting thing has more of a future than an event
				others, reached[foreign.To] = append(onward, others...), true
			default:
				others, reached[foreign.To] = append(others, onward...), true
			}
		}
	}
	return peers, others
}

// isSeen reports whether enough training examples see a row of a path to learn something of it.
func (b *builder) isSeen(path *columns.Path) bool {
	wanted := min(leastExamples, 1+len(b.training)/100)
	return b.countSeeing(b.training, path, wanted) == wanted
}

// countSeeing counts those of some examples that see a row of a path, up to a limit.
func (b *builder) countSeeing(examples []int32, path *columns.Path, limit int) (count int) {
	t, find := b.trailOf(path), b.entityFinder(path)
	var entities []int32
	for _, example := range slices.Backward(examples) {
		entities = find(entities[:0], example)
		if slices.ContainsFunc(entities, func(entity int32) bool { return len(t.upTo(entity, b.now(b.Target, example))) > 0 }) {
			count++
		}
		if count == limit {
			break
		}
	}
	return count
}

// peerWindow is how many of its latest rows lead an example to its peers.
var peerWindow = window{few: 8, most: 16}

// entityFinder returns a function that appends an example's entities on a path: one, or its peers, or none.
func (b *builder) entityFinder(path *columns.Path) func(entities []int32, example int32) []int32 {
	if path.Peers == nil {
		return func(entities []int32, example int32) []int32 {
			if entity := b.entityOf(b.Target, example, path); entity != database.None {
				return append(entities, entity)
			}
			return entities
		}
	}
	t := b.trailOf(path.Peers)
	return func(entities []int32, example int32) []int32 {
		first := len(entities)
		entities = t.appendLatest(entities, b.entityOf(b.Target, example, path.Peers), b.now(b.Target, example), peerWindow)
		peers := entities[first:]
		for i, row := range peers {
			peers[i] = t.sources[row]
		}
		slices.Sort(peers)
		return entities[:first+len(slices.Compact(peers))]
	}
}

// name spells a path from the asking table on, as in orders.customer/reviews.author/votes.review.
func (b *builder) name(asker int, path *columns.Path) string {
	name := b.Tables[asker].Name
	if path.Peers != nil {
		name = b.name(asker, path.Peers)
	}
	for _, key := range path.Up {
		foreign := b.Tables[asker].Keys[key]
		name, asker = name+"."+foreign.Column, foreign.To
	}
	var down []string
	table := path.Table
	for _, key := range path.Keys {
		t := b.Tables[table]
		down, table = append(down, fmt.Sprint("/", t.Name, ".", t.Keys[key].Column)), t.Keys[key].To
	}
	slices.Reverse(down)
	name += strings.Join(down, "")
	if path.Far != columns.NoKey {
		name += ">" + b.Tables[path.Table].Keys[path.Far].Column
	}
	return name
}
