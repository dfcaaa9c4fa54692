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

// checkCaseTwins refuses classes or tags that differ only in letter case, and are too short to be sure of.
func checkCaseTwins(names []string, kind graph.LabelType, f *columns.Field, o *Options) error {
	if _, given := o.GivenLabelType(); given || o.LabelsOptional || o.Encoding != nil {
		return nil
	}
	lowered := map[string]string{}
	for _, name := range names {
		lower := strings.ToLower(name)
		if twin, seen := lowered[lower]; seen {
			return fault.Inputf("%s column %q has %.60q and %.60q, which differ only in letter case; spell them alike if they "+
				"are one label, or pass --label-type %s if they are two", f.Sheet.Path, f.Name, twin, name, kind)
		}
		lowered[lower] = name
	}
	return nil
}
