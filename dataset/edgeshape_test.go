package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func requireTown(t *testing.T, o Options) {
	t.Helper()
	g, _ := load(t, o)
	require.Equal(t, []int{townSize, 3 * townSize}, []int{g.Nodes(), g.Summary().Edges})
	require.Nil(t, g.Sets)
	require.Empty(t, g.Warnings)
}

func TestOrdinaryEdgeTablesRaiseNoAlarm(t *testing.T) {
	for header, format := range map[string]string{
		"head\trelation\ttail":                              "%[1]d\tr%[4]d\t%[2]d",
		"subject,predicate,object":                          "%[1]d,%[4]d,%[2]d",
		":START_ID(Person),years:int,:END_ID(Person),:TYPE": "%[1]d,%[4]d,%[2]d,KNOWS",
		",0,1":                              "%[3]d,%[1]d,%[2]d",
		"node_id\tnode_id":                  "%d\t%d",
		"payer,payee,amount,year":           "%[1]d,%[2]d,%[2]d,202%[4]d",
		"source,target,approved_by":         "%[1]d,%[2]d,%[2]d",
		"from_account,to_account,is_fraud":  "%[1]d,%[2]d,0",
		"year,payer,amount,payee":           "202%[4]d,%[1]d,%[4]d.5,%[2]d",
		"V1,V2,V3":                          "%[1]d,%[2]d,%[2]d",
		"":                                  "%[1]d %[2]d %[2]d",
		"% with attributes":                 "%[1]d %[2]d {'weight': %[4]d}",
		"id,sender,receiver,label":          "%[3]d,%[1]d,%[2]d,%[4]d",
		"proteinA,proteinB,a,b,c,d,e,f,g,h": "%d,%d,0,0,0,0,0,0,0,0",
		"citing_paper_id,cited_paper_id,citing_paper_version": "%[1]d,%[2]d,%[4]d",
	} {
		t.Run(header, func(t *testing.T) {
			edges := pairRows(header, format, town(1))
			requireTown(t, edgesAlone(t, edges))
			requireTown(t, withTables(t, Options{}, townNodes("%d"), edges))
		})
	}
	requireTown(t, edgesAlone(t, pairRows("caller,callee", "030 555 %04d,030 555 %04d", town(1))))
	requireTown(t, edgesAlone(t, pairRows("0,1", "p%d,p%d", town(1))))
	requireTown(t, withTables(t, Options{}, townNodes("%d"), pairRows("from,to", "%d,%d.0", town(1))))
	requireTown(t, withTables(t, Options{}, townNodes("%d"), pairRows("payer,payee", "%d,%d", slices.Repeat(town(1), 40))))
}

func TestARoleInTheHeaderOutweighsOtherColumnsOfIDs(t *testing.T) {
	approved := pairRows("user_id,friend_id,approved_by", "p%[1]d,p%[2]d,p%[2]d", town(1))
	requireTown(t, withTables(t, Options{}, townNodes("p%d"), approved))
	rents := slices.Repeat(town(1)[:townSize], 12) // each payer has one payee
	g, _ := load(t, edgesAlone(t, pairRows("payer,payee,terminal_id", "%[1]d,%[2]d,t%[1]d", rents)))
	require.Equal(t, townSize, g.Summary().Edges)
}

func TestStarsAndTreesRaiseNoAlarm(t *testing.T) {
	for header, line := range map[string]func(leaf int) string{
		"hub,leaf,city":                        func(leaf int) string { return fmt.Sprintf("0,%d,c%d", leaf, leaf%30) },
		"":                                     func(leaf int) string { return fmt.Sprintf("0 %d %d", leaf, leaf*37%townSize) },
		"child,parent,age":                     func(leaf int) string { return fmt.Sprintf("%d,%d,%d", leaf, leaf/3, leaf*leaf%townSize) },
		"employee_id,manager_id,department_id": func(leaf int) string { return fmt.Sprintf("%d,%d,%d", leaf, leaf/9, leaf%4) },
	} {
		edges := rowsOf(header, townSize-1, func(i int) string { return line(i + 1) })
		g, _ := load(t, withTables(t, Options{Bipartite: new(false)}, townNodes("%d"), edges))
		require.Equal(t, townSize-1, g.Summary().Edges, header)
	}
}

func TestAmountsThatMeetIDsByChanceRaiseNoAlarm(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pairs, most := town(rapid.Uint64().Draw(r, "seed")), rapid.IntRange(3, 3*townSize).Draw(r, "most")
		header := rapid.SampledFrom([]string{"", "a,b,c", "user,friend,calls", "source,target,n"}).Draw(r, "header")
		edges := rowsOf(header, len(pairs), func(i int) string { return fmt.Sprintf("%d,%d,%d", pairs[i][0], pairs[i][1], 1+i*i*31%most) })
		g, err := Load(t.Context(), withTables(t, Options{}, townNodes("%d"), edges))
		require.NoError(r, err)
		require.Equal(r, len(pairs), g.Summary().Edges)
	})
}

func joinCells(count int, cell func(i int) any) string {
	cells := make([]string, count)
	for i := range cells {
		cells[i] = fmt.Sprint(cell(i))
	}
	return strings.Join(cells, ",")
}

// misshapen returns tables that hold the town in another form than a list of edges, by what the refusal must say.
func misshapen(id string) map[string][]string {
	pairs := town(2)
	name := func(node int) any { return fmt.Sprintf(id, node) }
	matrixRow := func(row int, present string) string {
		return joinCells(townSize, func(column int) any {
			if slices.Contains(pairs, [2]int{row, column}) {
				return present
			}
			return 0
		})
	}
	neighbours := func(row int, separator string) string {
		return strings.ReplaceAll(joinCells(3, func(i int) any { return name((row*row/3 + 11*i + 1) % townSize) }), ",", separator)
	}
	wide := func(header, separator, quote string) string {
		return rowsOf(header, townSize, func(row int) string { return fmt.Sprint(name(row), ",", quote, neighbours(row, separator), quote) })
	}
	end := func(end int) string {
		return joinCells(len(pairs), func(i int) any { return name(pairs[i][end]) }) + "\n"
	}
	at := func(format string) string {
		return strings.NewReplacer("S", strings.Replace(id, "%", "%[1]", 1), "T", strings.Replace(id, "%", "%[2]", 1)).Replace(format)
	}
	return map[string][]string{
		"adjacency matrix": {
			rowsOf("", townSize, func(row int) string { return matrixRow(row, "1") }),
			rowsOf("", townSize/2, func(row int) string { return matrixRow(row, "0.5") }),
			rowsOf(","+joinCells(townSize, name), townSize, func(row int) string { return fmt.Sprint(name(row), ",", matrixRow(row, "1")) }),
		},
		"transposed":      {end(0) + end(1)},
		"inside brackets": {pairRows("", at("S T {'weight': 2, 'kind': 'call'}"), pairs), pairRows("", at("(S, T)"), pairs)},
		"several ids":     {wide("source,target", ";", ""), wide("id,friends", ", ", `"`)},
		"--target-column": {
			wide("student,friend1,friend2,friend3", ",", ""), wide("", ",", ""), wide("source,target,target2,target3", ",", ""),
			pairRows("", at("S\tr%[4]d\tT"), pairs), pairRows("", at("S %[4]d T"), pairs),
			pairRows("entity1,kind,entity2", at("S,r%[4]d,T"), pairs), pairRows("when,a,b", at("2024-01-1%[4]d,S,T"), pairs),
			pairRows("", at("S,0.%[3]d1,T"), pairs), pairRows("order_id,buyer,seller", at("%[3]d,S,T"), pairs),
			pairRows("id,follower_id,followee_id", at("%[3]d,S,T"), pairs), wide("id,first,second,third", ",", ""),
			pairRows("user_id,user_name,friend_id", at("S,Ann%[1]d,T"), pairs), pairRows("", at("17000000%[4]d0,S,T"), pairs),
			pairRows("person,partner,from,to", at("S,T,199%[4]d,200%[4]d"), pairs),
			rowsOf("", len(pairs), func(i int) string { return fmt.Sprint(name(pairs[i][0]), ",", neighbours(i, ",")) }),
		},
	}
}

func TestTablesThatAreNoListOfEdgesAreRefusedWithTheCause(t *testing.T) {
	for _, id := range []string{"%d", "p%d"} {
		for cause, tables := range misshapen(id) {
			for i, edges := range tables {
				t.Run(fmt.Sprint(id, cause, i), func(t *testing.T) {
					requireRefusal(t, edgesAlone(t, edges), "edges.csv", cause)
					requireRefusal(t, withTables(t, Options{DropDangling: true}, townNodes(id), edges), "edges.csv", cause)
				})
			}
		}
	}
}

func TestPredictionRefusesAMisshapenTableToo(t *testing.T) {
	trained, _ := load(t, withTables(t, Options{}, townNodes("%d"), pairRows("source,target", "%d,%d", town(2))))
	for cause, tables := range misshapen("%d") {
		requireRefusal(t, withTables(t, Options{Encoding: trained.Encoding}, townNodes("%d"), tables[0]), cause)
	}
}

func TestNamingTheEndsSettlesWhichColumnsTheyAre(t *testing.T) {
	o := edgesAlone(t, pairRows("", "p%[1]d\tr%[4]d\tp%[2]d", town(3)))
	o.SourceColumn, o.TargetColumn = "1", "3"
	requireTown(t, o)

	edges := pairRows("student,friend1,friend2", "%[1]d,%[2]d,%[1]d", town(3))
	o = withTables(t, Options{SourceColumn: "student", TargetColumn: "friend1"}, townNodes("%d"), edges)
	requireTown(t, o)
	trained, _ := load(t, o)
	requireTown(t, withTables(t, Options{Encoding: trained.Encoding}, townNodes("%d"), edges))
}

func TestFalsePairsAreNoEdges(t *testing.T) {
	for _, c := range []struct{ header, yes, no, column string }{
		{"source,target,label", "1", "0", "label"}, {"a,b,exists", "True", "False", "exists"}, {"", "1.0", "0.0", "3"},
		{"u,v,link_label", "1", "0", "link_label"}, {"drug1,drug2,hasInteraction", "yes", "no", "hasInteraction"},
	} {
		edges := pairRows(c.header, "%d,%d,"+c.yes, town(4)) + pairRows("", "%d,%d,"+c.no, town(5))
		o := edgesAlone(t, edges)
		requireRefusal(t, o, "are not edges", fmt.Sprintf("--weight-column %q", c.column))
		o.WeightColumn = c.column
		requireTown(t, o)
		o.WeightColumn, o.EdgesAsGiven = "", true
		g, _ := load(t, o)
		require.Greater(t, g.Summary().Edges, 5*townSize)
	}
}

func TestAMissingEndIsNoHub(t *testing.T) {
	for _, word := range []string{"NA", "NULL", `\N`, "", "-1", "-999", "unknown", "(null)", "?", "#DIV/0!", "#NAME?", "inf"} {
		o := edgesAlone(t, pairRows("from,to", "%d,%d", town(6))+pairRows("", "%d,"+word, town(7)[:30]))
		requireRefusal(t, o, fmt.Sprintf("line 242: target %q", word), "missing value", "--drop-dangling")
		o.DropDangling = true
		requireTown(t, o)
	}
	countries := "from,to\nNA,ZA\nZA,BW\nBW,NA\n"
	o := edgesAlone(t, countries)
	requireRefusal(t, o, "--edges-as-given")
	o.EdgesAsGiven = true
	g, _ := load(t, o)
	require.Equal(t, []string{"NA", "ZA", "BW"}, g.IDs)
	g, _ = load(t, Options{Edges: o.Edges, Encoding: g.Encoding})
	require.Equal(t, 3, g.Summary().Edges, "prediction remembers")
	g, _ = load(t, withTables(t, Options{}, "id,label\nNA,a\nZA,b\nBW,a\n", countries))
	require.Equal(t, 3, g.Summary().Edges, "the table of nodes shows that it is an id")
}

func TestOneNumberInTwoSpellingsIsRefused(t *testing.T) {
	for format, cause := range map[string]string{
		"%d,%d.0": `.0"`, "%d,%03d": "differ only in", "1%03d;1,%03d": "differ only in", "1.%05dE+18,1.%05dE+18": "rounded",
		"1290240000000%03[1]d000,1290240000000%03[2]d000": "rounded", "+44%d,44%d": "a leading +",
	} {
		requireRefusal(t, edgesAlone(t, pairRows("", format, town(8))), cause)
	}
	requireRefusal(t, edgesAlone(t, pairRows("", "%d,%d", town(8))+"４２,7\n"), "differ only in")
	for _, mark := range []string{".", ",", "\u00a0"} {
		edges := pairRows("from\tto", "1"+mark+"%03d\t1"+mark+"%03d", town(8)) + "1001\t1002\n"
		requireRefusal(t, withTables(t, Options{DropDangling: true}, townNodes("1%03d"), edges), "marks between thousands")
	}
	requireRefusal(t, edgesAlone(t, pairRows("a,b", "p%d,P%d", town(8))), "letter case")
	requireRefusal(t, withTables(t, Options{}, "id,label\n1.2E+17,a\n1.2E+17,b\n", oneEdge), "line 3", "rounded")
	g, _ := load(t, edgesAlone(t, "from,to\n1e+05,2\n2,704.001\n704.001,704.0010\n"))
	require.Equal(t, 4, g.Nodes())
	g, _ = load(t, edgesAlone(t, "from,to\nAnn,Bo\nBo,ANN\n"))
	require.Equal(t, []string{`"Ann" and "ANN" are taken as two ids, though they differ only in letter case`}, g.Warnings)
}

func TestAnotherHeaderIsNoEdge(t *testing.T) {
	for _, header := range []string{"Source,Target", "from,to"} {
		edges := pairRows("source,target", "%d,%d", town(1)) + pairRows(header, "%d,%d", town(2))
		requireRefusal(t, edgesAlone(t, edges), "header of another table")
	}
}

func TestAGraphThatKeepsNextToNothingIsRefused(t *testing.T) {
	requireRefusal(t, edgesAlone(t, pairRows("source,target", "%[1]d,%[1]d", town(9))), "join a node to itself")
	requireRefusal(t, edgesAlone(t, pairRows("source,target", "a%[3]d,b%[3]d", town(9))), "no id comes twice")
	strangers := pairRows("source,target", "1%03d,1%03d", town(9)) + "1,2\n"
	o := withTables(t, Options{}, townNodes("%d"), strangers)
	requireRefusal(t, o, "check --id-column", "Only if")
	o.DropDangling = true
	requireRefusal(t, o, "leave only 1 edges", "--edges-as-given")
	o.EdgesAsGiven = true
	g, _ := load(t, o)
	require.Contains(t, strings.Join(g.Warnings, ""), "240 of the 241 edges")
}

func TestAFirstRowOfNumbersMayBeNoEdge(t *testing.T) {
	rest := pairRows("", "%d %d", town(1)[townSize/2:])
	requireRefusal(t, edgesAlone(t, "0 1\n"+rest), "header that pandas gives")
	requireRefusal(t, edgesAlone(t, "80 200\n"+rest), "count the nodes and the edges")
	g, _ := load(t, edgesAlone(t, "0 1\n1 2\n2 3\n3 4\n"+strings.Repeat(rest, 100)))
	require.Equal(t, []string{"0", "1", "2"}, g.IDs[:3])
}

func TestAListOfAllPairsIsRefused(t *testing.T) {
	o := edgesAlone(t, rowsOf("a,b,calls", 900, func(i int) string { return fmt.Sprintf("%d,%d,%d", i/30, i%30, scatter(i)/5*3) }))
	requireRefusal(t, o, "nearly every pair", "--weight-column")
	o.WeightColumn = "calls"
	g, _ := load(t, o)
	require.Less(t, g.Summary().Edges, 300)
}

func TestIDsThatAreOffByOneAreNotDropped(t *testing.T) {
	pairs := town(1)
	fromOne := rowsOf("source,target", len(pairs), func(i int) string { return fmt.Sprintf("%d,%d", pairs[i][0]+1, pairs[i][1]+1) })
	requireRefusal(t, withTables(t, Options{DropDangling: true}, townNodes("%d"), fromOne), "count from 0 and the other from 1")
	requireTown(t, withTables(t, Options{DropDangling: true}, townNodes("%d"), pairRows("source,target", "%d,%d", pairs)+"3,80\n"))
}

func TestASortedTableIsSampledToItsEnd(t *testing.T) {
	edges := pairRows("source,target,label", "%d,%d,1", slices.Repeat(town(4), 200)) + pairRows("", "%d,%d,0", slices.Repeat(town(5), 10))
	requireRefusal(t, edgesAlone(t, edges), "are not edges")
}
