package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// keyedShop copies the example database, and gives the rows of its labels the keys q0, q1 and so on.
func keyedShop(t *testing.T) (folder string, churn []string) {
	folder = t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../../examples/shop")))
	path := filepath.Join(folder, "churn.csv")
	churn = strings.Fields(string(read(t, path)))
	churn[0] = "id," + churn[0]
	for row := range churn[1:] {
		churn[row+1] = "q" + strconv.Itoa(row) + "," + churn[row+1]
	}
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(churn, "\n")), 0o666))
	require.NoError(t, os.Rename(filepath.Join(folder, "reviews.csv"), filepath.Join(folder, "<reviews>.csv")))
	return folder, churn
}

func TestADatabaseFromItsTablesToItsAnswers(t *testing.T) {
	folder, churn := keyedShop(t)
	run := train(t, "--tables", runfolder.Folder(folder), "--target churn.churned --k 2 --tune 1 --baselines=false",
		"--hidden 16 --epochs 40 --student-epochs 5")
	require.Greater(t, run.summary().Teacher.TestAccuracy, 0.8, "the words of the reviews tell who leaves")
	require.True(t, strings.HasPrefix(string(read(t, string(run.path("predictions.csv")))), "row,node,part,"))
	source := predict.Source{Model: run.Model(runfolder.Student), Data: dataset.Options{Tables: folder}}
	all := predicted(t, source)

	t.Run("predict repeats the run", func(t *testing.T) {
		var withoutKeys [][]string
		for row, cells := range all {
			require.Equal(t, "q"+strconv.Itoa(row), cells[1])
			withoutKeys = append(withoutKeys, slices.Delete(slices.Clone(cells), 1, 2))
		}
		run.repeatedBy(withoutKeys, -1)

		var out strings.Builder
		require.NoError(t, predict.Table{Source: source, IDs: []string{"q7"}}.Write(t.Context(), &out, io.Discard))
		require.Contains(t, out.String(), "row,node,prediction,confidence,score\n7,q7,"+all[7][2])
		err := predict.Table{Source: predict.Source{Model: source.Model}}.Write(t.Context(), io.Discard, io.Discard)
		require.ErrorContains(t, err, "pass them with --tables")
	})

	t.Run("an explanation names columns and rows by their tables", func(t *testing.T) {
		first := firstReasons(t, run, source.Data, []string{"q7"})
		require.Regexp(t, `^\S+\.\w+$|^\(number and age`, first[[2]string{"q7", "column"}])
		require.Regexp(t, `^\S+:\d+$`, first[[2]string{"q7", "neighbour"}])
	})

	t.Run("a new table is answered", func(t *testing.T) {
		asked := churn[len(churn)-1]
		today := write(t, "today.csv", "id,customer_id,date\n"+asked[:strings.LastIndex(asked, ",")])
		source.Data.MoreTables, source.Data.Target = []string{string(today)}, "today.churned"
		answers := predicted(t, source)
		require.Len(t, answers, 1)
		require.Equal(t, []string{"0", all[len(all)-1][1]}, answers[0][:2])
	})

	t.Run("the report draws the schema", func(t *testing.T) {
		page := string(read(t, run.Report()))
		for _, text := range []string{"1,381 rows and ", "label: churned", "order_id → orders", "time: from order_id", "&lt;reviews&gt;"} {
			require.Contains(t, page, text)
		}
		require.NotContains(t, page, "<reviews>")
	})

	t.Run("a graph file has every table's nodes", func(t *testing.T) {
		out := filepath.Join(t.TempDir(), "shop.gexf")
		command(t, "export", run.Folder, "--format gexf --out", runfolder.Folder(out)).ends(fault.Done)
		var file struct {
			Nodes []struct {
				ID string `xml:"id,attr"`
			} `xml:"graph>nodes>node"`
		}
		require.NoError(t, xml.Unmarshal(read(t, out), &file))
		ids := map[string]bool{}
		for _, node := range file.Nodes {
			ids[node.ID] = true
		}
		require.Len(t, ids, run.summary().Graph.Nodes)
		require.Contains(t, ids, "churn:q7")
	})
}
