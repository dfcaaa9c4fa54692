package tables

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// edgeTable is an open table of edges whose columns have their roles.
type edgeTable struct {
	*table.Table
	hints          table.Hints
	source, target int
	ends           certainty
	weight         int        // -1 when there is none
	times          *edgeTimes // nil unless they split the edges
	reserved       []int      // columns with another role, such as the rows' label, which are therefore no ends
	kept           *keptRows  // nil unless the cells are needed after reading
	surveyed       bool
	likeRatings    bool // it has no header, and its sample has a rating and a time after the ends
	repeatsPairs   bool // it has no header, and pairs recur in its sample, as payments do and ratings do not
}

// headerWords are in the headers of edge tables whose ends have no usual name.
var headerWords = []string{"relation", "predicate", "node1", "userId", "itemId"}

const adjacencyAdvice = "; if it is an adjacency list, with a node and its neighbours in each row, save a row for each edge, " +
	"as networkx's write_edgelist does with data=False"

// openEdges tells a header by the ids of the table of nodes, if there is one. reserved names columns that are no ends.
func openEdges(o *Options, listed *idIndex, reserved ...string) (*edgeTable, error) {
	trained := cmp.Or(o.Encoding, &columns.Encoding{})
	named := []string{o.SourceColumn, o.TargetColumn, o.WeightColumn, o.EdgeTimeColumn, trained.SourceColumn, trained.TargetColumn}
	hints := table.Hints{
		Encoding: o.TextEncoding, Names: slices.Concat(sourceNames, targetNames, headerWords, named, reserved),
		Memory: o.memory.edges, TwinColumns: true, Ragged: adjacencyAdvice,
	}
	if listed != nil {
		hints.KnownID = func(cell string) bool { return listed.find(cell) >= 0 }
	}
	t, err := table.OpenAll(o.edgePaths(), hints)
	if err != nil {
		return nil, err
	}
	e := &edgeTable{Table: t, hints: hints}
	for _, name := range reserved {
		if column := e.Find(name); column >= 0 {
			e.reserved = append(e.reserved, column)
		}
	}
	if err := e.findRoles(o, trained); err != nil {
		t.Close()
		return nil, err
	}
	return e, nil
}

// rewind opens a table that has been surveyed again.
func (e *edgeTable) rewind(o *Options) error {
	for _, path := range o.edgePaths() {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return fault.Inputf("%s can be read only once, and the nodes must be found before the edges are read; save it as a file", path)
		}
	}
	t, err := table.OpenAll(o.edgePaths(), e.hints)
	if err != nil {
		return err
	}
	e.Table.Close()
	e.Table, e.surveyed = t, true
	return nil
}

// Close releases the table that is open now.
func (e *edgeTable) Close() { e.Table.Close() }

func (e *edgeTable) findRoles(o *Options, trained *columns.Encoding) (err error) {
	e.weight = e.Find(trained.WeightColumn)
	if o.WeightColumn != "" {
		if e.weight, err = findColumn(e.Table, "--weight-column", o.WeightColumn); err != nil {
			return err
		}
	}
	if err := e.findEnds(o, trained); err != nil {
		return err
	}
	if e.weight < 0 && trained.WeightColumn != "" {
		return fault.Inputf("%s has no column %q, which weighted the edges in training; name it with --weight-column",
			e.Path, trained.WeightColumn)
	}
	if len(e.Names) == 1 && (!e.Headed || strings.Contains(e.Names[0], " ")) {
		return fault.Inputf("%s needs a column each for source and target, but its first row or most rows have one cell; "+
			"delete any title above the rows%s", e.Path, adjacencyAdvice)
	}
	if e.source < 0 || e.target < 0 || e.source == e.target || e.weight == e.source || e.weight == e.target {
		return fault.Inputf("%s needs a column each for source and target; %s", e.Path, describeColumns(e.Table))
	}
	return nil
}

func (e *edgeTable) used(column int) bool {
	return column == e.source || column == e.target || column == e.weight || e.times != nil && column == e.times.column ||
		slices.Contains(e.reserved, column)
}

func (e *edgeTable) unusedNames() (unused []string) {
	for column, name := range e.Names {
		if !e.used(column) {
			unused = append(unused, name)
		}
	}
	return unused
}

// record stores the roles' names for prediction.
func (e *edgeTable) record(encoding *columns.Encoding, o *Options) {
	encoding.EdgesAsGiven = o.EdgesAsGiven
	encoding.SourceColumn, encoding.TargetColumn = e.Names[e.source], e.Names[e.target]
	if e.weight >= 0 {
		encoding.WeightColumn = e.Names[e.weight]
	}
}

// edgeTally counts the rows that became no edge.
type edgeTally struct {
	danglingTally
	rows, weightless int
	times            timeList
	unheard          int  // edges that are later than their nodes
	onward           bool // those still reach the nodes' later neighbours
}

type edgeBlock struct {
	arrays.Edges
	edgeTally
	cells *table.Block
	kept  []int32 // the rows that became edges, if the table keeps them
}

// read returns the edges between some nodes.
func (e *edgeTable) read(ctx context.Context, nodes endIndices, o *Options) (arrays.Edges, edgeTally, error) {
	var list arrays.EdgeList
	var tally edgeTally
	var sample rowSample
	err := table.Scan(ctx, e.Table, func(b *table.Block) (edgeBlock, error) { return e.convert(b, nodes) }, func(b edgeBlock) error {
		sample.add(b.cells, len(e.Names))
		e.kept.add(b.cells, b.kept)
		tally.merge(b.danglingTally)
		tally.rows += b.cells.Rows()
		tally.weightless += b.weightless
		tally.times.add(b.times)
		return list.Add(e.Path, b.Edges)
	})
	if err != nil {
		return arrays.Edges{}, tally, err
	}
	edges, err := list.Join()
	if err != nil {
		return arrays.Edges{}, tally, err
	}
	if err := e.checkRows(&sample, edges, tally, nodes, o); err != nil {
		return arrays.Edges{}, tally, err
	}
	return edges, tally, nil
}

// checkRows looks for a wrong reading of the table before it blames unknown ids, which such a reading causes.
func (e *edgeTable) checkRows(sample *rowSample, edges arrays.Edges, tally edgeTally, nodes endIndices, o *Options) error {
	if !e.surveyed {
		listed := nodes[sourceEnd].idIndex
		if err := e.checkShape(sample, listed, true, o); err != nil {
			return err
		}
		if e.mayHaveKinds() && o.Bipartite == nil && !o.Predicting {
			if err := e.checkPlainList(signsOf(surveyOf(listed, edges), nil), o); err != nil {
				return err
			}
		}
	}
	if e.weight >= 0 {
		weights := sample.column(e.Table, e.weight).cells
		if at, err := e.Notation.CheckGrouping(weights); err != nil {
			return fault.Inputf("%s column %q: %.60q %w", e.Path, e.Names[e.weight], weights[at], err)
		}
	}
	return e.checkDangling(tally.danglingTally, tally.rows, edges, nodes, o)
}

func (e *edgeTable) convert(b *table.Block, nodes endIndices) (edgeBlock, error) {
	out := edgeBlock{cells: b}
	sources, targets := nodes[sourceEnd].nodesIn(b, e.source), nodes[targetEnd].nodesIn(b, e.target)
	out.Sources, out.Targets = sources[:0], targets[:0]
	for row, source := range sources {
		if source < 0 || targets[row] < 0 {
			e.countDangling(&out.danglingTally, b, row, [2]int32{source, targets[row]})
			continue
		}
		if e.weight >= 0 {
			weight, err := e.readWeight(b, row)
			if err != nil {
				return out, err
			}
			if weight == 0 {
				out.weightless++
				continue
			}
			out.Weights = append(out.Weights, weight)
		}
		if e.times != nil {
			if err := e.readTime(b, row, &out.times); err != nil {
				return out, err
			}
		}
		if e.kept != nil {
			out.kept = append(out.kept, int32(row))
		}
		out.Add(source, targets[row])
	}
	return out, nil
}

// maxWeight leaves room in a float32 for the sum of all weights.
const maxWeight = 1e28

func (e *edgeTable) readWeight(b *table.Block, row int) (float32, error) {
	cell := b.Cell(row, e.weight)
	weight, err := e.Notation.Number(cell)
	if err != nil && truthOf(cell) >= 0 {
		return float32(truthOf(cell)), nil
	}
	if err == nil && (weight < 0 || weight > maxWeight) {
		err = fmt.Errorf("is not a weight from 0 to %g", maxWeight)
	}
	if err != nil {
		return 0, e.Errorf(b.Line(row), "column %q: %.60q %v; give the edge a weight, or 0 to leave it out", e.Names[e.weight], cell, err)
	}
	return float32(weight), nil
}

func (e *edgeTable) report(o *Options, tally edgeTally, merged arrays.Merged) {
	line := fmt.Sprintf("%s: source %q, target %q", e.Path, e.Names[e.source], e.Names[e.target])
	if e.weight >= 0 {
		line += fmt.Sprintf(", weight %q", e.Names[e.weight])
	}
	if e.times != nil {
		line += fmt.Sprintf(", time %q", e.Names[e.times.column])
	}
	o.Notef("%s%s", line, describeLayout(e.Table))
	unused := e.unusedNames()
	if len(unused) > 0 && e.weight < 0 && !o.Predicting {
		o.Notef("  not used: %s; --weight-column weights the edges", table.ListNames(unused))
	} else if len(unused) > 0 {
		o.Notef("  not used: %s", table.ListNames(unused))
	}
	warnOfLackingColumns(e.Table, o)
	tally.report(tally.rows, o)
	if o.TimeColumn != "" {
		e.reportTimes(tally, len(unused) > 0, o)
	}
	if tally.weightless > 0 {
		o.Notef("  left out %d edges of weight 0", tally.weightless)
	}
	if merged.SelfLoops > 0 {
		o.Notef("  left out %d self loops", merged.SelfLoops)
	}
	if merged.Repeats > 0 {
		o.Notef("  merged %d repeated edges", merged.Repeats)
	}
}
