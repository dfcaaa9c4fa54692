package tables

import (
	"context"
	"fmt"
	"slices"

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
		return r.db.Labelled.Known()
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
