package dataset

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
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

func TestAThingsAuthorIsNoThing(t *testing.T) {
	for _, header := range []string{"user_id,post_author_id", "customer_id,store_manager_id", "video_creator_id,user_id"} {
		requireRefusal(t, edgesAlone(t, pairRows(header, "%d,%d", ratings(50, 30))), "--bipartite if")
	}
	requireKinds(t, edgesAlone(t, pairRows("user_id,author_post_id", "%d,%d", ratings(50, 30))), "user_id", 50, "author_post_id", 30)
}

func TestKeysThatDifferInLetterCaseAreRefused(t *testing.T) {
	for _, format := range []string{"ann%d@example.com", "0x%038xab", "cust-1%d"} {
		edges := pairRows("from,to", format+","+format, town(1))
		requireTown(t, edgesAlone(t, edges))
		twin := strings.ToUpper(fmt.Sprintf(format+","+format+"\n", 7, 8))
		requireRefusal(t, edgesAlone(t, edges+twin), "letter case", "--edges-as-given")
	}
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
	edgesWith := func(spell func(node int) string) string {
		return rowsOf("source,target", len(pairs), func(i int) string { return spell(pairs[i][0]) + "," + spell(pairs[i][1]) })
	}
	for _, first := range []int{20_000_000, 123_456_789, 1_234_567_890, 76_543_210_987} {
		for _, id := range []func(node int) int{
			func(node int) int { return first + node*(1+first/10_000_000) },
			func(node int) int { return first + node*node*(first/7919) + node }, // sparse
		} {
			exact := func(node int) string { return strconv.Itoa(id(node)) }
			requireTown(t, edgesAlone(t, edgesWith(exact)))
			nodes := rowsOf("id,label", townSize, func(i int) string { return fmt.Sprint(id(i), ",", i%2) })
			for _, spell := range []func(id float64) string{
				func(id float64) string { return strconv.FormatFloat(id, 'f', -1, 32) },
				func(id float64) string { return strconv.FormatFloat(id, 'f', 1, 32) },
				func(id float64) string { return strconv.FormatFloat(id, 'e', -1, 32) },
			} {
				edges := edgesWith(func(node int) string { return spell(float64(float32(id(node)))) })
				requireRefusal(t, edgesAlone(t, edges), "float32")
				requireRefusal(t, withTables(t, Options{DropDangling: true}, nodes, edges), "float32")
			}
		}
	}
	type edge struct{ Source, Target float32 }
	var floats []edge
	for _, pair := range pairs {
		floats = append(floats, edge{float32(123_456_789 + 99_991*pair[0]), float32(123_456_789 + 99_991*pair[1])})
	}
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, floats))
	requireRefusal(t, edgesAlone(t, file.String()), "float32")
}

func TestAFewIDsRoundedToFloat32AreRefused(t *testing.T) {
	type edge struct{ Source, Target float32 }
	for _, first := range []int{1000, 20_000_001, 123_456_789, 1_234_567_890} {
		id := func(row, end int) int { return first + (row*(1+6*end)+end)%24*(1+first/5_000_000) }
		floats := func(bits int) Options {
			spell := func(id int) string { return strconv.FormatFloat(float64(id), 'f', -1, bits) + ".0" }
			return edgesAlone(t, rowsOf("source,target", 48, func(i int) string { return spell(id(i, 0)) + "," + spell(id(i, 1)) }))
		}
		var file bytes.Buffer
		require.NoError(t, parquet.Write(&file, []edge{{1, float32(id(0, 0))}, {1, float32(id(1, 0))}, {2, 1}}))
		if first < 1<<24 {
			load(t, edgesAlone(t, file.String()))
			continue
		}
		requireRefusal(t, edgesAlone(t, file.String()), "stored as float32")
		requireRefusal(t, floats(32), "float32")
		load(t, floats(64))
	}
}

func TestIDsInStepsAreNotTakenForFloats(t *testing.T) {
	load(t, edgesAlone(t, pairRows("source,target", "3100%03d0.0,3100%03d0.0", drawPairs(1, even(300), even(300)))))
	pairs := town(1)
	rapid.Check(t, func(r *rapid.T) {
		step := rapid.SampledFrom([]int{1, 5, 10, 100, 500, 1000, 1_000_000}).Draw(r, "step")
		first := rapid.IntRange(1<<24/step, 1<<32/step).Draw(r, "first")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 1))
		offsets := random.Perm(rapid.IntRange(townSize, 5000).Draw(r, "span"))
		edges := rowsOf("source,target", len(pairs), func(i int) string {
			return fmt.Sprint(step*(first+offsets[pairs[i][0]]), ",", step*(first+offsets[pairs[i][1]]))
		})
		_, err := Load(t.Context(), edgesAlone(t, edges))
		require.NoError(r, err)
	})
}

func TestNegativesAreKnownByTheirEvenTargets(t *testing.T) {
	pairs := drawPairs(1, skewed(300, 1), skewed(300, 1))
	edges := pairRows("source,target,flag", "%d,%d,1", pairs)
	requireRefusal(t, edgesAlone(t, edges+pairRows("", "%d,%d,0", drawPairs(2, even(300), even(300)))), "are not edges")
	load(t, edgesAlone(t, edges+pairRows("", "%d,%d,0", drawPairs(2, skewed(300, 1), skewed(300, 1)))))
	load(t, edgesAlone(t, edges+pairRows("", "%d,%d,0", drawPairs(2, skewed(300, 2), skewed(300, 2)))))
}

func TestUsersAndItemsOfOneRangeAreAskedAbout(t *testing.T) {
	spaced := func(draw drawID, seed uint64) drawID { // leaves two ids of three out
		ids := rand.New(rand.NewPCG(seed, 3)).Perm(1500)
		return func(random *rand.Rand) int { return ids[draw(random)] }
	}
	for _, pairs := range [][][2]int{
		drawPairs(1, skewed(400, 1), skewed(400, 2)), drawPairs(1, spaced(skewed(500, 1), 1), spaced(skewed(500, 2), 2)),
	} {
		requireRefusal(t, edgesAlone(t, pairRows("", "%d %d", pairs)), "says nothing of how often", "--bipartite if")
	}
	loopless := slices.DeleteFunc(drawPairs(1, skewed(400, 1), skewed(400, 2)), func(pair [2]int) bool { return pair[0] == pair[1] })
	for seed := range uint64(3) {
		for name, pairs := range map[string][][2]int{
			"random":           drawPairs(seed, even(400), even(400)),
			"random with gaps": drawPairs(seed, spaced(even(400), 1), spaced(even(400), 1)),
			"payments":         slices.Repeat(drawPairs(seed, even(400), even(400))[:1000], 8),
			"popular targets":  drawPairs(seed, even(400), skewed(400, 1)),
			"social":           drawPairs(seed, skewed(400, 1), skewed(400, 1)),
			"citations":        loopless,
		} {
			g, err := Load(t.Context(), edgesAlone(t, pairRows("", "%d %d", pairs)))
			require.NoError(t, err, name)
			require.Nil(t, g.Sets, name)
		}
	}
}

func TestARowsOwnIDIsNoEnd(t *testing.T) {
	for header, format := range map[string]string{
		"id,user_id,item_id": "%[3]d,%[1]d,%[2]d", "reviewId,user_id,stars,item_id,type_id": "r%[3]d,%[1]d,%[4]d,%[2]d,%[4]d",
	} {
		o := edgesAlone(t, pairRows(header, format, ratings(50, 40)))
		g := requireKinds(t, o, "user_id", 50, "item_id", 40)
		_, notes := load(t, o)
		require.Contains(t, notes, "only names the rows")
		again, _ := load(t, Options{Edges: o.Edges, Encoding: g.Encoding})
		require.Equal(t, g.Adjacency, again.Adjacency)
	}
	requireRefusal(t, edgesAlone(t, pairRows("Id,UserId,Name", "%[3]d,%[1]d,n%[4]d", town(1))), "table of nodes", "--source-column")
	requireTown(t, edgesAlone(t, pairRows("Id,PostId,RelatedPostId", "%[3]d,%[1]d,%[2]d", town(1))))
	for header, format := range map[string]string{
		"id,user_id,item_id,shop_id": "%[3]d,%[1]d,%[2]d,%[2]d", "employee_id,mentor_id,office_id": "%[3]d,%[1]d,%[2]d",
		"id,user_id,parent_id": "%[3]d,%[1]d,%[2]d", "id,sire_id,dam_id": "p%[3]d,p%[1]d,p%[2]d",
	} {
		requireRefusal(t, edgesAlone(t, pairRows(header, format, ratings(50, 40))), "--source-column")
	}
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
