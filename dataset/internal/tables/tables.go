// Package tables makes a graph of the user's tables: it finds the columns' roles, the ids, the edges, the kinds of
// node and the times. A graph file or a sparse matrix becomes such tables first.
package tables

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// tableReader makes a graph of the user's tables of nodes, edges and features.
type tableReader struct {
	options  *Options
	graph    *loading.Graph
	index    *idIndex // of the table of nodes; without one, of the edges' ids
	nodes    numbering
	roles    *roles
	timeline *timeline // nil without times
	// ofKinds holds the columns where each kind of node has a table. The roles are then empty.
	ofKinds []*columns.Field
}

// Read makes a graph of the tables that the options name.
func Read(ctx context.Context, o *Options) (*loading.Graph, error) {
	g := &loading.Graph{Name: loading.Stem(cmp.Or(o.Nodes, o.Edges)), Directed: o.Directed}
	g.Encoding = &columns.Encoding{Version: columns.EncodingVersion}
	r := tableReader{options: o, graph: g, roles: &roles{}}
	if o.pairs != nil {
		return g, r.readPairs(ctx)
	}
	if err := r.readNodes(ctx); err != nil {
		return nil, err
	}
	var edges *edgeTable
	if o.Edges != "" {
		if err := o.joinRows(r.index); err != nil {
			return nil, err
		}
		var err error
		if edges, err = openEdges(o, r.index, o.edgeFeatureNames()...); err != nil {
			return nil, err
		}
		defer edges.Close()
	}
	if err := r.numberNodes(ctx, edges); err != nil {
		return nil, err
	}
	if r.roles.time != nil { // the edges need the times
		if err := r.readTimes(); err != nil {
			return nil, err
		}
	}
	if edges == nil && o.Encoding.OfEdges() != nil {
		return nil, fault.Inputf("--nodes needs --edges, because the model takes features from their columns (--edge-features)")
	}
	if edges == nil && o.Encoding.HasOnward() {
		return nil, fault.Inputf("--nodes needs --edges, because the model makes features from them (--graph-features)")
	}
	if edges == nil {
		return g, cmp.Or(g.Connect(len(g.IDs), arrays.Edges{}), r.readRest(ctx))
	}
	edges.record(g.Encoding, o)
	if r.timeline != nil {
		edges.reserved = nil // a feature may be the edges' time too
		if err := edges.findTimes(r.timeline, o); err != nil {
			return nil, err
		}
	}
	features, err := r.findEdgeFeatures(edges)
	if err != nil {
		return nil, err
	}

	// Both halves have steps for one core, so they run side by side.
	edgeCtx, stop := context.WithCancel(ctx)
	defer stop()
	var tally edgeTally
	var list arrays.Edges
	var edgeErr error
	var group sync.WaitGroup
	group.Go(func() {
		list, tally, edgeErr = edges.read(edgeCtx, r.nodes.ends, o)
		if edgeErr == nil {
			edgeErr = r.connect(edges.Path, list, &tally)
			features.keep(list, tally.times.all())
		}
		if features == nil && !r.wantsOnward() {
			list.Free()
		}
	})
	err = r.readRest(ctx)
	if err != nil {
		stop()
	}
	group.Wait()
	if err := cmp.Or(err, edgeErr); err != nil {
		return nil, err
	}
	if err := r.concludeEdges(edges, tally); err != nil {
		return nil, err
	}
	if err := features.add(ctx); err != nil || !r.wantsOnward() {
		return g, err
	}
	return g, r.addOnward(ctx, list, tally.times.all())
}

// concludeEdges tests the graph that they made, and says how they were read.
func (r *tableReader) concludeEdges(edges *edgeTable, tally edgeTally) error {
	g, o := r.graph, r.options
	if err := edges.checkResult(g, tally, o); err != nil {
		return err
	}
	edges.report(o, tally, g.Merged)
	r.nodes.report(o)
	if len(g.Adjacency.Sources)+tally.unheard == 0 {
		o.Warnf("%s joins no two nodes", o.Edges)
	}
	return nil
}

// numberNodes gives the graph its nodes, and the columns of their table a cell for each. edges may be nil.
func (r *tableReader) numberNodes(ctx context.Context, edges *edgeTable) (err error) {
	if r.nodes, err = numberNodes(ctx, edges, nodeList{r.index, r.roles.id.NameOrEmpty()}, r.options); err != nil {
		return err
	}
	r.adoptNodes()
	return nil
}

func (r *tableReader) adoptNodes() {
	r.nodes.apply(r.graph)
	r.index = cmp.Or(r.index, r.nodes.ends[sourceEnd].idIndex)
	roles := r.roles
	r.nodes.spread(slices.Concat([]*columns.Field{roles.id, roles.label, roles.split, roles.time}, roles.masks, roles.rest))
}

// loadSheet reads a whole table that has a row per node.
func loadSheet(ctx context.Context, paths []string, o *Options) (*table.Sheet, error) {
	names := slices.Concat(idNames, splitNames, o.IgnoreColumns,
		[]string{"label", "class", o.IDColumn, o.LabelColumn, o.SplitColumn, o.TimeColumn})
	if o.Encoding != nil {
		names = append(names, o.Encoding.IDColumn)
	}
	hints := table.Hints{Encoding: o.TextEncoding, Names: names, Tags: o.tagColumn()}
	if paths[0] == o.Nodes {
		hints.Memory = o.memory.nodes
	}
	t, err := table.OpenAll(paths, hints)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	sheet, err := t.Load(ctx, arrays.MaxNodes)
	if err == nil && sheet.Rows() == 0 {
		err = fault.Inputf("%s has no rows", t.Path)
	}
	warnOfLackingColumns(t, o)
	return sheet, err
}

// readNodes finds the ids, and the roles of the nodes' columns.
func (r *tableReader) readNodes(ctx context.Context) (err error) {
	g, o := r.graph, r.options
	if o.Nodes == "" {
		return nil
	}
	sheet, err := loadSheet(ctx, o.nodePaths(), o)
	if err != nil {
		return err
	}
	if r.roles, err = findRoles(sheet, o); err != nil {
		return err
	}
	e := g.Encoding
	e.IDColumn, e.LabelColumn, e.SplitColumn = r.roles.id.Name, r.roles.label.NameOrEmpty(), r.roles.split.NameOrEmpty()
	last := sheet.Rows() - 1
	if slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, table.Fold(r.roles.id.Cell(last))) &&
		r.roles.label != nil && isEmptyOrSum(r.roles.label, last) {
		return r.roles.id.Errorf(last, "looks like a row of totals, not a node; delete it, or move it up if it is one")
	}
	if r.index, err = readIDs(r.roles.id); err != nil {
		return err
	}
	return refuseOtherHeader(r.roles.id, r.index)
}

// readLabelColumn leaves all nodes unlabelled if there is none.
func (r *tableReader) readLabelColumn() error {
	r.graph.Labels = slices.Repeat([]int32{graph.Unlabelled}, len(r.graph.IDs))
	if r.roles.label == nil {
		return nil
	}
	return readLabels(r.graph, r.roles.label, r.options)
}

// readSplit reads the nodes' labels, and splits the nodes.
func (r *tableReader) readSplit() error {
	g, o := r.graph, r.options
	err := r.readLabelColumn()
	switch {
	case err != nil:
	case r.roles.time != nil:
		err = splitByTime(g, r.timeline, o)
	case r.roles.split != nil:
		err = readSplit(g, r.roles.split, o)
	case r.roles.masks != nil:
		err = readMasks(g, r.roles.masks)
	}
	if err == nil {
		g.CompleteSplit(o.Options)
	}
	return err
}

// readRest reads what is still unread of the nodes. It leaves the adjacency alone.
func (r *tableReader) readRest(ctx context.Context) (err error) {
	g, o := r.graph, r.options
	if g.Splits == nil {
		if err := r.readSplit(); err != nil {
			return err
		}
	}
	var extra featureFile
	if o.Features != "" {
		if extra, err = readFeatureFile(ctx, g.Encoding.IDColumn, r.index, o); err != nil {
			return err
		}
		r.nodes.spread(extra.fields)
		extra.matrix = r.nodes.spreadMatrix(extra.matrix)
	}
	extra.fields = append(extra.fields, r.ofKinds...)
	if o.Encoding != nil {
		return r.applyEncoding(ctx, extra)
	}
	return r.fitEncoding(ctx, extra)
}

// fitEncoding decides every column, says so, and makes the features.
func (r *tableReader) fitEncoding(ctx context.Context, extra featureFile) error {
	g, o, e := r.graph, r.options, r.graph.Encoding
	fields, err := r.candidates(extra.fields)
	if err != nil {
		return err
	}
	decisions, err := columns.FitAll(g.Known(), fields, o.Predicting)
	if err != nil {
		return err
	}
	var inputs []columns.Input
	for i, d := range decisions {
		if d.Column == nil {
			e.Unused = append(e.Unused, fields[i].Name)
		} else {
			e.Columns, inputs = append(e.Columns, *d.Column), append(inputs, columns.Input{Field: fields[i]})
		}
	}
	if extra.matrix != nil {
		e.Columns = append(e.Columns, columns.Column{Name: columns.MatrixName, Kind: extra.kind, Width: extra.matrix.Cols})
		inputs = append(inputs, columns.Input{Matrix: extra.matrix})
	}
	r.report(fields, decisions, extra)
	if r.timeline != nil {
		r.timeline.warnOfLaterDates(fields, e.Columns, o)
	}
	if len(inputs) == 0 {
		return g.InventFeatures(ctx, o.Options)
	}
	return g.Encode(ctx, inputs, o.Options)
}

// candidates returns the fields that may become features, and lists the others as unused.
func (r *tableReader) candidates(extra []*columns.Field) ([]*columns.Field, error) {
	o, e := r.options, r.graph.Encoding
	var own []string
	if r.roles.sheet != nil {
		own = r.roles.sheet.Names
	}
	all := &table.Table{Names: slices.Concat(own, columns.NamesOf(extra))}
	for _, name := range o.IgnoreColumns {
		column := all.Find(name)
		if column < 0 {
			return nil, fault.Inputf("--ignore-columns %q: the nodes have no such column, only %s", name, table.ListNames(all.Names))
		}
		e.Unused = append(e.Unused, all.Names[column])
	}
	if r.roles.time != nil {
		e.Unused = append(e.Unused, r.roles.time.Name)
	}
	e.Unused = append(e.Unused, columns.NamesOf(r.roles.masks)...)
	barred := &table.Table{Names: append([]string{e.LabelColumn, e.SplitColumn}, e.Unused...)}
	fields := r.roles.rest
	for _, f := range extra {
		if barred.Find(f.Name) >= 0 || slices.Contains(own, f.Name) && table.NamesRowNumber(f.Name) {
			continue
		}
		if slices.Contains(own, f.Name) {
			return nil, fault.Inputf("%s and %s both have a column %q; rename one", o.Nodes, o.Features, f.Name)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// applyEncoding finds the columns that the model was trained on, in any order, and ignores others.
func (r *tableReader) applyEncoding(ctx context.Context, extra featureFile) error {
	g, o := r.graph, r.options
	g.Encoding = o.Encoding
	fields := extra.fields
	if r.roles.sheet != nil {
		fields = append(columns.FieldsOf(r.roles.sheet, r.nodes.rows), fields...)
	}
	present := &table.Table{Names: columns.NamesOf(fields)}
	inputs := make([]columns.Input, len(g.Encoding.Columns))
	var absent []string
	for i := range inputs {
		switch c := &g.Encoding.Columns[i]; {
		case c.Kind == columns.KindRandom:
		case c.FromFile() && extra.matrix == nil:
			return fault.Inputf("the model was trained with %d features from an .npy or JSON file; pass --features", c.Width)
		case c.FromFile():
			if extra.kind == columns.KindMatrix && extra.matrix.Cols != c.Width {
				return fault.Inputf("%s has %d features, but the model was trained with %d", o.Features, extra.matrix.Cols, c.Width)
			}
			inputs[i].Matrix = extra.matrix
		default:
			if at := present.Find(c.Name); at >= 0 {
				inputs[i].Field = fields[at]
			} else {
				absent = append(absent, c.Name)
			}
		}
	}
	if len(absent) > 0 && o.Nodes+o.Features == "" && o.Encoding.Rows == nil {
		return fault.Inputf("the model was trained on columns of the nodes: %s; pass their table with --nodes", table.ListNames(absent))
	}
	if len(absent) > 0 {
		files := cmp.Or(o.Nodes, o.Edges)
		if len(extra.fields) > 0 && o.Features != "" {
			files += " with " + o.Features
		}
		return fault.Inputf("%s lacks columns that the model was trained on: %s; add them, empty where unknown",
			files, table.ListNames(absent))
	}
	return g.Encode(ctx, inputs, o.Options)
}
