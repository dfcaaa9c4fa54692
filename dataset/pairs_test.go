package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// pairsWith loads 60 pairs, each with the cells that rest gives it.
func pairsWith(t *testing.T, o Options, header string, rest func(row int) string) (*Graph, error) {
	text := header + "\n"
	for row := range 60 {
		text += fmt.Sprintf("%d,%d,%s\n", 11-row%12, (row/12+row*7)%12, rest(row))
	}
	o.Edges, o.Pairs, o.LabelsOptional = filepath.Join(t.TempDir(), "pairs.csv"), true, true
	require.NoError(t, os.WriteFile(o.Edges, []byte(text), 0o666))
	return Load(t.Context(), o)
}

func TestThePairsSplitAndTimeAreFound(t *testing.T) {
	stamp := func(row int) string { return fmt.Sprint(1_600_000_000 + 3600*row) }
	date := func(row int) string { return fmt.Sprintf("2024-03-%02d", 1+row/2) }
	fold := func(row int) string { return []string{"train", "train", "test"}[row%3] }
	both := func(a, b func(int) string) func(int) string {
		return func(row int) string { return a(row) + "," + b(row) }
	}
	for _, c := range []struct {
		columns     string
		cells       func(int) string
		options     Options
		split, time bool
		refusal     string
	}{
		{columns: "timestamp", cells: stamp, time: true},
		{columns: "bought", cells: date, time: true},
		{columns: "timestamp", cells: stamp, options: Options{TimeColumn: "none"}},
		{columns: "year", cells: func(row int) string { return fmt.Sprint(1990 + row%7) }},
		{columns: "watch_time", cells: func(row int) string { return fmt.Sprint(30 + row*row%97) }},
		{columns: "fold,timestamp", cells: both(fold, stamp), split: true},
		{columns: "fold,n", cells: both(fold, stamp), options: Options{SplitColumn: "fold", TimeColumn: "n"}, split: true, time: true},
		{columns: "ordered,shipped", cells: both(date, date), refusal: "Name it with --time-column"},
		{columns: "split", cells: stamp, refusal: "line 2"},
		{columns: "n", cells: stamp, options: Options{SplitColumn: "fold"}, refusal: "no such column"},
		{columns: "time", cells: func(row int) string { return stamp(row)[:10*min(row, 1)] }, refusal: "missing time"},
	} {
		g, err := pairsWith(t, c.options, "user_id,item_id,"+c.columns, c.cells)
		if c.refusal != "" {
			require.ErrorContains(t, err, c.refusal)
			continue
		}
		require.NoError(t, err, c.columns)
		require.Equal(t, []bool{c.split, c.time}, []bool{g.Pairs.Splits != nil, g.Pairs.Times != nil}, c.columns)
		require.Nil(t, g.Times, "the nodes have none")
		require.Equal(t, []string{"user_id:0", "user_id:11"}, []string{g.ID(0), g.ID(11)}, "in the order of the ids")
	}
}

func TestPeopleGetTheLists(t *testing.T) {
	for header, want := range map[string][]string{
		"item_id,user_id,n":                 {"user_id", "item_id"},
		"order_id,customer_id,product_id":   {"customer_id", "product_id"},
		"InvoiceNo,StockCode,CustomerID":    {"CustomerID", "StockCode"},
		"playlist_id,track_id,user_id":      {"playlist_id", "track_id"},
		"order_id,product_id,customer_city": {"order_id", "product_id"},
	} {
		g, err := pairsWith(t, Options{}, header, func(row int) string { return fmt.Sprint("x", row%11) })
		require.NoError(t, err, header)
		require.Equal(t, want, []string{g.Sets[0].Name, g.Sets[1].Name})
	}
	g, err := pairsWith(t, Options{SourceColumn: "item_id"}, "item_id,user_id,n", func(int) string { return "1" })
	require.NoError(t, err)
	require.Equal(t, "item_id", g.Sets[0].Name)
}

func TestRatingsAreOfTwoKindsUnderAnyHeader(t *testing.T) {
	for _, header := range []string{"", "source,target,rating,timestamp\n"} {
		text := header
		for row := range 600 {
			text += fmt.Sprintf("%d,%d,%d,%d\n", 1+row%59, 1+row%31, 1+row*row%5, 880_000_000+row*7919%600*3600)
		}
		g, _ := load(t, Options{Edges: writeFile(t, "ratings.csv", text), Pairs: true, LabelsOptional: true})
		require.Equal(t, 59+31, g.Nodes(), header)
		require.NotNil(t, g.Pairs.Times)
	}
}

func TestAForgottenTableOfNodesIsNamed(t *testing.T) {
	items, one := "item_id,genre\n", func(int) string { return "1" }
	for item := range 12 {
		items += fmt.Sprintf("%d,genre %d\n", item, item%3)
	}
	g, err := pairsWith(t, Options{Nodes: writeFile(t, "items.csv", items)}, "user_id,item_id,n", one)
	require.NoError(t, err)
	_, err = pairsWith(t, Options{Encoding: g.Encoding}, "user_id,item_id,n", one)
	require.ErrorContains(t, err, `"genre"; pass their table with --nodes`)
}
