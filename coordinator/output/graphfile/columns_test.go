package graphfile

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
)

const people = `id,Class,age,zip,score,"a<b"
ann,gold,31,007,1.5,x&y
bob,plain,NA,120,2,x&y
cat,gold,45,007,-3e2,z
dan,plain,52,120,4,z
eve,,28,007,5,z
`

func fileOf(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// runOnPeople returns a run whose every answer is right, and its graph.
func runOnPeople(t *testing.T) (runfolder.Folder, *dataset.Graph) {
	o := dataset.Options{Nodes: fileOf(t, "people.csv", people), Edges: fileOf(t, "edges.csv", "source,target\nann,bob\ncat,eve\n"), LabelColumn: "Class"}
	graph, err := dataset.Load(t.Context(), o)
	require.NoError(t, err)
	folder := runfolder.Folder(t.TempDir())
	parts, err := partition.Create(t.Context(), folder.Partitions(), graph, partition.Options{K: 2},
		func(context.Context, *dataset.Graph, partition.Options) ([]int32, error) {
			return []int32{0, 1, 0, 1, 0}, nil
		})
	require.NoError(t, err)
	var rows []runfolder.Prediction
	for node, id := range graph.IDs {
		row := runfolder.Prediction{Node: id, Part: node % 2, Teacher: graph.Classes[node%2], Confidence: 0.5 + float32(node)/10}
		if graph.Labels[node] != dataset.Unlabelled {
			row.Label, row.Split = row.Teacher, graph.Splits[node].String()
		}
		rows = append(rows, row)
	}
	require.NoError(t, folder.WritePredictions(slices.Values(rows), []string{"confidence"}))
	require.NoError(t, folder.WriteSummary(&runfolder.Summary{Graph: runfolder.Graph{Hash: parts.GraphHash}, Teacher: &runfolder.Model{}}))
	settings := fmt.Sprintf("nodes: %s\nedges: %s\nlabel-column: Class\n", o.Nodes, o.Edges)
	require.NoError(t, os.WriteFile(folder.Config(), []byte(settings), 0o600))
	return folder, graph
}

func exportedWithColumns(t *testing.T, folder runfolder.Folder) string {
	columns, err := ReadColumns(t.Context(), folder)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, Write(&out, folder, GEXF, "", columns))
	return out.String()
}

func TestGEXFKeepsTheUsersColumns(t *testing.T) {
	folder, _ := runOnPeople(t)
	type declared struct {
		Title string `xml:"title,attr"`
		Type  string `xml:"type,attr"`
	}
	var file struct {
		Graph struct {
			gexfGraph
			Attributes []declared `xml:"attributes>attribute"`
		} `xml:"graph"`
	}
	require.NoError(t, xml.Unmarshal([]byte(exportedWithColumns(t, folder)), &file))
	require.Equal(t, []declared{{"Class", "string"}, {"age", "long"}, {"zip", "string"}, {"input score", "double"}, {"a<b", "string"}},
		file.Graph.Attributes[5:])
	require.Equal(t, []gexfValue{{"column0", "plain"}, {"column2", "120"}, {"column3", "2"}, {"column4", "x&y"}}, file.Graph.Nodes[1].Values[5:])
}

func TestAnExportThatIsReadBackDoesNotGiveTheClassAway(t *testing.T) {
	folder, trained := runOnPeople(t)
	gexf := fileOf(t, "run.gexf", exportedWithColumns(t, folder))
	for _, label := range []string{"", "class", "Class"} {
		var notes strings.Builder
		graph, err := dataset.Load(t.Context(), dataset.Options{Dataset: gexf, LabelColumn: label, Notes: &notes})
		require.NoError(t, err)
		require.Equal(t, trained.Features, graph.Features, label)
		require.Equal(t, trained.Labels, graph.Labels, label)
		require.Equal(t, trained.Splits, graph.Splits, label)
		require.Contains(t, notes.String(), `"prediction"`)
	}
	graph, err := dataset.Load(t.Context(), dataset.Options{Dataset: fileOf(t, "run.gml", exported(t, folder, GML, ""))})
	require.NoError(t, err)
	require.Equal(t, trained.IDs, graph.IDs)
	require.Len(t, graph.Encoding.Columns, 1)
	require.Equal(t, dataset.KindRandom, graph.Encoding.Columns[0].Kind)
}
