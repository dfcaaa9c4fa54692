package dataset

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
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
func (r *tableReader) report(fields []*field, decisions []decision, extra featureFile) {
	o, g := r.options, r.graph
	var lines [][2]string
	add := func(f *field, words string) {
		if f != nil {
			lines = append(lines, [2]string{listNames([]string{f.name}), words})
		}
	}
	if id := r.roles.id; id != nil {
		o.notef("%s: %d nodes%s", id.sheet.Path, id.sheet.Rows(), describeLayout(id.sheet.Table))
	}
	add(r.roles.id, "the id")
	class := fmt.Sprintf("the class, one of %d", len(g.Classes))
	if r.roles.labelReason != "" {
		class += " (" + r.roles.labelReason + "; --label-column picks another)"
	}
	add(r.roles.label, class)
	add(r.roles.split, "the split")
	for _, mask := range r.roles.masks {
		add(mask, fmt.Sprintf("the split: marks the %s nodes", maskOf(mask.name)))
	}
	add(r.roles.time, "the time that splits the nodes")
	if len(o.IgnoreColumns) > 0 {
		lines = append(lines, [2]string{listNames(o.IgnoreColumns), "left out: --ignore-columns"})
	}
	var groups []string
	members := map[string][]string{}
	for i, d := range decisions {
		if len(decisions) <= maxListedColumns {
			add(fields[i], d.words)
			continue
		}
		if members[d.words] == nil {
			groups = append(groups, d.words)
		}
		members[d.words] = append(members[d.words], fields[i].name)
	}
	for _, words := range groups {
		lines = append(lines, [2]string{listNames(members[words]), words})
	}
	width := 0
	for _, line := range lines {
		width = max(width, min(len(line[0]), 28))
	}
	for _, line := range lines {
		o.notef("  %-*s  %s", width, line[0], line[1])
	}
	if extra.matrix != nil {
		o.notef("%s: %d features", o.Features, extra.matrix.Cols)
	}
	if !o.Predicting && r.roles.label != nil && slices.Contains(g.Labels, Unlabelled) {
		o.notef("nodes without a class are predicted, but not trained on")
	}
	splitGiven := r.roles.split != nil || r.roles.time != nil || r.roles.masks != nil
	for i, d := range decisions {
		if d.remedy != "" && !o.Predicting && (d.remedy != useSplit || !splitGiven) {
			o.warnf("column %q is %s. %s; --ignore-columns %[1]q says that it is not needed", fields[i].name, d.words, d.remedy)
		}
		if d.leak != "" {
			noteLeakingColumn(fields[i].name, "it "+d.leak, o)
		}
	}
}
