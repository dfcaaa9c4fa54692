package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func (r *Run) importanceSection() section {
	roles := r.roles()
	unit := "the log-odds of its answers"
	if r.Summary.Graph.LabelType == graph.NumberLabel {
		unit = "its answers"
	}
	s := section{Title: "What matters", Text: fmt.Sprintf("By how much, on average, the %s changes %s for some validation %s when a column "+
		"is replaced by a typical value, or a relation is cut. This shows what the model uses, not what causes the label.",
		roles[len(roles)-1].name(), unit, r.nodes())}
	found := slices.Clone(r.Summary.Importance)
	if len(found) == 0 {
		return s
	}
	slices.SortStableFunc(found, func(a, b runfolder.Importance) int { return cmp.Compare(b.Effect, a.Effect) })
	t := table{Header: []string{"", "kind", "effect"}}
	for _, each := range found[:min(len(found), foldedRows)] {
		effect := fmt.Sprintf("%.3g", each.Effect)
		if each.Effect >= 100 {
			effect = count(int(each.Effect))
		}
		t.add(each.Name, each.Kind, effect)[2].Shade = float64(each.Effect / found[0].Effect)
	}
	s.Tables = []table{t}
	return s
}

// dataSection says which columns were read, and which examples trained, validated and tested.
func (r *Run) dataSection() section {
	const mostListed = 200
	s, g := section{Title: "Data"}, r.Summary.Graph
	if len(g.Unused) > 0 {
		s.Text = fmt.Sprintf("Not used as features: %.1000s.", strings.Join(g.Unused, ", "))
	}
	if r.Summary.Link == nil && r.Summary.Recommend == nil {
		s.Tables = append(s.Tables, r.splitTable())
	}
	if len(g.Inputs) == 0 {
		return s
	}
	t := table{Caption: "Columns used", Header: []string{"column", "read as"}, Folded: len(g.Inputs) > foldedRows}
	if len(g.Inputs) > mostListed {
		t.Caption += fmt.Sprintf(": the first %d of %s", mostListed, count(len(g.Inputs)))
	}
	for _, input := range g.Inputs[:min(len(g.Inputs), mostListed)] {
		t.add(input.Name, cmp.Or(input.Kind, "made by Kerf"))
	}
	s.Tables = append(s.Tables, t)
	return s
}

func (r *Run) splitTable() table {
	g := r.Summary.Graph
	t := table{Caption: "Split", Header: []string{"", r.nodes()}}
	if len(g.Periods) > 0 {
		t.Header = append(t.Header, "from", "to")
	}
	add := func(name string, split graph.Split, examples int) {
		row := []string{name, count(examples), missing, missing}
		for _, period := range g.Periods {
			if period.Split == split.String() {
				row[2], row[3] = period.From, period.To
			}
		}
		t.add(row[:len(t.Header)]...)
	}
	add("training", graph.Train, g.TrainNodes)
	add("validation", graph.Validation, g.ValNodes)
	add("test", graph.Test, g.TestNodes)
	return t
}
