package dataset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// writeFolder writes files by their paths within a new folder.
func writeFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return folder
}

func TestRepeatedTablesGiveTheGraphOfOne(t *testing.T) {
	pairs := town(1)
	want, _ := load(t, withTables(t, Options{}, townNodes("p%d"), pairRows("src,dst", "p%d,p%d", pairs)))
	nodes := strings.SplitAfter(townNodes("p%d"), "\n")
	got, _ := load(t, Options{
		Nodes:     writeFile(t, "a.csv", strings.Join(nodes[:30], "")),
		MoreNodes: []string{writeFile(t, "b.csv", nodes[0]+strings.Join(nodes[30:], ""))},
		Edges:     writeFile(t, "a.csv", pairRows("src,dst", "p%d,p%d", pairs[:100])),
		MoreEdges: []string{
			writeFile(t, "b.csv.gz", gzipped(pairRows("Dst;Src", "p%[2]d;p%[1]d", pairs[100:200]))),
			writeFile(t, "bare.csv", pairRows("", "p%d,p%d", pairs[200:])),
		},
	})
	require.Equal(t, want.Hash(), got.Hash())
}

func TestAFolderStandsForItsParts(t *testing.T) {
	folder := writeFolder(t, map[string]string{
		"_SUCCESS": "", ".part.2.csv.crc": "\x00", "README.md": "Exported nightly.", "_temporary/part.3.csv": "id\nghost\n",
		"label=b/part.10.csv": "id\n4\n", "label=b/part.2.csv": "id\n3\n", "label=b/part.5.csv": "",
		"label=a%2Fc/part.0.csv": "id\n1\n2\n",
	})
	g, _ := load(t, Options{Nodes: folder, Edges: writeFolder(t, map[string]string{"0": "1,2\n", "1": "3,4\n"}), LabelsOptional: true})
	require.Equal(t, []any{[]string{"1", "2", "3", "4"}, []string{"a/c", "b"}, []int32{0, 0, 1, 1}}, []any{g.IDs, g.Classes, g.Labels})
	require.Equal(t, 2, g.Summary().Edges)
}

func TestErrorsInAppendedTablesNameTheirFileAndLine(t *testing.T) {
	const nodes = "id,label\n1,a\n2,b\n"
	for want, parts := range map[string]map[string]string{
		`b.csv line 3: target "9"`:      {"a.csv": "from,to\n1,2\n", "b.csv": "to,from\n1,2\n9,1\n"},
		`b.csv line 2: "1" has 1 cells`: {"a.csv": "from,to\n1,2\n", "b.csv": "from,to\n1\n1,2\n"},
		`b.csv has a column "src"`:      {"a.csv": "from,to\n1,2\n", "b.csv": "src,dst\n1,2\n"},
		"b.csv has a header":            {"a.csv": "1,2\n", "b.csv": "from,to\n1,2\n"},
		"b.csv has 3 columns":           {"a.csv": "1,2\n", "b.csv": "1,2,3\n"},
		"decimal commas":                {"a.csv": "from;to;w\n1;2;0,5\n", "b.csv": "from;to;w\n1;2;0.5\n"},
		"Delta Lake":                    {"a.csv": "1,2\n", "_delta_log/0.json": "{}"},
		"without any part":              {"_SUCCESS": ""},
		"has no rows":                   {"a.csv": "", "b.csv": ""},
	} {
		requireRefusal(t, Options{Nodes: writeFile(t, "nodes.csv", nodes), Edges: writeFolder(t, parts)}, want)
	}
	o := withTables(t, Options{}, nodes, "1,2\n")
	o.MoreNodes = []string{writeFile(t, "late.csv", "label,id\nb,3\nb,2\n")}
	requireRefusal(t, o, "late.csv line 3", "nodes.csv line 3")
	o.MoreNodes, o.MoreEdges = nil, []string{o.Edges}
	requireRefusal(t, o, "named twice")
}

func TestALaterTableMayLackAColumn(t *testing.T) {
	o := withTables(t, Options{LabelsOptional: true}, "id,label\n1,a\n2,b\n", "1,2\n")
	o.MoreNodes = []string{writeFile(t, "new.csv", "id\n3\n")}
	g, _ := load(t, o)
	require.Equal(t, []int32{0, 1, Unlabelled}, g.Labels)
	require.Contains(t, strings.Join(g.Warnings, ""), `new.csv has no column "label"`)
}

func TestRepeatedFeatureFilesAreAppended(t *testing.T) {
	rows := func(values ...float32) string { return string(npyFile("<f4", false, values, int64(len(values)/2), 2)) }
	loadParts := func(parts ...string) Options {
		o := withTables(t, Options{LabelsOptional: true}, "id\n0\n1\n2\n", "0,1\n")
		o.Features = writeFile(t, "first", parts[0])
		for _, part := range parts[1:] {
			o.MoreFeatures = append(o.MoreFeatures, writeFile(t, "later", part))
		}
		return o
	}
	for _, c := range [][3]string{
		{rows(1, 2, 3, 4, 5, 6), rows(1, 2), rows(3, 4, 5, 6)},
		{`{"0": [1], "1": [5], "2": [3]}`, `{"2": [3]}`, `{"0": [1], "1": [5]}`},
		{"id,x\n0,1.5\n1,2\n2,7\n", "id,x\n2,7\n", "x,id\n1.5,0\n2,1\n"},
	} {
		want, _ := load(t, loadParts(c[0]))
		got, _ := load(t, loadParts(c[1], c[2]))
		require.Equal(t, want.Hash(), got.Hash())
	}
	requireRefusal(t, loadParts(rows(1, 2), rows(3, 4)), "has 2 rows")
	requireRefusal(t, loadParts(rows(1, 2), `{"2": [3]}`), "different formats")
}

func TestRowsWithoutIDsNeedATableOfNodes(t *testing.T) {
	for _, features := range []string{string(npyFile("<f4", false, []float32{1, 2, 3}, 3, 1)), "x\n0.5\n1.5\n2.5\n"} {
		o := edgesAlone(t, "source,target\n2,0\n0,1\n")
		o.Features = writeFile(t, "features", features)
		requireRefusal(t, o, "--nodes")
	}
}
