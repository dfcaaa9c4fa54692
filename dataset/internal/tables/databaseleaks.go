package tables

import (
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// probeThroughKeys notes the columns that give the label away to the rows which name theirs.
func (r *databaseReader) probeThroughKeys(t *sourceTable, fields []*columns.Field, decisions []columns.Decision) {
	const probedRows = 20_000
	if t == r.target() || len(fields) == 0 {
		return
	}
	all := r.db.Labelled.Known()
	for _, key := range r.target().Keys {
		if r.tables[key.To] != t {
			continue
		}
		// One label for each parent, or any column that tells the parents apart would pass for a leak.
		probed, met := columns.Nodes{Classes: all.Classes, OfRows: true}, make([]bool, t.Rows)
		var rows []int32
		for row, parent := range key.Rows {
			if parent != database.None && all.Splits[row] == graph.Train && !met[parent] && len(rows) < probedRows {
				met[parent], rows = true, append(rows, parent)
				probed.Labels, probed.Splits = append(probed.Labels, all.Labels[row]), append(probed.Splits, graph.Train)
			}
		}
		for i, f := range fields {
			if decisions[i].Column == nil || decisions[i].Leak != "" || rows == nil {
				continue
			}
			seen := &columns.Field{Name: f.Name, Sheet: f.Sheet, Column: f.Column, Rows: rows}
			if again, err := columns.FitAll(probed, []*columns.Field{seen}, false); err == nil {
				decisions[i].Leak = again[0].Leak
			}
		}
	}
}

// warnOfTimes names what could carry the future to rows that are answered as of their own time, and what they cannot see.
func (r *databaseReader) warnOfTimes() {
	if r.target().Times == nil {
		return
	}
	r.warnOfTimelessTables()
	r.warnOfTotals()
	r.warnOfOtherLabels()
	r.warnOfLaterChildren()
}

func (r *databaseReader) warnOfTimelessTables() {
	var described, unnamed []string
	for _, t := range r.tables {
		switch {
		case t.Times != nil || t.sheet == nil:
		case !r.encoding.IsNamedByKeys(t.Name):
			unnamed = append(unnamed, t.Name)
		case len(t.schema.Columns) > 0:
			described = append(described, t.Name)
		}
	}
	var leaks []string
	if described != nil {
		leaks = append(leaks, "a running total or a later status in "+table.ListNames(described)+
			" would leak the future (--ignore-columns leaves one out)")
	}
	if unnamed != nil {
		leaks = append(leaks, "rows that were added later to "+table.ListNames(unnamed)+" would leak the future (--schema names a time)")
	}
	if leaks != nil {
		r.options.Warnf("a table without a time is always known, so %s", strings.Join(leaks, ", and "))
	}
}

var (
	// updatedWords name what is written again whenever something happens.
	updatedWords = []string{"lifetime", "ltv", "cumulative", "running", "reputation", "karma", "count", "cnt", "balance", "latest", "current"}
	// countingWords do so beside a noun, as in total_orders.
	countingWords = []string{"total", "num", "avg", "average"}
)

// warnOfTotals names the columns that seem to be kept up to date, in the tables of those whom the target asks about.
// A row's time says when it was made, and not when its cells were last written.
func (r *databaseReader) warnOfTotals() {
	var totals []string
	for place, t := range r.tables {
		if t == r.target() || !slices.ContainsFunc(r.target().Keys, func(key database.ForeignKey) bool { return key.To == place }) {
			continue
		}
		for _, c := range t.schema.Columns {
			counts := hasWord(c.Name, countingWords) && len(wordsOf(c.Name)) > 1
			if c.Kind == columns.KindNumber && (counts || hasWord(c.Name, updatedWords)) {
				totals = append(totals, t.Name+"."+c.Name)
			}
		}
	}
	if totals != nil {
		r.options.Warnf("named like a running total: %s. One that was kept up to date after a row of %s leaks the future; "+
			"leave it out with --ignore-columns", table.ListNames(totals), r.target().Name)
	}
}

// warnOfOtherLabels names the tables that have one value for each of the target's questions, as another task's has.
func (r *databaseReader) warnOfOtherLabels() {
	target := r.target()
	sameKey := func(a, b database.ForeignKey) bool { return a.To == b.To && slices.Equal(a.Rows, b.Rows) }
	for _, t := range r.tables {
		if t != target && len(t.schema.Columns) == 1 && slices.Equal(t.Times, target.Times) && slices.EqualFunc(t.Keys, target.Keys, sameKey) {
			r.options.Warnf("%s has the keys and times of %s, so %q may be the label of another task, which leaks the future; "+
				"if so, say \"skip: true\" in --schema", t.Name, target.Name, t.schema.Columns[0].Name)
		}
	}
}

// warnOfLaterChildren catches a label of customers that are dated by their first day, when none has ordered yet.
func (r *databaseReader) warnOfLaterChildren() {
	target := r.target()
	var unseen []string
	for _, t := range r.tables {
		children, later := 0, 0
		for _, key := range t.Keys {
			for row := 0; key.To == r.db.Target && t != target && row < len(t.Times); row++ {
				parent := key.Rows[row]
				if parent == database.None {
					continue
				}
				children++
				if t.Times[row] > target.Times[parent] {
					later++
				}
			}
		}
		if 4*later > 3*children {
			unseen = append(unseen, t.Name)
		}
	}
	if unseen != nil {
		r.options.Warnf("each row of %s is answered as of its own time, so it does not see most of its rows in %s, which come later. "+
			"To learn from those, ask in a table of its own with a key, a time and the label, or give %[1]s \"time: null\" in --schema",
			target.Name, table.ListNames(unseen))
	}
}
