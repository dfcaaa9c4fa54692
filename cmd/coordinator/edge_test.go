package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// cardPayments writes payments that are fraud if the merchant is a bad one, which only other rows' labels show, or if
// a new customer gets a refund. word gives the label of one. The first 60% train.
func cardPayments(t *testing.T, count int, word func(fraud bool, split string) string) dataset.Options {
	const customers, merchants = 40, 12
	random := rand.New(rand.NewPCG(1, 2))
	nodes, edges := "customer,new\n", "customer,merchant,time,amount,label,split\n"
	for customer := range customers {
		nodes += fmt.Sprintf("c%d,%d\n", customer, customer%2)
	}
	for row := range count {
		customer, merchant, amount := random.IntN(customers), random.IntN(merchants), 20+random.IntN(80)
		if random.IntN(4) == 0 {
			amount = -amount
		}
		split := []string{"train", "train", "train", "val", "test"}[5*row/count]
		label := word(merchant < 3 || customer%2 == 1 && amount < 0, split)
		edges += fmt.Sprintf("c%d,m%d,%d,%d,%s,%s\n", customer, merchant, row/3, amount, label, split)
	}
	return dataset.Options{Nodes: string(write(t, "customers.csv", nodes)), Edges: string(write(t, "payments.csv", edges))}
}

func verdict(fraud bool, _ string) string { return strconv.FormatBool(fraud) }

func rowFlags(data dataset.Options) []any {
	return []any{"--task edge --nodes", runfolder.Folder(data.Nodes), "--edges", runfolder.Folder(data.Edges)}
}

const smallRowModel = "--hidden 16 --epochs 40 --lr 0.03 --student-hidden 8 --student-epochs 20 --student-lr 0.05"

func TestRowsAreLearntAlikeAtAnyKAndWithoutTestLabels(t *testing.T) {
	const untimed = "--ignore-columns time --k 1"
	data := cardPayments(t, 600, verdict)
	run := train(t, rowFlags(data), untimed, smallRowModel)
	summary := run.summary()
	require.Greater(t, summary.Teacher.TestAccuracy, 0.9)
	require.Less(t, summary.Baselines["no_graph"].Test.Accuracy, 0.85, "it reads no other row")
	require.Contains(t, summary.Baselines["no_graph"].Method, "rows' columns")
	require.Contains(t, string(read(t, run.Report())), "600 rows")
	require.True(t, strings.HasPrefix(string(read(t, string(run.path("predictions.csv")))), "row,part,"))
	run.repeatedBy(predicted(t, predict.Source{Model: run.Model(runfolder.Student), Data: data}), -1)

	scrambled := cardPayments(t, 600, func(fraud bool, split string) string { return verdict(fraud != (split == "test"), split) })
	run.sameModels(train(t, rowFlags(scrambled), untimed, smallRowModel, "--baselines=false"))

	parts := runfolder.Folder(t.TempDir())
	command(t, "partition", rowFlags(data), "--ignore-columns time --k 3 --out", parts).ends(fault.Done)
	cut := train(t, "--partitions", parts, smallRowModel, "--student none --baselines=false")
	require.InEpsilonSlice(t, run.losses(runfolder.Teacher)[:15], cut.losses(runfolder.Teacher)[:15], 1e-3)
	command(t, "--task node --partitions", parts).ends(fault.BadInput).says("hold rows")
	command(t, rowFlags(data), "--inductive").ends(fault.BadInput).says("test rows among them")
	command(t, "--edge-features amount --inductive").ends(fault.BadInput).says("the test nodes' edges")
	command(t, "--edge-features amount --task link").ends(fault.BadInput).says("held-out edges")

	exported := filepath.Join(t.TempDir(), "rows.onnx")
	command(t, "export", cut, "--format onnx --out", runfolder.Folder(exported)).ends(fault.Done)
	inputs, err := parquet.ReadFile[runfolder.RowInput](exported + ".parquet")
	require.NoError(t, err)
	data.EdgeRows, data.IgnoreColumns = true, []string{"time"}
	graph, err := dataset.Load(t.Context(), data)
	require.NoError(t, err)
	require.Len(t, inputs, 600)
	for row, input := range inputs {
		_, features := graph.Features.Row(row)
		require.Equal(t, features, input.X)
		require.ElementsMatch(t, graph.Adjacency.SourcesOf(row), input.Sources)
	}
}

func TestRowsHaveNumbersAndTagsToo(t *testing.T) {
	for labelType, labels := range map[string]map[bool]string{"number": {true: "12.5", false: "-3"}, "tags": {true: "card|fraud", false: "card"}} {
		data := cardPayments(t, 600, func(fraud bool, _ string) string { return labels[fraud] })
		run := train(t, rowFlags(data), "--time-column time --label-delay 1 --k 2 --label-column label --label-type", labelType,
			smallRowModel, "--student none")
		summary := run.summary()
		require.Greater(t, summary.Teacher.TestScore.Value, 0.5, labelType)
		require.Positive(t, summary.Baselines["no_graph"].TeacherLead.Low, labelType)
		answers := predicted(t, predict.Source{Model: run.Model(runfolder.Teacher), Data: data})
		for row, want := range run.predictions() {
			if amount, err := strconv.ParseFloat(want.Teacher, 32); err == nil {
				got, _ := strconv.ParseFloat(answers[row][1], 32)
				require.InDelta(t, amount, got, 1e-3)
			} else {
				require.Equal(t, want.Teacher, answers[row][1])
			}
		}
	}
}

// Each coin is the label of four rows between the same ends, two of them in reverse.
func TestCoinFlipsOfOneMomentStayCoinFlips(t *testing.T) {
	accuracy := func(apart int, flags string) float64 {
		random, table := rand.New(rand.NewPCG(3, 4)), "source,target,time,label\n"
		for flip := range 500 {
			ends, coin := [2]int{random.IntN(30), 30 + random.IntN(30)}, random.IntN(2)
			for i := range 4 {
				table += fmt.Sprintf("u%d,u%d,%d,%d\n", ends[i%2], ends[1-i%2], 10*flip+apart*i, coin)
			}
		}
		run := train(t, "--task edge --edges", write(t, "flips.csv", table), flags, smallRowModel, "--k 1 --student none --baselines=false")
		return run.summary().Teacher.TestAccuracy
	}
	require.Greater(t, accuracy(1, "--time-column time --label-delay 0"), 0.8, "three of the four follow a known one")
	require.InDelta(t, 0.5, accuracy(0, "--time-column time --label-delay 0"), 0.15)
	require.InDelta(t, 0.5, accuracy(0, "--ignore-columns time"), 0.15)
}

// Each merchant turns good or bad now and then, so only its latest labels tell, and training has none of the test's.
func TestTheNeighboursOfRowsReadTheLabelsThatTheModelDoes(t *testing.T) {
	baseline := func(labels [2]string, flags string) runfolder.Baseline {
		random, table := rand.New(rand.NewPCG(5, 6)), "customer,merchant,time,label\n"
		var bad [10]int
		for row := range 1500 {
			merchant := random.IntN(len(bad))
			if random.IntN(15) == 0 {
				bad[merchant] = 1 - bad[merchant]
			}
			table += fmt.Sprintf("c%d,m%d,%d,%s\n", random.IntN(50), merchant, row, labels[bad[merchant]])
		}
		run := train(t, "--task edge --edges", write(t, "turns.csv", table), "--time-column time --label-column label", flags,
			"--hidden 4 --epochs 1 --k 2 --student none")
		return run.summary().Baselines["neighbours"]
	}
	for _, c := range []struct {
		labelType string
		labels    [2]string
		least     float64
	}{{"class", [2]string{"ok", "fraud"}, 0.85}, {"number", [2]string{"-3", "12.5"}, 0.6}, {"tags", [2]string{"a|b", "c"}, 0.85}} {
		b := baseline(c.labels, "--label-delay 0 --label-type "+c.labelType)
		require.Contains(t, b.Method, "the recent labels", c.labelType)
		require.Greater(t, b.TestScore.Value, c.least, c.labelType)
	}
	require.Less(t, baseline([2]string{"ok", "fraud"}, "--label-delay 400").TestScore.Value, 0.7, "it waits for labels too")
}

func TestAFormat2ModelOfRowsKeepsItsAnswers(t *testing.T) {
	const sample = "testdata/format2/rows/"
	data := dataset.Options{Nodes: sample + "customers.csv", Edges: sample + "payments.csv"}
	sameAnswers(t, "../format2/rows/rows.csv", predicted(t, predict.Source{Model: sample + "rows.safetensors", Data: data}))
	require.Len(t, predicted(t, predict.Source{Model: sample + "rows.safetensors", Part: sample + "partitions/part-0.zst"}), 40)
	sameAnswers(t, "../format2/rows/nodes.csv", predicted(t, predict.Source{Model: sample + "nodes.safetensors", Data: data}))
	sameAnswers(t, "../format2/rows/untimed.csv", predicted(t, predict.Source{Model: sample + "untimed.safetensors", Data: data}))
}
