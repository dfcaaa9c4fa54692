package relational

import (
	"fmt"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// trail is the lower half of a path: the rows of its table, filed under their entities. The lists have an entry for each.
type trail struct {
	entities []int32
	// known is the first moment at which an asking row may see a row.
	known []float64
	// sources are the rows that a path brings: the far ends, or the rows themselves.
	sources []int32
	index   history.Index
}

// dated reports whether the rows of a path become known one after another.
func (b *builder) dated(path *columns.Path) bool {
	table := path.Table
	dated := b.Tables[table].Times != nil
	if !b.timed {
		return dated
	}
	for _, key := range path.Keys[:max(len(path.Keys)-1, 0)] {
		table = b.Tables[table].Keys[key].To
		dated = dated || b.Tables[table].Times != nil
	}
	return dated || b.Tables[b.schema.SourceOf(*path)].Times != nil
}

// trailOf makes each trail once. It is not safe for concurrent use.
func (b *builder) trailOf(path *columns.Path) *trail {
	name := fmt.Sprint(path.Table, path.Keys, path.Far)
	if t := b.trails[name]; t != nil {
		return t
	}
	table := b.Tables[path.Table]
	t := &trail{entities: make([]int32, table.Rows), known: make([]float64, table.Rows), sources: graph.Span(0, table.Rows)}
	if path.Far != columns.NoKey {
		t.sources = table.Keys[path.Far].Rows
	}
	dated := b.dated(path)
	for row := range int32(table.Rows) {
		t.entities[row], t.known[row] = b.trace(path, row)
		if !dated && t.known[row] != database.Never {
			t.known[row] = always
		}
	}
	t.file()
	b.trails[name] = t
	return t
}

// trace returns a row's entity, and from when on the row is known to belong to it. The entity's own time is for the
// asking row to check, so a row that is dated before its entity keeps its age.
func (b *builder) trace(path *columns.Path, row int32) (entity int32, known float64) {
	table, known := path.Table, b.timeOf(path.Table, row)
	if b.timed && table == b.Target && len(path.Keys) > 0 { // an example is not part of its own history
		known = history.After(known)
	}
	if path.Far != columns.NoKey {
		_, far := b.climb(table, row, []int{path.Far})
		known = max(known, far)
	}
	for i, key := range path.Keys {
		if i > 0 {
			known = max(known, b.timeOf(table, row))
		}
		foreign := &b.Tables[table].Keys[key]
		table, row = foreign.To, foreign.Rows[row]
		if row == database.None {
			return row, database.Never
		}
	}
	return row, known
}

// file makes the index, of the rows that are ever known.
func (t *trail) file() {
	order := slices.DeleteFunc(graph.Span(0, len(t.known)), func(row int32) bool { return t.known[row] == database.Never })
	t.index = history.NewIndex(t.entities, order)
	for entity := range int32(t.index.Keys()) {
		history.SortByTime(t.index.Of(entity), t.known)
	}
}

// ofLabels returns the trail whose rows are known once the labels of their sources are: strictly after the given times.
func (t *trail) ofLabels(times []float64) *trail {
	labelled := &trail{entities: t.entities, known: slices.Clone(t.known), sources: t.sources}
	for row, source := range t.sources {
		if source == database.None || math.IsNaN(times[source]) {
			labelled.known[row] = database.Never
		} else {
			labelled.known[row] = max(t.known[row], history.After(times[source]))
		}
	}
	labelled.file()
	return labelled
}

// upTo returns an entity's rows that are known at a moment, oldest first.
func (t *trail) upTo(entity int32, now float64) []int32 {
	return history.Before(t.index.Of(entity), t.known, history.After(now))
}

// window says how many of an entity's rows are taken: the latest few, and those that are as old as one of them, but
// at most so many. Rows without times are all equally old.
type window struct{ few, most int }

// appendLatest thins out the oldest moment evenly, if not all of its rows fit.
func (t *trail) appendLatest(taken []int32, entity int32, now float64, w window) []int32 {
	rows := t.upTo(entity, now)
	if len(rows) <= w.few {
		return append(taken, rows...)
	}
	oldest := t.known[rows[len(rows)-w.few]]
	first, end := len(history.Before(rows, t.known, oldest)), len(t.upTo(entity, oldest))
	tied, later := rows[first:end], rows[end:]
	count := min(len(tied), w.most-len(later))
	for i := range count {
		taken = append(taken, tied[int64(i)*int64(len(tied))/int64(count)])
	}
	return append(taken, later...)
}
