package inference

import (
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
)

// handful is the most values that make a column look like a category rather than keys.
const handful = 12

// column is what the name and the values of one column show.
type column struct {
	*columns.Field
	table *draft
	words []string // of its name
	stem  []string // those that say what it is a key to
	mark  keyMark

	sample           []string // of the cells that are not missing
	distinct, filled int      // the first is counted up to just beyond a handful
	whole, dates     bool
	unfit            bool // for a key: it holds fractions, dates, truth values, lists or sentences

	index    *tables.KeyIndex
	sorted   []float64
	notKey   error  // why it has no index, once one was asked for
	reserved bool   // the user has given it another role than that of a key or a time
	ignored  string // why it is left out, or ""
}

func newColumn(t *draft, f *columns.Field, words, cells []string) *column {
	c := &column{Field: f, table: t, words: words, sample: columns.SamplePresent(cells)}
	c.stem, c.mark = splitKeyName(words)
	if c.bare() && strings.ContainsAny(f.Name[len(f.Name)-1:], "0123456789") {
		c.stem = []string{"one"} // id_1 and id_2 have roles, as source and target do
	}
	c.distinct, _ = columns.CountValues(c.sample, handful)
	for _, cell := range cells {
		if !table.Missing(cell) {
			c.filled++
		}
	}
	if c.distinct <= handful && c.filled > len(c.sample) {
		c.distinct, _ = columns.CountValues(cells, handful)
	}
	c.whole = columns.Most(c.sample, func(cell string) bool {
		return columns.IsDigits(strings.TrimPrefix(columns.PlainSpelling(cell), "-"))
	})
	c.dates = c.mark != likeKey && columns.Most(c.sample, table.IsDate)
	const longestKey = 200
	c.unfit = c.dates || c.mark != likeKey && (slices.ContainsFunc(c.sample, columns.IsFraction) ||
		columns.Most(c.sample, columns.IsList) || columns.Most(c.sample, func(cell string) bool { return len(cell) > longestKey }) ||
		len(c.sample) > 0 && !slices.ContainsFunc(c.sample, columns.NotBoolean))
	return c
}

func (c *column) String() string { return c.table.Name + "." + c.Name }

// bare reports whether the name is id, key or the like, and no more.
func (c *column) bare() bool { return c.mark == likeKey && len(c.stem) == 0 }

// sameName reports whether two columns are named alike, but for their tables' prefixes.
func (c *column) sameName(other *column) bool {
	return len(c.words) > 0 && strings.Join(c.words, "") == strings.Join(other.words, "")
}

// unique reports whether every row has a value of its own, and makes the index if so.
func (c *column) unique() bool {
	if c.index == nil && c.notKey == nil {
		c.index, c.notKey = tables.NewKeyIndex(c.Field)
	}
	return c.index != nil
}

// sortedKeys returns the cells of a unique column of numbers, in order.
func (c *column) sortedKeys() []float64 {
	if c.sorted == nil {
		for _, cell := range c.index.Keys() {
			number, _ := table.Plain(cell)
			c.sorted = append(c.sorted, number)
		}
		slices.Sort(c.sorted)
	}
	return c.sorted
}

// hardlyRepeats reports whether nineteen in twenty of the cells that are filled differ.
func (c *column) hardlyRepeats() bool {
	if c.unique() {
		return true
	}
	present := slices.DeleteFunc(c.Cells(nil), table.Missing)
	distinct, _ := columns.CountValues(present, len(present))
	return 20*distinct >= 19*len(present)
}

// overlap is how a column's values lie among the keys of a table.
type overlap struct {
	// share of the filled cells are keys. It is 1 for a column without any.
	share float64
	// reach is the share of the keys that are no larger than the largest value.
	reach float64
	// convincing says that chance cannot explain the share, as it can where the keys count from 1 without gaps.
	convincing bool
}

// spans reports whether the values reach the upper half of the keys, unlike the small numbers of a count or a category.
func (o overlap) spans() bool { return o.reach >= 0.5 }

// overlapWith needs a key that is unique.
func (c *column) overlapWith(key *column) overlap {
	found, filled, values := 0, 0, map[int32]bool{}
	low, high := math.Inf(1), math.Inf(-1)
	for _, cell := range c.sample {
		row := key.index.Find(cell)
		if row >= 0 {
			number, _ := table.Plain(cell)
			low, high, values[row] = min(low, number), max(high, number), true
			found++
		}
		if row >= 0 || !tables.IsEmptyKey(cell) {
			filled++
		}
	}
	if filled == 0 {
		return overlap{share: 1}
	}
	o := overlap{share: float64(found) / float64(filled)}
	if !key.whole {
		o.reach, o.convincing = 1, o.share >= mostKeys && len(values) > 1
		return o
	}
	before, _ := slices.BinarySearch(key.sortedKeys(), low)
	below, _ := slices.BinarySearch(key.sortedKeys(), math.Nextafter(high, math.Inf(1)))
	between := max(below-before, 0)
	// A whole number in the values' range is a key with this chance.
	density := float64(between) / (high - low + 1)
	o.reach = float64(below) / float64(key.Sheet.Rows())
	o.convincing = len(values) > 2 && density < 0.01 && o.share >= mostKeys || len(values) >= 30 && density < 0.75 && o.share >= 0.98
	return o
}

// mostKeys is the share of its values that a table must have, if a column's name alone does not say that it is a key to it.
const mostKeys = 0.9
