package dataset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Each test has a table that would be misread, and an ordinary one that looks much like it.

func TestThreeColumnsOfIDsAreAskedAbout(t *testing.T) {
	pairs := town(1)
	orders := func(i int) string { return fmt.Sprintf("o%d,c%d,p%d", i/3, pairs[i][0], pairs[i][1]) }
	for _, header := range []string{"order_id,customer_id,product_id", "order,customer,product"} {
		requireRefusal(t, edgesAlone(t, rowsOf(header, len(pairs), orders)), "holds ids too", "--source-column")
	}
	for header, format := range map[string]string{
		"user_id,item_id,category_id": "u%[1]d,i%[2]d,c%[2]d", "user_id,item_id,review_id": "u%[1]d,i%[2]d,r%[3]d",
		"user_id,item_id,channel_id": "u%[1]d,i%[2]d,c%[4]d",
	} {
		requireKinds(t, edgesAlone(t, pairRows(header, format, ratings(50, 40))), "user_id", 50, "item_id", 40)
	}
}

func TestRatingsWithoutAHeaderAreAskedAbout(t *testing.T) {
	const timed = "%[1]d\t%[2]d\t%[4]d\t881250%03[3]d"
	loopless := func(pairs [][2]int) [][2]int {
		return slices.DeleteFunc(pairs, func(pair [2]int) bool { return pair[0] == pair[1] })
	}
	for _, edges := range []string{
		pairRows("", "%d %d", ratings(100, 94)), pairRows("", "%d %d", loopless(ratings(50, 40))),
		pairRows("", "%d %d", slices.DeleteFunc(ratings(100, 92), func(pair [2]int) bool { return pair[1] == 30 })),
		pairRows("", timed, ratings(40, 40)), pairRows("", timed, loopless(ratings(40, 40))),
	} {
		requireRefusal(t, edgesAlone(t, edges), "--bipartite if")
		requireRefusal(t, withTables(t, Options{}, userRows("id,label,age", 100), edges), "--bipartite if")
	}
	g, _ := load(t, edgesAlone(t, pairRows("", timed, slices.Concat(town(1), town(2)))))
	require.Equal(t, townSize, g.Nodes(), "two kinds would have had loops")
}

func TestPlainListsStayOneKind(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pairs := slices.Concat(town(rapid.Uint64().Draw(r, "seed")), town(1), town(2), [][2]int{{7, 7}})
		if rapid.Bool().Draw(r, "lower id first") {
			for i, pair := range pairs {
				pairs[i] = [2]int{min(pair[0], pair[1]), max(pair[0], pair[1])}
			}
		}
		g, err := Load(t.Context(), edgesAlone(t, "# a graph\n5\t9\n"+pairRows("", "%d\t%d", pairs)))
		require.NoError(r, err)
		require.Equal(r, townSize, g.Nodes())
	})
}

func TestTreesWithoutAHeaderRaiseNoAlarm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	amount := func() int { return random.IntN(townSize) }
	for name, line := range map[string]func(node int) string{
		"root is its own parent": func(node int) string { return fmt.Sprint(node, node/3) },
		"amounts":                func(node int) string { return fmt.Sprint(node, node/3, amount()) },
		"deep":                   func(node int) string { return fmt.Sprint(node, max(0, node-2-scatter(node)), amount()) },
		"hubs":                   func(node int) string { return fmt.Sprint(node, node%5*min(node/5, 1), amount()) },
	} {
		edges := rowsOf("", townSize, line)
		for _, o := range []Options{edgesAlone(t, edges), withTables(t, Options{}, townNodes("%d"), edges)} {
			g, _ := load(t, o)
			require.Equal(t, townSize-1, g.Summary().Edges, name)
		}
	}
}

func TestIDsRoundedToFloat32AreRefused(t *testing.T) {
	pairs := town(1)
	for _, first := range []int{20_000_000, 100_000_000} {
		edgesWith := func(spell func(id int) string) string {
			return rowsOf("source,target", len(pairs), func(i int) string {
				return spell(first+3*pairs[i][0]) + "," + spell(first+3*pairs[i][1])
			})
		}
		nodes := rowsOf("id,label", townSize, func(i int) string { return fmt.Sprint(first+3*i, ",", i%2) })
		for _, digits := range []int{-1, 1} { // the shortest spelling, and the full one
			edges := edgesWith(func(id int) string { return strconv.FormatFloat(float64(float32(id)), 'f', digits, 32) })
			requireRefusal(t, edgesAlone(t, edges), "float32")
			requireRefusal(t, withTables(t, Options{DropDangling: true}, nodes, edges), "float32")
		}
		requireTown(t, edgesAlone(t, edgesWith(strconv.Itoa)))
	}
	requireTown(t, edgesAlone(t, pairRows("source,target", "2%04d000,2%04d000", pairs)))
}

func TestSampledNegativesAreNoEdges(t *testing.T) {
	for _, c := range []struct{ column, yes, no, wayOut string }{
		{"is_negative", "0", "1", "delete them"}, {"outcome", "1", "0", "--weight-column"}, {"result", "pos", "neg", "delete them"},
	} {
		edges := pairRows("source,target,"+c.column, "%d,%d,"+c.yes, town(4))
		sampled := edges + pairRows("", "%d,%d,"+c.no, town(5))
		requireRefusal(t, edgesAlone(t, sampled), "are not edges", c.wayOut)
		load(t, withTables(t, Options{}, townNodes("%d"), sampled))
		requireTown(t, edgesAlone(t, edges+pairRows("", "%d,%d,"+c.no, town(4)[:30])))
	}
}

func TestFeaturesWithoutAHeaderMayEndInTheirIDs(t *testing.T) {
	with := func(id string, order func(row int) int) Options {
		features := rowsOf("", townSize, func(row int) string { return fmt.Sprintf("%d.5,"+id, order(row), order(row)) })
		o := Options{Features: writeFile(t, "features.csv", features)}
		return withTables(t, o, townNodes(id), pairRows("source,target", id+","+id, town(1)))
	}
	shuffled := func(row int) int { return row * 7 % townSize }
	for _, id := range []string{"p%d", "5%03d"} {
		want, _ := load(t, with(id, func(row int) int { return row }))
		got, _ := load(t, with(id, shuffled))
		require.Equal(t, want.Features, got.Features)
	}
	requireRefusal(t, with("%d", shuffled), "may hold the nodes' ids")
}

func TestATableOfNodesIsNoTableOfEdges(t *testing.T) {
	for _, nodes := range []string{
		townNodes("%d"), strings.TrimPrefix(townNodes("p%d"), "id,label\n"),
		rowsOf("id,label,x", townSize, func(i int) string { return fmt.Sprint(i, ",", i%3, ",0.", i) }),
	} {
		requireRefusal(t, edgesAlone(t, nodes), "table of nodes", "--nodes")
	}
	load(t, edgesAlone(t, rowsOf("id,parent", townSize, func(i int) string { return fmt.Sprintf("n%d,hub%d", i, i%4) })))
}

func TestSignedClassesNeedNoFlag(t *testing.T) {
	nodes := strings.Replace(labelledInTurn("-1", "0", "1"), "label", "sentiment", 1)
	g, _ := load(t, withTables(t, Options{}, nodes, oneEdge))
	require.Equal(t, []string{"-1", "0", "1"}, g.Classes)
}

func TestAdjacencyListsAndDoubleColonsAreRefusedByName(t *testing.T) {
	for _, edges := range []string{
		"0 1 2 3\n1 2\n2 3\n3\n", "a,b,c\nb,c\nc,a,b,d\nd,a\n", "0: 1 2\n1: 2\n2: 0 1 3\n", "0 1 2 3\n1\n2\n3\n",
	} {
		requireRefusal(t, edgesAlone(t, edges), "adjacency list")
	}
	for _, header := range []string{"", "user::item::rating"} {
		requireRefusal(t, edgesAlone(t, pairRows(header, "%[1]d::%[2]d::%[4]d", ratings(50, 40))), `separated by "::"`)
	}
	for _, format := range []string{"Gene::%d\tGene::%d", "2001::%d,2001::%d"} {
		requireTown(t, edgesAlone(t, pairRows("", format, town(1))))
	}
}
