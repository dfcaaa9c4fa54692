package tables

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// mergeSpellings maps the other spellings of each class or tag to its shortest, and of those the commonest.
func (l labelSpellings) mergeSpellings(o *Options) (renamed map[string]string) {
	renamed = map[string]string{}
	kept := map[string]string{}
	var told []string
	bestFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), l[b]-l[a], cmp.Compare(a, b)) }
	for _, label := range slices.SortedFunc(maps.Keys(l), bestFirst) {
		key := columns.LabelKey(label)
		name, seen := kept[key]
		if !seen {
			kept[key] = label
			continue
		}
		renamed[label] = name
		if columns.PlainSpelling(label) != columns.PlainSpelling(name) {
			told = append(told, label)
		}
	}
	if told != nil && !o.Predicting {
		o.Warnf("%s: read as other spellings of a label, as %.60q is of %.60q; rename any that means something else",
			table.ListNames(told), told[0], renamed[told[0]])
	}
	return renamed
}

// checkTwins refuses classes or tags that may be one or two: A and a, 01 and 1, True and 1.
func checkTwins(names []string, kind graph.LabelType, f *columns.Field, o *Options) error {
	if _, given := o.GivenLabelType(); given || o.LabelsOptional || o.Encoding != nil {
		return nil
	}
	seen := map[string]string{}
	for _, name := range names {
		key := plainNumber(strings.ToLower(name))
		key = cmp.Or(map[string]string{"false": "0", "true": "1"}[key], key)
		if twin, found := seen[key]; found {
			return fault.Inputf("%s column %q has %.60q and %.60q, which may be two spellings of one label; spell them alike if they "+
				"are, or pass --label-type %s if they are two", f.Sheet.Path, f.Name, twin, name, kind)
		}
		seen[key] = name
	}
	return nil
}
