package tables

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// takeIgnored keeps the columns that the schema leaves out from any other role.
func (t *sourceTable) takeIgnored() {
	for _, ignored := range t.ignored {
		t.roles.take(t.sheet.Find(ignored.Column))
	}
}

// encode makes a table's features, from the columns that are left or those that the model has.
func (r *databaseReader) encode(ctx context.Context, t *sourceTable) (err error) {
	if t.sheet == nil {
		t.Features = graph.Features{Rows: t.Rows}
		return nil
	}
	known := r.knownRows(t)
	if r.trained == nil {
		if err := r.fit(t, known); err != nil {
			return err
		}
	}
	inputs := make([]columns.Input, len(t.schema.Columns))
	var absent []string
	for i, c := range t.schema.Columns {
		inputs[i].Field = &columns.Field{Name: c.Name, Sheet: t.sheet, Column: t.sheet.Find(c.Name)}
		if inputs[i].Field.Column < 0 {
			absent = append(absent, c.Name)
		}
	}
	if len(absent) > 0 {
		return fault.Inputf("%s lacks columns that the model was trained on: %s; add them, empty where unknown",
			t.sheet.Path, table.ListNames(absent))
	}
	warnf := func(format string, args ...any) { r.options.Warnf("%s: %s", t.Name, fmt.Sprintf(format, args...)) }
	t.Features, err = columns.Encode(ctx, t.schema.Own(), r.trained != nil, known, inputs, warnf)
	return err
}

// knownRows keeps the rows that are later than training from what is fitted.
func (r *databaseReader) knownRows(t *sourceTable) columns.Nodes {
	if t == r.target() {
		known := r.db.Labelled.Known()
		known.OfRows = true
		return known
	}
	known := columns.Nodes{Labels: slices.Repeat([]int32{graph.Unlabelled}, t.Rows), OfRows: true}
	if t.Times != nil {
		known.Stages = make([]graph.Stage, t.Rows)
	}
	for row, time := range t.Times {
		if time > r.db.TrainingEnd || time == database.Never {
			known.Stages[row] = graph.Predicting
		}
	}
	return known
}

// fit decides a table's columns, and says what became of each.
func (r *databaseReader) fit(t *sourceTable, known columns.Nodes) error {
	o := r.options
	t.takeIgnored()
	fields := slices.DeleteFunc(t.roles.rest, func(f *columns.Field) bool { return f.Name == "" }) // a frame's row numbers
	decisions, err := columns.FitAll(known, fields, false)
	if err != nil {
		return err
	}
	for _, ignored := range t.ignored {
		t.say(ignored.Column, "left out: "+ignored.Reason)
	}
	o.Notef("%s: %d rows%s%s", t.sheet.Path, t.Rows, describeLayout(t.sheet.Table), r.describeTime(t))
	printColumns(t.lines, fields, decisions, o)
	r.probeThroughKeys(t, fields, decisions)
	for i, d := range decisions {
		if d.Column != nil {
			t.schema.Columns = append(t.schema.Columns, *d.Column)
		}
		warnOfDecision(t.Name+"."+fields[i].Name, d, true, o)
	}
	return nil
}

func (r *databaseReader) describeTime(t *sourceTable) string {
	switch {
	case len(t.schema.TimeFrom) > 0:
		return fmt.Sprintf(", each as late as the row that its %s names", table.ListNames(t.schema.TimeFrom))
	case t.Times == nil && r.encoding.TimeKind != "":
		return ", without a time, so always known"
	}
	return ""
}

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

// warnOfTimelessTables names what could carry the future to rows that are answered as of their own time.
func (r *databaseReader) warnOfTimelessTables() {
	if r.target().Times == nil {
		return
	}
	var amounts, unnamed []string
	for _, t := range r.tables {
		if t.Times != nil || t.sheet == nil {
			continue
		}
		for _, c := range t.schema.Columns {
			if c.Kind == columns.KindNumber {
				amounts = append(amounts, t.Name+"."+c.Name)
			}
		}
		if !r.encoding.IsNamedByKeys(t.Name) {
			unnamed = append(unnamed, t.Name)
		}
	}
	var leaks []string
	if amounts != nil {
		leaks = append(leaks, "a running total among "+table.ListNames(amounts)+" would leak the future (--ignore-columns leaves one out)")
	}
	if unnamed != nil {
		leaks = append(leaks, "rows that were added later to "+table.ListNames(unnamed)+" would leak the future (--schema names a time)")
	}
	switch {
	case leaks != nil:
		r.options.Warnf("a table without a time is always known, so %s", strings.Join(leaks, ", and "))
	case slices.ContainsFunc(r.tables, func(t *sourceTable) bool { return t.Times == nil && t.sheet != nil }):
		r.options.Notef("a table without a time is always known, so a running total or a later status in one would leak the future")
	}
}
