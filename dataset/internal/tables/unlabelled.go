package tables

import (
	"maps"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// unknownWords are what people write for a class that they do not know, as table.Fold leaves them.
var unknownWords = []string{
	"unknown", "unk", "notknown", "unlabelled", "unlabeled", "nolabel", "missing", "undefined", "unspecified",
	"notavailable", "notset", "tbd", "na", "nan", "null", "nil", "blank",
	"unclassified", "unassigned", "uncategorised", "uncategorized", "undetermined", "notlabelled", "notlabeled", "nodata",
}

// labelSpellings counts the nodes of each label, as it is written.
type labelSpellings map[string]int

// all reports whether every label fits, other than the words for a missing value.
func (l labelSpellings) all(fits func(label string) bool) bool {
	for label := range l {
		if !table.Missing(label) && !fits(label) {
			return false
		}
	}
	return true
}

// typed reports whether the labels are numbers or truth values, among which NA or None cannot be a name.
func (l labelSpellings) typed() bool {
	return l.all(isPlainNumber) || l.all(func(label string) bool { return table.IsNamed(label, []string{"true", "false"}) })
}

func isPlainNumber(cell string) bool {
	_, ok := table.Plain(cell)
	return ok
}

// signedWords name classes that run from -1 through 0 to 1.
var signedWords = strings.Fields("sentiment polarity sign stance direction trend movement leaning valence tone")

// suspects returns the labels that may mean "not known": those that surely do, and the others.
func (l labelSpellings) suspects(column string) (sure, doubtful []string) {
	labels := slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(label string) bool { return label == "" })
	// NA may be North America beside EU, or where empty cells already say "not known".
	mayBeName := l[""] > 0 || l.all(func(label string) bool { return len(label) <= 5 && label == strings.ToUpper(label) })
	symbols := slices.Contains(labels, "+")
	typed := l.typed()
	var negative []string
	for _, label := range labels {
		value, numeric := table.Plain(label)
		switch {
		case typed && table.Missing(label):
			sure = append(sure, label)
		case label == "None":
		case table.Missing(label) && (label != "NA" || !mayBeName):
			sure = append(sure, label)
		case numeric && value < 0:
			negative = append(negative, label)
		case table.IsNamed(label, unknownWords), strings.Trim(label, "?-._–—") == "" && !symbols:
			doubtful = append(doubtful, label)
		}
	}
	// One negative number beside two others may be scikit-learn's -1. Beside one other, it is a class.
	others := len(labels) - len(sure) - len(negative)
	signed := others == 2 && hasWord(column, signedWords)
	if len(negative) == 1 && others >= 2 && !signed {
		doubtful = append(doubtful, negative...)
	}
	return sure, doubtful
}

// unlabelledWords returns those of the flag, or else of a trained model.
func (o *Options) unlabelledWords() []string {
	if o.Unlabelled == nil && o.Encoding != nil {
		return o.Encoding.Unlabelled
	}
	return o.Unlabelled
}

// findUnlabelled returns the labels that mean "not known", other than the empty one.
func findUnlabelled(g *loading.Graph, f *columns.Field, labels labelSpellings, o *Options) ([]string, error) {
	words := o.unlabelledWords()
	typed, none := labels.typed(), len(words) > 0 && strings.Join(words, "") == ""
	var unlabelled []string
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		named := slices.ContainsFunc(words, func(word string) bool { return columns.LabelKey(word) == columns.LabelKey(label) })
		if label != "" && (named || typed && !none && table.Missing(label)) {
			unlabelled = append(unlabelled, label)
		}
	}
	if o.Predicting {
		return unlabelled, nil
	}
	g.Encoding.Unlabelled = words
	sure, doubtful := labels.suspects(f.Name)
	suspects := slices.Concat(sure, doubtful)
	if words == nil && o.LabelsOptional && len(doubtful) > 0 { // the task does not depend on them
		o.Warnf("%s is taken as a class; if it means that the class is not known, name it with --unlabelled", table.ListNames(doubtful))
		doubtful = nil
	}
	switch {
	case words == nil && len(doubtful) > 0:
		return nil, f.Errorf(slices.Index(f.Cells(nil), doubtful[0]),
			"(%d nodes) may be a class, or mean that the class is not known; pass --unlabelled=%q if it means that, "+
				"or --unlabelled=%s if it is a class", labels[doubtful[0]], strings.Join(suspects, ","), strings.Join(sure, ","))
	case words == nil && !typed && len(sure) > 0:
		o.Warnf("nodes with the label %s are taken to have no class; if it is one, pass --unlabelled=", table.ListNames(sure))
		g.Encoding.Unlabelled = loading.CloneAll(sure)
		return sure, nil
	case words == nil || none:
	case len(unlabelled) == 0 && len(suspects) > 0:
		return nil, fault.Inputf("--unlabelled %s: %s column %q has no such label, but it has %s",
			table.ListNames(words), f.Sheet.Path, f.Name, table.ListNames(suspects))
	case len(unlabelled) == 0:
		o.Warnf("no node has the label %s, which --unlabelled names", table.ListNames(words))
	default:
		kept := slices.DeleteFunc(suspects, func(label string) bool { return slices.Contains(unlabelled, label) })
		if len(kept) > 0 {
			o.Warnf("%s is taken as a class, since --unlabelled does not name it", table.ListNames(kept))
		}
	}
	return unlabelled, nil
}
