package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// setClasses labels each node by name; "" is no class.
func (g *Graph) setClasses(source string, names []string) error {
	index := map[string]int32{}
	for _, name := range names {
		if name == "" {
			continue
		}
		index[name] = 0
		if err := checkLimit("classes", len(index), MaxClasses); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	g.Classes = sortedNames(index)
	for label, class := range g.Classes {
		index[class] = int32(label)
	}
	index[""] = Unlabelled
	g.Labels = make([]int32, len(names))
	for node, name := range names {
		g.Labels[node] = index[name]
	}
	return nil
}

// sortedNames returns copies of the keys: whole numbers by value, then other text.
func sortedNames[T any](set map[string]T) []string {
	names := slices.SortedFunc(maps.Keys(set), func(a, b string) int {
		x, errX := strconv.ParseInt(a, 10, 64)
		y, errY := strconv.ParseInt(b, 10, 64)
		switch {
		case errX == nil && errY == nil:
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
		case errX == nil:
			return -1
		case errY == nil:
			return 1
		}
		return cmp.Compare(a, b)
	})
	return cloneAll(names)
}

// readClasses labels the nodes.
func (g *Graph) readClasses(f *field, o *Options) error {
	names, labels := f.cells(nil), labelSpellings{}
	for _, name := range names {
		if len(labels) <= 2*MaxClasses { // beyond it, setClasses refuses them
			labels[name]++
		}
	}
	unlabelled, err := g.findUnlabelled(f, labels, o)
	if err != nil {
		return err
	}
	if renamed := renameLabels(labels, unlabelled); len(renamed) > 0 {
		for node, name := range names {
			if class, ok := renamed[name]; ok {
				names[node] = class
			}
		}
	}
	if err := g.setClasses(fmt.Sprintf("%s column %q", f.sheet.Path, f.name), names); err != nil || o.Predicting {
		return err
	}
	if err := g.checkClasses(f, names); err != nil && !o.LabelsOptional {
		return err
	}
	g.noteOddClasses(o)
	return nil
}

// renameLabels maps the unlabelled words to "", and a class's other spellings, as 1.0 beside 1, to its shortest.
func renameLabels(labels labelSpellings, unlabelled []string) map[string]string {
	renamed, classes := map[string]string{}, map[string]string{}
	shortestFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	for _, label := range slices.SortedFunc(maps.Keys(labels), shortestFirst) {
		value := plainSpelling(label)
		if class, seen := classes[value]; seen {
			renamed[label] = class
		} else {
			classes[value] = label
		}
	}
	for _, label := range unlabelled {
		renamed[label] = ""
	}
	return renamed
}

// checkClasses refuses a column that nothing could be learnt from, though a run would end with a score.
func (g *Graph) checkClasses(f *field, names []string) error {
	const fewClasses = 20
	if len(g.Classes) <= fewClasses {
		return nil
	}
	distinct, present := countValues(names, MaxClasses)
	if distinct == present || 2*distinct > present && slices.ContainsFunc(g.Classes, isFraction) {
		return fault.Inputf("%s column %q has %d different values in %d rows, such as %.60q, so they are not classes; "+
			"group amounts into bands, or name another --label-column", f.sheet.Path, f.name, distinct, present, g.Classes[0])
	}
	return nil
}

// checkSplit refuses a split from which nothing could be learnt. With one class, a run would score 100%.
func (g *Graph) checkSplit(o *Options) error {
	source, only := cmp.Or(o.Nodes, o.Dataset), int32(Unlabelled)
	if !slices.Contains(g.Splits, Train) {
		return fault.Inputf("%s has no training node with a class", source)
	}
	for node, label := range g.Labels {
		if g.Splits[node] == NoSplit {
			continue
		}
		if only != Unlabelled && label != only {
			return nil
		}
		only = label
	}
	if len(g.Classes) > 1 {
		return fault.Inputf("%s: its split has only the class %q; put nodes of the other classes in it too", source, g.Classes[only])
	}
	unknown := "a negative number"
	if o.Nodes != "" {
		source, unknown = fmt.Sprintf("%s column %q", source, g.Encoding.LabelColumn), "an empty cell"
	}
	return fault.Inputf("%s has only the class %q; %s means unknown, so give the other nodes a class too", source, g.Classes[only], unknown)
}

// noteUntrainedClasses points at classes that the split keeps from training.
func (g *Graph) noteUntrainedClasses(o *Options) {
	seen := make([][Test + 1]bool, len(g.Classes))
	for node, label := range g.Labels {
		if label != Unlabelled {
			seen[label][g.Splits[node]] = true
		}
	}
	var untrained []string
	for label, in := range seen {
		if !in[Train] && (in[Validation] || in[Test]) {
			untrained = append(untrained, g.Classes[label])
		}
	}
	if len(untrained) > 0 {
		o.warnf("no training node has the class %s, so the model cannot learn it", listNames(untrained))
	}
	sizes := g.countSplits()
	if sizes[NoSplit] > 0 {
		o.notef("%d nodes have a class but are in no split, so they neither train nor are scored", sizes[NoSplit])
	}
}

// noteOddClasses points at classes that may be slips of the pen.
func (g *Graph) noteOddClasses(o *Options) {
	sizes := make([]int, len(g.Classes))
	for _, label := range g.Labels {
		if label != Unlabelled {
			sizes[label]++
		}
	}
	var lone []string
	spellings := map[string]string{}
	for label, class := range g.Classes {
		key := strings.ToLower(strings.TrimRight(strings.TrimSuffix(norm.NFKC.String(class), ".0"), "."))
		switch other, seen := spellings[key]; {
		case seen:
			o.warnf("%q and %q are taken as two classes; if they are one, spell them alike", other, class)
		case sizes[label] == 1:
			lone = append(lone, class)
		}
		spellings[key] = class
	}
	if len(lone) > 0 {
		o.warnf("only one node has the class %s", listNames(lone))
	}
}
