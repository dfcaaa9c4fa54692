package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
)

const readingLabels = "--label-input --layers 2 --hidden 16 --epochs 40 --student-epochs 5 --baselines=false"

// relabelled returns the villages' edges with another table of nodes, whose only feature is the same for all.
func relabelled(t *testing.T, header string, cells func(node int, label, split string) string) dataset.Options {
	nodes := "id,x," + header
	for node := range villagers {
		label, split := string(rune('a'+node%3)), []string{"train", "train", "train", "val", "test"}[node%5]
		nodes += fmt.Sprintf("\n%d,1,%s", node, cells(node, label, split))
	}
	data := villages{}.write(t)
	data.Nodes = string(write(t, "nodes.csv", nodes))
	return data
}

func (r result) teacherRepeatedOn(source predict.Source) {
	r.t.Helper()
	source.Model = r.Model(runfolder.Teacher)
	want := map[string]runfolder.Prediction{}
	for _, row := range r.predictions() {
		want[row.Node] = row
	}
	for _, row := range predicted(r.t, source) {
		require.Equal(r.t, want[row[0]].Teacher, row[1], "node %s", row[0])
	}
}

func TestLabelsAsInputFindHomophilyWithoutTestLabels(t *testing.T) {
	data := relabelled(t, "label,split", func(_ int, label, split string) string { return label + "," + split })
	r := train(t, tableFlags(data), readingLabels, "--k 2")
	require.Greater(t, r.summary().Teacher.TestAccuracy, 0.9)
	require.Contains(t, string(read(t, r.Model(runfolder.Teacher))), `"kerf.version":"2"`)

	scrambled := relabelled(t, "label,split", func(node int, label, split string) string {
		if split == "test" {
			label = string(rune('a' + node/5%3))
		}
		return label + "," + split
	})
	r.sameModels(train(t, tableFlags(scrambled), readingLabels, "--k 2"))
	onlyTraining := relabelled(t, "label", func(_ int, label, split string) string { return map[string]string{"train": label}[split] })
	want := predicted(t, predict.Source{Model: r.Model(runfolder.Teacher), Data: data})
	for _, same := range []dataset.Options{scrambled, onlyTraining} {
		require.Equal(t, want, predicted(t, predict.Source{Model: r.Model(runfolder.Teacher), Data: same}))
	}
	r.teacherRepeatedOn(predict.Source{Data: data})

	unlabelled := relabelled(t, "split", func(_ int, _, split string) string { return split })
	table := predict.Table{Source: predict.Source{Model: r.Model(runfolder.Teacher), Data: unlabelled}}
	require.ErrorContains(t, table.Write(t.Context(), io.Discard, io.Discard), "reads the labels of training nodes")
	r.repeatedBy(predicted(t, predict.Source{Model: r.Model(runfolder.Student), Data: unlabelled}), -1)

	model := r.model(runfolder.Teacher)
	graph, err := model.LoadGraph(t.Context(), data)
	require.NoError(t, err)
	all, err := model.Logits(t.Context(), graph)
	require.NoError(t, err)
	few, err := model.LogitsOf(t.Context(), graph, []int32{0, 1, 2, 3, 4})
	require.NoError(t, err)
	require.InDeltaSlice(t, all[:len(few)], few, 1e-4)
	for class := range int32(3) {
		node := models.NewNode{Features: []float32{1}, Neighbours: []int32{class, class + 15, class + 30}}
		logits, err := model.LogitsOfNew(t.Context(), graph, node)
		require.NoError(t, err)
		require.Equal(t, slices.Max(logits), logits[class])
	}

	export := func(format string) string {
		out := runfolder.Folder(filepath.Join(t.TempDir(), "teacher"))
		return command(t, "export --model teacher --format", format, r, "--out", out).ends(fault.Done).stdout.String()
	}
	require.Contains(t, export("onnx"), "`labels` [N, 3]")
	require.Contains(t, export("int8"), fmt.Sprintf("test accuracy: %.2f%% in float32", 100*r.summary().Teacher.TestAccuracy))
}

// Here the answers hang on every label, so they repeat only if predict finds the very training nodes of the run.
func TestCoinFlipsAsInputScoreChanceUnderEverySplit(t *testing.T) {
	for header, splitCells := range map[string]func(split string) string{
		"label":       func(string) string { return "" },
		"label,split": func(split string) string { return "," + strings.Replace(split, "val", "train", 1) },
		"label,train_mask,val_mask,test_mask": func(split string) string {
			return fmt.Sprintf(",%t,%t,%t", split == "train", split == "val", split == "test")
		},
	} {
		coin := rand.New(rand.NewPCG(5, 5))
		data := relabelled(t, header, func(_ int, _, split string) string { return string(rune('a'+coin.IntN(2))) + splitCells(split) })
		r := train(t, tableFlags(data), readingLabels, "--k 1 --split-seed 7 --student none")
		right := 0
		for _, row := range r.predictions() {
			if row.Teacher == row.Label {
				right++
			}
		}
		require.Less(t, right, villagers*60/100, "over all nodes, of which most train")
		r.teacherRepeatedOn(predict.Source{Data: data})
	}
}

func TestALocalTeacherReadsItsPartsLabels(t *testing.T) {
	r := train(t, readingLabels, "--k 2 --mode local --student none --epochs 40")
	r.teacherRepeatedOn(predict.Source{Part: filepath.Join(r.Partitions(), "part-1.zst")})
	command(t, "--label-input --task link --k 1").ends(fault.BadInput).says("--label-input cannot go with --task link")
}

func TestAStoredTeacherWithLabelsAndQuantilesKeepsItsAnswers(t *testing.T) {
	const sample = "../format2/labels/"
	data := dataset.Options{Nodes: format1 + sample + "nodes.csv", Edges: format1 + "edges.csv"}
	sameAnswers(t, sample+"teacher.csv", predicted(t, predict.Source{Model: format1 + sample + "teacher.safetensors", Data: data}))
}
