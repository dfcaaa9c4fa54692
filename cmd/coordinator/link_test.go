package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// webOfNames returns the flags for an edge table alone, whose ids are not numbers.
func webOfNames(t *testing.T) []any {
	var rows strings.Builder
	for _, edge := range web(60) {
		fmt.Fprintf(&rows, "n %d,n %d\n", edge[0], edge[1])
	}
	return []any{"--task link --hidden 16 --embedding-size 4 --edges", write(t, "edges.csv", "source,target\n"+rows.String())}
}

func TestEmbeddingsNeedOnlyEdges(t *testing.T) {
	run := train(t, webOfNames(t), "--epochs 5 --k 3 --workers 2 --mode local")
	summary := run.summary()
	require.Nil(t, summary.Link.ProbeAccuracy)
	require.Equal(t, summary.Graph.Edges, summary.Link.TrainEdges+summary.Link.ValEdges+summary.Link.TestEdges)
	parts, err := partition.Open(run.Partitions())
	require.NoError(t, err)
	require.Equal(t, summary.Link.TrainEdges, parts.Graph.Edges)
	require.Equal(t, summary.Link.ValAUC, *run.epochs(runfolder.Teacher)[summary.Teacher.BestEpoch-1].ValMetric)

	rows, err := parquet.ReadFile[runfolder.Embedding](run.Embeddings("parquet"))
	require.NoError(t, err)
	require.Len(t, rows, 60)
	array, ids := read(t, run.Embeddings("npy")), "node\n"
	require.Contains(t, string(array[:128]), "(60, 4)")
	var values []byte
	for _, row := range rows {
		values, _ = binary.Append(values, binary.LittleEndian, row.Embedding)
		ids += row.Node + "\n"
	}
	require.Equal(t, values, array[128:])
	require.Equal(t, ids, string(read(t, string(run.path("embedding_ids.csv")))))
	require.Contains(t, ids, "\nn 59\n")

	model, err := models.Load(run.Model(runfolder.Teacher))
	require.NoError(t, err)
	_, err = model.Answers(rows[0].Embedding)
	require.ErrorContains(t, err, "embeddings")
	command(t, "export --format onnx --out x", run).ends(fault.BadInput).says("embeddings")
	command(t, "--teacher", run).ends(fault.BadInput).says("embeddings")
	require.Contains(t, command(t, "report", run).ends(fault.Done).stdout.String(), "test link AUC")
}

func TestEmbeddingsDoNotDependOnTheLayout(t *testing.T) {
	for _, sampling := range []string{"", "--gnn sage --fanout 3,2 --batch-size 16"} {
		settings := []any{tables(t, 60, web(60)...), "--task link --hidden 8 --embedding-size 1 --epochs 3", sampling}
		train(t, settings, "--k 1").nearLosses(train(t, settings, "--k 4 --workers 2"), runfolder.Teacher)
	}
}

func TestALinkRunResumes(t *testing.T) {
	settings := []any{webOfNames(t), "--k 2 --workers 2 --epochs 25"}
	run, p := disturb(t, runfolder.Teacher, settings)
	p.stop(os.Interrupt, fault.Interrupted)
	command(t, "resume", run).ends(fault.Done)
	clean := train(t, settings)
	run.sameModels(clean)
	require.Equal(t, clean.summary().Link, run.summary().Link)
}

func TestWhatEmbeddingsCannotDoIsRefused(t *testing.T) {
	for _, flags := range []string{"--student mlp", "--mode isolated", "--directed", "--inductive", "--partitions x", "--teacher x", "--metric f1"} {
		command(t, "--task link", flags).ends(fault.BadInput).says("cannot go with " + strings.Fields(flags)[0])
	}
	command(t, "sweep --task link --k 1,2").ends(fault.BadInput).says("classifiers")
}

func TestEmbeddingsOfCora(t *testing.T) {
	link := train(t, cora(t), "--task link").summary().Link
	require.GreaterOrEqual(t, link.TestAUC, 0.91)
	require.GreaterOrEqual(t, *link.ProbeAccuracy, 0.75)
}

func TestRandomEdgesScoreByChanceWhateverTheirKinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var numbered, named, bothWays, oneKind, idle strings.Builder
	for range 6000 {
		user, item := random.IntN(800), random.IntN(100)
		fmt.Fprintf(&numbered, "%d,%d\n", user, item)
		fmt.Fprintf(&named, "u%d,i%d\n", user, item)
		fmt.Fprintf(&bothWays, "u%d,i%d\ni%[2]d,u%[1]d\n", user, item)
		fmt.Fprintf(&oneKind, "%d,%d\n", random.IntN(500), random.IntN(500))
	}
	for node := range 1500 {
		fmt.Fprintf(&idle, "%d,%d.5\n", node, node/500)
	}
	edges := func(text string) []any { return []any{"--edges", write(t, "edges.csv", text)} }
	for name, data := range map[string][]any{
		"declared":            {edges("user,item\n" + numbered.String()), "--bipartite"},
		"ids that differ":     edges("source,target\n" + named.String()),
		"listed both ways":    edges("source,target\n" + bothWays.String()),
		"nodes without edges": {edges("source,target\n" + oneKind.String()), "--nodes", write(t, "nodes.csv", "id,age\n"+idle.String())},
	} {
		link := train(t, "--task link --k 2 --workers 1 --hidden 16 --embedding-size 8 --epochs 30", data).summary().Link
		t.Log(name, link.TestAUC)
		require.InDelta(t, 0.5, link.TestAUC, 0.07, name)
	}
}

func TestTheWrittenEmbeddingsUseEveryEdge(t *testing.T) {
	data := webOfNames(t)
	for _, layout := range []string{"--k 3 --workers 2", "--k 2 --workers 2 --gnn sage --fanout 2,2"} {
		run := train(t, data, "--epochs 3", layout)
		model, err := models.Load(run.Model(runfolder.Teacher))
		require.NoError(t, err)
		graph, err := model.LoadGraph(t.Context(), dataset.Options{Edges: fmt.Sprint(data[1])})
		require.NoError(t, err)
		want, err := model.Logits(t.Context(), graph)
		require.NoError(t, err)
		rows, err := parquet.ReadFile[runfolder.Embedding](run.Embeddings("parquet"))
		require.NoError(t, err)
		for node, row := range rows {
			require.InDeltaSlice(t, want[4*node:][:4], row.Embedding, 1e-5)
		}
		require.NoDirExists(t, string(run.path("partitions/every-edge")))
	}
}
