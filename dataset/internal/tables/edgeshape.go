package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Any table with two columns makes some graph. These tests refuse one that is plainly not the graph that was meant.

const (
	// enoughRows show a pattern that is no accident.
	enoughRows = 20
	// handful is the most values that make a column look like a category rather than ids.
	handful = 12
)

// doubt refuses the edges for a cause that a user can overrule.
func (e *edgeTable) doubt(format string, args ...any) error {
	return fault.Inputf("%s: %s. If the table is right as it is read, pass --edges-as-given", e.Path, fmt.Sprintf(format, args...))
}

// trusted reports whether the user, or the format of a graph file, vouches for the edges.
func (o *Options) trusted() bool {
	return o.EdgesAsGiven || o.memory.used || o.Encoding != nil && o.Encoding.EdgesAsGiven
}

// edgeShape is a sample of an edge table, column by column.
type edgeShape struct {
	*edgeTable
	sample   *rowSample
	rows     int
	from, to columnSample
	unused   []columnSample
	ids      *idIndex
	listed   bool // the ids are those of a table of nodes, not just the ends'
}

// checkShape tests the rows that were sampled.
func (e *edgeTable) checkShape(sample *rowSample, ids *idIndex, listed bool, o *Options) error {
	if o.trusted() {
		return nil
	}
	s := edgeShape{edgeTable: e, sample: sample, rows: sample.seen, ids: ids, listed: listed}
	s.from, s.to = sample.column(e.Table, e.source), sample.column(e.Table, e.target)
	for column, name := range e.Names[:min(len(e.Names), sampledColumns)] {
		if !e.used(column) && !table.NamesRowNumber(name) {
			s.unused = append(s.unused, sample.column(e.Table, column))
		}
	}
	e.likeRatings = e.anonymous() && s.hasRatingAndTime()
	e.repeatsPairs = e.anonymous() && sample.repeatsPairs(e.source, e.target)
	return cmp.Or(s.checkLayout(o), s.checkCells(&s.from), s.checkCells(&s.to), s.checkEnds(),
		s.checkFirstRow(), s.checkPairsAreTrue(o))
}

// hasRatingAndTime reports whether the third column has a few grades, and the fourth dates or Unix times.
func (s *edgeShape) hasRatingAndTime() bool {
	const earliestStamp = 1e8
	if len(s.Names) != 4 {
		return false
	}
	rating, time := s.sample.column(s.Table, 2), s.sample.column(s.Table, 3)
	graded := rating.distinct > 2 && rating.distinct <= handful && rating.mostly(isPlainNumber) && rating.low >= 0
	return graded && (time.whole && time.low >= earliestStamp || time.mostly(table.IsDate))
}

func (s *edgeShape) isID(cell string) bool { return s.ids.find(cell) >= 0 }

// checkLayout refuses a table whose rows are not edges at all.
func (s *edgeShape) checkLayout(o *Options) error {
	const wide = 8
	if len(s.unused) < 2 || o.SourceColumn != "" && o.TargetColumn != "" {
		return nil
	}
	if s.ends != byPlace && !s.anonymous() {
		return nil
	}
	width := len(s.Names)
	isZero := func(cell string) bool {
		value, ok := table.Plain(cell)
		return ok && value == 0 || strings.EqualFold(cell, "false")
	}
	sparse := func(c *columnSample) bool { return c.mostly(isZero) || 2*len(c.cells) < min(s.rows, sampledRows/2) }
	numeric := func(c *columnSample) bool { return c.mostly(isPlainNumber) }
	all := func(test func(*columnSample) bool) bool {
		return test(&s.to) && test(&s.unused[0]) && test(&s.unused[1])
	}
	square := width >= s.rows && width <= s.rows+1
	switch {
	case s.rows <= 3 && width >= wide && all(func(c *columnSample) bool { return numeric(c) || c.mostly(s.isID) || !s.listed }):
		return s.doubt("it has %d rows and %d columns, so it looks transposed, as an edge_index of two rows is; "+
			"save it with a row for each edge, as in edge_index.T", s.rows, width)
	case square && width >= wide && all(numeric), (square || width >= wide) && all(sparse):
		return s.doubt("with %d rows and %d columns it looks like an adjacency matrix, not a list of edges; "+
			"save a row for each edge, as in numpy.argwhere(matrix), or pass the matrix as a Matrix Market file", s.rows, width)
	}
	return nil
}

// checkCells refuses an end whose cells are more, or less, than one id.
func (s *edgeShape) checkCells(end *columnSample) error {
	unlisted := func(test func(string) bool) func(string) bool {
		return func(cell string) bool { return test(cell) && (!s.listed || !s.isID(cell)) }
	}
	if share, example := end.share(unlisted(hasOpenBracket)); share > 0.5 {
		return s.doubt("column %q holds %.60q, so the rows were cut at a separator inside brackets; save the two ends as columns "+
			"of a CSV file, or without attributes, as networkx's write_edgelist does with data=False", end.name, example)
	}
	if share, example := end.share(unlisted(s.holdsSeveralIDs)); share > 0.25 && !s.groupsDigits(end) {
		return s.doubt("column %q holds several ids in a cell, such as %.60q; save a row for each edge, as pandas' explode does",
			end.name, example)
	}
	return s.checkFloat32(end)
}

// groupsDigits reports whether an end's cells are ids like 030 555 0184. Unlike lists, those recur or are at both ends.
func (s *edgeShape) groupsDigits(end *columnSample) bool {
	spaced := func(cell string) bool {
		return strings.Contains(cell, " ") && columns.IsDigits(strings.ReplaceAll(cell, " ", ""))
	}
	return end.mostly(spaced) && (2*end.distinct <= len(end.cells) || s.from.mostly(spaced) && s.to.mostly(spaced))
}

func hasOpenBracket(cell string) bool {
	surplus := func(opening, closing string) int { return strings.Count(cell, opening) - strings.Count(cell, closing) }
	return surplus("(", ")")+surplus("[", "]")+surplus("{", "}") != 0
}

func (s *edgeShape) holdsSeveralIDs(cell string) bool {
	items := strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(`,;| []{}'"`, r) })
	count := len(items)
	if count > 2 && !slices.ContainsFunc(items, func(item string) bool { return !columns.IsDigits(item) }) {
		return !withThousands.MatchString(cell)
	}
	known := count - len(slices.DeleteFunc(items, s.isID))
	return known >= 2 && 2*known > count
}

// checkFirstRow refuses a table without a header whose first row is made of numbers, but is no edge.
func (s *edgeShape) checkFirstRow() error {
	if s.Headed || s.rows < enoughRows || !s.from.whole || !s.to.whole {
		return nil
	}
	first, count := s.sample.rows[0], strconv.Itoa(s.rows-1)
	value := func(cell string) float64 {
		number, _ := table.Plain(cell)
		return number
	}
	last := len(first) - 1
	reachesCount := func(row []string) bool { return value(row[last]) >= value(count) }
	if first[last] == count && !slices.ContainsFunc(s.sample.rows[1:], reachesCount) && value(first[0]) >= s.from.high {
		return s.doubt("its first row, %s, seems to count the nodes and the edges; delete it", table.ListNames(first))
	}
	// A list that begins with the edge from 0 to 1 is sorted, or grew from those nodes.
	sorted := slices.IsSortedFunc(s.from.cells, func(a, b string) int { return cmp.Compare(value(a), value(b)) })
	far := 0
	for row := 1; row < min(headRows, len(s.from.cells), len(s.to.cells)); row++ {
		if min(value(s.from.cells[row]), value(s.to.cells[row])) > headRows {
			far++
		}
	}
	if slices.Equal(first, numerals(0, len(first))) && !sorted && far >= 2 {
		return s.doubt("its first row, %s, may be an edge or the header that pandas gives to columns without names; "+
			"if it is a header, write source,target in its place", table.ListNames(first))
	}
	return nil
}
