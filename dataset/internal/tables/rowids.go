package tables

import (
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// keysAfterRowID returns the ends of a table like review_id,user_id,product_id, whose first column only names its rows.
// It finds none if there is another reading: a third key, a key such as parent_id that may refer to the rows, or rows that
// are people or things, and so may be nodes.
func (e *edgeTable) keysAfterRowID(s *survey, sample *rowSample) (keys []int) {
	rowID := e.Names[e.source]
	if e.ends != byPlace || s.rows < enoughRows || len(e.Names) > sampledColumns || !namesKey(rowID) {
		return nil
	}
	entities := slices.Concat(personWords, thingWords)
	if isAmong(kindIn(rowID), entities) || isAmong(table.Fold(loading.Stem(e.Path)), entities) || len(s.idsAt(sourceEnd)) < s.rows {
		return nil
	}
	isRowID := func(cell string) bool {
		node := s.index.find(cell)
		return node >= 0 && s.at(int(node), sourceEnd)
	}
	for column, name := range e.Names {
		if column == e.source || column == e.weight || !namesKey(name) && !isAmong(table.Fold(name), entities) {
			continue
		}
		c := sample.column(e.Table, column)
		refersToRows := namesRole(name) || !c.whole && c.mostly(isRowID) ||
			kindIn(rowID) != "" && strings.HasSuffix(kindIn(name), kindIn(rowID))
		switch {
		case len(keys) == 2 && c.distinct <= handful: // a category, as link_type_id is
		case len(keys) == 2 || c.distinct <= handful || !c.repeats() || refersToRows:
			return nil
		default:
			keys = append(keys, column)
		}
	}
	if len(keys) < 2 {
		return nil
	}
	return keys
}
