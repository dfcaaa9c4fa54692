package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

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
	return o.EdgesAsGiven || o.memory != nil || o.Encoding != nil && o.Encoding.EdgesAsGiven
}

// edgeShape is a sample of an edge table, column by column.
type edgeShape struct {
	*edgeTable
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
	s := edgeShape{edgeTable: e, rows: sample.seen, ids: ids, listed: listed}
	s.from, s.to = sample.column(e.Table, e.source), sample.column(e.Table, e.target)
	for column, name := range e.Names[:min(len(e.Names), sampledColumns)] {
		if !e.used(column) && !namesRowNumber(name) {
			s.unused = append(s.unused, sample.column(e.Table, column))
		}
	}
	return cmp.Or(s.checkLayout(o), s.checkCells(&s.from), s.checkCells(&s.to), s.checkEnds(), s.checkPairsAreTrue())
}

func (s *edgeShape) isID(cell string) bool { return s.ids.find(cell) >= 0 }

// checkLayout refuses a table whose rows are not edges at all.
func (s *edgeShape) checkLayout(o *Options) error {
	const wide = 8
	if len(s.unused) < 2 || o.SourceColumn != "" && o.TargetColumn != "" {
		return nil
	}
	// The header of a matrix may begin like that of a list, p1,p2, but it goes on so.
	goesOn := s.ends == byName && !s.hasUsualEnds() && namesOneKind(s.to.name, s.unused[1].name)
	if s.ends != byPlace && !s.anonymous() && !goesOn {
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
	if share, example := end.share(unlisted(s.holdsSeveralIDs)); share > 0.25 {
		return s.doubt("column %q holds several ids in a cell, such as %.60q; save a row for each edge, as pandas' explode does",
			end.name, example)
	}
	return nil
}

func hasOpenBracket(cell string) bool {
	depth := 0
	for _, r := range cell {
		switch r {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
	}
	return depth != 0
}

func (s *edgeShape) holdsSeveralIDs(cell string) bool {
	items := strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(`,;| []{}'"`, r) })
	count := len(items)
	known := count - len(slices.DeleteFunc(items, s.isID))
	return known >= 2 && 2*known > count
}

// checkEnds refuses ends that were taken for want of better, when another column has as good a claim.
func (s *edgeShape) checkEnds() error {
	if s.ends == byUser || s.rows < enoughRows || len(s.unused) == 0 {
		return nil
	}
	cause := s.moreEnds()
	if cause == "" && s.ends == byPlace {
		cause = cmp.Or(s.noEnd(&s.to, &s.from), s.noEnd(&s.from, &s.to), s.numbersRows())
	}
	if cause == "" {
		return nil
	}
	return fault.Inputf("%s: %q and %q would be the edges' ends, but %s. Name the two ends with --source-column and --target-column (%s)",
		s.Path, s.from.name, s.to.name, cause, describeColumns(s.Table))
}

// moreEnds finds the unused columns that are full of the same ids as the ends.
func (s *edgeShape) moreEnds() (cause string) {
	var names []string
	for i := range s.unused {
		if s.isAnotherEnd(&s.unused[i]) {
			names = append(names, s.unused[i].name)
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("the nodes' ids also fill %s, as in triples with the relation in the middle, or a row of neighbours. "+
		"If each of these makes an edge, save a row for each edge", listNames(names))
}

func (s *edgeShape) isAnotherEnd(c *columnSample) bool {
	// Without a table of nodes, some of the column's ids may be at neither end.
	known, _ := c.share(s.isID)
	if c.distinct < 3 || known < 0.5 || s.listed && known < 0.9 || hasWord(c.name, amountWords) {
		return false
	}
	if !s.anonymous() && (namesSiblings(c.name, s.from.name) || namesSiblings(c.name, s.to.name)) {
		return true
	}
	if s.ends != byPlace {
		return false
	}
	if !c.whole || c.distinct > handful && 10*float64(len(s.ids.ids)) < c.high-c.low {
		return true
	}
	// Where ids are small numbers, any count or amount is one. It takes the range of an end, and a row for each node.
	return c.distinct > handful && !s.from.repeats() && c.repeats() && (c.spansLike(&s.from) || c.spansLike(&s.to))
}

// noEnd says why an end looks like something that describes the edge.
func (s *edgeShape) noEnd(end, other *columnSample) (cause string) {
	isAmount := func(cell string) bool {
		value, ok := table.Plain(cell)
		return ok && value != math.Trunc(value) || table.IsDate(cell)
	}
	if s.listed && end.distinct > handful && end.mostly(s.isID) && !end.whole {
		return ""
	}
	if end.mostly(isAmount) && !other.mostly(isAmount) || slices.Contains(amountWords, table.Fold(end.name)) {
		return fmt.Sprintf("%q holds amounts or times", end.name)
	}
	if !other.repeats() { // each leaf of a star comes once
		return ""
	}
	for i := range s.unused {
		c := &s.unused[i]
		if c.distinct < 4*end.distinct || !c.repeats() || hasWord(c.name, amountWords) || c.mostly(isAmount) {
			continue
		}
		likeIDs := namesCode(c.name) || !c.mostly(isPlainNumber) && !c.mostly(func(cell string) bool { return strings.Contains(cell, " ") })
		if c.spansLike(other) && c.mostly(s.isID) || likeIDs && end.distinct <= handful {
			return fmt.Sprintf("%q has only %d values, like a relation or a category, and %q looks more like ids", end.name, end.distinct, c.name)
		}
	}
	return ""
}

// numbersRows says so if the source looks like the edges' own id, as in order_id,user_id,item_id.
func (s *edgeShape) numbersRows() (cause string) {
	next := &s.unused[0]
	if s.from.repeats() || !namesCode(s.from.name) || namesRole(s.to.name) || !namesCode(next.name) || !next.repeats() {
		return ""
	}
	return fmt.Sprintf("%q never repeats, so it may only number the edges between %q and %q", s.from.name, s.to.name, next.name)
}

// truthNames are those of a column that says whether a pair is an edge at all. Others, such as is_fraud, describe an edge.
var truthNames = strings.Fields(`label labels y class target truth groundTruth link linked isLink isLinked hasLink edge isEdge hasEdge
	exists edgeExists linkExists connected isConnected match isMatch interaction interacts related isRelated positive isPositive
	real isReal isFriend areFriends friends clicked click edgeLabel weight value`)

// checkPairsAreTrue refuses pairs that are listed as examples of what is no edge.
func (s *edgeShape) checkPairsAreTrue() error {
	for i := range s.unused {
		c := &s.unused[i]
		bare := s.anonymous() && len(s.unused) == 1 && s.rows >= enoughRows
		if c.distinct > 2 || !bare && !isNamed(c.name, truthNames) {
			continue
		}
		truthful, _ := c.share(func(cell string) bool { return truthOf(cell) >= 0 })
		denied, example := c.share(func(cell string) bool { return truthOf(cell) == 0 })
		if truthful == 1 && denied > 0 && (!bare || denied < 1) {
			return s.doubt("column %q is %q in %.0f%% of the rows, which seems to say that those pairs are not edges; "+
				"pass --weight-column %q to leave them out", c.name, example, 100*denied, c.name)
		}
		if negative, _ := c.share(func(cell string) bool { return cell == "-1" }); !bare && negative > 0 && negative+truthful > 0.999 &&
			isNamed(c.name, []string{"label", "y"}) {
			return s.doubt("column %q is -1 in %.0f%% of the rows, which seems to say that those pairs are not edges; delete them",
				c.name, 100*negative)
		}
	}
	return nil
}

// truthOf returns 1 for true, 0 for false and -1 for anything else.
func truthOf(cell string) int {
	if truth, ok := parseBoolean(strings.TrimSuffix(cell, ".0")); ok {
		return truth
	}
	return -1
}

// checkResult refuses a graph that next to nothing of the table went into.
func (e *edgeTable) checkResult(g *Graph, tally edgeTally, o *Options) error {
	rows, edges := tally.rows, len(g.Adjacency.Sources)+tally.unheard
	if o.trusted() || rows < enoughRows {
		return nil
	}
	if !g.Directed {
		edges /= 2
	}
	source, target := e.endNames()
	if nearlyAll(g.Merged.SelfLoops, rows) && 2*edges < g.Nodes() {
		return e.doubt("%d of the %d rows join a node to itself, so %q and %q hardly differ; name the ends with --source-column "+
			"and --target-column, or pass --bipartite if they are two kinds of node", g.Merged.SelfLoops, rows, source, target)
	}
	if o.Predicting { // a few nodes, or a few edges, may be asked about
		return nil
	}
	if nearlyAll(tally.dangling+g.Merged.SelfLoops+g.Merged.Repeats, rows) && 20*edges < g.Nodes() {
		return e.doubt("its %d rows leave only %d edges among %d nodes: %d name an unknown node, %d repeat and %d are loops; "+
			"check --id-column, --source-column and --target-column", rows, edges, g.Nodes(), tally.dangling, g.Merged.Repeats, g.Merged.SelfLoops)
	}
	if o.Nodes == "" && g.Nodes() == 2*rows {
		return e.doubt("no id comes twice in %q and %q, so no two edges would meet; name the ends with --source-column "+
			"and --target-column (%s)", source, target, describeColumns(e.Table))
	}
	return nil
}
