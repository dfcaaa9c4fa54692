package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func TestAModelOnNewData(t *testing.T) {
	people := shopperTable{count: 1200, label: "rich"}
	data := people.write(t)
	r := train(t, tableFlags(data), onShoppers)
	answer := func(table predict.Table, data dataset.Options) (out, notes string, err error) {
		var stdout, stderr strings.Builder
		table.Model, table.Data = r.Model(runfolder.Student), data
		err = table.Write(t.Context(), &stdout, &stderr)
		return stdout.String(), stderr.String(), err
	}
	with := func(name string, change func(value float64) string) dataset.Options {
		changed := people
		changed.cell = func(column string, _ int, value float64) string {
			if column == name {
				return change(value)
			}
			return usualCell(column, value)
		}
		return changed.write(t)
	}
	scaled := func(name string, factor, shift float64) dataset.Options {
		return with(name, func(value float64) string { return usualCell(name, value*factor+shift) })
	}
	emptied := func(name string) dataset.Options { return with(name, func(float64) string { return "" }) }

	t.Run("a broken column stops it", func(t *testing.T) {
		lonely := data
		lonely.Edges = string(write(t, "few.csv", "source,target\ns1,s2\ns3,s4\n"))
		for cause, broken := range map[string]dataset.Options{
			`column "income" is empty or 0 in 100% of the rows`: emptied("income"),
			`column "flag" is empty or 0`:                       emptied("flag"),
			`column "joined" is empty`:                          emptied("joined"),
			`column "income" lies between 1.`:                   scaled("income", 0.001, 0),
			`column "age" lies between 2`:                       scaled("age", 12, 0),
			`column "age" lies between -`:                       scaled("age", -1, 0),
			`column "joined" lies between 1970-`:                scaled("joined", 0.001, 0),
			`column "town" is empty or of a new category`:       with("town", func(value float64) string { return fmt.Sprint("T", value) }),
			"the number of neighbours is 0":                     lonely,
			"the number of neighbours lies between":             shopperTable{count: 1200, label: "rich", friends: 40}.write(t),
		} {
			_, _, err := answer(predict.Table{}, broken)
			require.ErrorContains(t, err, cause)
			require.ErrorContains(t, err, "--allow-drift")
			require.True(t, fault.IsInput(err))
			out, notes, err := answer(predict.Table{Source: predict.Source{AllowDrift: true}}, broken)
			require.NoError(t, err)
			require.Contains(t, notes, cause)
			require.Len(t, parseCSV(t, out), 1201)
		}
	})
	t.Run("ordinary change does not", func(t *testing.T) {
		for _, ordinary := range []dataset.Options{
			scaled("joined", 1, 3650), scaled("income", 1.5, 0), scaled("age", 1, 10), with("town", func(float64) string { return "coast" }),
			shopperTable{count: 12, label: "rich"}.write(t), shopperTable{count: 5000, label: "rich", friends: 4}.write(t),
		} {
			_, notes, err := answer(predict.Table{}, ordinary)
			require.NoError(t, err)
			require.NotContains(t, notes, "warning")
		}
	})
	t.Run("labels are scored", func(t *testing.T) {
		right := 0
		for _, row := range r.predictions() {
			if row.Student == row.Label {
				right++
			}
		}
		_, notes, err := answer(predict.Table{}, data)
		require.NoError(t, err)
		require.Regexp(t, fmt.Sprintf(`on 1200 labelled nodes.*: accuracy %.1f%%, .*ROC AUC \d`, float64(right)/12), notes)
	})
	t.Run("probabilities go to Parquet", func(t *testing.T) {
		type row struct {
			Node       string  `parquet:"node,optional"`
			Prediction bool    `parquet:"prediction,optional"`
			Confidence float64 `parquet:"confidence,optional"`
			No         float64 `parquet:"p_false,optional"`
			Yes        float64 `parquet:"p_true,optional"`
		}
		path := filepath.Join(t.TempDir(), "answers.parquet")
		_, _, err := answer(predict.Table{Out: path, Probabilities: true}, data)
		require.NoError(t, err)
		rows, err := parquet.ReadFile[row](path)
		require.NoError(t, err)
		require.Len(t, rows, 1200)
		for i, want := range r.predictions() {
			require.Equal(t, []string{want.Node, want.Student}, []string{rows[i].Node, strconv.FormatBool(rows[i].Prediction)})
			require.InDelta(t, 1, rows[i].No+rows[i].Yes, 1e-5)
			require.Equal(t, rows[i].Confidence, map[bool]float64{false: rows[i].No, true: rows[i].Yes}[rows[i].Prediction])
		}
		command(t, "export --format parquet", r, "--out", runfolder.Folder(path)).ends(fault.Done)
		require.NoError(t, parquet.WriteFile(path, rows))
		command(t, "export --format parquet", r, "--out", runfolder.Folder(path)).ends(fault.BadInput).says("is left as it is")
	})
}

// A model of half of a real table must take the whole, and notice each of its amounts in another unit.
func TestDriftOnRealColumns(t *testing.T) {
	county := filepath.Join(os.Getenv("KERF_DATA_DIR"), "county")
	options := dataset.Options{Nodes: filepath.Join(county, "counties.csv.gz"), Edges: filepath.Join(county, "edges.csv.gz"), LabelColumn: "gop_margin", Notes: io.Discard}
	if _, err := os.Stat(options.Nodes); err != nil {
		t.Skip("KERF_DATA_DIR has no county/")
	}
	g, err := dataset.Load(t.Context(), options)
	require.NoError(t, err)
	for node := range g.Nodes() / 2 { // the states are in order, so this half is other places
		g.Splits[node] = dataset.Test
	}
	profile := g.Profile()
	require.Empty(t, profile.Drift(g, g.Encoding))
	checked := 0
	for _, origin := range g.Encoding.Origins(g.Features.Cols) {
		if c := origin.Column; c.Kind == dataset.KindNumber && !c.Log {
			thousandths := *g
			thousandths.Features = g.Features.Pick(graph.Span(0, g.Features.Cols)) // a dense copy
			for node := range g.Nodes() {
				_, values := thousandths.Features.Row(node)
				values[origin.First] = float32((c.Amount(values[origin.First])/1000 - c.Mean) / c.Deviation)
			}
			require.Len(t, profile.Drift(&thousandths, g.Encoding), 1, c.Name)
			checked++
		}
	}
	require.Greater(t, checked, 3)
}
