package dataset

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/dataset/internal/graphfile"
)

// graphFixture returns the path of a file in testdata/graphs, where write.py makes most of them.
func graphFixture(name string) string { return filepath.Join("testdata", "graphs", name) }

func fixtureText(t testing.TB, name string) string {
	text, err := os.ReadFile(graphFixture(name))
	require.NoError(t, err)
	return string(text)
}

func featureNames(g *Graph) (names []string) {
	for _, column := range g.Encoding.Columns {
		names = append(names, column.Name)
	}
	return names
}

func TestGraphFilesGiveTheGraphOfTheirTables(t *testing.T) {
	for _, o := range []Options{
		{LabelColumn: "team", SplitColumn: "fold", WeightColumn: "weight", IgnoreColumns: []string{"member"}, Directed: true},
		{LabelColumn: "team", TimeColumn: "joined", EdgeTimeColumn: "none", IgnoreColumns: []string{"member", "fold"}},
	} {
		tables := o
		tables.Nodes, tables.Edges = graphFixture("nodes.csv"), graphFixture("edges.csv")
		want, _ := load(t, tables)
		for _, name := range []string{"networkx.graphml", "networkx.gexf", "networkx.gml", "igraph.graphml", "igraph.gml"} {
			for _, o.Dataset = range []string{graphFixture(name), writeFile(t, "g.gz", gzipped(fixtureText(t, name)))} {
				got, _ := load(t, o)
				require.Equal(t, want.IDs, got.IDs, name)
				require.Equal(t, content(want), content(got), name)
				require.Equal(t, want.Warnings == nil, got.Warnings == nil, name)

				// A model that was trained on the tables reads the file alike.
				predicted, _ := load(t, Options{Dataset: o.Dataset, Encoding: want.Encoding})
				require.Equal(t, want.IDs, predicted.IDs, name)
				require.Equal(t, want.Features, predicted.Features, name)
			}
		}
	}
}

func TestFilesOfDrawingPrograms(t *testing.T) {
	for _, name := range []string{"gephi.gexf", "gephi.graphml", "gephi.gml", "yed.graphml"} {
		g, notes := load(t, Options{Dataset: graphFixture(name), LabelColumn: "team", WeightColumn: "weight", Directed: true})
		require.Equal(t, []string{"p>q", "q>r", "r>q"}, edgeNames(g), name)
		require.ElementsMatch(t, []float32{3, 1, 1}, g.Adjacency.Weights, name)
		for node, id := range g.IDs {
			require.Equal(t, map[string]string{"p": "a", "q": "b", "r": "a"}[id], g.Classes[g.Labels[node]], name)
		}
		require.Contains(t, notes, "drawing", name)
		require.NotSubset(t, featureNames(g), []string{"r"}, name)
		require.NotSubset(t, featureNames(g), []string{"x"}, name)
	}
}

func TestAnAttributeThatChangesOverTimeIsNoColumn(t *testing.T) {
	g, notes := load(t, Options{Dataset: graphFixture("gephi.gexf"), LabelColumn: "team"})
	require.Contains(t, strings.Join(g.Warnings, "\n"), `"rank" changes over time`)
	require.Contains(t, notes, "unless you pass --directed")
	require.Equal(t, []string{"start"}, featureNames(g))
	requireRefusal(t, Options{Dataset: graphFixture("gephi.gexf"), LabelColumn: "rank"}, `"rank" changes over time`)
}

func gmlFile(t testing.TB, members string) Options {
	return Options{Dataset: writeFile(t, "g.gml", "graph [\n"+members+"\n]\n"), LabelsOptional: true}
}

func TestGMLNamesItsNodesByLabelIfThatCan(t *testing.T) {
	o := gmlFile(t, `node [id 0 label "1"] node [id 1 label "0"] node [id 2 label "R&D &copy=1 &euml;"] edge [source 0 target 2]`)
	g, _ := load(t, o)
	require.Equal(t, []string{"1>R&D &copy=1 ë", "R&D &copy=1 ë>1"}, edgeNames(g))
	require.True(t, g.Encoding.Featureless())

	o.IDColumn = "id"
	g, _ = load(t, o)
	require.Equal(t, []string{"0>2", "2>0"}, edgeNames(g))
	predicted, _ := load(t, Options{Dataset: o.Dataset, Encoding: g.Encoding})
	require.Equal(t, g.IDs, predicted.IDs)

	g, _ = load(t, gmlFile(t, `node [id 5 label "a"] node [id 6 label "b"] node [id 7 label "a"] edge [source 5 target 6]`))
	require.Equal(t, []string{"5", "6", "7"}, g.IDs)
	require.Equal(t, []string{"a", "b"}, g.Classes)
}

func TestGMLListsAndRecords(t *testing.T) {
	g, _ := load(t, gmlFile(t, `node [id 0 v 1.5 home [size 1] v 2 one "_networkx_list_start" one 7]
		node [id 1 v 3 v 4.E0 home [size 0] one "_networkx_list_start" one 8] edge [source 0 target 1]`))
	require.Equal(t, []string{"v", "home.size", "one"}, featureNames(g))
	require.Equal(t, KindList, g.Encoding.Columns[0].Kind)
	require.Equal(t, 4, g.Features.Cols)
}

func graphMLOf(encoding, members string) string {
	return fmt.Sprintf("<?xml version=\"1.0\" encoding=%q?>\n<graphml>\n<graph>\n%s\n</graph></graphml>\n", encoding, members)
}

func TestXMLIsInTheEncodingThatItDeclares(t *testing.T) {
	const members = `<node id="Zoë"/><node id="b"/><edge source="Zoë" target="b"/>`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(graphMLOf("UTF-16", members))
	require.NoError(t, err)
	for _, text := range []string{wide, "\ufeff" + graphMLOf("utf-8", members), graphMLOf("ISO-8859-1", strings.ReplaceAll(members, "ë", "\xeb"))} {
		g, _ := load(t, Options{Dataset: writeFile(t, "g.xml", text), LabelsOptional: true})
		require.Equal(t, []string{"Zoë", "b"}, g.IDs)
	}
}

func TestGraphMLWithDeclarationsAndNestedValues(t *testing.T) {
	const text = `<?xml version="1.0"?><!DOCTYPE graphml [<!ATTLIST node tag CDATA #IMPLIED>]>
		<graphml><graph><node id="a"><data key="size"><cm>3</cm></data></node><node id="b"/>
		<edge source="a" target="b"/></graph></graphml>`
	g, _ := load(t, Options{Dataset: writeFile(t, "g", text), LabelsOptional: true})
	require.Equal(t, []string{"a>b", "b>a"}, edgeNames(g))
	require.Contains(t, strings.Join(g.Warnings, ""), `"size" holds XML elements`)
}

func TestBadGraphFilesAreRefusedWithTheirLine(t *testing.T) {
	const two = "<node id=\"a\"/>\n<node id=\"b\"/>\n"
	var manyKeys, sparse strings.Builder
	for i := range graphfile.MaxAttributes + 1 {
		fmt.Fprintf(&manyKeys, "k%d 1 ", i)
		fmt.Fprintf(&sparse, `<node id="%d"/>`, i)
	}
	longDefault := `<graphml><key id="k"><default>` + strings.Repeat("x", 1<<17) + "</default></key><graph>" + sparse.String() + "</graph></graphml>"
	for want, text := range map[string]string{
		`g line 6: target "c"`:                    graphMLOf("utf-8", two+`<edge source="a" target="c"/>`+"\n"+`<edge source="a" target="b"/>`),
		`g line 6: column "id": "a" repeats`:      graphMLOf("utf-8", two+`<node id="a"/>`),
		"g line 6: a hyperedge":                   graphMLOf("utf-8", two+"<hyperedge/>"),
		"g line 6: a locator":                     graphMLOf("utf-8", two+`<locator href="more.graphml"/>`),
		"g line 6: a second graph":                graphMLOf("utf-8", two+"</graph><graph>"),
		"g line 5: the XML is damaged":            graphMLOf("utf-8", two)[:80],
		"g line 4: it is nested deeper":           graphMLOf("utf-8", strings.Repeat("<node><graph>", 60)),
		"g has no nodes":                          graphMLOf("utf-8", ""),
		"more than the limit of 1024":             longDefault,
		"g line 2: the file ends inside a list":   "graph [ node [ id 0 ]\nnode [ id 1",
		"g line 2: a quote is not closed":         "graph [\nnode [ id 0 label \"a ] ]\n",
		"g line 1: it is nested deeper":           "graph [ " + strings.Repeat("a [ ", 200),
		"one more attribute than the limit":       "graph [ node [ " + manyKeys.String() + "] ]",
		"--text-encoding":                         "graph [ node [ id 0 label \"Zo\xeb\" ] ]",
		`g line 2: the id "0" is an earlier node`: "graph [ node [ id 0 label \"a\" ]\nnode [ id 0 label \"b\" ] ]",
		`g line 2: target "file id 7"`:            "graph [ node [ id 0 label \"a\" ] node [ id 1 label \"7\" ]\nedge [ source 0 target 7 ] edge [ source 0 target 1 ] ]",
	} {
		requireRefusal(t, Options{Dataset: writeFile(t, "g", text), LabelsOptional: true}, want)
	}
	whole := gzipped(fixtureText(t, "networkx.graphml"))
	requireRefusal(t, Options{Dataset: writeFile(t, "g.graphml.gz", whole[:len(whole)-4])}, "cut short")

	huge := writeFile(t, "g.gml", "graph [ node [ id 0 ] ]")
	require.NoError(t, os.Truncate(huge, graphfile.MaxBytes+1))
	requireRefusal(t, Options{Dataset: huge}, "at most 4 GiB")
}

func TestAnyIDsSurviveEachFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "g")
	rapid.Check(t, func(r *rapid.T) {
		ids := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z][a-z&<>"'\[\]#;ë語 ]{0,5}[a-z;]`), 2, 6, rapid.ID).Draw(r, "ids")
		var nodes, edges, gml strings.Builder
		var want, escaped []string
		for i, id := range ids {
			var text strings.Builder
			require.NoError(r, xml.EscapeText(&text, []byte(id)))
			escaped = append(escaped, text.String())
			fmt.Fprintf(&nodes, `<node id="%s"/>`, escaped[i])
			fmt.Fprintf(&gml, `node [ id %d label "%s" ] `, i, escaped[i])
			if i > 0 {
				other := rapid.IntRange(0, i-1).Draw(r, "neighbour")
				want = append(want, id+">"+ids[other], ids[other]+">"+id)
				fmt.Fprintf(&edges, `<edge source="%s" target="%s"/>`, escaped[i], escaped[other])
				fmt.Fprintf(&gml, "edge [ source %d target %d ] ", i, other)
			}
		}
		slices.Sort(want)
		for _, text := range []string{
			graphMLOf("utf-8", edges.String()+nodes.String()), "graph [ " + gml.String() + "]",
			"<gexf><graph><nodes>" + nodes.String() + "</nodes><edges>" + edges.String() + "</edges></graph></gexf>",
		} {
			require.NoError(r, os.WriteFile(path, []byte(text), 0o600))
			g, err := Load(t.Context(), Options{Dataset: path, LabelsOptional: true})
			require.NoError(r, err)
			require.Equal(r, ids, g.IDs)
			require.Equal(r, want, edgeNames(g))
		}
	})
}

func TestDamagedGraphFilesLoadOrAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := filepath.Join(t.TempDir(), "g")
	for _, name := range []string{"yed.graphml", "gephi.gexf", "networkx.gml", "general.mtx"} {
		for range 100 {
			text := fixtureText(t, name)
			// A stretch is cut out, or comes twice.
			from, to := random.IntN(len(text)), random.IntN(len(text))
			require.NoError(t, os.WriteFile(path, []byte(text[:from]+text[to:]), 0o600))
			loadsOrRefuses(t, Options{Dataset: path, LabelsOptional: true})
		}
	}
}

func FuzzGraphFiles(f *testing.F) {
	names, err := filepath.Glob(graphFixture("*.[gm]*"))
	require.NoError(f, err)
	for _, name := range names {
		f.Add(fixtureText(f, filepath.Base(name)), false)
	}
	f.Fuzz(func(t *testing.T, text string, directed bool) {
		loadsOrRefuses(t, Options{Dataset: writeFile(t, "g", text), LabelsOptional: true, Directed: directed})
	})
}
