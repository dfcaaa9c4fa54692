package dataset

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const (
	cleanNodes = `id,income,city,label
900,1200.5,Paris,gold
7,830.25,Lyon,silver
42,,Paris,gold
007,99.5,Nice,silver
9007199254740993,-20,Lyon,
Ann Lee,2300,Nice,gold
`
	cleanEdges = `source,target
900,7
7,42
42,007
007,9007199254740993
Ann Lee,900
`
)

func TestIDsAndClassesStayAsWritten(t *testing.T) {
	g, notes := load(t, withTables(t, Options{Directed: true}, cleanNodes, cleanEdges))
	require.Equal(t, []string{"900", "7", "42", "007", "9007199254740993", "Ann Lee"}, g.IDs)
	require.Equal(t, []string{"007>9007199254740993", "42>007", "7>42", "900>7", "Ann Lee>900"}, edgeNames(g))
	require.Equal(t, []string{"gold", "silver"}, g.Classes)
	require.Equal(t, []int32{0, 1, 0, 1, Unlabelled, 0}, g.Labels)
	require.Contains(t, notes, "predicted, but not trained on")
}

func TestFilesAsPeopleSaveThemGiveTheCleanGraph(t *testing.T) {
	want, _ := load(t, withTables(t, Options{}, cleanNodes, cleanEdges))
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	prefix := func(start string) func(string) string { return func(text string) string { return start + text } }
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	for name, change := range map[string]func(string) string{
		"BOM":                        prefix("\ufeff"),
		"title":                      prefix("Customers of 2024\n\n"),
		"padded title":               prefix("Customers,,,\n,,,\n"),
		"comments":                   prefix("# made on Monday, by hand\n#draft\n"),
		"commented header":           prefix("# "),
		"inner comment":              replace("\n42,", "\n# it's \"odd\n42,"),
		"CRLF":                       replace("\n", "\r\n"),
		"CR":                         replace("\n", "\r"),
		"tabs":                       replace(",", "\t"),
		"bars":                       replace(",", "|"),
		"decimal commas":             replace(",", ";", ".", ","),
		"stray spaces":               replace(",", " , ", "\n", " \n "),
		"empty rows":                 replace("\n", "\n\n,\n"),
		"trailing commas":            replace("\n", ",\n"),
		"thousands":                  replace("1200.5", `"$1,200.50"`, "2300", `"2,300"`),
		"other names":                replace("id,", "NodeID,", "source,target", "FROM,to", "label", "Class"),
		"unusual names":              replace("id,", "customer,", "source,target", "payer,payee"),
		"no last newline":            strings.TrimSpace,
		"no header":                  func(text string) string { return text[strings.Index(text, "\n")+1:] },
		"no header, trailing commas": func(text string) string { return replace("\n", ",\n")(text[strings.Index(text, "\n")+1:]) },
		"quotes": func(text string) string {
			return `"` + strings.TrimSuffix(replace(",", `","`, "\n", "\"\n\"")(text), `"`)
		},
		"gzip": func(text string) string { return string(gzipped(text)) },
		"zstd": func(text string) string { return string(encoder.EncodeAll([]byte(text), nil)) },
		"UTF-16": func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return wide
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := load(t, withTables(t, Options{}, change(cleanNodes), change(cleanEdges)))
			require.Equal(t, content(want), content(got))
		})
	}
}

func TestEdgeListLayouts(t *testing.T) {
	for _, edges := range []string{
		"1 2\n2 3\n",
		"  1   2\n\t2 \t3 \n",
		"# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
		"% sym unweighted\n1 2 {}\n2 3 {}\n",
		"kind,dst,src\npaid,2,1\npaid,3,2\n",
		",a,b\n0,1,2\n1,2,3\n",
	} {
		g, _ := load(t, withTables(t, Options{Directed: true}, "id,label\n1,a\n2,b\n3,a\n", edges))
		require.Equal(t, []string{"1>2", "2>3"}, edgeNames(g), edges)
	}
}

func TestBadTablesAreRefusedWithFileLineAndValue(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"\n42,,", "\n,,", `nodes.csv line 4: column "id": "" is an empty id`},
		{"\n42,,", "\n900,,", `nodes.csv line 4: column "id": "900" repeats the id of line 2`},
		{"7,42\n", "7,u-993\n7,0042\n", `edges.csv line 3: target "u-993" is not in`},
		{"source,target\n900,7", "ghost,7", `edges.csv line 1: source "ghost" is not in`},
		{"99.5", "inf", `nodes.csv line 5: column "income": "inf" is not a finite`},
		{"99.5", "1e99", `nodes.csv line 5: column "income": "1e99" is not a finite`},
		{"99.5", "oops", `nodes.csv line 5: column "income": "oops" is not a number`},
		{"99.5,Nice,", "99.5,", `nodes.csv line 5: "007,99.5,silver" has 3 cells, but the table has 4`},
		{"99.5", "99,5", `nodes.csv line 5: "007,99,5,Nice,silver" has 5 cells`},
		{"7,42\n", "7\n", `edges.csv line 3: "7" has 1 cells`},
		{"Nice,silver", `Nice,"silver`, `nodes.csv line 5: the quote before "silver`},
		{"Nice,silver", "Orl\xe9ans,silver", `nodes.csv line 5: "Orl\xe9ans" is not UTF-8`},
		{"city", "cit\xe9", `nodes.csv line 1: "cit\xe9" is not UTF-8`},
		{"2300,Nice,gold\n", "2300,Nice,gold\nTotal,4410.25,,\n", `nodes.csv line 8: column "id": "Total" looks like a row of totals`},
		{"Nice,silver", "Ni\x00ce,silver", `nodes.csv line 5: it has a zero byte`},
		{"id,income,city,label\n", "Customers,,,\n", `nodes.csv line 1: "Customers" looks like a title`},
		{"income", "city", `two columns named "city"`},
		{"label", "tier", `--label-column; the candidates are "city", "tier"`},
	} {
		change := strings.NewReplacer(c.old, c.replacement).Replace
		requireRefusal(t, withTables(t, Options{}, change(cleanNodes), change(cleanEdges)), c.want)
	}
	nodes := "id,split,label\n1,train,a\n2,val,b\n"
	requireRefusal(t, withTables(t, Options{}, nodes+"1,test,a\n", "1,2\n"), "nodes.csv line 4", `"1" repeats`)
	requireRefusal(t, withTables(t, Options{}, nodes+"3,tset,a\n", "1,2\n"), "nodes.csv line 4", `"tset" is none of`)
	requireRefusal(t, withTables(t, Options{LabelColumn: "tier"}, nodes, "1,2\n"), `"tier"`, `"id", "split", "label"`)
	requireRefusal(t, withTables(t, Options{IgnoreColumns: []string{"age"}}, nodes, "1,2\n"), `--ignore-columns "age"`)
	requireRefusal(t, withTables(t, Options{}, nodes, ""), "--nodes needs --edges")
	requireRefusal(t, Options{WeightColumn: "amount"}, "for tables")
	cut := gzipped(cleanEdges)
	requireRefusal(t, withTables(t, Options{}, cleanNodes, string(cut[:len(cut)-10])), "edges.csv", "cut short")
}

func TestDanglingEdgesCanBeDropped(t *testing.T) {
	o := withTables(t, Options{}, cleanNodes, cleanEdges+"7,nobody\n,7\n")
	requireRefusal(t, o, "edges.csv line 7", "(2 such edges)", "--drop-dangling")
	o.DropDangling = true
	g, notes := load(t, o)
	require.Equal(t, 5, g.Summary().Edges)
	require.Contains(t, notes, "left out 2 edges")
}

func TestWeightsAddUp(t *testing.T) {
	nodes, edges := "id,label\na,x\nb,y\nc,x\n", "from,to,amount,note\na,b,1.5,rent\nb,a,2,\nb,c,4,\na,c,0,\n"
	g, notes := load(t, withTables(t, Options{WeightColumn: "Amount"}, nodes, edges))
	require.Equal(t, []float32{3.5, 3.5, 4, 4}, g.Adjacency.Weights)
	require.Contains(t, notes, `not used: "note"`)

	again, _ := load(t, withTables(t, Options{Encoding: g.Encoding}, nodes, edges))
	require.Equal(t, g.Adjacency, again.Adjacency)
	requireRefusal(t, withTables(t, Options{Encoding: g.Encoding}, nodes, "a,b\n"), `no column "amount"`)
	requireRefusal(t, withTables(t, Options{WeightColumn: "amount"}, nodes, edges+"a,c,-1,\n"), "line 6", `"-1" is not a weight`)
}

func TestASplitWithoutValidationGivesSomeOfTraining(t *testing.T) {
	nodes := "id,set,label\n"
	for id := range 30 {
		nodes += fmt.Sprintf("%d,%s,%d\n", id, []string{"train", "Train", "test"}[id%3], id%2)
	}
	g, _ := load(t, withTables(t, Options{}, nodes, "1,2\n"))
	s := g.Summary()
	require.Equal(t, []int{16, 4, 10}, []int{s.TrainNodes, s.ValidationNodes, s.TestNodes})
	require.True(t, s.Featureless)
}

func TestFeatureFiles(t *testing.T) {
	for name, content := range map[string]string{
		"JSON":         `{"c": [2.0, 0, 2], "a": [1], "b": [ ]}`,
		"gzipped JSON": string(gzipped(`{"c": [2, 0], "a": [1], "b": null}`)),
		"npy":          string(npyFile("<f8", false, []float64{0, 1, 0, 0, 0, 0, 1, 0, 1}, 3, 3)),
		"table":        "p,q,r,label,id\n1,0,1,x,c\n0,1,0,x,a\n0,0,0,y,b\n",
		"bare table":   "c 1 0 1\na 0 1 0\nb 0 0 0\n",
		"bare matrix":  "0,1,0\n0,0,0\n1,0,1\n",
	} {
		o := withTables(t, Options{Features: writeFile(t, "features", content)}, "id,own,label\na,1,x\nb,1,y\nc,0,x\n", "a,b\n")
		o.LabelColumn = "label"
		g, _ := load(t, o)
		require.Equal(t, []float32{1, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 1}, g.Features.ToDense().Values, name)
		o.Encoding = g.Encoding
		again, _ := load(t, o)
		require.Equal(t, g.Features, again.Features, name)
	}
	for content, want := range map[string]string{
		`{"a": [1], "z": [2]}`: `"z" is not a node`,
		`{"a": [null, 3]}`:     "feature indices",
		`{"a": [0.5]}`:         "feature indices",
		`{"a": [0, 1, 1, 0]}`:  "lists of values",
		`{"a": [2000000000]}`:  "limits",
		`{"a": [3]`:            "not whole JSON",
		"id,p\na,1\nz,2\n":     `line 3: column "id": "z" is not a node`,
		string(ints(1, 2, 3)):  "a row for each node",
	} {
		requireRefusal(t, withTables(t, Options{Features: writeFile(t, "features", content)}, "id,label\na,x\nb,y\n", "a,b\n"), want)
	}
}

func TestParquetGivesWhatCSVDoes(t *testing.T) {
	type row struct {
		ID     uint64    `parquet:"id"`
		Score  *float64  `parquet:"score,optional"`
		Price  int64     `parquet:"price,decimal(2:18)"`
		Born   int32     `parquet:"born,date"`
		Seen   time.Time `parquet:"seen,timestamp(microsecond)"`
		Active bool      `parquet:"active"`
		Vector []float32 `parquet:"vector,list"`
		Label  string    `parquet:"label,dict"`
	}
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, []row{
		{1 << 63, new(0.5), 1250, 1, time.Unix(3600, 0), true, []float32{1, 0.25}, "a"},
		{7, nil, -75, 31, time.Unix(90000, 0), false, []float32{-3, 0}, "b"},
		{8, new(2.0), 300, 59, time.Unix(0, 0), false, nil, "a"},
	}))
	text := `id,score,price,born,seen,active,vector,label
9223372036854775808,0.5,12.5,1970-01-02,1970-01-01 01:00,yes,"[1, 0.25]",a
7,,-0.75,1970-02-01,1970-01-02 01:00,no,[-3 0],b
8,2,3,1970-03-01,1970-01-01,no,,a
`
	want, _ := load(t, withTables(t, Options{}, text, "7,8\n"))
	got, _ := load(t, withTables(t, Options{}, file.String(), "7,8\n"))
	require.Equal(t, want.Encoding, got.Encoding)
	require.Equal(t, want.Hash(), got.Hash())
	requireRefusal(t, withTables(t, Options{}, file.String()[:file.Len()/2], "7,8\n"), "nodes.csv", "Parquet")
}

func TestEdgesAloneServeTasksWithoutLabels(t *testing.T) {
	g, _ := load(t, Options{Edges: writeFile(t, "edges.csv", cleanEdges), LabelsOptional: true})
	require.Equal(t, []string{"900", "7", "42", "007", "9007199254740993", "Ann Lee"}, g.IDs)
	require.Empty(t, g.Classes)
}

func TestAnyIDsSurviveAnyDelimiter(t *testing.T) {
	id := rapid.OneOf(rapid.StringMatching(`[0-9]{1,21}`), rapid.StringMatching(`[a-cé=0]([a-c0 ,;|"'#\n\t]{0,6}[a-c"])?`))
	rapid.Check(t, func(r *rapid.T) {
		ids := rapid.SliceOfNDistinct(id, 2, 30, rapid.ID).Draw(r, "ids")
		delimiter := rapid.SampledFrom([]rune(",;\t|")).Draw(r, "delimiter")
		write := func(rows [][]string) string {
			var text strings.Builder
			writer := csv.NewWriter(&text)
			writer.Comma = delimiter
			require.NoError(r, writer.WriteAll(rows))
			return text.String()
		}
		nodes, edges := [][]string{{"id", "label"}}, [][]string{{"source", "target"}}
		var want []string
		for i, id := range ids {
			if nodes = append(nodes, []string{id, fmt.Sprint(i % 2)}); i > 0 {
				edges, want = append(edges, []string{id, ids[i-1]}), append(want, id+">"+ids[i-1])
			}
		}
		g, err := Load(t.Context(), withTables(t, Options{Directed: true}, write(nodes), write(edges)))
		require.NoError(r, err)
		require.Equal(r, ids, g.IDs)
		require.Equal(r, slices.Sorted(slices.Values(want)), edgeNames(g))
	})
}

func TestExcelsWesternEncodingIsNamedAndThenRead(t *testing.T) {
	nodes, edges := "id;prix €;label\nZoë;1,5;é\nAl;2,5;œ\n", "source;target\nZoë;Al\n"
	want, _ := load(t, withTables(t, Options{}, nodes, edges))
	western := func(text string) string {
		encoded, err := charmap.Windows1252.NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	requireRefusal(t, withTables(t, Options{}, nodes, western(edges)), "edges.csv line 2", `"Zoë"`, "--text-encoding windows-1252")
	for name, edges := range map[string]string{"windows-1252": western(edges), "CP1252": "\ufeff" + edges} {
		got, _ := load(t, withTables(t, Options{TextEncoding: name}, western(nodes), edges))
		require.Equal(t, want.Hash(), got.Hash())
	}
	requireRefusal(t, withTables(t, Options{TextEncoding: "ansi"}, nodes, edges), `--text-encoding "ansi"`)
}

func TestIDsThatOnlyLookAlikeAreExplained(t *testing.T) {
	const nodes = "id,label\nZo\u00eb,a\n007,b\nal,a\n"
	for id, want := range map[string]string{
		"Zoe\u0308": `"Zoe\u0308" and the node "Zo\u00eb" differ only in Unicode normalisation`,
		"AL":        "letter case",
		"7.0":       `the node "007" differ only in leading zeros`,
	} {
		edges := "source,target\nal," + id + "\n"
		requireRefusal(t, withTables(t, Options{}, nodes, edges), want)
		requireRefusal(t, withTables(t, Options{}, nodes, edges+"al,007\n"), want)
		requireRefusal(t, withTables(t, Options{DropDangling: true}, nodes, edges+"al,007\n"), want)
		_, notes := load(t, withTables(t, Options{DropDangling: true, EdgesAsGiven: true}, nodes, edges+"al,007\n"))
		require.Contains(t, notes, "left out 1 edges")
		requireRefusal(t, withTables(t, Options{Features: writeFile(t, "f.csv", "id,x\n"+id+",1\n")}, nodes, "al,007\n"), want)
	}
	g, notes := load(t, withTables(t, Options{}, nodes+"Zoe\u0308,\u00e9\n=A1,e\u0301\n", "al,007\n"))
	require.Contains(t, notes, "taken as two ids")
	require.Len(t, g.Classes, 3, "the two spellings of a class are one")
	require.Contains(t, notes, `would run the ids "=A1"`)
}
