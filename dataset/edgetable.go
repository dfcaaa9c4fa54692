package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

var (
	sourceNames = []string{"source", "src", "from", "sourceId", "sourceNodeId", "srcId", "fromId", "fromNodeId", "startId"}
	targetNames = []string{"target", "dst", "to", "targetId", "targetNodeId", "dstId", "toId", "toNodeId", "endId", "destination", "dest"}
)

// edgeTable is an open table of edges whose columns have their roles.
type edgeTable struct {
	*table.Table
	source, target int
	weight         int        // -1 when there is none
	byPlace        bool       // the source is the first column for want of a better name, and is named as an id
	times          *edgeTimes // nil unless they split the edges
}

// openEdges tells a header by the nodes' ids, if index has them.
func openEdges(o *Options, index *idIndex) (*edgeTable, error) {
	trained := cmp.Or(o.Encoding, &Encoding{})
	hints := table.Hints{Encoding: o.TextEncoding, Names: slices.Concat(sourceNames, targetNames,
		[]string{o.SourceColumn, o.TargetColumn, o.WeightColumn, o.EdgeTimeColumn, trained.SourceColumn, trained.TargetColumn})}
	hints.Memory = o.memory.edgesOf(index)
	if index != nil {
		hints.KnownID = func(cell string) bool { return index.find(cell) >= 0 }
	}
	t, err := table.Open(o.Edges, hints)
	if err != nil {
		return nil, err
	}
	e := &edgeTable{Table: t}
	if err := e.findRoles(o, trained); err != nil {
		t.Close()
		return nil, err
	}
	return e, nil
}

func (e *edgeTable) findRoles(o *Options, trained *Encoding) (err error) {
	find := func(flag, given, before string, usual []string) int {
		if given == "" || err != nil {
			return e.Find(append([]string{before}, usual...)...)
		}
		var column int
		column, err = findColumn(e.Table, flag, given)
		return column
	}
	e.source = find("--source-column", o.SourceColumn, trained.SourceColumn, sourceNames)
	e.target = find("--target-column", o.TargetColumn, trained.TargetColumn, targetNames)
	e.weight = find("--weight-column", o.WeightColumn, trained.WeightColumn, nil)
	if err != nil {
		return err
	}
	if e.weight < 0 && trained.WeightColumn != "" {
		return fault.Inputf("%s has no column %q, which weighted the edges in training; name it with --weight-column", e.Path, trained.WeightColumn)
	}
	e.placeEnds(o.SourceColumn+o.TargetColumn != "")
	if e.source < 0 || e.target < 0 || e.source == e.target || e.weight == e.source || e.weight == e.target {
		return fault.Inputf("%s needs a column each for source and target; %s", e.Path, describeColumns(e.Table))
	}
	return nil
}

func (e *edgeTable) used(column int) bool {
	return column == e.source || column == e.target || column == e.weight || e.times != nil && column == e.times.column
}

// record stores the roles' names for prediction.
func (e *edgeTable) record(encoding *Encoding) {
	encoding.SourceColumn, encoding.TargetColumn = e.Names[e.source], e.Names[e.target]
	if e.weight >= 0 {
		encoding.WeightColumn = e.Names[e.weight]
	}
}

// edgeTally counts the rows that became no edge, and keeps a doubt about the others.
type edgeTally struct {
	dangling, weightless int
	early, late          int    // the edges of the training period, and those that came after their ends' periods
	firstDangling        string // where and what it is
	firstUnknown         string // its id
	lookalike            string // the node that the id may have meant
	numbered             bool   // the sources may be the edges' own ids
}

type edgeBlock struct {
	Edges
	edgeTally
}

// read returns the edges between the nodes of index.
func (e *edgeTable) read(ctx context.Context, index *idIndex, o *Options) (Edges, edgeTally, error) {
	var list edgeList
	var tally edgeTally
	err := table.Scan(ctx, e.Table, func(b *table.Block) (edgeBlock, error) { return e.convert(b, index) }, func(b edgeBlock) error {
		tally.dangling += b.dangling
		tally.weightless += b.weightless
		tally.early += b.early
		tally.late += b.late
		if tally.firstDangling == "" && b.dangling > 0 {
			tally.firstDangling, tally.lookalike = b.firstDangling, Lookalike(b.firstUnknown, index.ids)
		}
		return list.add(e.Path, b.Edges)
	})
	switch {
	case err != nil:
	case tally.dangling > 0 && list.count+tally.weightless+tally.late == 0 && !o.Predicting:
		err = fault.Inputf("%s is not in %s, and no edge joins two of its nodes%s",
			tally.firstDangling, o.Nodes, cmp.Or(tally.lookalike, "; check --id-column, --source-column and --target-column"))
	case tally.dangling > 0 && !o.DropDangling:
		err = fault.Inputf("%s is not in %s (%d such edges)%s; fix them or pass --drop-dangling", tally.firstDangling, o.Nodes, tally.dangling, tally.lookalike)
	case tally.late > 0 && tally.early == 0:
		err = fault.Inputf("%s column %q: no edge is as old as the training nodes, so training would see none; "+
			"give the edges' times in the nodes' unit, or pass --edge-time-column %s", e.Path, e.Names[e.times.column], noColumn)
	}
	edges := list.join()
	tally.numbered = e.numbersEdges(edges.Sources, len(index.ids))
	return edges, tally, err
}

func (e *edgeTable) convert(b *table.Block, index *idIndex) (edgeBlock, error) {
	var out edgeBlock
	sources, targets := index.findAll(b, e.source), index.findAll(b, e.target)
	out.Sources, out.Targets = sources[:0], targets[:0]
	for row, source := range sources {
		if source < 0 || targets[row] < 0 {
			if out.dangling++; out.dangling == 1 {
				role, column := "target", e.target
				if source < 0 {
					role, column = "source", e.source
				}
				out.firstUnknown = b.Cell(row, column)
				out.firstDangling = fmt.Sprintf("%s: %s %.60q", e.Place(b.Line(row)), role, out.firstUnknown)
			}
			continue
		}
		if e.times != nil {
			if late, err := e.late(b, row, source, targets[row], &out.edgeTally); err != nil {
				return out, err
			} else if late {
				continue
			}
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
		out.add(source, targets[row])
	}
	return out, nil
}

// maxWeight leaves room in a float32 for the sum of all weights.
const maxWeight = 1e28

func (e *edgeTable) readWeight(b *table.Block, row int) (float32, error) {
	cell := b.Cell(row, e.weight)
	weight, err := e.Notation.Number(cell)
	if err == nil && (weight < 0 || weight > maxWeight) {
		err = fmt.Errorf("is not a weight from 0 to %g", maxWeight)
	}
	if err != nil {
		return 0, e.Errorf(b.Line(row), "column %q: %.60q %v; give the edge a weight, or 0 to leave it out", e.Names[e.weight], cell, err)
	}
	return float32(weight), nil
}

func (e *edgeTable) report(o *Options, tally edgeTally, merged Merged) {
	line := fmt.Sprintf("%s: source %q, target %q", e.Path, e.Names[e.source], e.Names[e.target])
	if e.weight >= 0 {
		line += fmt.Sprintf(", weight %q", e.Names[e.weight])
	}
	if e.times != nil {
		line += fmt.Sprintf(", time %q", e.Names[e.times.column])
	}
	o.notef("%s%s", line, describeLayout(e.Table))
	var unused []string
	for column, name := range e.Names {
		if !e.used(column) {
			unused = append(unused, name)
		}
	}
	if len(unused) > 0 && e.weight < 0 && !o.Predicting {
		o.notef("  not used: %s; --weight-column weights the edges", listNames(unused))
	} else if len(unused) > 0 {
		o.notef("  not used: %s", listNames(unused))
	}
	if tally.dangling > 0 {
		o.notef("  left out %d edges to unknown nodes, first at %s%s", tally.dangling, tally.firstDangling, tally.lookalike)
	}
	if tally.late > 0 {
		o.notef("  left out %d edges that are from a later period than both their nodes, or have no time; --edge-time-column %s keeps them", tally.late, noColumn)
	} else if e.times == nil && o.TimeColumn != "" && o.EdgeTimeColumn == "" && len(unused) > 0 {
		o.notef("  each edge counts as old as its nodes; if it has a time of its own, name that with --edge-time-column")
	}
	if tally.numbered {
		o.warnf("%q is taken as the source, but never repeats. If it only numbers the edges, pass --source-column %q --target-column %q",
			e.Names[e.source], e.Names[e.target], e.Names[e.target+1])
	}
	if tally.weightless > 0 {
		o.notef("  left out %d edges of weight 0", tally.weightless)
	}
	if merged.SelfLoops > 0 {
		o.notef("  left out %d self loops", merged.SelfLoops)
	}
	if merged.Repeats > 0 {
		o.notef("  merged %d repeated edges", merged.Repeats)
	}
}

// listNodes indexes the ids that the edges mention, in order of appearance, for a graph without a table of nodes.
func listNodes(ctx context.Context, o *Options) (*idIndex, error) {
	e, err := openEdges(o, nil)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	index := newIDIndex(0)
	err = table.Scan(ctx, e.Table, func(b *table.Block) (*table.Block, error) { return b, nil }, func(b *table.Block) error {
		for row := range b.Rows() {
			for _, column := range [2]int{e.source, e.target} {
				if id := b.Cell(row, column); id == "" {
					return e.Errorf(b.Line(row), "column %q: \"\" is an empty id", e.Names[column])
				} else if index.find(id) < 0 {
					index.add(strings.Clone(id))
				}
			}
		}
		return checkLimit("nodes", len(index.ids), MaxNodes)
	})
	if err == nil && len(index.ids) == 0 {
		err = fault.Inputf("%s has no rows", o.Edges)
	}
	return index, err
}
