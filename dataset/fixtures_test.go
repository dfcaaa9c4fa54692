package dataset

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// realData returns a path under KERF_DATA_DIR, or skips the test.
func realData(t testing.TB, path string) string {
	t.Helper()
	folder := os.Getenv("KERF_DATA_DIR")
	if folder == "" {
		t.Skip("KERF_DATA_DIR is not set")
	}
	return filepath.Join(folder, path)
}

// emptyMirror returns the address of a server that has no files.
func emptyMirror(t testing.TB) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return server.URL
}

func writeFile[T string | []byte](t testing.TB, name string, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// withTables adds a nodes.csv and, unless it is empty, an edges.csv to o.
func withTables(t testing.TB, o Options, nodes, edges string) Options {
	t.Helper()
	o.Nodes = writeFile(t, "nodes.csv", nodes)
	if edges != "" {
		o.Edges = writeFile(t, "edges.csv", edges)
	}
	return o
}

// load returns the graph and the notes.
func load(t testing.TB, o Options) (*Graph, string) {
	t.Helper()
	var notes strings.Builder
	o.Notes = &notes
	g, err := Load(context.Background(), o)
	require.NoError(t, err)
	requireWellFormed(t, g)
	return g, notes.String()
}

// requireRefusal wants an error that blames the user and holds all the words.
func requireRefusal(t testing.TB, o Options, words ...string) {
	t.Helper()
	_, err := Load(context.Background(), o)
	require.True(t, fault.IsInput(err), "want an input error, got %v", err)
	for _, word := range words {
		require.ErrorContains(t, err, word)
	}
}

func requireWellFormed(t testing.TB, g *Graph) {
	t.Helper()
	nodes, f := g.Nodes(), &g.Features
	require.Equal(t, []int{nodes, nodes, nodes}, []int{f.Rows, len(g.Labels), len(g.Splits)})
	require.Positive(t, f.Cols)
	nonZero, finite := graph.Inspect(f.Values)
	require.True(t, finite)
	require.Equal(t, 2*int64(nonZero) <= int64(f.Rows)*int64(f.Cols), f.Sparse())
	ascending := func(values []int32, limit int) bool {
		for i, value := range values {
			if value < 0 || int(value) >= limit || i > 0 && value <= values[i-1] {
				return false
			}
		}
		return true
	}
	for node := range nodes {
		columns, _ := f.Row(node)
		sources := g.Adjacency.SourcesOf(node)
		if !ascending(columns, f.Cols) || !ascending(sources, nodes) || slices.Contains(sources, int32(node)) ||
			int(g.Labels[node]) >= len(g.Classes) || g.Labels[node] == Unlabelled && g.Splits[node] != NoSplit {
			t.Fatalf("node %d: columns %v, sources %v, label %d, split %v", node, columns, sources, g.Labels[node], g.Splits[node])
		}
	}
}

// edgeNames lists every stored edge as "source>target", sorted.
func edgeNames(g *Graph) []string {
	var names []string
	for node := range g.Nodes() {
		for _, source := range g.Adjacency.SourcesOf(node) {
			names = append(names, g.ID(int(source))+">"+g.ID(node))
		}
	}
	slices.Sort(names)
	return names
}

// content is the graph's hash without the names of its columns.
func content(g *Graph) string {
	bare := *g
	bare.Encoding = nil
	return bare.Hash()
}

func denseRow(g *Graph, node int) []float32 {
	row := make([]float32, g.Features.Cols)
	g.Features.CopyRow(row, node)
	return row
}

// npyFile lays out values, a slice of fixed-size numbers, as they stand.
func npyFile(dtype string, fortran bool, values any, shape ...int64) []byte {
	order := map[bool]string{true: "True", false: "False"}[fortran]
	extents := ""
	for _, extent := range shape {
		extents += fmt.Sprint(extent, ",")
	}
	header := fmt.Sprintf("{'descr':'%s','fortran_order':%s,'shape':(%s)}\n", dtype, order, extents)
	file := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	var byteOrder binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		byteOrder = binary.BigEndian
	}
	file, err := binary.Append(file, byteOrder, values)
	if err != nil {
		panic(err)
	}
	return file
}

func ints(values ...int64) []byte { return npyFile("<i8", false, values, int64(len(values))) }

func zipFile(t testing.TB, members map[string][]byte) []byte {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(t, err)
		_, err = member.Write(members[name])
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.Bytes()
}

// smallArrays is the path 0-1-2, with some members replaced or, if nil, removed.
func smallArrays(changes map[string][]byte) map[string][]byte {
	members := map[string][]byte{
		"edge_index.npy": npyFile("<i8", false, []int64{0, 1, 1, 2}, 2, 2),
		"x.npy":          npyFile("<f4", false, []float32{1, 2, 3, 4, 5, 6}, 3, 2),
		"y.npy":          ints(10, 2, -1),
	}
	for key, member := range changes {
		if members[key+".npy"] = member; member == nil {
			delete(members, key+".npy")
		}
	}
	return members
}

func smallNPZ(t testing.TB, changes map[string][]byte) Options {
	return Options{Dataset: writeFile(t, "g.npz", zipFile(t, smallArrays(changes)))}
}

func gzipped(text string) []byte {
	var file bytes.Buffer
	writer := gzip.NewWriter(&file)
	_, _ = writer.Write([]byte(text))
	writer.Close()
	return file.Bytes()
}

// smallOGB is the graph of smallArrays in OGB's layout, with some tables replaced.
func smallOGB(changes map[string]string) map[string][]byte {
	tables := map[string]string{
		"raw/edge": "0,1\n1,2\n", "raw/node-feat": "1.0,2\n3,4e0\n5,6\n", "raw/node-label": "10\n2\nnan\n",
		"raw/num-node-list": "3\n", "raw/num-edge-list": "2\n",
		"split/time/train": "0\n", "split/time/valid": "1\n", "split/time/test": "",
	}
	maps.Copy(tables, changes)
	members := map[string][]byte{}
	for name, text := range tables {
		members["arxiv/"+name+".csv.gz"] = gzipped(text)
	}
	return members
}
