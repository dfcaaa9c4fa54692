package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// viewers returns 30 users, and in two tables the films that they saw, of 12. Both are counted from 1.
func viewers(t *testing.T) dataset.Options {
	users, seen := "user,taste\n", [2]string{"user,film\n", "film,user\n"}
	for user := 1; user <= 30; user++ {
		users += fmt.Sprintf("%d,%s\n", user, []string{"drama", "comedy"}[user%2])
		film := func(i int) int { return 1 + user%2*6 + (user/2+i)%6 }
		seen[0] += fmt.Sprintf("%d,%d\n%d,%d\n", user, film(0), user, film(1))
		seen[1] += fmt.Sprintf("%d,%d\n", film(2), user)
	}
	return dataset.Options{
		Nodes: string(write(t, "users.csv", users)), Edges: string(write(t, "may, june.csv", seen[0])),
		MoreEdges: []string{string(write(t, "july.csv", seen[1]))},
	}
}

func edgeFlags(data dataset.Options) []any {
	return []any{"--edges", runfolder.Folder(data.Edges), "--edges", runfolder.Folder(data.MoreEdges[0])}
}

func TestTwoKindsStayApartFromTablesToAnswers(t *testing.T) {
	data := viewers(t)
	const small = "--hidden 4 --epochs 5 --student-epochs 5 --workers 1"
	run := train(t, "--nodes", runfolder.Folder(data.Nodes), edgeFlags(data), "--bipartite --k 2", small)
	require.Equal(t, []int{42, 90}, []int{run.summary().Graph.Nodes, run.summary().Graph.Edges})
	require.Regexp(t, `^node,kind,part,.*\n1,user,`, string(read(t, string(run.path("predictions.csv")))))

	source := predict.Source{Model: run.Model(runfolder.Student), Data: data}
	rows := predicted(t, source)
	for i, want := range run.predictions() {
		require.Equal(t, []string{want.Node, want.Kind, want.Student}, rows[i][:3])
	}
	var out strings.Builder
	require.NoError(t, predict.Table{Source: source, IDs: []string{"film:7", "user:7"}}.Write(t.Context(), &out, io.Discard))
	require.Regexp(t, `^node,kind,prediction,.*\n7,film,.*\n7,user,`, out.String())
	require.ErrorContains(t, predict.Table{Source: source, IDs: []string{"7"}}.Write(t.Context(), &out, io.Discard), `"user:ID" or "film:ID"`)
	for _, row := range predicted(t, predict.Source{Model: source.Model, Part: run.Partitions() + "/part-1.zst"}) {
		require.Contains(t, []string{"user", "film"}, row[1])
	}

	for format, want := range map[string]string{"gml": `label "film:7".* kind "film"`, "gexf": `id="film:7" label="7".*for="kind" value="film"`} {
		command(t, "export --format", format, "--out", run.path("graph."+format), run).ends(fault.Done)
		require.Regexp(t, want, string(read(t, string(run.path("graph."+format)))))
	}

	// Another k has the tables read again, as the run's config file names them.
	taught := train(t, "--teacher", run, "--k 1 --student-epochs 2")
	require.Equal(t, run.summary().Graph.Hash, taught.summary().Graph.Hash)
}

func TestEmbeddingsSayTheirKind(t *testing.T) {
	run := train(t, edgeFlags(viewers(t)), "--bipartite --task link --hidden 4 --embedding-size 2 --epochs 2 --k 1")
	rows, err := parquet.ReadFile[runfolder.EmbeddingWithKind](run.Embeddings("parquet"))
	require.NoError(t, err)
	require.Len(t, rows, 42)
	ids := "node,kind\n"
	for _, row := range rows {
		ids += row.Node + "," + row.Kind + "\n"
	}
	require.Equal(t, ids, string(read(t, string(run.path("embedding_ids.csv")))))
	require.Contains(t, ids, "\n7,user\n")
	require.Contains(t, ids, "\n7,film\n")
}

func TestAFormat2ModelAndItsPartsKeepTheirKinds(t *testing.T) {
	const folder = "testdata/format2/kinds/"
	source := predict.Source{Model: folder + "teacher.safetensors", Data: viewers(t)}
	stored, err := os.ReadFile(folder + "answers.csv")
	require.NoError(t, err)
	answers := ""
	for _, row := range predicted(t, source) {
		answers += strings.Join(row[:3], ",") + "\n"
	}
	require.Equal(t, string(stored), answers)

	parts, err := filepath.Abs(folder + "partitions")
	require.NoError(t, err)
	run := train(t, "--hidden 4 --epochs 2 --student none --partitions", runfolder.Folder(parts))
	require.Equal(t, "film", run.predictions()[41].Kind)
	require.Contains(t, string(read(t, run.Model(runfolder.Teacher))), `"kerf.version":"2"`)
}
