package columns

import (
	"maps"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// PairColumns says that the edges were pairs to rank.
type PairColumns struct {
	// Split is the column of the edges that split them, if one did.
	Split string `json:"split_column,omitempty"`
}

// OfPairs returns nil unless the edges were pairs to rank. It may be called on nil.
func (e *Encoding) OfPairs() *PairColumns {
	if e == nil {
		return nil
	}
	return e.Pairs
}

// WithMissing returns the values for EncodeNode, with a missing one for each column that they lack.
func (e *Encoding) WithMissing(values map[string]any) map[string]any {
	given, all := &table.Table{Names: slices.Collect(maps.Keys(values))}, map[string]any{}
	for i := range e.Columns {
		if c := &e.Columns[i]; c.Kind != KindRandom && given.Find(c.Name) < 0 {
			all[c.Name] = nil
		}
	}
	maps.Copy(all, values)
	return all
}
