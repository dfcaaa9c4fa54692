package tables

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// maxListedColumns get a line each. More are grouped by what became of them.
const maxListedColumns = 60

func describeLayout(t *table.Table) (words string) {
	switch {
	case !t.Headed:
		words = " (no header)"
	case t.TitleRows > 0:
		words = fmt.Sprintf(" (%d rows above the header skipped)", t.TitleRows)
	}
	if repeats := t.RepeatedHeaders(); repeats > 0 {
		words += fmt.Sprintf(" (%d repeats of the header skipped)", repeats)
	}
	return words
}

// report says what was decided for each column of the nodes.
func (r *tableReader) report(fields []*columns.Field, decisions []columns.Decision, extra featureFile) {
	o, g := r.options, r.graph
	var lines [][2]string
	add := func(f *columns.Field, words string) {
		if f != nil {
			lines = append(lines, [2]string{table.ListNames([]string{f.Name}), words})
		}
	}
	if sheet := r.roles.sheet; sheet != nil {
		o.Notef("%s: %d %ss%s", sheet.Path, sheet.Rows(), o.Noun(), describeLayout(sheet.Table))
	}
	add(r.roles.id, "the id")
	add(r.roles.source, "the source")
	add(r.roles.target, "the target")
	class := describeLabels(g)
	if r.roles.labelReason != "" {
		class += " (" + r.roles.labelReason + "; --label-column picks another)"
	}
	add(r.roles.label, class)
	add(r.roles.split, "the split")
	for _, mask := range r.roles.masks {
		add(mask, fmt.Sprintf("the split: marks the %s %ss", columns.MaskOf(mask.Name), o.Noun()))
	}
	if r.roles.split == nil && r.roles.masks == nil {
		add(r.roles.time, "the time that splits the "+o.Noun()+"s")
	} else {
		add(r.roles.time, "the time")
	}
	if len(o.IgnoreColumns) > 0 {
		lines = append(lines, [2]string{table.ListNames(o.IgnoreColumns), "left out: --ignore-columns"})
	}
	printColumns(lines, fields, decisions, o)
	if extra.matrix != nil {
		o.Notef("%s: %d features", o.Features, extra.matrix.Cols)
	}
	if !o.Predicting && len(g.Classes) > 0 && slices.Contains(g.Labels, graph.Unlabelled) {
		o.Notef("%ss without a label are predicted, but not trained on", o.Noun())
	}
	splitGiven := r.roles.split != nil || r.roles.time != nil || r.roles.masks != nil
	for i, d := range decisions {
		warnOfDecision(fields[i].Name, d, splitGiven, o)
	}
}

// printColumns prints the lines of the columns that have a role, and then what was decided for the others.
func printColumns(lines [][2]string, fields []*columns.Field, decisions []columns.Decision, o *Options) {
	var groups []string
	members := map[string][]string{}
	for i, d := range decisions {
		if len(decisions) <= maxListedColumns {
			lines = append(lines, [2]string{table.ListNames([]string{fields[i].Name}), d.Words})
			continue
		}
		if members[d.Words] == nil {
			groups = append(groups, d.Words)
		}
		members[d.Words] = append(members[d.Words], fields[i].Name)
	}
	for _, words := range groups {
		lines = append(lines, [2]string{table.ListNames(members[words]), words})
	}
	width := 0
	for _, line := range lines {
		width = max(width, min(len(line[0]), 28))
	}
	for _, line := range lines {
		o.Notef("  %-*s  %s", width, line[0], line[1])
	}
}

// warnOfDecision points at a column that is left out although it may tell something, or that tells too much.
func warnOfDecision(name string, d columns.Decision, splitGiven bool, o *Options) {
	if d.Remedy != "" && !o.Predicting && (d.Remedy != columns.UseSplit || !splitGiven) {
		o.Warnf("column %q is %s. %s; --ignore-columns %[1]q says that it is not needed", name, d.Words, d.Remedy)
	}
	if d.Leak != "" {
		columns.NoteLeakingColumn(name, "it "+d.Leak, o.Warnf)
	}
}

// warnOfLackingColumns is for a table that has been read to its end.
func warnOfLackingColumns(t *table.Table, o *Options) {
	if len(t.Lacking) > 0 {
		o.Warnf("%s has no column %q, so its rows have none there; in all, %d of the appended files lack a column",
			t.Lacking[0].Path, t.Lacking[0].Column, len(t.Lacking))
	}
}
