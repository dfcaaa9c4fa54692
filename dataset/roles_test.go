package dataset

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
)

func thirtyRows(header string, rest func(i int) any) string { return rows(30, header, rest) }

const oneEdge = "source,target\n0,1\n"

func TestColumnsBesideTheEndsOfEdgesAreNotTakenForThem(t *testing.T) {
	for _, edges := range []string{
		"id,sender,receiver\n3,1,2\n1,2,3\n",
		"payment_id,payer_id,payee_id,amount\n3,1,2,9\n1,2,3,9\n",
		"tx_id,from_account,to_account\n3,1,2\n1,2,3\n",
		"call_id,caller,callee\n3,1,2\n1,2,3\n",
		"user,friend,target\n1,2,1\n2,3,1\n",
		"id,parent,total\n1,2,1\n2,3,1\n",
		"user,to,kind\n1,2,1\n2,3,1\n",
	} {
		g, _ := load(t, withTables(t, Options{Directed: true}, "id,label\n1,a\n2,b\n3,a\n", edges))
		require.Equal(t, []string{"1>2", "2>3"}, edgeNames(g), edges)
	}
}

func TestEdgesThatAllMissPointAtTheColumns(t *testing.T) {
	requireRefusal(t, withTables(t, Options{}, "name,customer,label\nAnn,0,a\nBo,1,b\n", oneEdge), "--id-column")
}

func TestColumnsThatHoldNoClassesAreRefused(t *testing.T) {
	refuse := func(want string, class func(int) any) {
		requireRefusal(t, withTables(t, Options{LabelColumn: "y", LabelType: "class"}, thirtyRows("id,y", class), oneEdge), want)
	}
	refuse(`only the class "fraud"`, func(i int) any { return []string{"fraud", ""}[i%2] })
	refuse("25 different values in 30 rows", func(i int) any { return float64(i%25) + 0.5 })
	refuse("30 different values in 30 rows", func(i int) any { return 1000 + i })
}

func TestDoubtfulClassesAreNamed(t *testing.T) {
	_, notes := load(t, withTables(t, Options{}, "id,label,split\n0,0,train\n1,old,train\n2,new,test\n", oneEdge))
	require.Contains(t, notes, `only one node has the class "0"`)
	require.Contains(t, notes, `no training node has the class "new"`)
}

func TestSpellingsOfALabelAreMergedOrAskedAbout(t *testing.T) {
	with := func(o Options, labels ...string) Options {
		o.LabelColumn = "y"
		return withTables(t, o, thirtyRows("id,y", func(i int) any { return labels[i%len(labels)] }), oneEdge)
	}
	for _, c := range []struct{ messy, clean []string }{
		{[]string{"gold", "GOLD", "gold", "Silver", "Silver", "silver"}, []string{"gold", "gold", "gold", "Silver", "Silver", "Silver"}},
		{[]string{"yes", "yes", "Yes", "no", "no", "NO"}, []string{"yes", "yes", "yes", "no", "no", "no"}},
		{[]string{"gold", "b'gold'", "gold\u200b", "at risk", "at risk", "At_risk"}, []string{"gold", "gold", "gold", "at risk", "at risk", "at risk"}},
		{[]string{">50K", ">50K.", "<=50K"}, []string{">50K", ">50K", "<=50K"}},
		{[]string{"jazz|rock", "ROCK", "rock|Jazz|jazz"}, []string{"jazz|rock", "rock", "rock|jazz"}},
	} {
		got, notes := load(t, with(Options{}, c.messy...))
		want, _ := load(t, with(Options{}, c.clean...))
		require.Equal(t, []any{want.Classes, want.Labels, want.Targets}, []any{got.Classes, got.Labels, got.Targets})
		require.Contains(t, notes, "read as other spellings of a label")
	}
	g, _ := load(t, with(Options{Unlabelled: []string{"pending"}}, "gold", "silver", "pending", "Pending"))
	require.Equal(t, []string{"gold", "silver"}, g.Classes)

	g, _ = load(t, with(Options{}, "GOLD", "SILVER"))
	labels := slices.Clone(g.Labels)
	g.AdoptClasses([]string{"gold", "silver"}, Options{})
	require.Equal(t, labels, g.Labels, "a model reads them as its own")

	for _, labels := range [][]string{{"AA", "Aa", "aa"}, {"1", "01", "2"}, {"0", "1", "True"}} {
		requireRefusal(t, with(Options{}, labels...), "two spellings", "--label-type class")
	}
	g, _ = load(t, with(Options{LabelType: "class"}, "AA", "Aa", "aa"))
	require.Len(t, g.Classes, 3)
	requireRefusal(t, with(Options{}, "ml|db", "ML", "db|os", "os"), "two spellings", "--label-type tags")
}

func TestADataFramesIndexIsTheID(t *testing.T) {
	type row struct {
		Age      int    `parquet:"age"`
		Label    string `parquet:"label"`
		Customer string `parquet:"customer"`
	}
	for _, c := range []struct {
		index, edges string
		ids          []string
	}{
		{`"customer"`, "x,y", []string{"x", "y", "z"}},
		{`{"kind": "range", "name": "account", "start": 100, "stop": 106, "step": 2}`, "100,104", []string{"100", "102", "104"}},
		{`{"kind": "range", "name": null, "start": 0, "stop": 3, "step": 1}`, "31,45", []string{"31", "45", "28"}},
	} {
		var file bytes.Buffer
		require.NoError(t, parquet.Write(&file, []row{{31, "a", "x"}, {45, "b", "y"}, {28, "a", "z"}},
			parquet.KeyValueMetadata("pandas", `{"index_columns": [`+c.index+`]}`)))
		g, _ := load(t, withTables(t, Options{}, file.String(), "source,target\n"+c.edges+"\n"))
		require.Equal(t, c.ids, g.IDs)
	}
}

func TestMaskColumnsGiveTheSplit(t *testing.T) {
	const nodes = "id,x,train_mask,val_mask,test_mask,label\n0,.1,True,False,False,a\n1,.2,0,1,0,b\n2,.3,0,0,1,a\n3,.4,0,0,0,b\n4,.5,1,0,0,b\n"
	g, _ := load(t, withTables(t, Options{}, nodes, oneEdge))
	require.Equal(t, []Split{Train, Validation, Test, NoSplit, Train}, g.Splits)
	require.Equal(t, 1, g.Features.Cols)
	requireRefusal(t, withTables(t, Options{}, nodes+"5,.6,1,0,1,a\n", oneEdge), "line 7", "both train and test")
}

func TestAFrequentWordAmongAmountsIsStillAnError(t *testing.T) {
	nodes := thirtyRows("id,label,paid", func(i int) any { return fmt.Sprint(i%2, ",", []any{i, "unknown", "unknown"}[i%3]) })
	requireRefusal(t, withTables(t, Options{}, nodes, oneEdge), `line 3: column "paid": "unknown" is not a number`)
}

func TestCodesAndSerialNumbersAreNotAmounts(t *testing.T) {
	nodes := thirtyRows("id,label,CustomerNo,store_id,zip,room_number", func(i int) any {
		return fmt.Sprintf("%d,%d,%d.0,%s,%d", i%2, 5000+i, i%3, []string{"10115", "75001", "SW1A"}[i%3], i%4)
	})
	g, _ := load(t, withTables(t, Options{}, nodes, oneEdge))
	kinds := map[string]Kind{}
	for _, column := range g.Encoding.Columns {
		kinds[column.Name] = column.Kind
	}
	require.Equal(t, map[string]Kind{"store_id": KindCategory, "zip": KindCategory, "room_number": KindNumber}, kinds)
}

func TestOneClassIsNeverScored(t *testing.T) {
	o := smallNPZ(t, map[string][]byte{"y": ints(4, 4, -1)})
	requireRefusal(t, o, `g.npz has only the class "4"`)
	requireRefusal(t, smallNPZ(t, map[string][]byte{"y": ints(0, 0, 1), "train_idx": ints(0), "test_idx": ints(1)}), `its split has only the class "0"`)
	o.LabelsOptional = true
	g, notes := load(t, o)
	require.Zero(t, g.Summary().TrainNodes)
	require.Contains(t, notes, "the classes are not used")
}
