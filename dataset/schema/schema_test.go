package schema

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/dataset/internal/database"
)

const shop sketch = `
	customers 100 id=# age=count
	orders 300 id=# customer_id=>customers ordered_at=@ due_date=later total
	churn 200 customer_id=>customers date=@ left=label`

// withSchema gives the options a file with these lines below "tables:".
func withSchema(t *testing.T, o dataset.Options, lines ...string) dataset.Options {
	o.Schema = put(t, o, "schema.yaml", "tables:\n  "+strings.Join(lines, "\n  ")+"\n")
	return o
}

// setCell changes one column of some rows, which count from 0.
func setCell(t *testing.T, o dataset.Options, table string, column, first, end int, cell string) {
	edit(t, o, table, func(lines []string) []string {
		for row := first; row < end; row++ {
			cells := strings.Split(lines[row+1], ",")
			cells[column] = cell
			lines[row+1] = strings.Join(cells, ",")
		}
		return lines
	})
}

func TestTwoReadingsStopUntilTheFileChooses(t *testing.T) {
	for _, c := range []struct {
		tables           sketch
		question, choice string
		chosen           string
	}{
		{`buyers 100 id=# age=count fraud=label
		  sellers 100 id=# age=count
		  calls 300 buyer_id=>buyers source_id=>sellers`,
			`"source_id" may be a key to any of "buyers", "sellers"`,
			"calls: {foreign_keys: {buyer_id: buyers, source_id: sellers}}", "calls.source_id>sellers"},
		{`users 100 id=# gone=label
		  trips 300 user_id=>users alpha_date=@ beta_date=later`,
			`time may be any of "alpha_date", "beta_date"`, "trips: {time: alpha_date}", "trips.alpha_date@"},
	} {
		o := c.tables.write(t)
		requireRefusal(t, o, c.question, "--schema")

		var file strings.Builder
		require.NoError(t, Write(t.Context(), &file, o))
		require.Regexp(t, "# CHECK: .*"+c.question, file.String())

		db, _ := mustRead(t, withSchema(t, o, c.choice))
		require.Contains(t, rolesOf(db.Encoding.Database), c.chosen)
	}
}

func TestKeysToMissingRowsAreLeftOutWhenFew(t *testing.T) {
	o := shop.write(t)
	setCell(t, o, "orders", 1, 0, 10, "")
	setCell(t, o, "orders", 1, 10, 15, "NULL")
	setCell(t, o, "orders", 1, 15, 22, "999")
	setCell(t, o, "orders", 1, 22, 23, "7.0")
	db, notes := mustRead(t, o)
	require.Contains(t, notes, "a key to customers; 15 are empty; 7 name a missing row")
	orders, _ := tableOf(db, "orders")
	require.Equal(t, append(slices.Repeat([]int32{database.None}, 22), 6), orders.Keys[0].Rows[:23])

	setCell(t, o, "orders", 1, 15, 250, "999")
	requireRefusal(t, o, "orders.csv", `"999" is not`, "--drop-dangling")
	requireRefusal(t, withSchema(t, o, "orders: {foreign_keys: {customer_id: customers}}"), "orders.csv line 17", "235 such keys")
	o.DropDangling = true
	_, notes = mustRead(t, o)
	require.Contains(t, notes, "235 name a missing row")
}

func TestFaultyTablesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(o *dataset.Options){
		`customers.csv line 7: column "id": "5" repeats the key of line 6`: func(o *dataset.Options) { setCell(t, *o, "customers", 0, 5, 6, "5") },
		`orders.csv line 3: column "ordered_at": "soon"`:                   func(o *dataset.Options) { setCell(t, *o, "orders", 2, 1, 2, "soon") },
		`churn.csv line 3: column "date": "" is a missing time`:            func(o *dataset.Options) { setCell(t, *o, "churn", 1, 1, 2, "") },
		"some have none":             func(o *dataset.Options) { setCell(t, *o, "orders", 2, 1, 2, "2022-01-03 10:00:00+02:00") },
		"would both be the table":    func(o *dataset.Options) { put(t, *o, "Orders.tsv", "a\tb\n") },
		"has no such column":         func(o *dataset.Options) { o.Target = "churn.gone" },
		"write TABLE.COLUMN":         func(o *dataset.Options) { o.Target = "left" },
		"needs --target":             func(o *dataset.Options) { o.Target = "" },
		"either --tables, or":        func(o *dataset.Options) { o.Nodes = "customers.csv" },
		"no table has such a column": func(o *dataset.Options) { o.IgnoreColumns = []string{"orders.age"} },
		"more than the limit of 500": func(o *dataset.Options) {
			for table := range 500 {
				put(t, *o, fmt.Sprintf("t%d.csv", table), "")
			}
		},
	} {
		o := shop.write(t)
		spoil(&o)
		requireRefusal(t, o, want)
	}
}

func TestAFaultyFileIsRefusedWithItsLine(t *testing.T) {
	o := shop.write(t)
	for line, want := range map[string]string{
		"ordrs: {}":                                    `no table "ordrs"`,
		"orders: {tme: ordered_at}":                    `"tme" is unknown`,
		"orders: {time: at}":                           `no column "at"`,
		"orders: {key: customer_id}":                   "repeats the key",
		"orders: {key: [id, customer_id]}":             "key is one column",
		"orders: {foreign_keys: {customer_id: users}}": "implied: true",
		"orders: {skip: perhaps}":                      "true or false",
		"customers: {time_from: age}":                  "not among the table's foreign_keys",
	} {
		requireRefusal(t, withSchema(t, o, line), "schema.yaml line 2", want)
	}
}

func TestTheFileAndTheFlagsChooseTheFeatures(t *testing.T) {
	o := shop.write(t)
	db, notes := mustRead(t, o)
	require.Equal(t, []string{"total"}, featureNames(db, "orders"))
	require.Regexp(t, `"due_date" +left out: it is later than "ordered_at"`, notes)

	db, _ = mustRead(t, withSchema(t, o, "orders: {keep: [due_date], ignore: [total]}"))
	require.Equal(t, []string{"due_date"}, featureNames(db, "orders"))

	o.IgnoreColumns = []string{"orders.total", "age"}
	db, _ = mustRead(t, o)
	require.Empty(t, append(featureNames(db, "orders"), featureNames(db, "customers")...))
}

func TestWhatCouldLeakIsNamed(t *testing.T) {
	_, notes := mustRead(t, sketch(`
		customers 100 id=# total_spent left=code
		wishes 200 customer_id=>customers weight
		churn 200 customer_id=>customers date=@ left=label`).write(t))
	require.Contains(t, notes, `a running total or a later status in "customers" would leak`)
	require.Contains(t, notes, `rows that were added later to "wishes"`)
	require.Contains(t, notes, `named like a running total: "customers.total_spent"`)
	require.Regexp(t, `"left" +left out: it is named like the label`, notes)

	o := sketch(`
		customers 100 id=# signup=@ left=label
		orders 300 customer_id=>customers ordered_at=@`).write(t)
	setCell(t, o, "orders", 1, 0, 300, "2030-01-01 10:00:00")
	_, notes = mustRead(t, o)
	require.Contains(t, notes, `does not see most of its rows in "orders"`)
}

func TestAnotherTasksLabelsAreLeftOutOrNamed(t *testing.T) {
	o := shop.write(t)
	edit(t, o, "churn", func(lines []string) []string {
		others := strings.Join(lines[1:], "\n")
		put(t, o, "spend.csv", "customer_id,date,spends\n"+others)
		put(t, o, "visits.csv", "customer_id,date,visits,split\n"+strings.ReplaceAll(others+"\n", "\n", ",train\n")+"1,2024-01-01,0,test")
		return lines
	})
	db, notes := mustRead(t, o)
	require.Contains(t, notes, `"spends" may be the label of another task`)
	require.Equal(t, -1, db.Encoding.Database.Find("visits"))
}

func TestDatesThatASpreadsheetWroteAsNumbersDoNotLeak(t *testing.T) {
	o := sketch(`
		customers 100 id=# signup=@
		orders 300 customer_id=>customers order_date=@ shipped_date=later
		churn 200 customer_id=>customers date=@ left=label`).write(t)
	setCell(t, o, "orders", 2, 0, 300, "45300")
	db, _ := mustRead(t, o)
	require.Empty(t, featureNames(db, "orders"))

	setCell(t, o, "orders", 1, 0, 300, "45296")
	requireRefusal(t, o, `"order_date" is named like a time, but "45296" cannot be read as one`)
}

func TestADetailIsAsLateAsItsParent(t *testing.T) {
	db, _ := mustRead(t, (shop + "\nlines 400 order_id=>orders? quantity=count").write(t))
	orders, _ := tableOf(db, "orders")
	lines, _ := tableOf(db, "lines")
	require.Equal(t, orders.Times[lines.Keys[0].Rows[1]], lines.Times[1])
	require.Equal(t, database.Never, lines.Times[0], "without a parent it may be from any time")
}

func TestEveryFormatGivesTheSameDatabase(t *testing.T) {
	o := shop.write(t)
	want, _ := mustRead(t, o)
	take := func(table string) (content string) {
		edit(t, o, table, func(lines []string) []string {
			content = strings.Join(lines, "\n")
			return lines
		})
		require.NoError(t, os.Remove(filepath.Join(o.Tables, table+".csv")))
		return content
	}

	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, strings.ReplaceAll(take("churn"), ",", "\t"))
	require.NoError(t, w.Close())
	put(t, o, "churn.tsv.gz", zipped.String())

	type customer struct {
		ID  int64   `parquet:"id"`
		Age float64 `parquet:"age"`
	}
	var customers []customer
	for _, line := range strings.Split(take("customers"), "\n")[1:] {
		var c customer
		_, err := fmt.Sscanf(line, "%d,%f", &c.ID, &c.Age)
		require.NoError(t, err)
		customers = append(customers, c)
	}
	require.NoError(t, parquet.WriteFile(filepath.Join(o.Tables, "customers.parquet"), customers))

	orders := strings.Split(take("orders"), "\n")
	require.NoError(t, os.Mkdir(filepath.Join(o.Tables, "orders"), 0o777))
	put(t, o, "orders/part-0.csv", strings.Join(orders[:100], "\n"))
	put(t, o, "orders/part-1.csv", strings.Join(append(orders[:1], orders[100:]...), "\r\n"))

	got, _ := mustRead(t, o)
	require.Equal(t, want.Encoding, got.Encoding)
	require.Equal(t, want.Tables, got.Tables)
}

func TestPredictionFollowsTheModelsSchema(t *testing.T) {
	o := shop.write(t)
	trained, _ := mustRead(t, o)
	g, err := dataset.Load(t.Context(), o)
	require.NoError(t, err)
	o = dataset.Options{Tables: o.Tables, Encoding: g.Encoding}
	require.NoError(t, os.Remove(filepath.Join(o.Tables, "churn.csv")))
	requireRefusal(t, o, `reads a table "churn"`, "--target TABLE.left")

	put(t, o, "today.csv", "Date,Customer ID\n2024-05-01 12:00:00,7\n2024-05-01 12:00:00,9\n")
	o.Target = "today.left"
	db, _ := mustRead(t, o)
	require.Equal(t, []int32{6, 8}, db.Tables[db.Target].Keys[0].Rows)
	want, _ := tableOf(trained, "orders")
	got, _ := tableOf(db, "orders")
	require.Equal(t, want, got)

	edit(t, o, "orders", func(lines []string) []string {
		return append([]string{strings.Replace(lines[0], "total", "sum", 1)}, lines[1:]...)
	})
	requireRefusal(t, o, `orders.csv lacks columns that the model was trained on: "total"`)
}
