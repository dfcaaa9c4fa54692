package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func predicted(t *testing.T, source predict.Source) [][]string {
	var out strings.Builder
	require.NoError(t, predict.Table{Source: source}.Write(t.Context(), &out, io.Discard))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

// repeatedBy requires that predict gave the run's answers for the nodes of a part, or for all if it is negative.
func (r result) repeatedBy(rows [][]string, part int) {
	for _, want := range r.predictions() {
		if part >= 0 && want.Part != part {
			continue
		}
		require.Equal(r.t, []string{want.Node, want.Student}, rows[0][:2])
		for i, cell := range rows[0][2:] {
			got, err := strconv.ParseFloat(cell, 32)
			require.NoError(r.t, err)
			require.InDelta(r.t, []float32{want.Confidence, want.Score}[i], got, 1e-4)
		}
		rows = rows[1:]
	}
	require.Empty(r.t, rows)
}

// weightedRing writes a weighted ring whose nodes have some features and a rare class.
func weightedRing(t *testing.T, nodes, features int) dataset.Options {
	table, edges := "id,label", "source,target,weight\n"
	for column := range features {
		table += fmt.Sprint(",f", column)
	}
	for node := range nodes {
		table += fmt.Sprintf("\nn%d,%s", node, []string{"rare", "usual"}[min(node%3, 1)])
		for column := range features {
			table += fmt.Sprint(",", float64(node%3)+float64((node+column)*7%11)/3.1)
		}
		edges += fmt.Sprintf("n%d,n%d,%d\n", node, (node+1)%nodes, 1+node%4)
	}
	return dataset.Options{Nodes: string(write(t, "nodes.csv", table)), Edges: string(write(t, "edges.csv", edges))}
}

func brieflyOn(data dataset.Options) []any {
	return []any{"--nodes", runfolder.Folder(data.Nodes), "--edges", runfolder.Folder(data.Edges), "--label-column label --epochs 8 --student-epochs 8"}
}

func TestPredictRepeatsARunsCalibrationAndThreshold(t *testing.T) {
	data := weightedRing(t, 150, 2)
	r := train(t, brieflyOn(data), "--k 3 --gnn gcn --norm batch --weight-column weight --directed --metric auc")
	require.Positive(t, r.summary().Student.Threshold)
	r.repeatedBy(predicted(t, predict.Source{Model: r.Model(runfolder.Student), Data: data}), -1)
}

func TestAModelOfSixNodesRunsOnAnyGraphOfItsWidth(t *testing.T) {
	model := train(t, brieflyOn(weightedRing(t, 6, 2)), "--k 1").Model(runfolder.Student)
	for _, nodes := range []int{1, 3, 1000} {
		require.Len(t, predicted(t, predict.Source{Model: model, Data: weightedRing(t, nodes, 2)}), nodes)
	}
	err := predict.Table{Source: predict.Source{Model: model, Data: weightedRing(t, 6, 1)}}.Write(t.Context(), io.Discard, io.Discard)
	require.True(t, fault.IsInput(err))
	require.ErrorContains(t, err, `"f1"`)
}

func TestAnIsolatedModelServesAndExportsItsOwnPart(t *testing.T) {
	r := train(t, brieflyOn(weightedRing(t, 90, 2)), "--k 2 --mode isolated --gnn sage --weight-column weight")
	source := predict.Source{Model: r.PartModel(1, runfolder.Student), Part: filepath.Join(r.Partitions(), "part-1.zst")}
	r.repeatedBy(predicted(t, source), 1)
	source.Model = r.PartModel(0, runfolder.Student)
	require.ErrorContains(t, predict.Table{Source: source}.Write(t.Context(), io.Discard, io.Discard), "trained on part 0 alone")

	command(t, "export", r, "--format onnx --out", r.path("m.onnx")).ends(fault.BadInput).says("--part, from 0 to 1")
	printed := command(t, "export", r, "--format int8 --part 1 --out", r.path("small")).ends(fault.Done).stdout.String()
	require.Contains(t, printed, fmt.Sprintf("of the %d nodes", r.summary().Partition.Sizes[1]))
}

func TestExportWritesInt8AndONNXButNeverOverAModel(t *testing.T) {
	r := train(t, "--k 2 --epochs 8 --student none")
	printed := command(t, "export", r, "--format int8 --out", r.path("small")).ends(fault.Done).stdout.String()
	require.Contains(t, printed, fmt.Sprintf("test accuracy: %.2f%% in float32", 100*r.summary().Teacher.TestAccuracy))
	require.Len(t, predicted(t, predict.Source{Model: string(r.path("small"))}), r.summary().Graph.Nodes)

	command(t, "export", r, "--format onnx --out", r.path("m.onnx")).ends(fault.Done)
	var beside struct{ Classes []string }
	require.NoError(t, json.Unmarshal(read(t, string(r.path("m.onnx.json"))), &beside))
	require.Equal(t, r.summary().Graph.ClassNames, beside.Classes)

	command(t, "export", r, "--format int8 --out", r.path("teacher.safetensors")).ends(fault.BadInput).says("that Kerf keeps")
	for _, name := range []string{"summary.json", "teacher.safetensors", "partitions/part-0.zst"} {
		command(t, "export", r, "--format gml --out", r.path(name)).ends(fault.BadInput).says("that Kerf keeps")
	}
	command(t, "export", r, "--format onnx --model student --out", r.path("m.onnx")).ends(fault.BadInput).says("has no student")
}
