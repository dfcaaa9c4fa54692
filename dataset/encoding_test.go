package dataset

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const customers = `id,age,city,active,joined,split,label
a,20,Paris,true,13/01/2024,train,x
b,40,Lyon,false,15/01/2024,train,y
c,,Paris,,,val,x
d,1000,Nice,true,01/02/2024,test,y
`

// stored returns the encoding as a model file would give it back.
func stored(t *testing.T, e *Encoding) *Encoding {
	text, err := json.Marshal(e)
	require.NoError(t, err)
	back := new(Encoding)
	require.NoError(t, json.Unmarshal(text, back))
	return back
}

func TestColumnsAreFittedWithoutTheTestNodes(t *testing.T) {
	g, _ := load(t, withTables(t, Options{}, customers, "a,b\n"))
	// age and missing; Lyon, Paris; false, true; joined and missing
	require.Equal(t, []float32{
		-1, 0, 0, 1, 0, 1, -1, 0,
		1, 0, 1, 0, 1, 0, 1, 0,
		0, 1, 0, 1, 0, 0, 0, 1,
		97, 0, 0, 0, 0, 1, 18, 0,
	}, g.Features.ToDense().Values)
	require.True(t, g.Summary().Encoded)
}

func TestNewTablesAndSingleNodesAreEncodedAsInTraining(t *testing.T) {
	g, _ := load(t, withTables(t, Options{}, customers, "a,b\n"))
	o := Options{Encoding: stored(t, g.Encoding)}
	fresh, notes := load(t, withTables(t, o, "Joined;extra;CITY;id;active;age\n01/02/2024;5;Rome;new;1;1000,0\n", ""))
	require.Equal(t, []string{"new"}, fresh.IDs)
	require.Equal(t, denseRow(g, 3), denseRow(fresh, 0))
	require.Contains(t, notes, `"city" has 1 values that training did not see`)
	requireRefusal(t, withTables(t, o, "id,age,label\nnew,3,x\n", ""), `lacks columns`, `"city", "active", "joined"`)
	requireRefusal(t, withTables(t, o, strings.Replace(customers, "40", "old", 1), ""), "line 3", `"old" is not a number`)

	values := map[string]any{"age": 40.0, "City": "Lyon", "active": false, "joined": "2024-01-15", "label": "x"}
	row, err := o.Encoding.EncodeNode("", values)
	require.NoError(t, err)
	require.Equal(t, denseRow(g, 1), row.Values)
	values["agee"] = 1
	_, err = o.Encoding.EncodeNode("", values)
	require.ErrorContains(t, err, `without a column "agee"`)
	_, err = o.Encoding.EncodeNode("", map[string]any{"age": nil})
	require.ErrorContains(t, err, `no column "city"`)

	o.Dataset = smallNPZ(t, nil).Dataset
	requireRefusal(t, o, "trained on the columns of a table")
	o.Encoding.Version++
	requireRefusal(t, o, "version 2")
}

func TestAModelOfAMatrixTakesATablesNumbersAsTheyAre(t *testing.T) {
	g, _ := load(t, withTables(t, Options{Predicting: true}, "id,p,name,q,y\na,10,Ann,3,0\nb,30,Bo,4,1\n", ""))
	require.Equal(t, []float32{10, 3, 30, 4}, g.Features.Values)
}

func TestRandomFeaturesDependOnTheIDAlone(t *testing.T) {
	g, _ := load(t, withTables(t, Options{}, "id,label\na,x\nb,y\nc,x\n", "a,b\nb,c\n"))
	changed, _ := load(t, withTables(t, Options{Encoding: stored(t, g.Encoding)}, "id\nnew one\nb\n", "new one,b\n"))
	require.Equal(t, denseRow(g, 1), denseRow(changed, 1))
	require.NotEqual(t, denseRow(g, 0), denseRow(changed, 0))
	row, err := g.Encoding.EncodeNode("c", nil)
	require.NoError(t, err)
	require.Equal(t, denseRow(g, 2), row.Values)
	// Stored models rely on these numbers.
	require.InDeltaSlice(t, []float32{1.3765544, -0.4899085}, denseRow(g, 0)[:2], 1e-6)
}

func TestEachColumnsFateIsPrinted(t *testing.T) {
	columns := []struct {
		name, fate string
		cell       func(i int) any
	}{
		{"Unnamed: 0", "left out: its values hardly repeat", func(i int) any { return i }},
		{"id", "the id", func(i int) any { return i }},
		{"email", "left out: its values hardly repeat", func(i int) any { return fmt.Sprint("u", i, "@example.com") }},
		{"accountId", "left out: its values hardly repeat", func(i int) any { return 5000 + 3*i }},
		{"store_id", "category with 7 values", func(i int) any { return i % 7 }},
		{"paid", "number, standardised", func(i int) any { return i % 7 }},
		{"amount", "number with a long tail", func(i int) any { return 1 << (i % 23) }},
		{"rare", "number, scaled; mostly zero", func(i int) any { return 5 * (i % 7 / 6) }},
		{"street", "category with more than 256 values, hashed", func(i int) any { return fmt.Sprint("s", i%401) }},
		{"country", "left out: training sees only one value", func(int) any { return "FR" }},
		{"blank", "left out: it is empty", func(int) any { return "" }},
		{"train_mask", "left out: it tells the split", func(i int) any { return i%5 < 3 }},
		{"refund", "number, standardised", func(i int) any { return i%2*100 + i%13 }},
		{"status", "category with 4 values", func(i int) any { return fmt.Sprint("s", i%4) }},
		{"label", "the class, one of 2", func(i int) any { return i % 2 }},
	}
	var nodes strings.Builder
	for i := -1; i < 2000; i++ {
		cells := make([]string, len(columns))
		for at, c := range columns {
			if cells[at] = c.name; i >= 0 {
				cells[at] = fmt.Sprint(c.cell(i))
			}
		}
		fmt.Fprintln(&nodes, strings.Join(cells, ","))
	}
	_, notes := load(t, withTables(t, Options{}, nodes.String(), "1,2\n"))
	for _, c := range columns {
		require.Regexp(t, fmt.Sprintf(`%q +%s`, c.name, c.fate), notes)
	}
	require.Contains(t, notes, `"refund" is a likely leak`)
	require.Contains(t, notes, `"status" is a likely leak`)
	require.Equal(t, 2, strings.Count(notes, "likely leak"))
}

func TestAmbiguousCellsAreRefused(t *testing.T) {
	requireRefusal(t, withTables(t, Options{}, "id,day,label\n1,01/02/2024,a\n2,03/04/2024,b\n", "1,2\n"), "line 2", "day or the month first")
	requireRefusal(t, withTables(t, Options{LabelColumn: "label"}, "id\tsum\tlabel\n1\t1,234\ta\n2\t5\tb\n", "1,2\n"), "line 2", "thousands mark")
}

func TestCategoriesAndColumnNamesMatchInEitherUnicodeForm(t *testing.T) {
	const nodes = "id,cité,label\n1,Orléans,a\n2,Orle\u0301ans,b\n3,Paris,a\n4,Paris,b\n"
	g, _ := load(t, withTables(t, Options{}, nodes, "1,2\n"))
	require.Equal(t, []string{"Orléans", "Paris"}, g.Encoding.Columns[0].Categories)
	decomposed, _ := load(t, withTables(t, Options{Encoding: g.Encoding}, strings.ReplaceAll(nodes, "é", "e\u0301"), ""))
	require.Equal(t, []float32{1, 0, 1, 0, 0, 1, 0, 1}, decomposed.Features.ToDense().Values)
}
