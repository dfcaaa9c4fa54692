package benchmarks

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// ogb is a node-classification data set in the Open Graph Benchmark's layout,
// in a folder or a zip. A zip is read in place, so it cannot write anywhere.
type ogb struct {
	files fs.FS
	name  string // of files, for messages
	root  string
}

// findOGB looks in files and one folder down.
func findOGB(files fs.FS, name string) (ogb, bool) {
	for _, pattern := range []string{"raw/edge.csv*", "*/raw/edge.csv*", "raw/data.npz", "*/raw/data.npz"} {
		if found, _ := fs.Glob(files, pattern); len(found) == 1 {
			return ogb{files, name, path.Dir(path.Dir(found[0]))}, true
		}
	}
	return ogb{}, false
}

func (d ogb) read(ctx context.Context, name string, o *loading.Options) (*loading.Graph, error) {
	if _, inTables := d.locate("raw/edge"); !inTables {
		return d.readBinary(ctx, name, o)
	}
	if err := d.checkTask(); err != nil {
		return nil, err
	}
	d.noteUnused(o)
	g := &loading.Graph{Name: name, Directed: o.Directed}
	classes, source, err := d.readColumn(ctx, "raw/node-label")
	if err != nil {
		return nil, err
	}
	if err := d.checkCount(ctx, "raw/num-node-list", len(classes), source); err != nil {
		return nil, err
	}
	if err := setNumberedClasses(g, source, classes); err != nil {
		return nil, err
	}
	// Unzipping takes one core, so two files are read at once.
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.readFeatures(groupCtx, g) })
	group.Go(func() error { return d.readEdges(groupCtx, g) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return g, d.readSplits(ctx, g, o)
}

// locate returns the path of a table, gzipped or not, and whether it exists.
func (d ogb) locate(part string) (string, bool) {
	plain := path.Join(d.root, part+".csv")
	if _, err := fs.Stat(d.files, plain); err == nil {
		return plain, true
	}
	_, err := fs.Stat(d.files, plain+".gz")
	return plain + ".gz", err == nil
}

// open refuses a table that has not the given width, unless that is 0.
func (d ogb) open(part string, width int) (*table.Table, error) {
	name, _ := d.locate(part)
	file, err := d.files.Open(name)
	if err != nil {
		return nil, fault.Inputf("%s: %w", d.name, err)
	}
	t, err := table.OpenBare(d.name+"/"+name, file)
	if err == nil && width > 0 && len(t.Names) != width {
		t.Close()
		return nil, t.Errorf(1, "the row has %d cells instead of %d", len(t.Names), width)
	}
	return t, err
}

// numbersOf returns a block's cells, row by row. Missing ones are NaN.
func numbersOf[T float32 | float64](t *table.Table, b *table.Block) ([]T, error) {
	width := len(t.Names)
	values := make([]T, b.Rows()*width)
	for row := range b.Rows() {
		for column := range width {
			cell := b.Cell(row, column)
			value, ok := table.Plain(cell)
			if !ok {
				if !table.Missing(cell) {
					return nil, t.Errorf(b.Line(row), "%.40q is not a finite number", cell)
				}
				value = math.NaN()
			}
			values[row*width+column] = T(value)
		}
	}
	return values, nil
}

func (d ogb) readColumn(ctx context.Context, part string) (values []float64, source string, err error) {
	t, err := d.open(part, 1)
	if err != nil {
		return nil, "", err
	}
	defer t.Close()
	err = table.Scan(ctx, t, func(b *table.Block) ([]float64, error) { return numbersOf[float64](t, b) },
		func(more []float64) error {
			if values = append(values, more...); len(values) > arrays.MaxNodes {
				return fault.Inputf("%s has more rows than the limit of %d", t.Path, arrays.MaxNodes)
			}
			return arrays.CheckNodes(len(values))
		})
	return values, t.Path, err
}

// checkCount compares a count that the data set states with the rows that were read.
func (d ogb) checkCount(ctx context.Context, part string, rows int, counted string) error {
	if _, ok := d.locate(part); !ok {
		return nil
	}
	stated, source, err := d.readColumn(ctx, part)
	if err == nil && (len(stated) != 1 || stated[0] != float64(rows)) {
		return fault.Inputf("%s states a size of %.0f, but %s has %d rows", source, stated[:min(len(stated), 3)], counted, rows)
	}
	return err
}

func (d ogb) readFeatures(ctx context.Context, g *loading.Graph) error {
	if _, ok := d.locate("raw/node-feat"); !ok {
		return nil
	}
	t, err := d.open("raw/node-feat", 0)
	if err != nil {
		return err
	}
	defer t.Close()
	builder := arrays.NewBuilder(len(g.Labels), len(t.Names))
	err = table.Scan(ctx, t, func(b *table.Block) ([]float32, error) { return numbersOf[float32](t, b) },
		func(rows []float32) error {
			if err := builder.Add(rows); err != nil {
				return fmt.Errorf("%s: %w", t.Path, err)
			}
			return nil
		})
	if err != nil {
		return err
	}
	if rows := builder.Features.Rows; rows != len(g.Labels) {
		return fault.Inputf("%s has %d rows, but there are %d nodes", t.Path, rows, len(g.Labels))
	}
	g.Features, err = builder.Finish()
	return err
}

func (d ogb) readEdges(ctx context.Context, g *loading.Graph) error {
	t, err := d.open("raw/edge", 2)
	if err != nil {
		return err
	}
	defer t.Close()
	var list arrays.EdgeList
	err = table.Scan(ctx, t, func(b *table.Block) (arrays.Edges, error) {
		ends := [2][]int32{make([]int32, b.Rows()), make([]int32, b.Rows())}
		for row := range b.Rows() {
			for column := range ends {
				node, err := strconv.Atoi(b.Cell(row, column))
				if err != nil || node < 0 || node >= len(g.Labels) {
					return arrays.Edges{}, t.Errorf(b.Line(row), "%.40q is not a node from 0 to %d", b.Cell(row, column), len(g.Labels)-1)
				}
				ends[column][row] = int32(node)
			}
		}
		return arrays.Edges{Sources: ends[0], Targets: ends[1]}, nil
	}, func(edges arrays.Edges) error { return list.Add(t.Path, edges) })
	if err != nil {
		return err
	}
	if err := d.checkCount(ctx, "raw/num-edge-list", list.Count, t.Path); err != nil {
		return err
	}
	edges, err := list.Join()
	if err != nil {
		return err
	}
	defer edges.Free()
	return g.Connect(len(g.Labels), edges)
}

func (d ogb) readSplits(ctx context.Context, g *loading.Graph, o *loading.Options) error {
	entries, _ := fs.ReadDir(d.files, path.Join(d.root, "split"))
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() })
	if err := o.CheckSplitIndex(d.name, max(1, len(entries))); err != nil || len(entries) == 0 {
		return err
	}
	for i, name := range []string{"train", "valid", "test"} {
		nodes, source, err := d.readColumn(ctx, path.Join("split", entries[o.SplitIndex].Name(), name))
		if err != nil {
			return err
		}
		for line, node := range nodes {
			if node != math.Trunc(node) || math.Abs(node) > arrays.MaxNodes {
				return fault.Inputf("%s line %d: %v is not a node", source, line+1, node)
			}
			if err := assign(g, int(node), graph.Train+graph.Split(i)); err != nil {
				return fmt.Errorf("%s line %d: %w", source, line+1, err)
			}
		}
	}
	return nil
}
