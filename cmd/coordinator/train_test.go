package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/models"
)

const short = "--hidden 20 --epochs 30 --student-epochs 30"

func TestTheBareCommandFillsARunFolder(t *testing.T) {
	p := command(t, short, "--k 5 --workers 2").ends(fault.Done)
	folders, _ := filepath.Glob(filepath.Join(p.Dir, "runs", "demo-*"))
	require.Len(t, folders, 1)
	run := result{runfolder.Folder(folders[0]), t}
	for _, name := range []string{"report.html", "logs/coordinator.log", "student.safetensors"} {
		require.FileExists(t, string(run.path(name)))
	}
	require.Contains(t, p.stdout.String(), "synthetic")

	summary := run.summary()
	require.Greater(t, summary.Teacher.TestAccuracy, 2*summary.MajorityBaseline)
	require.Equal(t, 4, summary.Student.Hidden)
	require.Len(t, summary.Workers, 2)
	require.ElementsMatch(t, []int{0, 1, 2, 3, 4}, append(summary.Workers[0].Parts, summary.Workers[1].Parts...))
	require.Positive(t, summary.Workers[1].PeakRSSMiB)
	require.Equal(t, summary.Student.TestAccuracy, accuracy(run.predictions(), func(int) bool { return true }))

	samples, err := run.Memory().Read()
	require.NoError(t, err)
	var phases []runfolder.Phase
	for _, sample := range samples {
		phases = append(phases, sample.Phase)
	}
	require.Equal(t, []runfolder.Phase{"load", "partition", "teacher", "student", "baselines", "inference"}, slices.Compact(phases))

	run.sameModels(train(t, "--config", runfolder.Folder(run.Config())))
	require.Regexp(t, "not empty.*new folder\n", command(t, "--out", run).ends(fault.BadInput).stderr.String())
	command(t, "report", run.path("partitions")).ends(fault.BadInput).says("coordinator --partitions")
	command(t, "--partitions", run).ends(fault.BadInput).says(run.Partitions())
	command(t, "--teacher", run.path("teacher.safetensors")).ends(fault.BadInput).says("name the run's folder")
	command(t, "partition --out", run).ends(fault.BadInput).says("other files")
	require.Equal(t, summary, run.summary())
}

func TestReportAndExportReadAFinishedRun(t *testing.T) {
	run := train(t, tables(t, 8, ring(8)...), brief)
	require.NoError(t, os.Remove(run.Report()))
	require.Contains(t, command(t, "report", run).ends(fault.Done).stdout.String(), "test accuracy")
	require.FileExists(t, run.Report())
	for format, mark := range map[string]string{"gexf": "<node ", "gml": "node ["} {
		out := run.path("graph." + format)
		command(t, "export", run, "--format", format, "--out", out).ends(fault.Done)
		require.Equal(t, 8, strings.Count(string(read(t, string(out))), mark))
	}
	table := filepath.Join(t.TempDir(), "nodes.csv")
	require.NoError(t, os.WriteFile(table, []byte("id\n"), 0o600))
	command(t, "export", run, "--format gml --out", table).ends(fault.BadInput).says("left as it is")
	command(t, "export --format dot --out x", run).ends(fault.BadInput).says("gexf")
	command(t, "export --format gml --out nowhere/x", run).ends(fault.BadInput).says("nowhere/x")
}

// accuracy scores the student on the test nodes that keep accepts.
func accuracy(rows []runfolder.Prediction, keep func(node int) bool) float64 {
	var right, all float64
	for node, row := range rows {
		if row.Split == "test" && keep(node) {
			if all++; row.Student == row.Label {
				right++
			}
		}
	}
	return right / all
}

func TestOneSeedGivesOneModel(t *testing.T) {
	settings := []any{tables(t, 40, ring(40)...), brief, "--k 4 --workers 2 --dropout 0.5 --norm batch"}
	first := train(t, settings)
	for range 4 {
		first.sameModels(train(t, settings))
	}
	require.NotEqual(t, first.losses(runfolder.Teacher), train(t, settings, "--seed 1").losses(runfolder.Teacher))
}

func TestTestLabelsChooseNothing(t *testing.T) {
	graph, halves := dataset.Demo(0), func(node int) int { return node % 2 }
	honest := train(t, short, "--partitions", cut(t, graph, 2, halves))
	for node, split := range graph.Splits {
		if split == dataset.Test {
			graph.Labels[node] = int32(node / 7 % len(graph.Classes))
		}
	}
	scrambled := train(t, short, "--partitions", cut(t, graph, 2, halves))
	honest.sameModels(scrambled)
	require.Less(t, scrambled.summary().Teacher.TestAccuracy, 0.3)
}

func TestInductiveTrainingNeverSeesATestNode(t *testing.T) {
	graph := smallGraph(t, []float32{1, -2, 3, 4, -5, 6}, "babbab", "ttsvvs", ring(6)...)
	before := whole(t, graph)
	graph.Features.Values[2] = 100
	after, settings := whole(t, graph), brief+" --recipe none --partitions"
	train(t, "--inductive", settings, before).sameModels(train(t, "--inductive", settings, after))
	require.NotEqual(t, train(t, settings, before).losses(runfolder.Teacher), train(t, settings, after).losses(runfolder.Teacher))
}

func TestTheBestEpochIsSavedAndTeaches(t *testing.T) {
	run := train(t, "--hidden 20 --student-epochs 30 --k 2 --epochs 200 --patience 3 --lr 0.1")
	summary, epochs := run.summary(), run.epochs(runfolder.Teacher)
	require.Len(t, epochs, summary.Teacher.BestEpoch+3)
	var best float64
	for _, epoch := range epochs {
		best = max(best, *epoch.ValAccuracy)
	}
	require.Equal(t, best, summary.Teacher.ValAccuracy)

	// A second run knows the teacher only from its file.
	again := train(t, "--student-epochs 30 --teacher", run)
	require.Empty(t, again.epochs(runfolder.Teacher))
	require.Equal(t, best, again.summary().Teacher.ValAccuracy)
	run.sameModels(again)

	require.Equal(t, 10, train(t, "--student-epochs 1 --k 3 --compression-rate small --teacher", run).summary().Student.Hidden)
	command(t, "--hidden 8 --teacher", run).ends(fault.BadInput).says("--hidden 8", "trained with 20")
	command(t, "--split-seed 1 --teacher", run).ends(fault.BadInput).says("other data")
}

func TestEveryModelInEveryMode(t *testing.T) {
	for _, settings := range []string{
		"--gnn=GSAGE --k=1 --compression_rate=big --heads 0",
		"--gnn sage --aggregator pool --mode local --k 3",
		"--gnn gat --heads 4 --mode isolated --k 3 --compression-rate small",
		"--gnn gcn --norm layer --layers 3 --residual --inductive --class-weight balanced --metric f1",
	} {
		summary := train(t, short, settings).summary()
		require.Greater(t, summary.Teacher.TestAccuracy, 2*summary.MajorityBaseline, settings)
		require.Greater(t, summary.Student.TestAccuracy, summary.MajorityBaseline, settings)
		require.Less(t, summary.Student.Parameters, summary.Teacher.Parameters, settings)
	}
}

func TestAnMLPStudentIsScoredOnNodesItNeverSaw(t *testing.T) {
	run := train(t, short, "--student mlp --student-hidden 32 --seed 3")
	summary, rows := run.summary(), run.predictions()
	student := summary.Student
	require.Equal(t, accuracy(rows, func(node int) bool { return task.Withheld(3, int32(node)) }), student.TestAccuracy)
	require.Equal(t, accuracy(rows, func(node int) bool { return !task.Withheld(3, int32(node)) }), student.Withheld.SeenAccuracy)
	require.Equal(t, summary.Graph.TestNodes, student.Withheld.Nodes+student.Withheld.SeenNodes)
	require.Greater(t, student.Withheld.SeenAccuracy, student.TestAccuracy)
}

func TestARareClassGetsAThreshold(t *testing.T) {
	graph := dataset.Demo(0)
	graph.Classes = []string{"rare", "usual"}
	for node, label := range graph.Labels {
		if label > 0 || node%4 > 0 {
			graph.Labels[node] = 1
		}
	}
	run := train(t, short, "--student none --partitions", cut(t, graph, 2, func(node int) int { return node % 2 }))
	summary := run.summary()
	require.NotEqual(t, "accuracy", summary.Metric)
	require.Equal(t, "rare", summary.Graph.PositiveClass)
	require.Greater(t, *summary.Teacher.Test.ROCAUC, 0.75)
	require.Positive(t, summary.Teacher.Test.Recall[0])
	require.Regexp(t, `"rare" +\d+\.\d%`, command(t, "report", run).ends(fault.Done).stdout.String())

	model, err := models.Load(run.Model(runfolder.Teacher))
	require.NoError(t, err)
	require.Equal(t, summary.Teacher.Threshold, model.Threshold)
	for _, row := range run.predictions() {
		flagged, score := row.Teacher == "rare", float64(row.Score)
		require.Equal(t, score >= model.Threshold, flagged)
		require.InDelta(t, map[bool]float64{true: score, false: 1 - score}[flagged], row.Confidence, 1e-5)
	}
}

func TestMistakesAreRefusedWithTheWayOut(t *testing.T) {
	weighted := tables(t, 8)
	weighted[len(weighted)-1] = write(t, "edges.csv", "source,target,amount\n0,1,2.5\n")
	for want, words := range map[string][]any{
		"did you mean --epochs?":  {"--epoch 3"},
		"did you mean train?":     {"trian"},
		"choose from cpu":         {"--device tpu"},
		"line 2: unknown setting": {"--config", write(t, "run.yaml", "k: 2\nhiden: 8\n")},
		"needs two classes":       {"--metric auc"},
		"heads":                   {"--gnn gat --hidden 10 --heads 4"},
		"cannot use edge weights": {weighted, "--weight-column amount --gnn gat"},
		"is not a run's folder":   {"resume nowhere"},
		"has config.yaml and":     {"resume", runfolder.Folder(filepath.Dir(string(write(t, "config.yaml", "k: 2\n"))))},
		"--teacher: nowhere is":   {"--teacher nowhere"},
		"sweep` takes a list":     {"--k 1,2"},
		"resume` does not":        {"resume nowhere --epochs 3"},
		"did you mean --k?":       {"-k 3"},
	} {
		p := command(t, words).ends(fault.BadInput)
		p.says(want)
		require.Empty(t, p.stdout.String())
		left, _ := filepath.Glob(filepath.Join(p.Dir, "runs", "*"))
		require.Empty(t, left)
	}
}

func TestTheShellIsOfferedAFlagsWords(t *testing.T) {
	for line, words := range map[string]string{
		"--gnn": "gat\ngcn\ngcnii\ngin\nsage\n", "train --mode": "exact\nlocal\nisolated\n", "export RUN --format": "gexf\ngml\nint8\nonnx\nparquet\n",
	} {
		const nothingTyped, noFileNames = runfolder.Folder(""), ":4\n"
		require.Equal(t, words+noFileNames, command(t, "__complete", line, nothingTyped).ends(0).stdout.String())
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	run := newResult(t)
	command(t, short, "--lr", math.MaxFloat32/100, "--out", run).ends(fault.Failed).says("diverged", "--lr")
	require.NoFileExists(t, run.Model(runfolder.Teacher))
}

func TestASweepSharesItsWorkAndGoesOn(t *testing.T) {
	sweep, grid := newResult(t), "sweep --mode exact,isolated --compression-rate big,small "+brief
	command(t, grid, "--k 2 --out", sweep).ends(fault.Done)
	first, second := result{sweep.path("runs/k2-exact-big-seed0"), t}, result{sweep.path("runs/k2-exact-small-seed0"), t}
	require.Empty(t, second.epochs(runfolder.Teacher))
	second.sameModels(train(t, brief, "--k 2 --compression-rate small"))

	// One run is made unfinished; the other must be left alone.
	finished := first.summary()
	require.NoError(t, os.Remove(string(second.path("summary.json"))))
	p := command(t, grid, "--k 2 --seeds 2 --out", sweep).ends(fault.Done)
	require.Equal(t, finished, first.summary())
	require.Contains(t, p.stdout.String(), "±")
	rows, err := sweep.Sweep().Read()
	require.NoError(t, err)
	require.Len(t, rows, 8)
	require.Equal(t, finished.Student.TestAccuracy, rows[0].Student.TestAccuracy)
	require.Equal(t, finished.Student.Test.MacroF1, rows[0].Student.TestMacroF1)
	require.FileExists(t, sweep.Report())
	require.FileExists(t, string(sweep.path("sweep.csv")))

	command(t, "report", sweep, "--out", sweep.path("grid.png")).ends(fault.Done)
	require.Equal(t, "\x89PNG", string(read(t, string(sweep.path("grid.png")))[:4]))

	command(t, grid, "--k 2 --lr 0.5 --out", sweep).ends(fault.BadInput).says("other data or settings")
	command(t, "sweep --gnn gcn,lstm").ends(fault.BadInput).says(`"lstm"`)
	command(t, "resume", sweep).ends(fault.BadInput).says("is a sweep")
	p = command(t, "sweep --k 1,2 --workers 1,2,4 --student none", brief).ends(fault.Done)
	p.says("run 1 of 3: k1-workers1-", "run 3 of 3: k2-workers2-")
	require.Contains(t, p.stdout.String(), "speed-up")
}
