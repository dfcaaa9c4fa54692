package dataset

import (
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// placeEnds takes the first columns for the ends that no name told. flagged says that a flag named one.
func (e *edgeTable) placeEnds(flagged bool) {
	var columns []int
	for column, name := range e.Names {
		if column != e.weight && (len(e.Names) == 2 || !namesRowNumber(name)) {
			columns = append(columns, column)
		}
	}
	if len(columns) > 2 && (e.source < 0 || e.target < 0) && !flagged {
		// In "id,sender,receiver" the first column names the edge, unlike in "id,parent,kind".
		if namesCode(e.Names[columns[0]]) && namesEnds(e.Names[columns[1]], e.Names[columns[2]]) {
			columns = columns[1:]
		}
		// A usual name without its partner, further back, is something else: the label in "user,friend,target".
		if max(e.source, e.target) > columns[1] {
			e.source, e.target = -1, -1
		}
	}
	e.byPlace = e.source < 0 && namesCode(e.Names[0])
	for _, end := range []*int{&e.source, &e.target} {
		if at := slices.IndexFunc(columns, func(column int) bool { return !e.used(column) }); *end < 0 && at >= 0 {
			*end = columns[at]
		}
	}
}

// namesEnds reports whether two names begin like an edge's source and target: payer_id and payee_id.
func namesEnds(first, second string) bool {
	begins := func(name string, words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(table.Fold(name), word) })
	}
	return begins(first, "source", "src", "from", "sender", "payer", "origin") &&
		begins(second, "target", "dst", "to", "dest", "receiver", "recipient", "payee")
}

// numbersEdges reports whether the column that was taken for the source looks like the edges' own ids.
func (e *edgeTable) numbersEdges(sources []int32, nodes int) bool {
	const fewRows = 20 // too few to expect repeats
	if !e.byPlace || e.source > 0 || e.target+1 >= len(e.Names) || e.used(e.target+1) || len(sources) <= fewRows {
		return false
	}
	seen := make([]bool, nodes)
	for _, source := range sources {
		if seen[source] {
			return false
		}
		seen[source] = true
	}
	return true
}
