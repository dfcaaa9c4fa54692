package dataset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func codeTable(codes int, format, gap string) string {
	return rows(1200, "id,label,store_id", func(i int) any {
		if i == 0 {
			return "0," + gap
		}
		return fmt.Sprintf("%d,"+format, i/7%2, i%codes)
	})
}

func TestACodeIsTheSameHoweverItIsSpelt(t *testing.T) {
	spellings := [][2]string{{"%d", ""}, {"%d.0", ""}, {"%d", "NA"}}
	for codes, kind := range map[int]Kind{20: KindCategory, 400: KindHashed} {
		for _, trained := range append(spellings, [2]string{"%05d", ""}) {
			g, _ := load(t, withTables(t, Options{}, codeTable(codes, trained[0], trained[1]), oneEdge))
			encoding := stored(t, g.Encoding)
			require.Equal(t, kind, encoding.Columns[0].Kind)
			for _, given := range spellings {
				again, _ := load(t, withTables(t, Options{Encoding: encoding}, codeTable(codes, given[0], given[1]), ""))
				require.Equal(t, g.Features, again.Features, "%v, then %v", trained, given)
			}
			for _, value := range []any{12.0, json.Number("12"), json.Number("12.0"), "12", "1.2e+01"} {
				row, err := encoding.EncodeNode("", map[string]any{"store_id": value})
				require.NoError(t, err)
				require.Equal(t, denseRow(g, 12), row.Values)
			}
		}
	}
}

func TestALongCodeKeepsItsDigitsInJSON(t *testing.T) {
	codes := []string{"9007199254740992", "9007199254740993"}
	encoding := &Encoding{Version: 1, Columns: []Column{{Name: "c", Kind: KindCategory, Width: 2, Categories: codes}}}
	row, err := encoding.EncodeNode("", map[string]any{"c": json.Number(codes[1])})
	require.NoError(t, err)
	require.Equal(t, []float32{0, 1}, row.Values)
}

func TestStoredCategoriesMatchOnlyTheSameValue(t *testing.T) {
	categories := []string{"007", "1.1", "100000", "12.0", "5", "5.0", "True"}
	encoding := &Encoding{Version: 1, Columns: []Column{{Name: "c", Kind: KindCategory, Width: len(categories), Categories: categories}}}
	for cell, want := range map[string]string{
		"12": "12.0", "5": "5", "5.0": "5.0", "true": "True", "1e+05": "100000", "7": "", "1.10": "", "1E5": "",
	} {
		row, err := encoding.EncodeNode("", map[string]any{"c": cell})
		require.NoError(t, err)
		require.Equal(t, slices.Index(categories, want), slices.Index(row.Values, 1), cell)
	}
}

func TestHashedCodesOfAnUnknownFormatAreHashedAsWritten(t *testing.T) {
	nodes := codeTable(400, "%d.0", "")
	g, _ := load(t, withTables(t, Options{}, nodes, oneEdge))
	g.Encoding.Columns[0].Format = ""
	again, notes := load(t, withTables(t, Options{Encoding: g.Encoding}, nodes, ""))
	require.Equal(t, g.Features, again.Features)
	require.Contains(t, notes, `warning: the model does not say how column "store_id" wrote its codes`)
}

func TestAFeatureTableIsJoinedOnItsIDsNotItsRowNumbers(t *testing.T) {
	const count = 30
	shuffled := func(i int) int { return (7*i + 3) % count }
	nodes := rows(count, "id,label", func(i int) any { return i / 7 % 2 })
	with := func(nodes, features string) Options {
		return withTables(t, Options{Features: writeFile(t, "f.csv", features)}, nodes, oneEdge)
	}
	want, _ := load(t, with(nodes, rows(count, "id,x", func(i int) any { return float64(i) + 0.5 })))
	keyed := func(i int) any { return fmt.Sprintf("%d,%[1]d.5", shuffled(i)) }
	for _, features := range []string{
		rows(count, ",customer_id,x", keyed),
		rows(count, "Unnamed: 0,customer_id,x", keyed),
		rows(count, ",x,customer_id", func(i int) any { return fmt.Sprintf("%d.5,%[1]d", shuffled(i)) }),
	} {
		got, notes := load(t, with(nodes, features))
		require.Equal(t, want.Features, got.Features)
		require.Contains(t, notes, `joined to the nodes on its column "customer_id"`)
	}
	floats, _ := load(t, with(nodes, rows(count, ",customer_id,x", func(i int) any { return fmt.Sprintf("%d.0,%[1]d.5", shuffled(i)) })))
	require.Equal(t, want.Features, floats.Features)
	for _, format := range []string{"C%d,0.5", "%04d,0.5"} {
		respelt := rows(count, ",customer_id,x", func(i int) any { return fmt.Sprintf(format, shuffled(i)) })
		requireRefusal(t, with(nodes, respelt), `"customer_id"`, "spell them alike")
	}
	requireRefusal(t, with(nodes, rows(count, ",customer,x", keyed)), `"", "customer"`, `"id"`)

	fromOne := ",x\n"
	for i := range count {
		fromOne += fmt.Sprintf("%d,%d.5\n", i+1, i)
	}
	got, _ := load(t, with(nodes, fromOne))
	require.Equal(t, want.Features, got.Features)

	indexed := func(header string) string {
		return rows(count, header, func(i int) any { return fmt.Sprint(shuffled(i), ",", i%2) })
	}
	requireRefusal(t, withTables(t, Options{}, indexed(",customer,label"), oneEdge), `--id-column "customer"`)
	for _, header := range []string{"id,customer_id,label", "rank,customer_id,label"} {
		requireRefusal(t, withTables(t, Options{}, indexed(header), oneEdge), "numbers the rows", "--id-column")
	}
	requireRefusal(t, with(nodes, rows(count, "id,customer_id,x", keyed)), "numbers the rows", `"customer_id"`)
	requireRefusal(t, with(indexed(",id,label"), rows(count, ",x", func(int) any { return 0.5 })), "the two differ")
	got, _ = load(t, with(indexed(",id,label"), rows(count, ",customer_id,x", keyed)))
	require.Equal(t, 1, got.Features.Cols)
}

func TestTablesJoinedWithCatLoseTheirLaterHeaders(t *testing.T) {
	want, _ := load(t, withTables(t, Options{}, cleanNodes, cleanEdges))
	repeat := func(text, mark string) string {
		header, _, _ := strings.Cut(text, "\n")
		return strings.Replace(text, "\n42,", "\n"+mark+header+"\n42,", 1)
	}
	for _, mark := range []string{"", "\ufeff"} {
		got, notes := load(t, withTables(t, Options{}, repeat(cleanNodes, mark), repeat(cleanEdges, mark)))
		require.Equal(t, want.Hash(), got.Hash())
		require.Equal(t, 2, strings.Count(notes, "1 repeats of the header skipped"))
	}
	requireRefusal(t, withTables(t, Options{}, cleanNodes+"id,city,income,label\n", cleanEdges), "line 8", "another order")
	requireRefusal(t, withTables(t, Options{}, cleanNodes+"id,wage,town,label\n", cleanEdges), "line 8", "header")
	requireRefusal(t, withTables(t, Options{}, cleanNodes, cleanEdges+"target,source\n"), "line 7", "another order")

	g, _ := load(t, withTables(t, Options{Directed: true}, "id,label\nfrom,a\nto,b\n", "src,dst\nfrom,to\nto,from\n"))
	require.Len(t, edgeNames(g), 2)
}

func TestQuotesBehindABackslashAreNamed(t *testing.T) {
	for _, cell := range []string{`"a \"b\" c"`, `"5\""`, `"{\"a\":\"b\",\"c\":1}"`} {
		requireRefusal(t, withTables(t, Options{}, strings.Replace(cleanNodes, "Lyon", cell, 1), cleanEdges), "line 3", "backslash", "Spark")
	}
	g, _ := load(t, withTables(t, Options{}, cleanNodes+`"C:\",1,Nice,gold`+"\n", cleanEdges))
	require.Contains(t, g.IDs, `C:\`)
}

func TestASpaceThatDoesNotBreakIsASpace(t *testing.T) {
	const nodes = "id,city,label\n0,New York,a\n1,New York,b\n2,Paris,a\n3,Paris,b\n"
	want, _ := load(t, withTables(t, Options{}, nodes, oneEdge))
	pasted := strings.Replace(nodes, " ", "\u00a0", 1)
	for _, o := range []Options{{}, {Encoding: want.Encoding}} {
		got, _ := load(t, withTables(t, o, pasted, oneEdge))
		require.Equal(t, want.Features, got.Features)
	}
}

func TestFeaturesUnderRespeltIDsAreNotDropped(t *testing.T) {
	with := func(o Options, features string) Options {
		o.Features = writeFile(t, "f.csv", features)
		return withTables(t, o, "id,label\nann,a\nbo,b\ncy,a\n", "source,target\nann,bo\n")
	}
	const features = "id,x\nann,1.5\nbo,2.5\ncy,4.5\n"
	g, _ := load(t, with(Options{}, features))
	for _, o := range []Options{{DropDangling: true}, {Encoding: g.Encoding}} {
		requireRefusal(t, with(o, strings.Replace(features, "bo", "Bo", 1)), "f.csv", "letter case")
		load(t, with(o, features+"Bo,3.5\ndi,0.5\n"))
	}
}
