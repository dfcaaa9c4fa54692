package relational

import (
	"slices"
	"time"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/history"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// A date such as a birthday moves on with the examples, and later ones would lie beyond all that training saw.
// So an example reads the dates of its parents as ages, and nothing reads them as they are.

// fitAges takes the dates of the examples, and those of the rows that paths only go up to.
func (b *builder) fitAges(paths []columns.Path) {
	if !b.timed || b.schema.TimeKind != columns.KindDate {
		return
	}
	for _, path := range append([]columns.Path{itself(b.Target)}, paths...) {
		if len(path.Keys) > 0 || path.Peers != nil {
			continue
		}
		for place, column := range b.schema.Tables[path.Table].Columns {
			if column.Kind == columns.KindDate && !column.Log {
				b.plan.Ages = append(b.plan.Ages, columns.Age{Path: path, Column: place})
			}
		}
	}
}

// isAge reports whether a feature of a table is read as an age.
func (b *builder) isAge(table int, feature int32) bool {
	return slices.ContainsFunc(b.plan.Ages, func(age columns.Age) bool {
		return age.Table == table && b.schema.FeatureOf(&age) == feature
	})
}

// writeAges sets the features from first on. A missing date or row leaves a 0.
func (b *builder) writeAges(made *graph.Features, first int) {
	for i := range b.plan.Ages {
		age := &b.plan.Ages[i]
		column, feature := &b.schema.Tables[age.Table].Columns[age.Column], b.schema.FeatureOf(age)
		parents := &b.Tables[age.Table].Features
		for example := range int32(made.Rows) {
			row := b.entityOf(b.Target, example, &age.Path)
			if row == database.None || column.Width > 1 && valueAt(parents, row, feature+1) != 0 {
				continue
			}
			today := b.now(b.Target, example) / float64((24 * time.Hour).Microseconds())
			_, features := made.Row(int(example))
			features[first+i] = float32(history.Squash(today - column.Restore(valueAt(parents, row, feature))))
		}
	}
}

// clearAges sets those features to 0 in some rows of a table.
func (b *builder) clearAges(table int, rows *graph.Features) {
	for _, age := range b.plan.Ages {
		feature := b.schema.FeatureOf(&age)
		for row := 0; row < rows.Rows && age.Table == table; row++ {
			places, values := rows.Row(row)
			if !rows.Sparse() {
				values[feature] = 0
			} else if at, found := slices.BinarySearch(places, feature); found {
				values[at] = 0
			}
		}
	}
}
