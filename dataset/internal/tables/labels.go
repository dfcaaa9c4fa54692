package tables

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// readLabels gives the nodes their classes, numbers or tags.
func readLabels(g *loading.Graph, f *columns.Field, o *Options) error {
	cells, labels := f.Cells(nil), labelSpellings{}
	for _, cell := range cells {
		if len(labels) <= 2*arrays.MaxClasses { // so many tell the type, and are too many for classes
			labels[cell]++
		}
	}
	kind, err := chooseLabelType(f, labels, o)
	if err != nil {
		return err
	}
	if kind != graph.ClassLabel && o.LabelsOptional { // such a task has a use only for classes
		return nil
	}
	g.Encoding.LabelType = kind
	switch kind {
	case graph.NumberLabel:
		return readNumbers(g, f, cells, labels, o)
	case graph.TagLabels:
		return readTags(g, f, cells, labels, o)
	}
	return readClasses(g, f, cells, labels, o)
}

// chooseLabelType follows a trained model, then the flag, then the labels.
func chooseLabelType(f *columns.Field, labels labelSpellings, o *Options) (graph.LabelType, error) {
	if o.Encoding != nil {
		return o.Encoding.LabelType, nil
	}
	if kind, given := o.GivenLabelType(); given || o.Predicting {
		return kind, nil
	}
	known, unknown := maps.Clone(labels), o.unknownLabels()
	maps.DeleteFunc(known, func(label string, _ int) bool { return table.Missing(label) || unknown(label) })
	v := known.judge(f)
	switch {
	case v.doubt == "":
		return v.kind, nil
	case o.LabelsOptional:
		return graph.ClassLabel, nil
	}
	meaning := map[graph.LabelType]string{graph.NumberLabel: "they are amounts", graph.TagLabels: "each part is a tag"}[v.kind]
	return "", fault.Inputf("%s column %q %s (%d different labels, such as %.60q); pass --label-type %s if %s, "+
		"or --label-type class if each label is a class", f.Sheet.Path, f.Name, v.doubt, len(known), known.example(v.kind), v.kind, meaning)
}

// unknownLabels returns a test for those that --unlabelled names.
func (o *Options) unknownLabels() func(label string) bool {
	words := map[string]bool{}
	for _, word := range o.unlabelledWords() {
		words[columns.LabelKey(word)] = true
	}
	return func(label string) bool { return len(words) > 0 && words[columns.LabelKey(label)] }
}

// describeLabels says what became of the label's column.
func describeLabels(g *loading.Graph) string {
	switch g.Targets.Type() {
	case graph.NumberLabel:
		least, most := math.Inf(1), math.Inf(-1)
		for node, number := range g.Targets.Numbers {
			if g.Labels[node] != graph.Unlabelled {
				least, most = min(least, number), max(most, number)
			}
		}
		return fmt.Sprintf("the label: a number, from %.7g to %.7g", least, most)
	case graph.TagLabels:
		return fmt.Sprintf("the label: tags, any of %d", len(g.Classes))
	}
	if len(g.Classes) == 0 {
		return "not used: it holds no classes"
	}
	if len(g.Classes) > 2 && !slices.ContainsFunc(g.Classes, func(class string) bool { return !isPlainNumber(class) }) {
		return fmt.Sprintf("the class, one of %d; --label-type number would learn an amount", len(g.Classes))
	}
	return fmt.Sprintf("the class, one of %d", len(g.Classes))
}

// readNumbers reads amounts as features are read. For a trained model, a cell that is none has no label.
func readNumbers(g *loading.Graph, f *columns.Field, cells []string, labels labelSpellings, o *Options) error {
	notation, unknown := f.Sheet.Notation, o.unknownLabels()
	if !o.Predicting {
		g.Encoding.Unlabelled = o.Unlabelled
		if err := refuseStandIn(f, labels, o); err != nil {
			return err
		}
	}
	if node, err := notation.CheckGrouping(cells); err != nil && !o.Predicting {
		return f.Errorf(node, "%v", err)
	}
	numbers, unread := make([]float64, len(cells)), 0
	for node, cell := range cells {
		number, err := notation.Number(cell)
		switch {
		case table.Missing(cell) || unknown(cell):
			number = math.NaN()
		case err != nil && !o.Predicting:
			return f.Errorf(node, "%v; fix it or, if it means that the label is not known, empty it or pass --unlabelled=%q", err, cell)
		case err != nil:
			number = math.NaN()
			unread++
		}
		numbers[node] = number
	}
	if unread > 0 {
		o.Warnf("%d cells of column %q are no numbers, and are read as unlabelled", unread, f.Name)
	}
	g.SetNumbers(f.Name, numbers)
	return nil
}

// refuseStandIn stops at -1 or -999 as the only negative amount, which is how many tables say "not known".
func refuseStandIn(f *columns.Field, labels labelSpellings, o *Options) error {
	const leastNodes, leastValues = 3, 10
	var negative []string
	for label := range labels {
		if strings.HasPrefix(label, "-") {
			negative = append(negative, label)
		}
	}
	if o.Unlabelled != nil || len(negative) != 1 || labels[negative[0]] < leastNodes || len(labels) < leastValues {
		return nil
	}
	word := columns.PlainSpelling(negative[0])
	if word != "-1" && strings.TrimRight(word, "9") != "-" {
		return nil
	}
	return f.Errorf(slices.Index(f.Cells(nil), negative[0]), "(%d nodes) may mean that the label is not known; "+
		"pass --unlabelled=%s if it does, or --unlabelled= if it is an amount", labels[negative[0]], word)
}

// isEmptyOrSum reports whether a row's label is what a row of totals would have after all the others.
func isEmptyOrSum(f *columns.Field, row int) bool {
	total, err := f.Sheet.Notation.Number(f.Cell(row))
	if err != nil {
		return f.Cell(row) == ""
	}
	sum := 0.0
	for earlier := range row {
		number, _ := f.Sheet.Notation.Number(f.Cell(earlier)) // 0 if it is none
		sum += number
	}
	return math.Abs(sum-total) <= 1e-3*math.Abs(total)
}
