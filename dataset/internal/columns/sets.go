package columns

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// maxItems of a set have a feature each. More are hashed into as many.
const maxItems = 1024

// setSeparators may lie between the items of a cell without brackets, the surest first.
var setSeparators = []string{"|", ";", ","}

// InBrackets reports whether a cell is a list or a set, as a program prints one.
func InBrackets(cell string) bool {
	if len(cell) < 2 {
		return false
	}
	ends := cell[:1] + cell[len(cell)-1:]
	return cell == "set()" || ends == "[]" || ends == "{}" || ends == "()" && !strings.ContainsAny(cell[1:len(cell)-1], "()")
}

// listItem is one of a list as Python, NumPy, PostgreSQL or Spark prints it: in quotes, or up to a separator.
var listItem = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|[^,;|\s][^,;|]*`)

var escaped = regexp.MustCompile(`\\(.)`)

// SplitItems returns the items of a list in brackets, or else those between separators.
func SplitItems(cell, separator string) []string {
	var items []string
	switch {
	case !InBrackets(cell):
		items = strings.Split(cell, separator)
	case cell == "set()":
	case strings.HasPrefix(cell, `["`) && json.Unmarshal([]byte(cell), &items) == nil:
	case strings.Trim(cell[1:len(cell)-1], "0123456789. \n") == "":
		items = strings.Fields(cell[1 : len(cell)-1])
	default:
		items = nil
		for _, match := range listItem.FindAllStringSubmatch(cell[1:len(cell)-1], -1) {
			item := match[0]
			if item[0] == item[len(item)-1] && strings.ContainsAny(item[:1], `"'`) {
				item = escaped.ReplaceAllString(match[1]+match[2], "$1")
			}
			items = append(items, item)
		}
	}
	for i, item := range items {
		items[i] = PlainSpelling(strings.TrimSpace(item))
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// setShape is what some cells show when they are read as sets.
type setShape struct {
	cells, several int // the second counts those with several items, or with brackets
	items, words   int
	codes          int // the items that are only digits
	repeating      int // the cells that have an item twice
	lengths        map[int]int
	distinct       map[string]bool
}

func setShapeOf(sample []string, separator string) setShape {
	s := setShape{cells: len(sample), lengths: map[int]int{}, distinct: map[string]bool{}}
	for _, cell := range sample {
		items := SplitItems(cell, separator)
		s.items += len(items)
		s.lengths[len(items)]++
		if len(items) > 1 || InBrackets(cell) {
			s.several++
		}
		for _, item := range items {
			s.distinct[item] = true
			s.words += len(strings.Fields(item))
			if IsDigits(item) {
				s.codes++
			}
		}
		slices.Sort(items)
		if listed := len(items); len(slices.Compact(items)) < listed {
			s.repeating++
		}
	}
	return s
}

// findSeparator reports whether some cells are sets of items that recur, and what lies between those.
func findSeparator(sample []string) (separator string, found bool) {
	const longestItem = 4 // words, on average
	at := slices.IndexFunc(setSeparators, func(separator string) bool {
		return slices.ContainsFunc(sample, func(cell string) bool { return strings.Contains(cell, separator) && !InBrackets(cell) })
	})
	bracketed := Most(sample, InBrackets)
	if at < 0 && !bracketed || Most(sample, record.MatchString) && strings.Contains(sample[0], ":") {
		return "", false
	}
	separator = setSeparators[max(at, 0)]
	few := thin(sample, vectorSample)
	numeric := func(cell string) bool { return readsAsList(cell) || resemblesVector(cell) }
	if Most(few, numeric) && !setShapeOf(few, separator).listsCodes() {
		return "", false
	}
	s := setShapeOf(sample, separator)
	switch {
	case 50*s.several < s.cells, s.words > longestItem*s.items, 10*len(s.distinct) > 9*s.items:
		return "", false
	case separator != "," || bracketed:
		return separator, true
	}
	// A comma is also in amounts, dates, addresses and sentences, whose pieces are about as many as the cells.
	combinations, _ := CountValues(sample, len(sample))
	return separator, 2*s.codes < s.cells && 2*len(s.distinct) < combinations
}

// listsCodes reports whether the items are whole numbers that name things. In a vector, their size or place would matter.
func (s setShape) listsCodes() bool {
	even := 10*slices.Max(slices.Collect(maps.Values(s.lengths))) >= 9*s.cells
	return s.codes == s.items && !even && 10*s.repeating <= s.cells
}

// fitSet decides a column of sets, and reports whether it is one.
func (t *fitter) fitSet(f *Field, sample []string) (d Decision, found bool) {
	separator, found := findSeparator(sample)
	if !found {
		return d, false
	}
	seen := map[string]bool{}
	for node := 0; node < len(t.cells) && len(seen) <= maxItems; node++ {
		if table.Missing(t.cells[node]) || !t.nodes.MayFit(node) {
			continue
		}
		for _, item := range SplitItems(t.cells[node], separator) {
			if !seen[item] {
				seen[strings.Clone(item)] = true
			}
		}
	}
	d = Decision{Column: &Column{Name: f.Name, Kind: KindSet, Separator: separator}, Leak: leakOf(t.leaks, t.cells)}
	switch {
	case len(seen) < 2: // a category, if anything
		return Decision{}, false
	case len(seen) > maxItems:
		d.Column.Width = maxItems
		d.Words = fmt.Sprintf("set of more than %d items, hashed into as many features", maxItems)
	default:
		d.Column.Width, d.Column.Categories = len(seen), slices.Sorted(maps.Keys(seen))
		d.Words = fmt.Sprintf("set of %d items, a feature for each", len(seen))
	}
	return d, true
}

func (c *coder) encodeSet(row *graph.Features, cell string) {
	if table.Missing(cell) {
		return
	}
	var features []int32
	for _, item := range SplitItems(cell, c.Separator) {
		if c.Categories == nil {
			features = append(features, c.hash(item))
		} else if at, known := c.categories.find(item); known {
			features = append(features, int32(at))
		} else {
			c.unseen.Add(1)
		}
	}
	c.putEach(row, features)
}
