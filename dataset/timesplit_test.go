package dataset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTimeSplitKeepsLaterNodesOutOfTraining(t *testing.T) {
	nodes := "id,seen,x,label\nlate,2024-02-01,1000,\n"
	for day := 10; day > 0; day-- {
		nodes += fmt.Sprintf("%d,2024-01-%02d,%d,%c\n", day, day, day, 'a'+day%2)
	}
	g, notes := load(t, withTables(t, Options{TimeColumn: "seen"}, nodes, "1,2\n"))
	require.Equal(t, []Split{NoSplit, Test, Test, Validation, Validation, Train, Train, Train, Train, Train, Train}, g.Splits)
	require.Equal(t, []Stage{2, 2, 2, 1, 1, 0, 0, 0, 0, 0, 0}, g.Stages)
	require.Len(t, g.Encoding.Columns, 1)
	require.InDelta(t, 3.5, g.Encoding.Columns[0].Mean, 1e-9)
	require.Contains(t, notes, "training up to 2024-01-06")
	requireRefusal(t, withTables(t, Options{TimeColumn: "seen"}, nodes+"11,,1,a\n", "1,2\n"), "line 13", "missing time")
}

// Nodes 0 to 17 train, 18 to 23 validate and 24 to 29 test.
var datedNodes = thirtyRows("id,joined,label", func(i int) any { return fmt.Sprintf("%02d/01/2024,%d", i+1, i%2) })

const datedEdges = `source,target,amount,paid
0,1,1,05/01/2024
0,1,2,20/01/2024
0,2,1,18/01/2024 23:00
0,3,1,19/01/2024
0,4,1,
0,20,1,22/01/2024
1,20,1,25/01/2024
0,27,1,01/03/2024
`

func TestEdgesFromALaterPeriodThanTheirNodesAreLeftOut(t *testing.T) {
	o := withTables(t, Options{TimeColumn: "joined", WeightColumn: "amount", Directed: true}, datedNodes, datedEdges)
	g, notes := load(t, o)
	require.Equal(t, []string{"0>1", "0>2", "0>20", "0>27"}, edgeNames(g))
	require.Equal(t, []float32{1, 1, 1, 1}, g.Adjacency.Weights)
	require.Contains(t, notes, `time "paid"`)
	require.Contains(t, notes, "left out 4 edges")

	o.Encoding = g.Encoding
	again, _ := load(t, o)
	require.Equal(t, g.Adjacency, again.Adjacency, "prediction with the same flags")
	for _, all := range []Options{{Encoding: g.Encoding}, {TimeColumn: "joined", EdgeTimeColumn: "none"}} {
		g, _ = load(t, withTables(t, all, datedNodes, datedEdges))
		require.Equal(t, 7, g.Summary().Edges)
	}
}

func TestDoubtfulEdgeTimesAreRefused(t *testing.T) {
	o := Options{TimeColumn: "joined"}
	two := "source,target,sent,due\n0,1,2024-01-02,2024-01-30\n0,2,2024-01-30,2024-01-30\n"
	requireRefusal(t, withTables(t, o, datedNodes, two), `--edge-time-column`, `"sent", "due"`)
	for name, edges := range map[string]string{"": strings.Replace(two, "sent", "Joined", 1), "sent": two} {
		g, _ := load(t, withTables(t, Options{TimeColumn: "joined", EdgeTimeColumn: name}, datedNodes, edges))
		require.Equal(t, []string{"0>1", "1>0"}, edgeNames(g))
	}
	seconds := "source,target,timestamp\n0,1,1704153600\n"
	requireRefusal(t, withTables(t, o, datedNodes, seconds), "edges.csv line 2", "like the nodes'")
	years := thirtyRows("id,joined,label", func(i int) any { return fmt.Sprint(1990+i, ",", i%2) })
	requireRefusal(t, withTables(t, o, years, seconds), "no edge is as old as the training nodes")
	requireRefusal(t, withTables(t, Options{EdgeTimeColumn: "sent"}, datedNodes, two), "needs --time-column")
	_, notes := load(t, withTables(t, o, years, "0 1 1995\n"))
	require.Contains(t, notes, "name that with --edge-time-column")
}
