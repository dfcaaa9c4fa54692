package columns

import (
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// ParseSplit takes a missing cell for NoSplit.
func ParseSplit(cell string) (graph.Split, bool) {
	switch strings.ToLower(cell) {
	case "train", "training":
		return graph.Train, true
	case "val", "valid", "validation", "dev":
		return graph.Validation, true
	case "test", "testing":
		return graph.Test, true
	}
	return graph.NoSplit, table.Missing(cell)
}

// IsSplitColumn reports whether cells name the training split and another, and nothing else.
func IsSplitColumn(cells []string) bool {
	var seen [graph.Test + 1]bool
	for _, cell := range cells {
		split, ok := ParseSplit(cell)
		if !ok {
			return false
		}
		seen[split] = true
	}
	return seen[graph.Train] && (seen[graph.Validation] || seen[graph.Test])
}

// MaskOf returns the split that a column named like train_mask or is_test marks, or NoSplit.
func MaskOf(name string) graph.Split {
	folded := table.Fold(name)
	word := strings.TrimSuffix(strings.TrimPrefix(folded, "is"), "mask")
	if word == folded || folded == "isvalid" {
		return graph.NoSplit
	}
	split, _ := ParseSplit(word)
	return split
}
