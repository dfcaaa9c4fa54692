package dataset

import (
	"cmp"
	"context"

	"github.com/kerf-gnn/kerf/dataset/internal/benchmarks"
	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/relational"
	"github.com/kerf-gnn/kerf/dataset/internal/tables"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Load reads the graph that the options name. If the data or the options are
// at fault, the error says which file, line and value.
func Load(ctx context.Context, options Options) (*Graph, error) {
	o, err := prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	o.AdoptPairs()
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o.AdoptSplitRule()
	o.AdoptTiming()
	var g *loading.Graph
	switch {
	case o.Tables != "":
		g, err = readDatabase(ctx, o)
	case o.EdgeRows:
		g, err = tables.ReadRows(ctx, o)
	case o.Nodes != "" || o.Edges != "":
		g, err = tables.Read(ctx, o)
	default:
		g, err = readDataset(ctx, o.Options)
	}
	if err != nil {
		return nil, err
	}
	if o.Pairs && g.Directed {
		return nil, fault.Inputf("--task recommend cannot go with --directed on this --dataset; pass its pairs with --edges")
	}
	if err := tables.CheckTimed(g, o); err != nil {
		return nil, err
	}
	tables.NoteOddNames("ids", g.IDs, o)
	if !o.Predicting {
		if err := checkLabels(g, o); err != nil {
			return nil, err
		}
	}
	g.Warnings = o.Warnings()
	loaded := (*Graph)(g)
	if err := loaded.applyGraphFeatures(ctx, o.Encoding); err != nil {
		return nil, err
	}
	return loaded, nil
}

// prepare turns a graph file or a matrix into tables, if the options name one.
func prepare(ctx context.Context, options Options) (*tables.Options, error) {
	options.Predicting = options.Predicting || options.Encoding != nil
	options.EdgeRows = options.EdgeRows || options.Encoding.OfRows() != nil
	o := &tables.Options{Options: &loading.Options{Flags: loading.Flags(options)}}
	if benchmarks.IsNamed(o.Dataset) {
		return o, nil
	}
	return o, o.MakeTables(ctx)
}

// readDatabase makes a typed graph of the tables of a database.
func readDatabase(ctx context.Context, o *tables.Options) (*loading.Graph, error) {
	db, err := tables.ReadDatabase(ctx, o)
	if err != nil {
		return nil, err
	}
	return relational.Build(ctx, db, o.Options)
}

// readDataset reads a graph whose features, if it has any, are a ready-made matrix.
func readDataset(ctx context.Context, o *loading.Options) (g *loading.Graph, err error) {
	if o.Dataset == "" {
		g = Demo(o.SplitSeed).inner()
	} else if g, err = benchmarks.Read(ctx, o); err != nil {
		return nil, err
	}
	g.CompleteSplit(o)
	switch {
	case o.Encoding.Featureless():
		g.Encoding = o.Encoding
		err = g.Encode(ctx, []columns.Input{{}}, o)
	case o.Encoding.Transforms():
		err = fault.Inputf("the model was trained on the columns of a table; pass one like it with --nodes, not --dataset")
	case g.Features.Cols == 0:
		err = g.InventFeatures(ctx, o)
	}
	return g, err
}

// checkLabels refuses labels from which nothing could be learnt, unless the task needs none.
func checkLabels(g *loading.Graph, o *tables.Options) error {
	switch err := g.CheckSplit(o.Options); {
	case err == nil:
		tables.NoteOddNames("classes", g.Classes, o)
		g.NoteUntrainedClasses(o.Options)
		columns.NoteLeakingFeatures(g.Encoding, g.Known(), &g.Features, cmp.Or(o.Features, g.Name), o.Warnf)
	case !o.LabelsOptional:
		return err
	case len(g.Classes) > 0:
		o.Notef("the classes are not used: %v", err)
		clear(g.Splits)
	}
	return nil
}

// ReadNodeColumns reads again the table, or the graph file, whose columns e encodes. It leaves out the ids and
// the split.
func ReadNodeColumns(ctx context.Context, options Options, e *Encoding) (*NodeColumns, error) {
	if e.OfRows() != nil {
		return nil, fault.Inputf("the graph's nodes are the rows of --edges")
	}
	options.Notes, options.Predicting, options.Encoding, options.Edges = nil, true, e, ""
	o, err := prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	return tables.ReadNodeColumns(ctx, o)
}
