package tables

import (
	"math"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// The size of a rowSample.
const (
	sampledRows    = 4096
	sampledColumns = 32
	// headRows, the table's first, always stay in it.
	headRows = 4
)

// rowSample is rows from all over a table, since the first ones of a sorted table are not like the rest.
type rowSample struct {
	rows [][]string
	seen int // rows of the table
	next int // the row to take next
	gap  int // the mean number of rows skipped between two that are taken
}

func (s *rowSample) add(b *table.Block, width int) {
	for s.next < s.seen+b.Rows() {
		cells := make([]string, min(width, sampledColumns))
		for column := range cells {
			cells[column] = strings.Clone(b.Cell(s.next-s.seen, column))
		}
		s.rows = append(s.rows, cells)
		if len(s.rows) == sampledRows {
			s.thin()
		}
		// Even gaps would miss what alternates, such as true and false pairs.
		s.next += 1 + int(keyed.Mix(uint32(s.next))%uint32(2*s.gap+1))
	}
	s.seen += b.Rows()
}

// thin keeps one row of every two.
func (s *rowSample) thin() {
	half := len(s.rows) / 2
	for i := headRows; i < half; i++ {
		s.rows[i] = s.rows[2*i+int(keyed.Mix(uint32(i))>>31)]
	}
	s.rows, s.gap = s.rows[:half], 2*s.gap+1
}

// determines reports whether rows with the same cell in one column have the same in another.
func (s *rowSample) determines(column, other int) bool {
	partners := map[string]string{}
	for _, row := range s.rows {
		if max(column, other) >= len(row) {
			return false
		}
		if partner, seen := partners[row[column]]; seen && partner != row[other] {
			return false
		}
		partners[row[column]] = row[other]
	}
	return true
}

// repeatsPairs reports whether more than a stray row repeats the cells of two columns.
func (s *rowSample) repeatsPairs(column, other int) bool {
	pairs := map[[2]string]bool{}
	for _, row := range s.rows {
		if max(column, other) < len(row) {
			pairs[[2]string{row[column], row[other]}] = true
		}
	}
	return 200*len(pairs) < 199*len(s.rows)
}

// columnSample describes the sampled cells of a column that are not missing.
type columnSample struct {
	name      string
	cells     []string
	distinct  int
	whole     bool    // nearly all are whole numbers
	low, high float64 // of those
}

// column is empty beyond the sampled columns.
func (s *rowSample) column(t *table.Table, column int) columnSample {
	c := columnSample{name: t.Names[column], low: math.Inf(1), high: math.Inf(-1)}
	wholes := 0
	for _, row := range s.rows {
		if column >= len(row) || table.Missing(row[column]) {
			continue
		}
		c.cells = append(c.cells, row[column])
		if value, ok := table.Plain(row[column]); ok && value == math.Trunc(value) {
			c.low, c.high = min(c.low, value), max(c.high, value)
			wholes++
		}
	}
	c.distinct = len(slices.Compact(slices.Sorted(slices.Values(c.cells))))
	c.whole = wholes > 0 && nearlyAll(wholes, len(c.cells))
	return c
}

func nearlyAll(part, whole int) bool { return float64(part) >= 0.9*float64(whole) }

// share returns the share of the cells that pass a test, and one of them.
func (c *columnSample) share(test func(cell string) bool) (share float64, example string) {
	passed := 0
	for _, cell := range slices.Backward(c.cells) {
		if test(cell) {
			passed++
			example = cell
		}
	}
	return float64(passed) / float64(max(1, len(c.cells))), example
}

func (c *columnSample) mostly(test func(cell string) bool) bool {
	share, _ := c.share(test)
	return share > 0.5
}

func (c *columnSample) repeats() bool { return c.distinct < len(c.cells) }

// spansLike reports whether two columns of whole numbers have about the same least and greatest.
func (c *columnSample) spansLike(other *columnSample) bool {
	slack := 0.2 * (other.high - other.low)
	return c.whole && other.whole && math.Abs(c.low-other.low) <= slack && math.Abs(c.high-other.high) <= slack
}
