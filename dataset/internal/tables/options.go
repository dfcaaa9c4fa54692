package tables

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/dataset/internal/graphfile"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// Options are those of a load, with the tables that it has made in memory.
type Options struct {
	*loading.Options
	memory memoryTables
	pairs  *pairFlags // nil unless the edges are pairs to rank
}

func (o *Options) nodePaths() []string { return slices.Concat([]string{o.Nodes}, o.MoreNodes) }
func (o *Options) edgePaths() []string { return slices.Concat([]string{o.Edges}, o.MoreEdges) }
func (o *Options) featurePaths() []string {
	return slices.Concat([]string{o.Features}, o.MoreFeatures)
}

// memoryTables stand in for the files of --nodes and --edges when those are a graph file or a matrix.
type memoryTables struct {
	used   bool
	nodes  *table.Memory // nil when the nodes have a table of their own
	edges  *table.Memory
	matrix *arrays.Sparse // one that becomes the edges once the ids of such a table are known
	endIDs [2][]string    // all those of a matrix's rows and columns, if they are two kinds of node
}

// joinRows names the rows of a matrix by the nodes' ids, if one waits for them.
func (o *Options) joinRows(index *idIndex) error {
	matrix := o.memory.matrix
	if matrix == nil {
		return nil
	}
	ids, err := idsAmong(matrix, index, o)
	o.memory.nameRows(matrix, ids)
	return err
}

// nameRows makes a matrix the edges. Its columns have the rows' ids, unless they have their own.
func (m *memoryTables) nameRows(matrix *arrays.Sparse, ids []string) {
	if m.endIDs[targetEnd] == nil {
		m.edges = matrix.EdgeTable(ids, ids)
		return
	}
	m.endIDs[sourceEnd] = ids
	m.edges = matrix.EdgeTable(ids, m.endIDs[targetEnd])
}

// twoKinds reports whether the flag or the trained model asks for two kinds of node.
func (o *Options) twoKinds() bool {
	return o.Bipartite != nil && *o.Bipartite || o.Encoding.HasKinds()
}

// MakeTables reads a graph file or a matrix, if the options name one, and rewrites them to name its tables.
func (o *Options) MakeTables(ctx context.Context) error {
	if o.Dataset != "" && o.Nodes+o.Edges == "" {
		return o.makeDatasetTables(ctx)
	}
	if o.Dataset != "" || !arrays.IsRegular(o.Edges) || len(o.MoreEdges) > 0 {
		return nil
	}
	in, err := arrays.Open(o.Edges, o.TextEncoding)
	if err != nil {
		return err
	}
	defer in.Close()
	return o.useIfMatrix(ctx, in)
}

func (o *Options) makeDatasetTables(ctx context.Context) error {
	if info, err := loading.StatDataset(o.Dataset); err != nil || info.IsDir() {
		return err
	}
	in, err := arrays.Open(o.Dataset, o.TextEncoding)
	if err != nil {
		return err
	}
	defer in.Close()
	switch {
	case graphfile.Reads(in.Format):
		return o.useGraphFile(ctx, in)
	case in.Format == format.MatrixMarket || in.Format == format.NPZ:
		return o.useIfMatrix(ctx, in)
	case in.Format == format.Zip || strings.HasPrefix(filepath.Base(in.Path), "ind."): // OGB's, or Planetoid's pickles
		return nil
	}
	return in.Format.Refuse(in.Path) // before the column flags are blamed
}

func (o *Options) useIfMatrix(ctx context.Context, in *arrays.File) error {
	matrix, err := in.Matrix(ctx)
	if err != nil || matrix == nil {
		return err
	}
	return o.useMatrix(matrix)
}

// namedColumns reports, for each of some columns, whether a flag or the trained model asks for it.
func (o *Options) namedColumns(columns []string) []bool {
	names := slices.Concat(o.IgnoreColumns,
		[]string{o.IDColumn, o.LabelColumn, o.SplitColumn, o.TimeColumn, o.WeightColumn, o.EdgeTimeColumn})
	if e := o.Encoding; e != nil {
		names = append(names, e.IDColumn, e.LabelColumn, e.WeightColumn)
		if e.Time != nil {
			names = append(names, e.Time.Nodes.Name, e.Time.Edges.Name)
		}
		for i := range e.Columns {
			names = append(names, e.Columns[i].Name)
		}
	}
	all, named := &table.Table{Names: columns}, make([]bool, len(columns))
	for _, name := range names {
		if column := all.Find(name); column >= 0 {
			named[column] = true
		}
	}
	return named
}
