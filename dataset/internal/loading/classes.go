package loading

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// SetClasses labels each node by name; "" is no class.
func (g *Graph) SetClasses(source string, names []string) error {
	index := map[string]int32{}
	for _, name := range names {
		if name == "" {
			continue
		}
		index[name] = 0
		if err := arrays.CheckLimit("classes", len(index), arrays.MaxClasses); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	g.Classes = sortedNames(index)
	for label, class := range g.Classes {
		index[class] = int32(label)
	}
	index[""] = graph.Unlabelled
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
	return CloneAll(names)
}

// CloneAll copies texts, which would otherwise keep a block of their file in memory.
func CloneAll(texts []string) []string {
	copies := make([]string, len(texts))
	for i, text := range texts {
		copies[i] = strings.Clone(text)
	}
	return copies
}

// CheckSplit refuses a split from which nothing could be learnt. With one class, a run would score 100%.
func (g *Graph) CheckSplit(o *Options) error {
	source, only := cmp.Or(o.Nodes, o.Dataset), int32(graph.Unlabelled)
	if o.EdgeRows {
		source = o.Edges
	}
	if !slices.Contains(g.Splits, graph.Train) {
		return fault.Inputf("%s has no training %s with a label", source, o.Noun())
	}
	if g.Targets.Type() != graph.ClassLabel {
		return g.checkTargets(source)
	}
	for node, label := range g.Labels {
		if g.Splits[node] == graph.NoSplit {
			continue
		}
		if only != graph.Unlabelled && label != only {
			return nil
		}
		only = label
	}
	if len(g.Classes) > 1 {
		return fault.Inputf("%s: its split has only the class %q; put %ss of the other classes in it too", source, g.Classes[only], o.Noun())
	}
	unknown := "a negative number"
	if o.Nodes != "" || o.EdgeRows {
		source, unknown = fmt.Sprintf("%s column %q", source, g.Encoding.LabelColumn), "an empty cell"
	}
	return fault.Inputf("%s has only the class %q; %s means unknown, so give the other %ss a class too",
		source, g.Classes[only], unknown, o.Noun())
}

// NoteUntrainedClasses points at classes that the split keeps from training.
func (g *Graph) NoteUntrainedClasses(o *Options) {
	seen := make([][graph.Test + 1]bool, len(g.Classes))
	for node, label := range g.Labels {
		if label != graph.Unlabelled {
			seen[label][g.Splits[node]] = true
		}
	}
	var untrained []string
	for label, in := range seen {
		if !in[graph.Train] && (in[graph.Validation] || in[graph.Test]) {
			untrained = append(untrained, g.Classes[label])
		}
	}
	if len(untrained) > 0 {
		o.Warnf("no training %s has the class %s, so the model cannot learn it", o.Noun(), table.ListNames(untrained))
	}
	if g.Targets.Type() == graph.TagLabels {
		g.noteUntrainedTags(o)
	}
	sizes := g.countSplits()
	if sizes[graph.NoSplit] > 0 {
		o.Notef("%d %ss have a label but are in no split, so they neither train nor are scored", sizes[graph.NoSplit], o.Noun())
	}
}
