package benchmarks

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// readBinary reads the layout of ogbn-papers100M, in which two .npz files take the place of the tables in raw.
func (d ogb) readBinary(ctx context.Context, name string, o *loading.Options) (*loading.Graph, error) {
	const labelFile = "raw/node-label.npz"
	if _, err := fs.Stat(d.files, path.Join(d.root, labelFile)); err != nil {
		return nil, fault.Inputf("%s is in OGB's binary layout without %s, and --dataset reads one graph with labelled nodes",
			d.name, labelFile)
	}
	g := &loading.Graph{Name: name, Directed: o.Directed}
	err := d.withArchive(ctx, labelFile, func(archive *npy.Archive) error {
		a := archive.Open("node_label")
		nodes, _, err := a.Matrix()
		if err != nil {
			return err
		}
		if err := arrays.CheckNodes(nodes); err != nil {
			return fmt.Errorf("%s: %w", a.Name, err)
		}
		g.Labels = make([]int32, nodes)
		return readLabels(ctx, g, a, o)
	})
	if err != nil {
		return nil, err
	}
	if err := d.readSplits(ctx, g, o); err != nil { // before the large file, so that a fault shows at once
		return nil, err
	}
	return g, d.withArchive(ctx, "raw/data.npz", func(archive *npy.Archive) error { return readOGBArrays(ctx, g, archive, o) })
}

// readOGBArrays gives labelled nodes their edges and features.
func readOGBArrays(ctx context.Context, g *loading.Graph, archive *npy.Archive, o *loading.Options) (err error) {
	nodes := len(g.Labels)
	if archive.Find("num_nodes_list") != "" {
		stated, err := arrays.ReadIndices(archive.Open("num_nodes_list"), arrays.MaxNodes+1)
		if err != nil {
			return err
		}
		if len(stated) != 1 || int(stated[0]) != nodes {
			return fault.Inputf("%s: num_nodes_list states a size of %d, but node_label has %d rows",
				archive.Path, stated[:min(len(stated), 3)], nodes)
		}
	}
	var features *npy.Array
	if archive.Find("node_feat") != "" {
		features = archive.Open("node_feat")
		if rows, _, err := features.Matrix(); err != nil || rows != nodes {
			return features.WrongShape("[%d, features], a row for each node", nodes)
		}
	}
	if err := (&npzReader{archive, o, g}).readEdges(nodes); err != nil {
		return err
	}
	if features != nil {
		g.Features, err = arrays.ReadDense(ctx, features)
	}
	if unused := slices.DeleteFunc(archive.Unopened(), func(key string) bool { return key == "num_edges_list" }); len(unused) > 0 {
		o.Notef("%s: not used: %s", archive.Path, table.ListNames(unused))
	}
	return err
}

// withArchive lends out an .npz. One inside a zip can be read only in order, so it is first copied to a scratch file.
func (d ogb) withArchive(ctx context.Context, part string, use func(*npy.Archive) error) error {
	inner := path.Join(d.root, part)
	name := d.name + "/" + inner
	file, err := d.files.Open(inner)
	if err != nil {
		return fault.Inputf("%s: %w", d.name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content, seekable := file.(io.ReaderAt)
	if !seekable {
		unpacked, err := scratch.Create(info.Size())
		if err != nil {
			return fmt.Errorf("%w; or unpack %s, and pass its folder", err, d.name)
		}
		defer unpacked.Close()
		defer context.AfterFunc(ctx, func() { unpacked.Close() })() // which stops the copy
		if _, err := io.Copy(unpacked.File, file); err != nil {
			return cmp.Or(ctx.Err(), fault.Inputf("unpacking %s: %w", name, err))
		}
		content = unpacked
	}
	zipped, err := npy.OpenZip(name, content, info.Size())
	if err != nil {
		return err
	}
	err = use(npy.NewArchive(name, zipped))
	return cmp.Or(ctx.Err(), err)
}
