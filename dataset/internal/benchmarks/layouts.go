// Package benchmarks reads graphs whose features are a ready-made matrix: the named data sets, which it downloads,
// and files in the layouts of .npz, OGB and Planetoid.
package benchmarks

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/format"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// Read reads o.Dataset, which is a benchmark's name or a path.
func Read(ctx context.Context, o *loading.Options) (*loading.Graph, error) {
	named, isNamed := findBenchmark(o.Dataset)
	if !isNamed {
		return readPath(ctx, o.Dataset, o)
	}
	g, err := named.load(ctx, o)
	if err == nil {
		g.Name = named.name
	}
	return g, err
}

// IsNamed reports whether --dataset names a benchmark.
func IsNamed(dataset string) bool {
	_, isNamed := findBenchmark(dataset)
	return isNamed
}

// Source returns the file or folder that Read would read, or "".
func Source(dataset, dataDir string) string {
	source := dataset
	if named, isNamed := findBenchmark(dataset); isNamed {
		folder, _ := dataFolder(dataDir) // without one, nothing is read
		source, _ = named.locate(folder)
	}
	if strings.HasPrefix(filepath.Base(source), "ind.") { // a Planetoid file stands for those beside it
		return filepath.Dir(source)
	}
	return source
}

// readPath reads an .npz, an OGB folder or zip, a Planetoid folder or any one of its files.
func readPath(ctx context.Context, path string, o *loading.Options) (*loading.Graph, error) {
	info, err := loading.StatDataset(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return readFolder(ctx, path, o)
	}
	if rest, ok := strings.CutPrefix(filepath.Base(path), "ind."); ok && filepath.Ext(path) != ".npz" {
		name, _, _ := strings.Cut(rest, ".")
		return planetoid(filepath.Join(filepath.Dir(path), "ind."+name+".")).read(ctx, name, o)
	}
	return readArchive(ctx, path, o)
}

func readFolder(ctx context.Context, folder string, o *loading.Options) (*loading.Graph, error) {
	files := os.DirFS(folder)
	if found, ok := findOGB(files, filepath.Clean(folder)); ok {
		return found.read(ctx, loading.Stem(folder), o)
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
		return nil, fault.Inputf("%s has neither Planetoid's ind.NAME.graph nor OGB's raw/edge.csv.gz; "+
			"for tables, pass --nodes and --edges", folder)
	case 1:
		return readPath(ctx, filepath.Join(folder, graphs[0]), o)
	}
	return nil, fault.Inputf("%s holds several data sets (%s); pass one of these files, or --dataset NAME --data-dir %s",
		folder, strings.Join(graphs, ", "), folder)
}

// readArchive reads OGB's zip or an .npz.
func readArchive(ctx context.Context, path string, o *loading.Options) (*loading.Graph, error) {
	in, err := arrays.Open(path, o.TextEncoding)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	zipped, err := npy.OpenZip(path, in.File, in.Size)
	meantAsZip := in.Format == format.Zip || in.Format == format.NPZ || filepath.Ext(path) == ".npz" || filepath.Ext(path) == ".zip"
	if err != nil && !meantAsZip {
		err = fault.Inputf("--dataset %s is not GraphML, GEXF, GML, Matrix Market, an .npz or OGB's zip; "+
			"if it is a table, pass it with --nodes or --edges", path)
	}
	if err != nil {
		return nil, err
	}
	if found, ok := findOGB(zipped, path); ok {
		return found.read(ctx, loading.Stem(path), o)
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
