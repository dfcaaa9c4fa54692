package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

const villagers = 600

// villages is three communities, which are the classes. Of every five nodes, the last is for the test.
type villages struct {
	column func(node int, random *rand.Rand) any // nil for none
	keep   func(edge, source, target int) bool   // nil for all
}

func coinFlip(_ int, random *rand.Rand) any { return random.IntN(2) }

func (v villages) write(t *testing.T) dataset.Options {
	var nodes, edges strings.Builder
	cells, ends := rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(2, 2))
	for node := range villagers {
		fmt.Fprintf(&nodes, "\n%d,%c,%s", node, 'a'+node%3, []string{"train", "train", "train", "val", "test"}[node%5])
		if v.column != nil {
			fmt.Fprint(&nodes, ",", v.column(node, cells))
		}
	}
	for edge := range 6 * villagers {
		source, target := edge%villagers, ends.IntN(villagers)
		if ends.IntN(10) > 0 {
			target += source%3 - target%3
		}
		if v.keep == nil || v.keep(edge, source, target) {
			fmt.Fprintf(&edges, "\n%d,%d", source, target)
		}
	}
	header := "id,label,split"
	if v.column != nil {
		header += ",x"
	}
	return dataset.Options{
		Nodes: string(write(t, "nodes.csv", header+nodes.String())), Edges: string(write(t, "edges.csv", "source,target"+edges.String())),
	}
}

func tableFlags(data dataset.Options) []any {
	return []any{"--nodes", runfolder.Folder(data.Nodes), "--edges", runfolder.Folder(data.Edges), "--label-column label"}
}

const quickly = "--tune 1 --epochs 30 --student-epochs 30"

func (r result) model(role runfolder.Phase) *models.Model {
	model, err := models.Load(r.Model(role))
	require.NoError(r.t, err)
	return model
}

func TestGraphFeaturesServeFromTrainingToExport(t *testing.T) {
	for name, v := range map[string]villages{"no column": {}, "coin flips": {column: coinFlip}} {
		t.Run(name, func(t *testing.T) {
			data := v.write(t)
			r := train(t, tableFlags(data), quickly, "--k 2")
			require.Greater(t, r.summary().Teacher.TestAccuracy, 0.95)
			if v.column != nil {
				require.Less(t, r.summary().Baselines["no_graph"].TestScore.Value, 0.5, "it must not read the graph's features")
			}
			require.Contains(t, string(read(t, r.Config())), "graph-features: spectral")
			student := r.Model(runfolder.Student)
			require.Contains(t, string(read(t, student)), `"kerf.version":"2"`)
			r.repeatedBy(predicted(t, predict.Source{Model: student, Data: data}), -1)
			require.NotEmpty(t, predicted(t, predict.Source{Model: student, Part: filepath.Join(r.Partitions(), "part-1.zst")}))

			v.keep = func(edge, _, _ int) bool { return edge%11 > 0 }
			right := 0
			for node, row := range predicted(t, predict.Source{Model: student, Data: v.write(t)}) {
				if row[1] == string(rune('a'+node%3)) {
					right++
				}
			}
			require.Greater(t, right, villagers*95/100, "with an edge in eleven gone")

			model := r.model(runfolder.Student)
			graph, err := model.LoadGraph(t.Context(), data)
			require.NoError(t, err)
			for class := range int32(3) {
				node := models.NewNode{Features: make([]float32, model.Encoding.Width()), Neighbours: []int32{class, class + 3, class + 6}}
				logits, err := model.LogitsOfNew(t.Context(), graph, node)
				require.NoError(t, err)
				require.Equal(t, slices.Max(logits), logits[class])
			}

			out := filepath.Join(t.TempDir(), "model.onnx")
			command(t, "export --format onnx", r, "--out", runfolder.Folder(out)).ends(fault.Done)
			rows, err := parquet.ReadFile[runfolder.Embedding](out + ".parquet")
			require.NoError(t, err)
			require.Len(t, rows, villagers)
			_, want := graph.Features.Row(7)
			require.Equal(t, runfolder.Embedding{Node: "7", Embedding: want[model.Encoding.Width():]}, rows[7])

			again := train(t, "--student-epochs 2 --k 3 --teacher", r)
			require.Equal(t, r.summary().Graph.Hash, again.summary().Graph.Hash)
		})
	}
}

func TestWhenAutoAddsGraphFeatures(t *testing.T) {
	none, coins := villages{}.write(t), villages{column: coinFlip}.write(t)
	strong := villages{column: func(node int, _ *rand.Rand) any { return string(rune('p' + node%3)) }}.write(t)
	for _, c := range []struct {
		data        dataset.Options
		flags, want string
	}{
		{none, "--layers 2", "spectral"}, {none, "--graph-features none", "none"}, {none, "--graph-features degrees", "degrees"},
		{strong, "", "none"}, {strong, "--graph-features spectral", "spectral"}, {coins, "--directed", "spectral"},
		{coins, "--layers 2", "none"}, {coins, "--recipe none", "none"}, {coins, "--mode isolated", "none"}, {coins, "--student mlp", "none"},
	} {
		r := train(t, tableFlags(c.data), "--k 1 --tune 1 --epochs 1 --student-epochs 1", c.flags)
		require.Contains(t, string(read(t, r.Config())), "graph-features: "+c.want, c.flags)
		if !strings.Contains(c.flags, "isolated") {
			r.repeatedBy(predicted(t, predict.Source{Model: r.Model(runfolder.Student), Data: c.data}), -1)
		}
	}
}

func TestAnInductiveRunsGraphFeaturesOweNothingToTestNodes(t *testing.T) {
	data := villages{}.write(t)
	fewer := villages{keep: func(edge, source, target int) bool { return source%5 < 4 && target%5 < 4 || edge%2 == 0 }}.write(t)
	const flags = "--k 1 --inductive --layers 2 --epochs 10 --student-epochs 10"
	r := train(t, tableFlags(data), flags)
	r.nearLosses(train(t, tableFlags(fewer), flags), runfolder.Teacher, runfolder.Student)
	r.repeatedBy(predicted(t, predict.Source{Model: r.Model(runfolder.Student), Data: data}), -1)

	parts := runfolder.Folder(filepath.Join(t.TempDir(), "parts"))
	command(t, "partition --k 1", tableFlags(data), "--out", parts).ends(fault.Done)
	command(t, flags, "--partitions", parts).ends(fault.BadInput).says("partition --inductive")
	command(t, "--graph-features none --partitions", parts).ends(fault.BadInput).says("were cut with spectral")
	command(t, "partition --k 1 --inductive", tableFlags(data), "--out", parts).ends(fault.Done)
	r.sameModels(train(t, flags, "--partitions", parts))
}

// A network of peers has hubs and no communities, so the product of the degrees is hard to beat.
func TestLinksWithoutFeaturesBeatTheProductOfDegrees(t *testing.T) {
	const nodes, hubs = 3000, 60
	random, edges := rand.New(rand.NewPCG(3, 3)), "source,target"
	for source := range nodes * 2 / 5 {
		for range 9 {
			target := random.IntN(nodes)
			if (source < hubs || source%5 == 0) && random.IntN(4) > 0 {
				target %= hubs
			}
			edges += "\n" + strconv.Itoa(source) + "," + strconv.Itoa(target)
		}
	}
	path := write(t, "edges.csv", edges)
	r := train(t, "--task link --k 1 --hidden 32 --embedding-size 16 --epochs 60 --edges", path)

	graph, err := dataset.Load(t.Context(), dataset.Options{Edges: string(path), LabelsOptional: true})
	require.NoError(t, err)
	held, err := holdout.Take(&graph.Adjacency, nil, 0)
	require.NoError(t, err)
	product, _ := holdout.Score(held.Test.Dots(func(node int32) []float32 { return []float32{graph.Adjacency.Degree(int(node))} }))
	require.Greater(t, r.summary().Link.TestAUC, product)

	parts, err := partition.Open(r.Partitions())
	require.NoError(t, err)
	part, err := partition.ReadPart(parts.PartPath(0))
	require.NoError(t, err)
	unleaked, err := graph.WithGraphFeatures(t.Context(), dataset.GraphFeatureOptions{OnlyDegrees: true})
	require.NoError(t, err)
	require.Equal(t, unleaked.Features, part.Features)
}

func TestStoredModelsWithoutColumnsKeepTheirAnswers(t *testing.T) {
	data := dataset.Options{Edges: format1 + "edges.csv", Nodes: format1 + "nodes.csv"}
	for _, folder := range []string{"featureless", "../format2/spectral"} {
		source := predict.Source{Model: format1 + folder + "/teacher.safetensors", Data: data}
		sameAnswers(t, folder+"/teacher.csv", predicted(t, source))
		part := predict.Source{Model: source.Model, Part: format1 + folder + "/partitions/part-0.zst"}
		sameAnswers(t, folder+"/teacher.csv", predicted(t, part))
	}
	data.Edges = ""
	table := predict.Table{Source: predict.Source{Model: "testdata/format2/spectral/teacher.safetensors", Data: data}}
	require.ErrorContains(t, table.Write(t.Context(), io.Discard, io.Discard), "makes features from them")
}
