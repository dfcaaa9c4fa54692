package dataset

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Load reads the graph that the options name. If the data or the options are
// at fault, the error says which file, line and value.
func Load(ctx context.Context, o Options) (*Graph, error) {
	o.warnings = &warnings{}
	g, err := readChecked(ctx, o)
	if err != nil {
		return nil, err
	}
	g.Warnings = o.warnings.sorted()
	return g, nil
}

func readChecked(ctx context.Context, o Options) (*Graph, error) {
	o.Predicting = o.Predicting || o.Encoding != nil
	if err := o.makeTables(ctx); err != nil {
		return nil, err
	}
	if err := o.validate(); err != nil {
		return nil, err
	}
	o.adoptTiming()
	read := readDataset
	if o.Nodes != "" || o.Edges != "" {
		read = readTables
	}
	g, err := read(ctx, &o)
	if err != nil {
		return nil, err
	}
	if err := g.checkTimed(&o); err != nil {
		return nil, err
	}
	noteOddNames("ids", g.IDs, &o)
	if o.Predicting {
		return g, nil
	}
	switch err := g.checkSplit(&o); {
	case err == nil:
		noteOddNames("classes", g.Classes, &o)
		g.noteUntrainedClasses(&o)
		g.noteLeakingFeatures(&o)
	case !o.LabelsOptional:
		return nil, err
	case len(g.Classes) > 0:
		o.notef("the classes are not used: %v", err)
		clear(g.Splits)
	}
	return g, nil
}

// readDataset reads a graph whose features, if it has any, are a ready-made matrix.
func readDataset(ctx context.Context, o *Options) (g *Graph, err error) {
	named, isNamed := findBenchmark(o.Dataset)
	switch {
	case o.Dataset == "":
		g = Demo(o.SplitSeed)
	case isNamed:
		if g, err = named.load(ctx, o); err == nil {
			g.Name = named.name
		}
	default:
		g, err = readPath(ctx, o.Dataset, o)
	}
	if err != nil {
		return nil, err
	}
	g.completeSplit(o)
	switch {
	case o.Encoding.featureless():
		g.Encoding = o.Encoding
		err = g.encode(ctx, []input{{}}, o)
	case o.Encoding.transforms():
		err = fault.Inputf("the model was trained on the columns of a table; pass one like it with --nodes, not --dataset")
	case g.Features.Cols == 0:
		err = g.inventFeatures(ctx, o)
	}
	return g, err
}

// statDataset refuses a --dataset that is no benchmark's name, if it is no path either.
func statDataset(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Inputf("--dataset %q is none of cora, citeseer, pubmed, arxiv and products, nor a file or folder", path)
	} else if err != nil {
		return nil, fault.Inputf("--dataset: %w", err)
	}
	return info, nil
}

// readPath reads an .npz, an OGB folder or zip, a Planetoid folder or any one of its files.
func readPath(ctx context.Context, path string, o *Options) (*Graph, error) {
	info, err := statDataset(path)
	if err != nil {
		return nil, err
	}
	var g *Graph
	name := stem(path)
	if rest, ok := strings.CutPrefix(filepath.Base(path), "ind."); ok && !info.IsDir() && filepath.Ext(path) != ".npz" {
		name, _, _ = strings.Cut(rest, ".")
		g, err = planetoid(filepath.Join(filepath.Dir(path), "ind."+name+".")).read(ctx, o)
	} else if info.IsDir() {
		return readFolder(ctx, path, o)
	} else {
		g, err = readArchive(ctx, path, o)
	}
	if err != nil {
		return nil, err
	}
	g.Name = name
	return g, nil
}

func readFolder(ctx context.Context, folder string, o *Options) (*Graph, error) {
	files := os.DirFS(folder)
	if found, ok := findOGB(files, filepath.Clean(folder)); ok {
		g, err := found.read(ctx, o)
		if err == nil {
			g.Name = stem(folder)
		}
		return g, err
	}
	if err := refuseOtherOGB(files, folder); err != nil {
		return nil, err
	}
	graphs, _ := fs.Glob(files, "ind.*.graph")
	if len(graphs) == 0 {
		graphs, _ = fs.Glob(files, "raw/ind.*.graph")
	}
	switch len(graphs) {
	case 0:
		return nil, fault.Inputf("%s has neither Planetoid's ind.NAME.graph nor OGB's raw/edge.csv.gz; for tables, pass --nodes and --edges", folder)
	case 1:
		return readPath(ctx, filepath.Join(folder, graphs[0]), o)
	}
	return nil, fault.Inputf("%s holds several data sets (%s); pass one of these files, or --dataset NAME --data-dir %s",
		folder, strings.Join(graphs, ", "), folder)
}

// readArchive reads OGB's zip or an .npz.
func readArchive(ctx context.Context, path string, o *Options) (*Graph, error) {
	in, err := openInput(path, o)
	if err != nil {
		return nil, err
	}
	defer in.close()
	zipped, err := npy.OpenZip(path, in.file, in.size)
	meantAsZip := in.format == format.Zip || in.format == format.NPZ || filepath.Ext(path) == ".npz" || filepath.Ext(path) == ".zip"
	if err != nil && !meantAsZip {
		err = fault.Inputf("--dataset %s is not GraphML, GEXF, GML, Matrix Market, an .npz or OGB's zip; "+
			"if it is a table, pass it with --nodes or --edges", path)
	}
	if err != nil {
		return nil, err
	}
	if found, ok := findOGB(zipped, path); ok {
		return found.read(ctx, o)
	}
	if err := refuseOtherOGB(zipped, path); err != nil {
		return nil, err
	}
	archive := npy.NewArchive(path, zipped)
	if len(archive.Keys) == 0 {
		return nil, format.Zip.Refuse(path)
	}
	return readNPZ(ctx, archive, o)
}

// stem returns a file's name without its extensions.
func stem(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return cmp.Or(name, "graph")
}
