package dataset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/keyed"
)

func userRows(header string, users int) string {
	return rowsOf(header, users, func(i int) string { return fmt.Sprintf("%d,%c,%d", users-i, 'a'+i%2, 20+scatter(i)) })
}

func requireKinds(t *testing.T, o Options, source string, sources int32, target string, targets int32) *Graph {
	t.Helper()
	g, notes := load(t, o)
	require.Equal(t, NodeSets{{Name: source, Count: sources}, {Name: target, First: sources, Count: targets}}, g.Sets)
	require.Contains(t, notes, fmt.Sprintf("%d of kind %q", targets, target))
	return g
}

func TestTwoKindsAreKeptApartWhereTheFileShowsThem(t *testing.T) {
	pairs := ratings(50, 40)
	for _, c := range []struct{ header, format, source, target string }{
		{"user_id,item_id,rating", "%[1]d,%[2]d,%[4]d", "user_id", "item_id"},
		{"reader,novel", "r%d,n%d", "reader", "novel"},
		{"", "r%d n%d", "source", "target"},
		{":START_ID(Person),:END_ID(Film)", "%d,%d", "Person", "Film"},
	} {
		g := requireKinds(t, edgesAlone(t, pairRows(c.header, c.format, pairs)), c.source, 50, c.target, 40)
		require.Equal(t, len(pairs), g.Summary().Edges)
	}
}

func TestKindsInDoubtAreAskedFor(t *testing.T) {
	for _, c := range []struct {
		nodes, header string
		pairs         [][2]int
	}{
		{"", "user_id,friend_id", town(1)},
		{"", "user_id,item_id", ratings(40, 40)},
		{"", "", ratings(50, 40)},
		{userRows("id,label,age", 50), "", ratings(50, 40)},
		{userRows("id,label,age", 40), "user_id,item_id", ratings(40, 40)},
		{userRows("id,label,age", 50), "follower_id,page_id", ratings(50, 40)},
		{userRows("id,label,age", 50), "u,i", ratings(50, 40)},
		{userRows("customer,label,age", 40), "customer,branch", ratings(40, 40)},
	} {
		o := edgesAlone(t, pairRows(c.header, "%d,%d", c.pairs))
		if c.nodes != "" {
			o.Nodes = writeFile(t, "nodes.csv", c.nodes)
		}
		requireRefusal(t, o, "--bipartite if", "--bipartite=false")
		o.Bipartite = new(false)
		one, _ := load(t, o)
		require.Nil(t, one.Sets)
		o.Bipartite = new(true)
		two, _ := load(t, o)
		require.Greater(t, two.Nodes(), one.Nodes())
		require.Equal(t, len(c.pairs), two.Summary().Edges)
	}
}

func TestKeysOfTwoEntitiesAreTwoKindsDespiteGaps(t *testing.T) {
	gapped := func(draw drawID, step int) drawID {
		return func(random *rand.Rand) int {
			id := draw(random)
			return step*id + int(keyed.Mix(uint32(step*id)))%step
		}
	}
	unrelated := drawPairs(1, gapped(skewed(100, 1), 2), gapped(skewed(200, 2), 3))
	loopless := slices.DeleteFunc(slices.Clone(unrelated), func(pair [2]int) bool { return pair[0] == pair[1] })
	for header, pairs := range map[string][][2]int{"shipId,portId": unrelated, "UserId,PostId": loopless} {
		g, notes := load(t, edgesAlone(t, pairRows(header, "%d,%d", pairs)))
		require.Len(t, g.Sets, 2, header)
		require.Contains(t, notes, "--bipartite=false makes them one kind")
	}
	owned := edgesAlone(t, pairRows("Id,UserId", "%[3]d,%[1]d", loopless[:900]))
	owned.SourceColumn, owned.TargetColumn = "UserId", "Id"
	g, _ := load(t, owned)
	require.Len(t, g.Sets, 2)

	var earlier [][2]int // each node refers to some of the first half, and the first to itself
	for node := range 200 {
		earlier = append(earlier, [2]int{node, node / 2}, [2]int{node, node / 3})
	}
	for header, pairs := range map[string][][2]int{
		"user_id,friend_id": unrelated, "user_id,manager_id": unrelated, "paper_id,cited_id": unrelated,
		"author_id,coauthor_id": unrelated, "user_id,blocked_id": unrelated, "student_id,advisor_id": loopless,
		"paper_id,reference_id": earlier, "employee_id,mentor_id": earlier,
		"buyer_id,seller_id": drawPairs(1, gapped(skewed(200, 1), 2), gapped(skewed(200, 1), 2)),
	} {
		requireRefusal(t, edgesAlone(t, pairRows(header, "%d,%d", pairs)), "--bipartite if")
	}
}

func TestOneKindNeedsNoFlag(t *testing.T) {
	requireTown(t, edgesAlone(t, pairRows("student,classmate", "p%d,p%d", town(1))))
	requireTown(t, edgesAlone(t, pairRows("user_id,friend_id", "7%02[1]d00%[1]d,7%02[2]d00%[2]d", town(1))))
	requireTown(t, withTables(t, Options{}, townNodes("%d"), pairRows("user_id,friend_id", "%d,%d", town(1))))
	requireTown(t, withTables(t, Options{}, townNodes("%d"), pairRows("buyer,seller", "%d,%d", town(1))))
	requireTown(t, withTables(t, Options{}, townNodes("%d"), pairRows("paper,reference", "%d,%d", town(1))))
	staff := rowsOf("employee_id,manager_id", townSize, func(i int) string { return fmt.Sprint(i, ",", i/4) }) // 0 is its own
	g, _ := load(t, withTables(t, Options{}, townNodes("%d"), staff))
	require.Nil(t, g.Sets)
	g, _ = load(t, edgesAlone(t, pairRows("source,target", "%d,%d", ratings(50, 40))))
	require.Nil(t, g.Sets)
}

func TestATableOfNodesListsOneKind(t *testing.T) {
	for _, c := range []struct{ header, format string }{{"user_id,item_id", "%d,%d"}, {"item_id,user_id", "%[2]d,%[1]d"}} {
		o := withTables(t, Options{Directed: true}, userRows("user_id,label,age", 51), pairRows(c.header, c.format, ratings(50, 40)))
		o.Features = writeFile(t, "more.csv", "user_id,owns\n7,1\n")
		g, _ := load(t, o)
		require.Equal(t, []int{91, 250}, []int{g.Nodes(), g.Summary().Edges})
		user, item := slices.Index(g.IDs, "user_id:50"), slices.Index(g.IDs, "item_id:7")
		require.Equal(t, "b", g.Classes[g.Labels[user]])
		require.Equal(t, []any{int32(Unlabelled), NoSplit}, []any{g.Labels[item], g.Splits[item]})
		require.NotEqual(t, denseRow(g, slices.Index(g.IDs, "user_id:7")), denseRow(g, item))

		o.Encoding = g.Encoding
		again, _ := load(t, o)
		require.Equal(t, []any{g.IDs, g.Sets, g.Adjacency, g.Features}, []any{again.IDs, again.Sets, again.Adjacency, again.Features})
		o.Bipartite = new(false)
		requireRefusal(t, o, "the model was trained with --bipartite=true")
	}
}

func TestAMatrixOfFeaturesFollowsTheListedKind(t *testing.T) {
	o := withTables(t, Options{Bipartite: new(true)}, "user,label\n2,a\n1,b\n", "item,user\n1,1\n2,2\n3,1\n")
	o.Features = writeFile(t, "x.npy", npyFile("<f4", false, []float32{5, 6, 7, 8}, 2, 2))
	o.LabelsOptional = true
	g, _ := load(t, o)
	require.Equal(t, []string{"item:1", "item:2", "item:3", "user:2", "user:1"}, g.IDs)
	require.Equal(t, []float32{0, 0}, denseRow(g, 2))
	require.Greater(t, denseRow(g, 4)[0], denseRow(g, 3)[0])
}

func TestATableOfNodesMayListBothKinds(t *testing.T) {
	o := withTables(t, Options{Bipartite: new(true), LabelsOptional: true}, "id,label\nx,a\np,b\ny,a\nq,b\n", "source,target\np,x\nq,y\n")
	g := requireKinds(t, o, "source", 2, "target", 2)
	require.Equal(t, []string{"source:p", "source:q", "target:x", "target:y"}, g.IDs)
	require.Equal(t, []int32{1, 1, 0, 0}, g.Labels)
}

func TestUnknownIDsAtOneEndPointAtTheOtherKind(t *testing.T) {
	o := withTables(t, Options{}, userRows("id,label,age", 30), pairRows("source,target", "%d,%d", ratings(30, 70)))
	requireRefusal(t, o, `if "target" holds another kind of node`, "--bipartite")
	o.DropDangling = true
	requireRefusal(t, o, "--bipartite=false --drop-dangling")
	o.Bipartite = new(false)
	g, _ := load(t, o)
	require.Equal(t, 30, g.Nodes())
}

func TestEveryPairOfTwoKindsIsAnEdgeOfItsOwn(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pair := rapid.Custom(func(r *rapid.T) [2]int {
			return [2]int{rapid.IntRange(0, 5).Draw(r, "user"), rapid.IntRange(0, 5).Draw(r, "item")}
		})
		pairs := rapid.SliceOfNDistinct(pair, 1, 19, rapid.ID).Draw(r, "pairs")
		o := edgesAlone(t, pairRows("user,item", "%d,%d", pairs))
		o.Bipartite, o.Directed = new(true), true
		g, err := Load(t.Context(), o)
		require.NoError(r, err)
		want := strings.Fields(pairRows("", "user:%d>item:%d", pairs))
		require.ElementsMatch(r, want, edgeNames(g))
		for item := int(g.Sets[1].First); item < g.Nodes(); item++ {
			for user := range int(g.Sets[0].Count) {
				require.NotEqual(r, denseRow(g, user), denseRow(g, item))
			}
		}
	})
}
