package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// readTags reads any number of tags from each cell. An empty cell has no label, unless --unlabelled= says that all have one.
func readTags(g *loading.Graph, f *columns.Field, cells []string, labels labelSpellings, o *Options) error {
	unlabelled, err := findUnlabelled(g, f, labels, o)
	if err != nil {
		return err
	}
	if words := o.unlabelledWords(); len(words) == 0 || strings.Join(words, "") != "" {
		unlabelled = append(unlabelled, "")
	}
	for _, label := range unlabelled {
		delete(labels, label)
	}
	separator := labels.separator()
	width, _ := labels.multiHot(separator)
	err = g.SetTags(fmt.Sprintf("%s column %q", f.Sheet.Path, f.Name), len(cells), func(node int) ([]string, bool) {
		if slices.Contains(unlabelled, cells[node]) {
			return nil, false
		}
		items := columns.SplitItems(cells[node], separator)
		if width > 0 {
			return placesOfOnes(items), true
		}
		return items, true
	})
	if err != nil {
		return err
	}
	mergeTags(g, o)
	if o.Predicting {
		return nil
	}
	if slices.Contains(unlabelled, "") && slices.Contains(cells, "") {
		o.Notef("an empty cell in column %q means that the tags are not known; if it means none, pass --unlabelled=", f.Name)
	}
	return checkTwins(g.Classes, graph.TagLabels, f, o)
}

// mergeTags makes one tag of its several spellings.
func mergeTags(g *loading.Graph, o *Options) {
	counts := labelSpellings{}
	for _, tag := range g.Targets.Tags {
		counts[g.Classes[tag]]++
	}
	renamed := counts.mergeSpellings(o)
	if len(renamed) == 0 {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(g.Classes), func(name string) bool { return renamed[name] != "" })
	numbers := make([]int32, len(g.Classes))
	for tag, name := range g.Classes {
		numbers[tag] = int32(slices.Index(kept, cmp.Or(renamed[name], name)))
	}
	g.Classes, g.Targets = kept, g.Targets.Renumber(numbers)
}

// separator returns the first of |, ; and the comma that some label has outside brackets.
func (l labelSpellings) separator() string {
	for _, separator := range []string{"|", ";"} {
		for label := range l {
			if strings.Contains(label, separator) && !columns.InBrackets(label) {
				return separator
			}
		}
	}
	return ","
}

// multiHot returns the length of the labels if all are lists of 0 and 1 that have the same, and the most ones in any.
func (l labelSpellings) multiHot(separator string) (width, most int) {
	notBinary := func(item string) bool { return !slices.Contains([]string{"0", "0.", "1", "1.", "false", "true"}, item) }
	for label := range l {
		items := columns.SplitItems(label, separator)
		if len(items) < 2 || width > 0 && len(items) != width || slices.ContainsFunc(items, notBinary) {
			return 0, 0
		}
		width, most = len(items), max(most, len(placesOfOnes(items)))
	}
	return width, most
}

// placesOfOnes names each tag of a multi-hot list by its place, from 0.
func placesOfOnes(items []string) (tags []string) {
	for place, item := range items {
		if item[0] == '1' || item == "true" {
			tags = append(tags, strconv.Itoa(place))
		}
	}
	return tags
}

// tagColumn names the column whose lists would be tags, if one is known before the table is read.
func (o *Options) tagColumn() string {
	if o.Encoding == nil {
		return o.LabelColumn
	}
	if o.Encoding.LabelType == graph.TagLabels {
		return o.Encoding.LabelColumn
	}
	return ""
}
