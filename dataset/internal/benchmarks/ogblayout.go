package benchmarks

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// refuseOtherOGB names those of OGB's layouts in which findOGB finds nothing. It returns nil for other files.
func refuseOtherOGB(files fs.FS, name string) error {
	holds := func(pattern string) bool {
		here, _ := fs.Glob(files, pattern)
		below, _ := fs.Glob(files, "*/"+pattern)
		return len(here)+len(below) > 0
	}
	if holds("raw/triplet-type-list.csv*") || holds("raw/relations") || holds("raw/edge_index_dict.npz") {
		return fault.Inputf("%s is an OGB graph with several kinds of node and edge, which --dataset does not read; "+
			"save one kind of node as a table, and pass it with --nodes and its edges with --edges", name)
	}
	return nil
}

// checkTask refuses a data set that is not one graph with one class for each node.
func (d ogb) checkTask() error {
	if _, ok := d.locate("raw/graph-label"); ok {
		return fault.Inputf("%s is an OGB data set with a label for each of many graphs, and Kerf learns from one graph", d.name)
	}
	edges, _ := d.locate("raw/edge")
	if _, ok := d.locate("raw/node-label"); !ok {
		return fault.Inputf("%s is an OGB data set without raw/node-label; to learn its links, unpack it and pass --task link --edges %s",
			d.name, edges)
	}
	labels, err := d.open("raw/node-label", 0)
	if err != nil {
		return err
	}
	defer labels.Close()
	if len(labels.Names) > 1 {
		return fault.Inputf("%s is an OGB data set with %d labels for each node, and --dataset reads one; save the nodes' numbers "+
			"and one label as a table, and pass it with --nodes beside --edges %s", d.name, len(labels.Names), edges)
	}
	return nil
}

// noteUnused names the tables that read leaves alone.
func (d ogb) noteUnused(o *loading.Options) {
	entries, _ := fs.ReadDir(d.files, path.Join(d.root, "raw"))
	var unused []string
	for _, entry := range entries {
		part, _, isTable := strings.Cut(entry.Name(), ".csv")
		if isTable && !slices.Contains([]string{"edge", "node-feat", "node-label", "num-node-list", "num-edge-list"}, part) {
			unused = append(unused, entry.Name())
		}
	}
	if len(unused) > 0 {
		o.Notef("%s: not used: %s", d.name, table.ListNames(unused))
	}
}
