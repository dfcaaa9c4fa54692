package dataset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// timedNodes returns thirty nodes, of which node i has time(i).
func timedNodes(time func(i int) any) string {
	return thirtyRows("id,joined,label", func(i int) any { return fmt.Sprint(time(i), ",", i%2) })
}

// timedEdges joins node i to i+1.
func timedEdges(header string, rest func(i int) any) string {
	rows := header
	for i := range 29 {
		rows += fmt.Sprintf("%d,%d,%v\n", i, i+1, rest(i))
	}
	return rows
}

const newYear = 1704067200 // 2024 in seconds from 1970

func dayOf(i int) any    { return fmt.Sprintf("2024-01-%02d", i+1) }
func secondOf(i int) any { return newYear + 86400*i }
func milliOf(i int) any  { return 1000 * int64(newYear+86400*i) }
func stepOf(i int) any   { return i }

var byJoining = Options{TimeColumn: "joined"}

func TestMessagesGoOnlyFromThePast(t *testing.T) {
	nodes := timedNodes(func(i int) any { return fmt.Sprintf("%02d/01/2024", min(i+1, 29)) })
	const edges = `source,target,amount,paid
0,1,1,01/01/2024
1,0,2,02/01/2024
0,1,4,20/01/2024
5,2,1,04/01/2024
0,3,1,05/01/2024
0,4,1,
28,29,1,13/01/2024
`
	o := withTables(t, Options{TimeColumn: "joined", WeightColumn: "amount"}, nodes, edges)
	g, notes := load(t, o)
	require.ElementsMatch(t, []string{"0>1", "2>5", "28>29", "29>28"}, edgeNames(g))
	require.Equal(t, float32(3), g.Adjacency.Weights[0], "the repeats until the target's time")
	require.Contains(t, notes, "left out 3 of 7 edges")
	require.Contains(t, strings.Join(g.Warnings, "\n"), `1 edges in `)

	again, _ := load(t, Options{Nodes: o.Nodes, Edges: o.Edges, Directed: true, Encoding: stored(t, g.Encoding)})
	require.Equal(t, g.Adjacency, again.Adjacency, "prediction without flags")

	o.Directed = true
	g, _ = load(t, o)
	require.ElementsMatch(t, []string{"0>1", "28>29"}, edgeNames(g))
	o.Directed, o.EdgeTimeColumn = false, "none"
	g, _ = load(t, o)
	require.ElementsMatch(t, []string{"0>1", "2>5", "0>3", "0>4", "28>29", "29>28"}, edgeNames(g))
	again, _ = load(t, Options{Nodes: o.Nodes, Edges: o.Edges, Encoding: stored(t, g.Encoding)})
	require.Equal(t, g.Adjacency, again.Adjacency, "the model remembers that the dates are no times")
}

func TestPredictionNeedsTheTimes(t *testing.T) {
	nodes, edges := timedNodes(dayOf), timedEdges("source,target,made\n", dayOf)
	g, _ := load(t, withTables(t, byJoining, nodes, edges))
	o := Options{Encoding: stored(t, g.Encoding)}
	renamedNodes, renamedEdges := strings.Replace(nodes, "joined", "since", 1), strings.Replace(edges, "made", "on", 1)
	requireRefusal(t, withTables(t, o, renamedNodes, edges), `"joined"`, "--time-column")
	requireRefusal(t, withTables(t, o, nodes, renamedEdges), `"made"`, "--edge-time-column")
	requireRefusal(t, Options{Encoding: o.Encoding, Edges: writeFile(t, "edges.csv", edges)}, `"joined"`)
	requireRefusal(t, o, `"joined"`)

	o.TimeColumn, o.EdgeTimeColumn = "since", "on"
	again, _ := load(t, withTables(t, o, renamedNodes, renamedEdges))
	require.Equal(t, g.Adjacency, again.Adjacency)
}

func TestTheEdgesTimesAreFoundUnderAnyName(t *testing.T) {
	for _, name := range []string{"txn_time", "created", "sentAt", "TransactionDT", "timestamp", "Joined", "step", "rating_time", "time_seconds"} {
		g, _ := load(t, withTables(t, byJoining, timedNodes(secondOf), timedEdges("source,target,"+name+"\n", secondOf)))
		require.Equal(t, name, g.Encoding.Time.Edges.Name)
	}
	for header, name := range map[string]string{"source,target,zeit\n": "zeit", "": "3"} {
		g, _ := load(t, withTables(t, byJoining, timedNodes(dayOf), timedEdges(header, dayOf)))
		require.Equal(t, name, g.Encoding.Time.Edges.Name)
		for _, time := range []func(int) any{secondOf, stepOf} {
			for _, nodeTime := range []func(int) any{secondOf, stepOf, dayOf} {
				requireRefusal(t, withTables(t, byJoining, timedNodes(nodeTime), timedEdges(header, time)), "which column", name)
			}
		}
	}
	for header, cells := range map[string]func(int) any{
		"sent,due": func(i int) any { return fmt.Sprint(dayOf(i), ",", dayOf(i+1)) },
		"woche":    func(i int) any { return fmt.Sprintf("2024-W%02d", i+1) },
		"tag":      func(i int) any { return fmt.Sprintf("%02dJAN24", i+1) },
	} {
		requireRefusal(t, withTables(t, byJoining, timedNodes(dayOf), timedEdges("source,target,"+header+"\n", cells)), "which column")
	}
	stamps := timedEdges("source,target,value\n", secondOf)
	requireRefusal(t, withTables(t, byJoining, timedNodes(secondOf), stamps), "which column")
	requireRefusal(t, withTables(t, Options{EdgeTimeColumn: "sent"}, timedNodes(dayOf), "0,1\n"), "needs --time-column")
}

func TestOrdinaryColumnsAreNoTimes(t *testing.T) {
	edges := timedEdges("source,target,amount,travel_time,txn_id,stars,share,channel\n", func(i int) any {
		return fmt.Sprint(100*i, ",", i, ",", 5000+i, ",", i%5, ",", float64(i)/32, ",web")
	})
	for _, time := range []func(int) any{secondOf, dayOf, stepOf} {
		g, notes := load(t, withTables(t, byJoining, timedNodes(time), edges))
		require.Len(t, g.Adjacency.Sources, 29)
		require.Contains(t, notes, "each edge counts as old as its nodes")
	}
}

func TestAClashOfUnitsIsRefused(t *testing.T) {
	scaled := func(start, factor int) func(int) any { return func(i int) any { return start + factor*i } }
	oneInSeconds := func(i int) any { return map[bool]any{true: secondOf(i), false: milliOf(i)}[i == 7] }
	for name, c := range map[string]struct {
		nodes, edges func(int) any
		words        string
	}{
		"milliseconds, seconds":     {milliOf, secondOf, "unit"},
		"seconds, milliseconds":     {secondOf, milliOf, "unit"},
		"one edge in seconds":       {milliOf, oneInSeconds, "line 9"},
		"one node in seconds":       {oneInSeconds, milliOf, "one unit"},
		"from zero":                 {scaled(0, 1000), stepOf, "different units"},
		"hours, days":               {scaled(0, 24), stepOf, "different units"},
		"years, seconds":            {scaled(1990, 1), secondOf, "different units"},
		"days from 1900, from 1970": {scaled(45292, 1), scaled(19723, 1), "different units"},
		"seconds, 20240131":         {secondOf, scaled(20240101, 1), "unit"},
		"dates, days":               {dayOf, stepOf, "the nodes' times are dates"},
		"days, dates":               {stepOf, dayOf, "the nodes' times are numbers"},
	} {
		t.Run(name, func(t *testing.T) {
			requireRefusal(t, withTables(t, byJoining, timedNodes(c.nodes), timedEdges("source,target,time\n", c.edges)), c.words)
		})
	}
	nodes := strings.Replace(timedNodes(stepOf), "joined", "join_day", 1)
	requireRefusal(t, withTables(t, Options{TimeColumn: "join_day"}, nodes, timedEdges("source,target,week\n", stepOf)), "different units")

	// History from long before the nodes, and edges that all come after them, are in the nodes' unit.
	g, _ := load(t, withTables(t, byJoining, timedNodes(secondOf), timedEdges("source,target,time\n", scaled(newYear-3e7, 1e6))))
	require.Len(t, g.Adjacency.Sources, 29)
	g, _ = load(t, withTables(t, byJoining, timedNodes(stepOf), timedEdges("source,target,time\n", scaled(100, 1))))
	require.Contains(t, strings.Join(g.Warnings, "\n"), "only 0 of the 29 edges")
}

func TestAnEdgeIsSeenOnlyIfItIsSurelyNoLater(t *testing.T) {
	const noon, midnight = " 12:00:00", "T00:00:00Z"
	for _, c := range []struct {
		clock, edge string // node 9 is of 2024-01-10
		seen        bool
	}{
		{"", "2024-01-10", true},
		{"", "2024-01-10 08:00", false},
		{"", "2024-01-09 23:59", true},
		{midnight, "2024-01-10", true},
		{noon, "2024-01-10", false},
		{noon, "2024-01-10" + midnight, false},
		{noon, "2024-01-09" + midnight, true},
		{noon, "2024-01-09", true},
		{noon, "2024-01-10 11:59:59.999", true},
		{noon, "2024-01-10T12:00:00Z", true},
		{noon, "2024-01-10 12:00:00.001", false},
		{"", "2024-01", false},
		{"", "2023-12", true},
		{"T12:00:01Z", "2024-01-10T21:00:01+09:00", true},
		{"T12:00:01Z", "2024-01-10T08:00:00-05:00", false},
	} {
		nodes := timedNodes(func(i int) any { return fmt.Sprint(dayOf(i), c.clock) })
		g, _ := load(t, withTables(t, byJoining, nodes, "source,target,made\n0,9,"+c.edge+"\n"))
		require.Equal(t, c.seen, len(g.Adjacency.Sources) == 1, "%+v", c)

		columns := map[string]any{"joined": "2024-01-10" + c.clock}
		links, err := g.LinkNew(g.Encoding.Time, columns, []int32{0, 10}, []string{c.edge, c.edge})
		require.NoError(t, err)
		require.Equal(t, c.seen, links[0].ToNew, "a new node: %+v", c)
		require.False(t, links[0].FromNew || links[1].ToNew)
	}
	nodes := timedNodes(func(i int) any { return fmt.Sprint(dayOf(i), noon) })
	requireRefusal(t, withTables(t, byJoining, nodes, "source,target,made\n0,9,2024-01-10T13:00:00+09:00\n"), "zone")
}

func TestAFeatureFromAfterTheNodesTimeIsPointedOut(t *testing.T) {
	nodes := thirtyRows("id,joined,born,last_seen,label", func(i int) any {
		return fmt.Sprint(dayOf(i), ",", 1950+i, "-05-05,2024-03-", 1+i%9, ",", i%2)
	})
	g, _ := load(t, withTables(t, byJoining, nodes, timedEdges("source,target,made\n", dayOf)))
	warnings := strings.Join(g.Warnings, "\n")
	require.Contains(t, warnings, `"last_seen" is later than "joined" for 30 nodes`)
	require.NotContains(t, warnings, `"born" is later`)
}

func TestNodesWithoutARowHearNothingOfTheTimedOnes(t *testing.T) {
	edges := "id,product_id,made\n0,soap,2024-01-01\n1,soap,2024-01-09\n2,soap,2024-01-02\n"
	o := withTables(t, Options{TimeColumn: "joined", Bipartite: new(true)}, timedNodes(dayOf), edges)
	g, _ := load(t, o)
	const soap = 30
	require.Equal(t, []int32{soap, soap}, g.Adjacency.Sources)
	require.Empty(t, g.Adjacency.SourcesOf(1))
}
