package dataset

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/dataset/internal/graphfile"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// memoryTables stand in for the files of --nodes and --edges when those are a graph file or a matrix.
type memoryTables struct {
	nodesPath string
	nodes     *table.Memory // nil when the nodes have a table of their own
	edges     *table.Memory
	matrix    *sparseMatrix // one that becomes the edges once the ids of such a table are known
	endIDs    [2][]string   // those of a matrix's rows and columns, if they are two kinds of node
}

// nodesAt returns nil for a path that is read as a file. It may be called on nil.
func (m *memoryTables) nodesAt(path string) *table.Memory {
	if m == nil || path != m.nodesPath {
		return nil
	}
	return m.nodes
}

// edgeTable returns nil if the edges are read from a file. It may be called on nil.
func (m *memoryTables) edgeTable() *table.Memory {
	if m == nil {
		return nil
	}
	return m.edges
}

// joinRows names the rows of a matrix by the nodes' ids, if one waits for them. It may be called on nil.
func (m *memoryTables) joinRows(index *idIndex, o *Options) error {
	if m == nil || m.matrix == nil {
		return nil
	}
	ids, err := m.matrix.idsAmong(index, o)
	m.nameRows(m.matrix, ids)
	return err
}

// nameRows makes a matrix the edges. Its columns have the rows' ids, unless they have their own.
func (m *memoryTables) nameRows(matrix *sparseMatrix, ids []string) {
	if m.endIDs[targetEnd] == nil {
		m.edges = matrix.edgeTable(ids, ids)
		return
	}
	m.endIDs[sourceEnd] = ids
	m.edges = matrix.edgeTable(ids, m.endIDs[targetEnd])
}

// idsAt returns all the ids of one of a matrix's two kinds of node, with or without edges, or else nil.
// It may be called on nil.
func (m *memoryTables) idsAt(end int) []string {
	if m == nil {
		return nil
	}
	return m.endIDs[end]
}

// twoKinds reports whether the flag or the trained model asks for two kinds of node.
func (o *Options) twoKinds() bool {
	return o.Bipartite != nil && *o.Bipartite || o.Encoding != nil && o.Encoding.Kinds != nil
}

// makeTables reads a graph file or a matrix, if the options name one, and rewrites them to name its tables.
func (o *Options) makeTables(ctx context.Context) error {
	if o.Dataset != "" && o.Nodes+o.Edges == "" {
		return o.makeDatasetTables(ctx)
	}
	if o.Dataset != "" || !isRegular(o.Edges) || len(o.MoreEdges) > 0 {
		return nil
	}
	in, err := openInput(o.Edges, o)
	if err != nil {
		return err
	}
	defer in.close()
	return o.useIfMatrix(ctx, in)
}

func (o *Options) makeDatasetTables(ctx context.Context) error {
	if _, isBenchmark := findBenchmark(o.Dataset); isBenchmark {
		return nil
	}
	if info, err := statDataset(o.Dataset); err != nil || info.IsDir() {
		return err
	}
	in, err := openInput(o.Dataset, o)
	if err != nil {
		return err
	}
	defer in.close()
	switch {
	case graphfile.Reads(in.format):
		return o.useGraphFile(ctx, in)
	case in.format == format.MatrixMarket || in.format == format.NPZ:
		return o.useIfMatrix(ctx, in)
	case in.format == format.Zip || strings.HasPrefix(filepath.Base(in.path), "ind."): // OGB's, or Planetoid's pickles
		return nil
	}
	return in.format.Refuse(in.path) // before the column flags are blamed
}

func (o *Options) useIfMatrix(ctx context.Context, in *inputFile) error {
	matrix, err := in.matrix(ctx)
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
