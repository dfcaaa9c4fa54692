package dataset

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFormatIsNamedWhicheverFlagItIsGivenTo(t *testing.T) {
	for want, file := range map[string][]byte{
		"an SQLite database": []byte("SQLite format 3\x00\x10\x00\x01\x01"),
		"a PyTorch file":     zipFile(t, map[string][]byte{"cora/data.pkl": {0x80, 2}, "cora/version": []byte("3\n")}),
		"a Python pickle":    []byte("\x80\x02\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19."),
		"a spreadsheet":      zipFile(t, map[string][]byte{"[Content_Types].xml": []byte("<Types/>")}),
		"a zip archive":      zipFile(t, map[string][]byte{"edges.csv": []byte(cleanEdges)}),
		"JSON lines":         gzipped(`{"id": "a", "class": "x"}` + "\n" + `{"id": "b", "class": "y"}` + "\n"),
		"a Pajek file":       []byte("% made by hand\n*Vertices 2\n1 \"a\"\n2 \"b\"\n*Edges\n1 2\n"),
		"a Graphviz DOT":     []byte("strict digraph G {\n a -> b\n}\n"),
		"a MATLAB file":      []byte("MATLAB 5.0 MAT-file, Platform: posix"),
		"an HDF5 file":       []byte("\x89HDF\r\n\x1a\n\x00"),
		"an Arrow":           []byte("ARROW1\x00\x00\xff\xff"),
		"compressed with xz": []byte("\xfd7zXZ\x00\x00"),
		"a Git LFS pointer":  []byte("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n"),
		"a web page":         []byte("\n<!DOCTYPE html>\n<html lang=\"en\">\n"),
	} {
		path, tables := writeFile(t, "data", file), withTables(t, Options{}, cleanNodes, cleanEdges)
		for _, o := range []Options{
			{Dataset: path}, {Nodes: path, Edges: tables.Edges}, {Nodes: tables.Nodes, Edges: path},
			{Nodes: tables.Nodes, Edges: tables.Edges, Features: path},
		} {
			requireRefusal(t, o, path+" is "+want)
		}
	}
	for _, name := range []string{"networkx.graphml", "networkx.gexf", "networkx.gml"} {
		requireRefusal(t, Options{Edges: graphFixture(name), LabelsOptional: true}, "pass it with --dataset")
	}
	requireRefusal(t, Options{Dataset: writeFile(t, "g.json", `{"directed": false, "nodes": [{"id": 1}]}`)}, "is JSON", "write_graphml")
	requireRefusal(t, Options{Dataset: writeFile(t, "g.net", "*Vertices 2\n"), LabelColumn: "team"}, "Pajek")
	requireRefusal(t, Options{Dataset: "absent.graphml", LabelColumn: "team"}, "nor a file")
	requireRefusal(t, Options{Dataset: writeFile(t, "g.edgelist", cleanEdges)}, "if it is a table")
}

func TestTablesThatStartLikeOtherFormatsAreRead(t *testing.T) {
	for _, first := range []string{"graph", "ORC1", "PK", "Obj", "<a>", "*star", "{a}", "RDX2", "version", "BZh9"} {
		edges := first + ",b\nb,c\nc," + first + "\n"
		g, _ := load(t, withTables(t, Options{Predicting: true}, "id\n"+first+"\nb\nc\n", edges))
		require.Len(t, g.Adjacency.Sources, 6, first)
	}
}

func TestOGBsOtherLayoutsAreNamed(t *testing.T) {
	unlabelled := smallOGB(nil)
	maps.DeleteFunc(unlabelled, func(name string, _ []byte) bool { return strings.Contains(name, "node-label") })
	for want, members := range map[string]map[string][]byte{
		"3 labels for each node": smallOGB(map[string]string{"raw/node-label": "1,0,1\n0,0,1\n1,1,0\n"}),
		"each of many graphs":    smallOGB(map[string]string{"raw/graph-label": "1\n"}),
		"--task link --edges":    unlabelled,
		"several kinds of node":  {"m/raw/relations/a___to___b/edge.csv.gz": gzipped("0,1\n")},
		"binary layout without":  {"p/raw/data.npz": zipFile(t, smallArrays(nil))},
	} {
		requireRefusal(t, Options{Dataset: writeFile(t, "a.zip", zipFile(t, members))}, "OGB", want)
	}
}

func TestUnusedArraysAreWarnings(t *testing.T) {
	warningsOf := func(changes map[string][]byte) string {
		g, _ := load(t, smallNPZ(t, changes))
		return strings.Join(g.Warnings, "\n")
	}
	require.Contains(t, warningsOf(map[string][]byte{"edge_weight": ints(1, 2), "year": ints(1, 2, 3)}), `not used: "edge_weight", "year"`)
	compressed := map[string][]byte{
		"edge_index": nil, "adj_indptr": ints(0, 1, 2, 2), "adj_indices": ints(1, 2), "adj_shape": ints(3, 3), "adj_data": ints(1, 1),
		"metadata": npyFile("|O", false, []byte{0}),
	}
	require.NotContains(t, warningsOf(compressed), "not used")
	compressed["adj_data"] = ints(1, 5)
	require.Contains(t, warningsOf(compressed), `not used: "adj_data"`)
}

func TestFeaturesUnderAnotherNameAreNeverLost(t *testing.T) {
	want, _ := load(t, smallNPZ(t, nil))
	matrix := smallArrays(nil)["x.npy"]
	for _, key := range []string{"features", "X", "node_feat", "embeddings"} {
		g, _ := load(t, smallNPZ(t, map[string][]byte{"x": nil, key: matrix}))
		require.Equal(t, want.Features, g.Features)
		require.Contains(t, strings.Join(g.Warnings, "\n"), key+`" is taken as the features`)
	}
	requireRefusal(t, smallNPZ(t, map[string][]byte{"x": nil, "words": matrix}), `"words" may hold the features`)
	requireRefusal(t, smallNPZ(t, map[string][]byte{"x": nil, "feat": matrix, "emb": matrix}), `"emb", "feat" may hold`)
	requireRefusal(t, smallNPZ(t, map[string][]byte{"x": nil, "features": npyFile("|O", false, []byte{0})}), `"features" may hold`)
}

func TestOneHotClasses(t *testing.T) {
	for _, y := range [][]byte{
		npyFile("<f4", false, []float32{0, 1, 1, 0, 0, 0}, 3, 2), npyFile("|b1", true, []bool{false, true, false, true, false, false}, 3, 2),
	} {
		g, _ := load(t, smallNPZ(t, map[string][]byte{"y": y}))
		require.Equal(t, []int32{1, 0, Unlabelled}, g.Labels)
	}
	requireRefusal(t, smallNPZ(t, map[string][]byte{"y": npyFile("|u1", false, []byte{0, 1, 2, 1, 1, 0}, 3, 2)}), "not one-hot: row 1")
	for _, y := range [][]byte{npyFile("|u1", false, []byte{0, 1, 0, 1, 0, 1}, 3, 2), ints(1, -1, 1)} {
		requireRefusal(t, smallNPZ(t, map[string][]byte{"y": y}), `only the class "1"`)
	}
}
