package rowgraph

import (
	"math"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// FindFacts sets Facts from the ids of the nodes and from Own.
func (t *Table) FindFacts(ids []string) {
	nodes := make([]keyed.Key, len(ids))
	for node, id := range ids {
		nodes[node] = columns.TextKey(0, id)
	}
	t.Facts = make([]keyed.Key, t.Own.Rows)
	for row := range t.Facts {
		from, to := nodes[t.Ends[source][row]], nodes[t.Ends[target][row]]
		if t.Encoding.Mirrored {
			from, to = min(from, to), max(from, to)
		}
		t.Facts[row] = t.content(from.With(0)^to, row)
	}
}

// content mixes a row's own features into a key, alike whether they are held dense or sparse.
func (t *Table) content(key keyed.Key, row int) keyed.Key {
	places, values := t.Own.Row(row)
	for i, value := range values {
		if places != nil {
			i = int(places[i])
		}
		if value != 0 {
			key = key.With(i) ^ keyed.Key(math.Float32bits(value))
		}
	}
	return key.With(0)
}

// ListsBothWays reports whether nearly every row has an equal one from its target to its source.
func (t *Table) ListsBothWays() bool {
	keyOf := func(row, from, to int) keyed.Key {
		return t.content(keyed.Key(t.Ends[from][row]).With(int(t.Ends[to][row])), row)
	}
	listed, rows := map[keyed.Key]bool{}, t.Own.Rows
	for row := range rows {
		listed[keyOf(row, source, target)] = true
	}
	mirrored := 0
	for row := range rows {
		if listed[keyOf(row, target, source)] {
			mirrored++
		}
	}
	return float64(mirrored) >= 0.95*float64(rows)
}
