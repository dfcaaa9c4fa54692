package tables

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/rowgraph"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// rowReader makes a graph whose nodes are the rows of the table of edges. It reads that table as one of nodes, and
// has a second reader for the nodes at the rows' ends.
type rowReader struct {
	tableReader
	ends    tableReader
	edges   *edgeTable
	table   *rowgraph.Table
	trained *columns.RowEncoding // nil in training
}

// ReadRows makes a graph of the rows of --edges.
func ReadRows(ctx context.Context, o *Options) (*loading.Graph, error) {
	r := newRowReader(o)
	if err := r.openEnds(ctx); err != nil {
		return nil, err
	}
	defer r.edges.Close()
	if err := r.loadRows(ctx); err != nil {
		return nil, err
	}
	if err := r.findRowRoles(); err != nil {
		return nil, err
	}
	if err := r.splitRows(); err != nil {
		return nil, err
	}
	if err := r.encodeOwn(ctx); err != nil {
		return nil, err
	}
	if err := r.encodeEnds(ctx); err != nil {
		return nil, err
	}
	r.findFacts()
	r.finishSplit()
	if err := r.chooseHistories(); err != nil {
		return nil, err
	}
	return r.graph, r.connectRows(ctx)
}

func newRowReader(o *Options) *rowReader {
	r := &rowReader{trained: o.Encoding.OfRows(), table: &rowgraph.Table{}}
	newGraph := func(path string) *loading.Graph {
		return &loading.Graph{Name: loading.Stem(path), Directed: true, Encoding: &columns.Encoding{Version: columns.EncodingVersion}}
	}
	own, ofEnds := o.Flags, o.Flags
	own.LeaveFeatureless, own.Nodes, own.Features = true, "", ""
	ofEnds.LabelColumn, ofEnds.SplitColumn, ofEnds.TimeColumn = "", "", ""
	ofEnds.LeaveFeatureless, ofEnds.LabelsOptional, ofEnds.EdgeRows = true, true, false
	if r.trained != nil {
		ofEnds.Encoding = r.trained.Ends
	}
	r.tableReader = tableReader{options: &Options{Options: o.With(own), memory: o.memory}, graph: newGraph(o.Edges)}
	r.ends = tableReader{options: &Options{Options: o.With(ofEnds), memory: o.memory}, graph: newGraph(o.Edges), roles: &roles{}}
	r.table.Encoding = cmp.Or(r.trained, &columns.RowEncoding{Ends: r.ends.graph.Encoding})
	r.graph.Encoding.Rows = r.table.Encoding
	return r
}

// openEnds finds the nodes, and leaves the edges ready to be read.
func (r *rowReader) openEnds(ctx context.Context) (err error) {
	ends, o := &r.ends, r.ends.options
	if r.trained != nil && len(r.trained.Ends.Columns) > 0 && o.Nodes+o.Features == "" {
		return fault.Inputf("the model was trained with columns of the rows' two ends; pass their table with --nodes")
	}
	if err := ends.readNodes(ctx); err != nil {
		return err
	}
	if err := o.joinRows(ends.index); err != nil {
		return err
	}
	if r.edges, err = openEdges(o, ends.index, r.options.rowRoles()...); err != nil {
		return err
	}
	if err := ends.numberNodes(ctx, r.edges); err != nil {
		r.edges.Close()
		return err
	}
	r.edges.record(ends.graph.Encoding, o)
	return nil
}

// rowRoles names the columns of the edges that the flags or the model keep for other roles than those of ends.
func (o *Options) rowRoles() []string {
	label := cmp.Or(o.LabelColumn, cmp.Or(o.Encoding, &columns.Encoding{}).LabelColumn, "label")
	return append([]string{label, cmp.Or(o.SplitColumn, "split"), o.TimeColumn}, o.IgnoreColumns...)
}

// loadRows reads the edges into memory. A row's id is its number in the table.
func (r *rowReader) loadRows(ctx context.Context) error {
	e, o := r.edges, r.ends.options
	e.keepRows()
	list, tally, err := e.read(ctx, r.ends.nodes.ends, o)
	if err != nil {
		return err
	}
	if len(list.Sources) == 0 {
		return fault.Inputf("%s has no rows with both ends", e.Path)
	}
	warnOfLackingColumns(e.Table, o)
	tally.report(tally.rows, o)
	r.table.Ends = [2][]int32{list.Sources, list.Targets}
	r.graph.IDs = make([]string, len(e.kept.rows))
	for node, row := range e.kept.rows {
		r.graph.IDs[node] = strconv.Itoa(int(row))
	}
	r.nodes.rows = e.kept.rows
	return nil
}

// findRowRoles follows the flags first, then what the model was trained with, then the usual names.
func (r *rowReader) findRowRoles() error {
	o, e, sheet := r.options, r.graph.Encoding, r.edges.kept.sheet
	roles := &roles{sheet: sheet, rest: r.edges.kept.fields()}
	r.roles = roles
	roles.source, roles.target = roles.take(r.edges.source), roles.take(r.edges.target)
	if err := roles.followFlags("", o); err != nil {
		return err
	}
	if o.TimeColumn != "" && roles.time == nil {
		return fault.Inputf("%s has no column %q with the rows' times, so rows would see their future; add it, "+
			"or name it with --time-column", sheet.Path, o.TimeColumn)
	}
	if err := r.shareIgnored(); err != nil {
		return err
	}
	roles.findSplit(o)
	err := roles.findLabel(o)
	e.LabelColumn, e.SplitColumn = roles.label.NameOrEmpty(), roles.split.NameOrEmpty()
	return err
}

// shareIgnored gives each of the two readers those of --ignore-columns that are its own.
func (r *rowReader) shareIgnored() error {
	ignored, ofNodes := r.options.IgnoreColumns, r.ends.roles.sheet
	r.options.IgnoreColumns, r.ends.options.IgnoreColumns = nil, nil
	for _, name := range ignored {
		column := r.roles.sheet.Find(name)
		if column >= 0 {
			r.roles.take(column)
			r.options.IgnoreColumns = append(r.options.IgnoreColumns, name)
		}
		if ofNodes != nil && ofNodes.Find(name) >= 0 || column < 0 && r.ends.options.Features != "" {
			r.ends.options.IgnoreColumns = append(r.ends.options.IgnoreColumns, name)
		} else if _, err := findColumn(r.roles.sheet.Table, "--ignore-columns", name); err != nil && !r.options.Predicting {
			return err
		}
	}
	return nil
}

// encodeOwn makes the features of the rows' own columns.
func (r *rowReader) encodeOwn(ctx context.Context) error {
	err := r.readRest(ctx)
	r.table.Own = r.graph.Features
	return err
}

// encodeEnds makes the features of the nodes. It fits them to the ends of the rows that training may see.
func (r *rowReader) encodeEnds(ctx context.Context) error {
	ends, rows := &r.ends, r.graph.Known()
	g, roles := ends.graph, ends.roles
	nodes := len(g.IDs)
	g.Labels, g.Splits = slices.Repeat([]int32{graph.Unlabelled}, nodes), slices.Repeat([]graph.Split{graph.Test}, nodes)
	if rows.Stages != nil {
		g.Stages = slices.Repeat([]graph.Stage{graph.Predicting}, nodes)
	}
	for _, atEnd := range r.table.Ends {
		for row, node := range atEnd {
			if rows.MayFit(row) {
				g.Splits[node] = graph.NoSplit
			}
			if rows.Stages != nil {
				g.Stages[node] = min(g.Stages[node], rows.Stages[row])
			}
		}
	}
	if roles.label != nil { // the nodes' own class is one more of their columns
		roles.rest = append(roles.rest, roles.label)
	}
	roles.label, roles.split, roles.masks, g.Encoding.LabelColumn = nil, nil, nil, ""
	r.leaveOutLabelOfEnds()
	err := ends.readRest(ctx)
	ends.nodes.report(ends.options)
	if len(g.Encoding.Columns) > 0 && r.timeline != nil && r.trained == nil {
		r.options.Notef("the nodes' columns count as known at all times, so a running total among them would carry the future")
	}
	r.table.Nodes, r.table.Find = g.Features, ends.nodes.ends.find
	return err
}

// leaveOutLabelOfEnds keeps a column of the nodes that is named like the rows' label, and so is likely made of it,
// from becoming a feature.
func (r *rowReader) leaveOutLabelOfEnds() {
	roles, o := r.ends.roles, r.ends.options
	for _, f := range roles.rest {
		if r.trained == nil && table.IsNamed(f.Name, []string{r.graph.Encoding.LabelColumn}) {
			o.Notef("%s column %q is named like the rows' label, and is left out; rename it if it is known beforehand", f.Sheet.Path, f.Name)
			roles.take(f.Column)
			r.ends.graph.Encoding.Unused = append(r.ends.graph.Encoding.Unused, f.Name)
			return
		}
	}
}

// find returns the node that an id names at one end, or -1.
func (x endIndices) find(end int, id string) int32 {
	node := findNumberOrID(x[end].idIndex, id)
	if node < 0 {
		return node
	}
	return x[end].first + node
}

// findFacts tells which rows are copies of each other.
func (r *rowReader) findFacts() {
	e, o := r.table.Encoding, r.options
	if r.trained == nil && r.timeline == nil && !e.Ends.HasKinds() {
		e.Mirrored = !o.Directed || r.table.ListsBothWays()
		if e.Mirrored && o.Directed {
			o.Notef("nearly every row has an equal one the other way round, so the two count as copies")
		}
	}
	r.table.FindFacts(r.ends.graph.IDs)
}

func (r *rowReader) connectRows(ctx context.Context) error {
	g := r.graph
	r.table.Times, r.table.Splits = g.Times, g.Splits
	features, links, err := r.table.Build(ctx)
	if err != nil {
		return err
	}
	g.Features, g.Rows = features, r.table
	if len(g.IDs) == r.roles.sheet.Rows() {
		g.IDs = nil
	}
	return g.Connect(features.Rows, links)
}
