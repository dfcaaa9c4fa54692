package dataset

import (
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

func parseSplit(cell string) (Split, bool) {
	switch strings.ToLower(cell) {
	case "train", "training":
		return Train, true
	case "val", "valid", "validation", "dev":
		return Validation, true
	case "test", "testing":
		return Test, true
	}
	return NoSplit, table.Missing(cell)
}

// isSplitColumn reports whether cells name the training split and another, and nothing else.
func isSplitColumn(cells []string) bool {
	var seen [Test + 1]bool
	for _, cell := range cells {
		split, ok := parseSplit(cell)
		if !ok {
			return false
		}
		seen[split] = true
	}
	return seen[Train] && (seen[Validation] || seen[Test])
}

// maskOf returns the split that a column named like train_mask or is_test marks, or NoSplit.
func maskOf(name string) Split {
	folded := table.Fold(name)
	word := strings.TrimSuffix(strings.TrimPrefix(folded, "is"), "mask")
	if word == folded || folded == "isvalid" {
		return NoSplit
	}
	split, _ := parseSplit(word)
	return split
}

// findMasks returns the columns that mark a split each, if one of them marks the training nodes.
func findMasks(fields []*field) []*field {
	masks := slices.DeleteFunc(slices.Clone(fields), func(f *field) bool {
		return maskOf(f.name) == NoSplit || slices.ContainsFunc(f.cells(nil), notBoolean)
	})
	// Alone, is_training may well be about something else.
	if len(masks) < 2 || !slices.ContainsFunc(masks, func(f *field) bool { return maskOf(f.name) == Train }) {
		return nil
	}
	return masks
}

func (g *Graph) readMasks(masks []*field) error {
	g.Splits = make([]Split, len(g.Labels))
	for _, f := range masks {
		split := maskOf(f.name)
		for node, earlier := range g.Splits {
			if truth, _ := parseBoolean(f.cell(node)); truth == 0 {
				continue
			}
			if earlier != NoSplit && earlier != split {
				return f.errorf(node, "puts the node in both %s and %s; keep it in one", earlier, split)
			}
			g.Splits[node] = split
		}
	}
	return nil
}

func (g *Graph) readSplit(f *field, o *Options) error {
	g.Splits = make([]Split, len(g.Labels))
	for node := range g.Splits {
		var ok bool
		if g.Splits[node], ok = parseSplit(f.cell(node)); !ok && !o.Predicting {
			return f.errorf(node, "is none of train, val and test; fix it, empty it, or pass --ignore-columns %q", f.name)
		}
	}
	return nil
}
