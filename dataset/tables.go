package dataset

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// tableReader makes a graph of the user's tables of nodes, edges and features.
type tableReader struct {
	options  *Options
	graph    *Graph
	index    *idIndex // of the table of nodes; without one, of the edges' ids
	nodes    numbering
	roles    *roles
	timeline *timeline // nil without times
}

func readTables(ctx context.Context, o *Options) (*Graph, error) {
	g := &Graph{Name: stem(cmp.Or(o.Nodes, o.Edges)), Directed: o.Directed, Encoding: &Encoding{Version: encodingVersion}}
	r := tableReader{options: o, graph: g, roles: &roles{}}
	if err := r.readNodes(ctx); err != nil {
		return nil, err
	}
	var edges *edgeTable
	if o.Edges != "" {
		err := o.memory.joinRows(r.index, o)
		if err == nil {
			edges, err = openEdges(o, r.index)
		}
		if err != nil {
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
	if edges == nil {
		return g, cmp.Or(g.connect(len(g.IDs), Edges{}), r.readRest(ctx))
	}
	edges.record(g.Encoding, o)
	if r.timeline != nil {
		if err := edges.findTimes(r.timeline, o); err != nil {
			return nil, err
		}
	}

	// Both halves have steps for one core, so they run side by side.
	edgeCtx, stop := context.WithCancel(ctx)
	defer stop()
	var tally edgeTally
	var edgeErr error
	var group sync.WaitGroup
	group.Go(func() {
		var list Edges
		if list, tally, edgeErr = edges.read(edgeCtx, r.nodes.ends, o); edgeErr == nil {
			edgeErr = r.connect(edges.Path, list, &tally)
		}
	})
	err := r.readRest(ctx)
	if err != nil {
		stop()
	}
	group.Wait()
	if err := cmp.Or(err, edgeErr); err != nil {
		return nil, err
	}
	if err := edges.checkResult(g, tally, o); err != nil {
		return nil, err
	}
	edges.report(o, tally, g.Merged)
	r.nodes.report(o)
	if len(g.Adjacency.Sources)+tally.unheard == 0 {
		o.warnf("%s joins no two nodes", o.Edges)
	}
	return g, nil
}

// numberNodes gives the graph its nodes, and the columns of their table a cell for each. edges may be nil.
func (r *tableReader) numberNodes(ctx context.Context, edges *edgeTable) (err error) {
	if r.nodes, err = numberNodes(ctx, edges, nodeList{r.index, r.roles.id.nameOrEmpty()}, r.options); err != nil {
		return err
	}
	r.nodes.apply(r.graph)
	r.index = cmp.Or(r.index, r.nodes.ends[sourceEnd].idIndex)
	roles := r.roles
	r.nodes.spread(slices.Concat([]*field{roles.id, roles.label, roles.split, roles.time}, roles.masks, roles.rest))
	return nil
}

// loadSheet reads a whole table that has a row per node.
func loadSheet(ctx context.Context, paths []string, o *Options) (*table.Sheet, error) {
	names := slices.Concat(idNames, splitNames, o.IgnoreColumns, []string{"label", "class", o.IDColumn, o.LabelColumn, o.SplitColumn, o.TimeColumn})
	if o.Encoding != nil {
		names = append(names, o.Encoding.IDColumn)
	}
	t, err := table.OpenAll(paths, table.Hints{Encoding: o.TextEncoding, Names: names, Memory: o.memory.nodesAt(paths[0])})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	sheet, err := t.Load(ctx, MaxNodes)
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
	e.IDColumn, e.LabelColumn, e.SplitColumn = r.roles.id.name, r.roles.label.nameOrEmpty(), r.roles.split.nameOrEmpty()
	last := sheet.Rows() - 1
	if slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, table.Fold(r.roles.id.cell(last))) &&
		r.roles.label != nil && r.roles.label.cell(last) == "" {
		return r.roles.id.errorf(last, "looks like a row of totals, not a node; delete it, or move it up if it is one")
	}
	if r.index, err = readIDs(r.roles.id); err != nil {
		return err
	}
	return refuseOtherHeader(r.roles.id, r.index)
}

// readSplit reads the nodes' classes, and splits the nodes.
func (r *tableReader) readSplit() (err error) {
	g, o := r.graph, r.options
	g.Labels = slices.Repeat([]int32{Unlabelled}, len(g.IDs))
	if r.roles.label != nil {
		err = g.readClasses(r.roles.label, o)
	}
	switch {
	case err != nil:
	case r.roles.time != nil:
		err = g.splitByTime(r.timeline, o)
	case r.roles.split != nil:
		err = g.readSplit(r.roles.split, o)
	case r.roles.masks != nil:
		err = g.readMasks(r.roles.masks)
	}
	if err == nil {
		g.completeSplit(o)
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
		listed := &Graph{IDs: r.index.ids, Encoding: g.Encoding}
		if extra, err = readFeatureFile(ctx, listed, r.index, o); err != nil {
			return err
		}
		r.nodes.spread(extra.fields)
		extra.matrix = r.nodes.spreadMatrix(extra.matrix)
	}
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
	decisions, err := fitAll(g, fields, o.Predicting)
	if err != nil {
		return err
	}
	var inputs []input
	for i, d := range decisions {
		if d.column == nil {
			e.Unused = append(e.Unused, fields[i].name)
		} else {
			e.Columns, inputs = append(e.Columns, *d.column), append(inputs, input{field: fields[i]})
		}
	}
	if extra.matrix != nil {
		e.Columns = append(e.Columns, Column{Name: matrixName, Kind: extra.kind, Width: extra.matrix.Cols})
		inputs = append(inputs, input{matrix: extra.matrix})
	}
	r.report(fields, decisions, extra)
	if r.timeline != nil {
		r.timeline.warnOfLaterDates(fields, e.Columns, o)
	}
	if len(inputs) == 0 {
		return g.inventFeatures(ctx, o)
	}
	return g.encode(ctx, inputs, o)
}

// candidates returns the fields that may become features, and lists the others as unused.
func (r *tableReader) candidates(extra []*field) ([]*field, error) {
	o, e := r.options, r.graph.Encoding
	var own []string
	if r.roles.id != nil {
		own = r.roles.id.sheet.Names
	}
	all := &table.Table{Names: slices.Concat(own, namesOf(extra))}
	for _, name := range o.IgnoreColumns {
		column := all.Find(name)
		if column < 0 {
			return nil, fault.Inputf("--ignore-columns %q: the nodes have no such column, only %s", name, listNames(all.Names))
		}
		e.Unused = append(e.Unused, all.Names[column])
	}
	if r.roles.time != nil {
		e.Unused = append(e.Unused, r.roles.time.name)
	}
	e.Unused = append(e.Unused, namesOf(r.roles.masks)...)
	barred := &table.Table{Names: append([]string{e.LabelColumn, e.SplitColumn}, e.Unused...)}
	fields := r.roles.rest
	for _, f := range extra {
		if barred.Find(f.name) >= 0 {
			continue
		}
		if slices.Contains(own, f.name) && namesRowNumber(f.name) {
			continue
		}
		if slices.Contains(own, f.name) {
			return nil, fault.Inputf("%s and %s both have a column %q; rename one", o.Nodes, o.Features, f.name)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func namesOf(fields []*field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}

// applyEncoding finds the columns that the model was trained on, in any order, and ignores others.
func (r *tableReader) applyEncoding(ctx context.Context, extra featureFile) error {
	g, o := r.graph, r.options
	g.Encoding = o.Encoding
	fields := extra.fields
	if r.roles.id != nil {
		fields = append(fieldsOf(r.roles.id.sheet, r.nodes.rows), fields...)
	}
	present := &table.Table{Names: namesOf(fields)}
	inputs := make([]input, len(g.Encoding.Columns))
	var absent []string
	for i := range inputs {
		switch c := &g.Encoding.Columns[i]; {
		case c.Kind == KindRandom:
		case c.fromFile() && extra.matrix == nil:
			return fault.Inputf("the model was trained with %d features from an .npy or JSON file; pass --features", c.Width)
		case c.fromFile():
			if extra.kind == KindMatrix && extra.matrix.Cols != c.Width {
				return fault.Inputf("%s has %d features, but the model was trained with %d", o.Features, extra.matrix.Cols, c.Width)
			}
			inputs[i].matrix = extra.matrix
		default:
			if at := present.Find(c.Name); at >= 0 {
				inputs[i].field = fields[at]
			} else {
				absent = append(absent, c.Name)
			}
		}
	}
	if len(absent) > 0 {
		return fault.Inputf("%s lacks columns that the model was trained on: %s; add them, empty where unknown",
			cmp.Or(o.Nodes, o.Edges), listNames(absent))
	}
	return g.encode(ctx, inputs, o)
}
