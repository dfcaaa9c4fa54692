package benchmarks

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// manyNodes is the size from which memory counts for more than time: the edge
// list is let go before the features are read, instead of both at once.
const manyNodes = 1 << 20

// npzReader reads the three layouts of a graph in an .npz: plain arrays,
// gnn-benchmark's compressed rows, and the heterophilous benchmarks' masks.
type npzReader struct {
	*npy.Archive
	options *loading.Options
	graph   *loading.Graph
}

func readNPZ(ctx context.Context, archive *npy.Archive, o *loading.Options) (*loading.Graph, error) {
	r := npzReader{archive, o, &loading.Graph{Name: loading.Stem(archive.Path), Directed: o.Directed}}
	nodes, err := r.countNodes()
	if err != nil {
		return nil, err
	}
	var edges errgroup.Group
	edges.Go(func() error { return r.readEdges(nodes) })
	if nodes >= manyNodes {
		if err := edges.Wait(); err != nil {
			return nil, err
		}
		debug.FreeOSMemory()
	}
	featureErr := r.readFeatures(ctx, nodes)
	if err := cmp.Or(edges.Wait(), featureErr); err != nil {
		return nil, err
	}
	if err := r.readClasses(ctx); err != nil {
		return nil, err
	}
	if err := r.readSplits(); err != nil {
		return nil, err
	}
	r.reportUnused()
	return r.graph, nil
}

func (r *npzReader) edgesKey() string    { return r.Find("edge_index", "edges") }
func (r *npzReader) featuresKey() string { return r.Find("x", "node_features", "attr_matrix") }
func (r *npzReader) labelsKey() string {
	return r.Find("y", "node_labels", "labels", "label", "node_label", "Y")
}

// prefix returns what the keys of a compressed matrix start with, or "".
func (r *npzReader) prefix(matrix string) string {
	return strings.TrimSuffix(r.Find(matrix+"_indptr", matrix+"_matrix.indptr"), "indptr")
}

// countNodes trusts only an array that has an entry for each node.
func (r *npzReader) countNodes() (int, error) {
	for _, key := range []string{r.featuresKey(), r.labelsKey(), r.Find(r.prefix("adj") + "indptr"), r.Find("features", "node_feat", "X")} {
		if key == "" {
			continue
		}
		a := r.Open(key)
		nodes, cols, err := a.Matrix()
		if err != nil {
			return 0, err
		}
		if strings.HasSuffix(key, "indptr") {
			nodes--
		}
		if nodes > 0 && cols > 0 {
			if err := arrays.CheckNodes(nodes); err != nil {
				return 0, fmt.Errorf("%s: %w", a.Name, err)
			}
			return nodes, nil
		}
	}
	if err := r.Open(r.edgesKey()).Err; err != nil && r.edgesKey() != "" {
		return 0, err
	}
	return 0, fault.Inputf("%s has no nodes: it holds [%s], and needs edge_index [2, E], x [N, F] and y [N]",
		r.Path, strings.Join(r.Keys, ", "))
}

func (r *npzReader) readEdges(nodes int) (err error) {
	var edges arrays.Edges
	switch key, prefix := r.edgesKey(), r.prefix("adj"); {
	case prefix != "":
		edges, err = arrays.ReadCompressedEdges(r.Archive, prefix, nodes, nodes)
	case key != "":
		edges, err = readEdgeArray(r.Open(key), nodes, key == "edges")
	case !r.options.Predicting:
		err = fault.Inputf("%s has no edge_index, only %s", r.Path, strings.Join(r.Keys, ", "))
	}
	if err != nil {
		return err
	}
	defer edges.Free()
	return r.graph.Connect(nodes, edges)
}

func (r *npzReader) readFeatures(ctx context.Context, nodes int) (err error) {
	key, prefix := r.featuresKey(), r.prefix("attr")
	if key == "" && prefix != "" {
		return r.readSparseFeatures(prefix, nodes)
	}
	if key == "" {
		if key, err = r.findFeatures(nodes); err != nil || key == "" {
			return err
		}
	}
	r.graph.Features, err = arrays.ReadDense(ctx, r.Open(key))
	return err
}

func (r *npzReader) readSparseFeatures(prefix string, nodes int) error {
	_, cols, err := arrays.ReadShape(r.Open(prefix + "shape"))
	if err != nil {
		return err
	}
	features, err := arrays.ReadCompressed(func(key string) *npy.Array { return r.Open(prefix + key) }, nodes, cols, true)
	if err == nil {
		r.graph.Features = arrays.Tidy(features)
	}
	return err
}

func (r *npzReader) readClasses(ctx context.Context) (err error) {
	g := r.graph
	g.Labels = slices.Repeat([]int32{graph.Unlabelled}, g.Nodes())
	if r.labelsKey() == "" {
		return nil
	}
	if err := readLabels(ctx, g, r.Open(r.labelsKey()), r.options); err != nil {
		return err
	}
	// Names are a courtesy: pickled or incomplete ones leave the numbers in place.
	if a := r.Open("class_names"); a.Text() && a.Len == len(g.Classes) && a.Len > 0 && g.Classes[a.Len-1] == strconv.Itoa(a.Len-1) {
		g.Classes, err = a.Strings()
	}
	return err
}

func (r *npzReader) readSplits() error {
	found := false
	for _, split := range []graph.Split{graph.Train, graph.Validation, graph.Test} {
		name := split.String()
		key := r.Find(name+"_idx", name+"_masks", name+"_mask", "idx_"+name)
		if key == "" && split == graph.Validation {
			key = r.Find("valid_idx", "valid_mask")
		}
		if key == "" {
			continue
		}
		found = true
		a := r.Open(key)
		nodes, err := r.members(a, a.Boolean() || strings.Contains(key, "mask"))
		if err != nil {
			return err
		}
		for _, node := range nodes {
			if err := assign(r.graph, int(node), split); err != nil {
				return fmt.Errorf("%s: %w", a.Name, err)
			}
		}
	}
	if !found {
		return r.options.CheckSplitIndex(r.Path, 1)
	}
	return nil
}

// members returns the nodes that a list names, or that the chosen one of several masks marks.
func (r *npzReader) members(a *npy.Array, mask bool) ([]int32, error) {
	nodes := r.graph.Nodes()
	rows, cols, err := a.Matrix()
	if err != nil {
		return nil, err
	}
	if !mask {
		if rows > 1 && cols > 1 {
			return nil, a.WrongShape("a list of nodes")
		}
		if err := r.options.CheckSplitIndex(a.Name, 1); err != nil {
			return nil, err
		}
		return arrays.ReadIndices(a, nodes)
	}
	if rows != nodes && cols != nodes {
		return nil, a.WrongShape("[%d] or [splits, %d]", nodes, nodes)
	}
	splits := a.Len / nodes
	if err := r.options.CheckSplitIndex(a.Name, splits); err != nil {
		return nil, err
	}
	marks, err := arrays.ReadIndices(a, 2)
	if err != nil {
		return nil, err
	}
	first, stride := r.options.SplitIndex*nodes, 1
	if (cols == nodes) == a.Fortran {
		first, stride = r.options.SplitIndex, splits
	}
	var members []int32
	for node := range nodes {
		if marks[first+node*stride] == 1 {
			members = append(members, int32(node))
		}
	}
	return members, nil
}
