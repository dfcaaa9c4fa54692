package dataset

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func realGraphs(t testing.TB) map[string]Options {
	tables := func(nodes, edges string) Options {
		return Options{Nodes: realData(t, nodes), Edges: realData(t, edges)}
	}
	facebook := tables("facebook/facebook_target.csv", "facebook/facebook_edges.csv")
	facebook.Features = realData(t, "facebook/facebook.json")
	graphs := map[string]Options{
		"linqs":    tables("linqs-cora/cora.content", "linqs-cora/cora.cites"),
		"parquet":  tables("parquet-cora/cora_nodes.parquet.gzip", "parquet-cora/cora_rels.parquet.gzip"),
		"books":    tables("political-books/political-books-nodes.csv", "political-books/political-books-edges.csv"),
		"facebook": facebook,
	}
	for _, name := range []string{"cora", "citeseer"} {
		graphs[name] = Options{Dataset: name, DataDir: realData(t, "planetoid"), DataMirror: emptyMirror(t)}
	}
	for _, name := range []string{"cora_ml", "amazon_computers", "coauthor_physics", "tolokers", "chameleon_filtered"} {
		graphs[name] = Options{Dataset: realData(t, "npz/"+name+".npz")}
	}
	return graphs
}

func TestRealGraphsHaveTheirPublishedCounts(t *testing.T) {
	graphs := realGraphs(t)
	// Nodes, edges, features and classes; then the split, where the data has one.
	for name, want := range map[string][]int{
		"cora":               {2708, 5278, 1433, 7, 140, 500, 1000},
		"citeseer":           {3327, 4552, 3703, 6, 120, 500, 1000},
		"chameleon_filtered": {890, 8854, 2325, 5, 409, 287, 194},
		"linqs":              {2708, 5278, 1433, 7},
		"parquet":            {2708, 5278, 1433, 7},
		"cora_ml":            {2995, 8158, 2879, 7},
		"amazon_computers":   {13752, 245861, 767, 10},
		"coauthor_physics":   {34493, 247962, 8415, 5},
		"tolokers":           {11758, 519000, 10, 2},
		"facebook":           {22470, 170823, 4714, 4},
		"books":              {105, 441, 128, 3},
	} {
		g, notes := load(t, graphs[name])
		s := g.Summary()
		got := []int{s.Nodes, s.Edges, s.Features, s.Classes, s.TrainNodes, s.ValidationNodes, s.TestNodes}
		require.Equal(t, want, got[:len(want)], name)
		require.NotContains(t, notes, "warning", name)
	}
}

func TestRealTablesOfPairsShowTheirKinds(t *testing.T) {
	for _, c := range []struct {
		path, source, target string // without names, the ends are found
		kinds                int
	}{
		{"f1/tables/qualifying", "driverId", "raceId", 2},
		{"f1/tables/constructor_results", "", "", 2},
		{"f1/tables/constructor_standings", "constructorId", "raceId", 2},
		{"f1/tables/standings", "", "", 2},
		{"stack-travel/tables/post_links", "", "", 0},
		{"stack-travel/tables/badges", "UserId", "Id", 2},
		{"acm/paper_author", "", "", 2},
		{"bitcoin-otc/ratings", "", "", 0},
	} {
		o := Options{Edges: realData(t, c.path+".csv.gz"), SourceColumn: c.source, TargetColumn: c.target}
		o.LabelsOptional = true
		g, _ := load(t, o)
		require.Len(t, g.Sets, c.kinds, c.path)
	}
}

// The forms number their nodes and name their classes differently, so a node is
// known by its words, its neighbours' words and the size of its class.
func TestTheThreeFormsOfCoraAreOneGraph(t *testing.T) {
	graphs := realGraphs(t)
	describe := func(name string) []string {
		g, _ := load(t, graphs[name])
		sizes := map[int32]int{}
		for _, label := range g.Labels {
			sizes[label]++
		}
		own := make([]string, g.Nodes())
		for node := range own {
			columns, values := g.Features.Row(node)
			own[node] = fmt.Sprint(columns, values, sizes[g.Labels[node]])
		}
		nodes := make([]string, g.Nodes())
		for node := range nodes {
			var neighbours []string
			for _, source := range g.Adjacency.SourcesOf(node) {
				neighbours = append(neighbours, own[source])
			}
			slices.Sort(neighbours)
			nodes[node] = fmt.Sprint(own[node], neighbours)
		}
		slices.Sort(nodes)
		return nodes
	}
	want := describe("cora")
	require.True(t, slices.Equal(want, describe("linqs")))
	require.True(t, slices.Equal(want, describe("parquet")))
}

func TestPlanetoidDownloadsFromAMirror(t *testing.T) {
	server := httptest.NewServer(http.FileServer(http.Dir(realData(t, "planetoid"))))
	defer server.Close()
	for name, nodes := range map[string]int{"cora": 2708, "citeseer": 3327} {
		g, _ := load(t, Options{Dataset: name, DataDir: t.TempDir(), DataMirror: server.URL})
		require.Equal(t, nodes, g.Nodes())
	}
}
