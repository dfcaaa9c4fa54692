package graphfile

import (
	"context"
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
)

var awkwardIDs = []string{"007", `<Ann & "Lee">`, "=Zoë\n2"}

// finishedRun has the weighted edges 0>1 and 2>1, and node 2 in a part of its own.
func finishedRun(t *testing.T, directed bool, ids []string) (runfolder.Folder, []runfolder.Prediction) {
	edges := dataset.Edges{Sources: []int32{0, 2}, Targets: []int32{1, 1}, Weights: []float32{2, 0.00001}}
	graph, err := dataset.NewGraph(dataset.Dense(1, []float32{1, 2, 3}), edges, directed)
	require.NoError(t, err)
	graph.IDs = ids
	folder := runfolder.Folder(t.TempDir())
	parts, err := partition.Create(t.Context(), folder.Partitions(), graph, partition.Options{K: 2},
		func(context.Context, *dataset.Graph, partition.Options) ([]int32, error) {
			return []int32{0, 0, 1}, nil
		})
	require.NoError(t, err)
	rows := []runfolder.Prediction{
		{Node: ids[0], Split: "train", Label: "a&b", Teacher: "a&b", Student: "a&b", Confidence: 1},
		{Node: ids[1], Split: "test", Label: "c", Teacher: "c", Student: "a&b", Confidence: 0.5},
		{Node: ids[2], Part: 1, Teacher: "c", Student: "c", Confidence: 0.75},
	}
	require.NoError(t, folder.WritePredictions(slices.Values(rows), []string{"confidence"}))
	require.NoError(t, folder.WriteSummary(&runfolder.Summary{
		Graph: runfolder.Graph{Hash: parts.GraphHash}, Teacher: &runfolder.Model{}, Student: &runfolder.Model{},
	}))
	return folder, rows
}

func exported(t *testing.T, folder runfolder.Folder, format Format, model runfolder.Phase) string {
	var out strings.Builder
	require.NoError(t, Write(&out, folder, format, model, nil))
	return out.String()
}

func TestGML(t *testing.T) {
	folder, _ := finishedRun(t, false, awkwardIDs)
	require.Equal(t, `graph [
  directed 0
  node [ id 0 label "007" part 0 class "a&#38;b" prediction "a&#38;b" split "train" confidence 1.0 ]
  node [ id 1 label "<Ann &#38; &#34;Lee&#34;>" part 0 class "c" prediction "a&#38;b" split "test" confidence 0.5 ]
  node [ id 2 label "=Zo&#235;&#10;2" part 1 prediction "c" confidence 0.75 ]
  edge [ source 0 target 1 weight 2.0 ]
  edge [ source 1 target 2 weight 0.00001 ]
]
`, exported(t, folder, GML, ""))
	require.Contains(t, exported(t, folder, GML, runfolder.Teacher), `class "c" prediction "c" split "test" ]`)
}

type gexfEdge struct {
	Source string  `xml:"source,attr"`
	Target string  `xml:"target,attr"`
	Weight float32 `xml:"weight,attr"`
}

type gexfValue struct {
	For   string `xml:"for,attr"`
	Value string `xml:"value,attr"`
}

type gexfGraph struct {
	Kind  string `xml:"defaultedgetype,attr"`
	Nodes []struct {
		ID     string      `xml:"id,attr"`
		Values []gexfValue `xml:"attvalues>attvalue"`
	} `xml:"nodes>node"`
	Edges []gexfEdge `xml:"edges>edge"`
}

func readGEXF(t *testing.T, folder runfolder.Folder) gexfGraph {
	var file struct {
		Graph gexfGraph `xml:"graph"`
	}
	require.NoError(t, xml.Unmarshal([]byte(exported(t, folder, GEXF, "")), &file))
	return file.Graph
}

func TestGEXF(t *testing.T) {
	folder, _ := finishedRun(t, true, awkwardIDs)
	graph := readGEXF(t, folder)
	require.Equal(t, "directed", graph.Kind)
	require.Equal(t, []gexfEdge{{awkwardIDs[0], awkwardIDs[1], 2}, {awkwardIDs[2], awkwardIDs[1], 0.00001}}, graph.Edges)
	require.Len(t, graph.Nodes, 3)
	require.Equal(t, awkwardIDs[1], graph.Nodes[1].ID)
	require.Equal(t, []gexfValue{{"part", "0"}, {"class", "c"}, {"prediction", "a&b"}, {"split", "test"}, {"confidence", "0.5"}},
		graph.Nodes[1].Values)
}

func TestIDsThatXMLCannotHoldStayDistinct(t *testing.T) {
	folder, _ := finishedRun(t, true, []string{"a\x01", "a\x02", "b"})
	require.Equal(t, gexfEdge{"0", "1", 2}, readGEXF(t, folder).Edges[0])
}

func TestChangedPredictionsAreRefused(t *testing.T) {
	folder, rows := finishedRun(t, false, awkwardIDs)
	for _, changed := range [][]runfolder.Prediction{rows[:2], {rows[1], rows[0], rows[2]}, slices.Concat(rows, rows)} {
		require.NoError(t, folder.WritePredictions(slices.Values(changed), []string{"confidence"}))
		err := Write(new(strings.Builder), folder, GML, "", nil)
		require.True(t, fault.IsInput(err))
		require.ErrorContains(t, err, string(folder))
	}
}
