package report

import (
	"bytes"
	"fmt"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot/plotter"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func sampleModel(classes, hidden int, accuracy float64) *runfolder.Model {
	test := runfolder.Scores{Nodes: 10 * classes, Accuracy: accuracy, MacroF1: accuracy - 0.01}
	for class := range classes {
		answers := make([]int, classes)
		answers[class], answers[(class+1)%classes] = 8, 2
		test.Confusion, test.Recall = append(test.Confusion, answers), append(test.Recall, 0.8)
	}
	return &runfolder.Model{
		Architecture: "gcn", Layers: 2, Hidden: hidden, Parameters: 1440 * hidden, Bytes: int64(5760 * hidden),
		ValAccuracy: accuracy, TestAccuracy: accuracy, Val: test, Test: test, Temperature: 0.8, Epochs: 200, BestEpoch: 150,
		EpochSeconds: 0.002, InferenceSeconds: 1e-5 * float64(hidden), InferenceMiB: 0.04 * float64(hidden),
	}
}

// sampleRun makes up a run in which every name that a user chooses is name.
func sampleRun(name string, classes, parts, epochs int) *Run {
	run := &Run{Name: name, Summary: &runfolder.Summary{
		Graph: runfolder.Graph{
			Name: name, Nodes: 2708, Edges: 5278, Features: 1433, Classes: classes, TestNodes: 1000,
			ClassNames: slices.Repeat([]string{name}, classes),
		},
		Partition: runfolder.PartitionStats{K: parts, CutFraction: 0.11, Seconds: 0.02},
		Mode:      "exact", Device: "cpu", Metric: "accuracy", MajorityBaseline: 0.13, WallSeconds: 1.2, Notes: []string{name},
		Teacher: sampleModel(classes, 128, 0.828), Student: sampleModel(classes, 13, 0.817), SlowestWorker: new(0),
		Workers: []runfolder.Worker{{Name: name, Cores: []int{0}, Parts: []int{0, 1}, ComputeSeconds: 0.7, WaitSeconds: 0.2, SentBytes: 9 << 20}},
	}}
	for part := range parts {
		run.Summary.Parts = append(run.Summary.Parts, runfolder.Part{Nodes: 270, Halo: 80 + part, CutEdges: 100 + part, TeacherAccuracy: new(0.8)})
	}
	for _, phase := range []runfolder.Phase{runfolder.Load, runfolder.Teacher, runfolder.Student} {
		for epoch := 1; epoch <= epochs; epoch++ {
			loss, seconds := 2/math.Sqrt(float64(epoch)), float64(len(run.Memory))/1000
			run.Epochs = append(run.Epochs, runfolder.Epoch{Phase: phase, Epoch: epoch, Loss: loss, ValAccuracy: new(0.9 - loss/3)})
			for i, process := range []string{runfolder.CoordinatorProcess, name} {
				run.Memory = append(run.Memory, runfolder.MemorySample{Seconds: seconds, Process: process, Phase: phase, RSSMiB: 30 + 9*float64(i) + seconds})
			}
		}
	}
	return run
}

func render(t require.TestingT, runs ...*Run) string {
	var out strings.Builder
	require.NoError(t, Write(&out, runs...))
	require.NotRegexp(t, `NaN|[+-]Inf|ZgotmplZ`, out.String())
	return out.String()
}

func TestRunReportShowsEverySubject(t *testing.T) {
	html := render(t, sampleRun("cora", 7, 10, 200))
	for _, want := range []string{
		"2,708 nodes", "82.8%", "81.7%", "GCN 2×13, 18,720 parameters", "13.0%", "80.0% of 10", "confusion matrix",
		"The others waited for cora", ">load</text>", `style="color:#2563b8"`,
	} {
		require.Contains(t, html, want)
	}
	require.Equal(t, 13, strings.Count(html, "<svg"))
	require.NotRegexp(t, `<script|<link|\ssrc=|\shref=|url\(`, html, "the page must work offline")
}

func TestUsersTextStaysText(t *testing.T) {
	const name = `"></svg><script>x</script>`
	run := sampleRun(name, 2, 2, 3)
	run.Summary.Graph.PositiveClass, run.Summary.Metric, run.Summary.Parts[0].Flag = name, name, name
	run.Memory[0].Phase = name
	out := bytes.NewBufferString(render(t, run, run))
	rows := sampleSweep(name, 1)
	require.NoError(t, WriteSweep(out, rows))
	require.NoError(t, WriteSweepPicture(out, rows, "svg"))
	require.NotContains(t, out.String(), "<script")
	require.Contains(t, out.String(), "&lt;script&gt;")
}

func TestBareAndHugeRunsGiveSmallReports(t *testing.T) {
	bare := &Run{Summary: &runfolder.Summary{Teacher: &runfolder.Model{}, Student: &runfolder.Model{}, Workers: make([]runfolder.Worker, 1)}}
	require.Contains(t, render(t, bare, sampleRun("once", 2, 1, 1)), "2 runs compared")

	huge := render(t, sampleRun("huge", 600, 4096, 20_000))
	require.Contains(t, huge, "commonest mistakes")
	require.Less(t, len(huge), 400<<10)
}

func TestIsolatedCurvesAreMeansOverParts(t *testing.T) {
	run := &Run{Epochs: []runfolder.Epoch{
		{Phase: runfolder.Teacher, Part: new(0), Epoch: 1, Loss: 4},
		{Phase: runfolder.Teacher, Part: new(0), Epoch: 2, Loss: 1},
		{Phase: runfolder.Student, Part: new(0), Epoch: 1, Loss: 9},
		{Phase: runfolder.Teacher, Part: new(1), Epoch: 1, Loss: 2},
	}}
	require.Equal(t, plotter.XYs{{X: 1, Y: 3}, {X: 2, Y: 1}}, run.curve(runfolder.Teacher, trainingLoss))
}

func TestThinningKeepsEndsAndPeaks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		points := heights(make([]float64, rapid.IntRange(1, 5000).Draw(t, "length"))...)
		peak := rapid.IntRange(0, len(points)-1).Draw(t, "peak")
		points[peak].Y = rapid.SampledFrom([]float64{-1, 1}).Draw(t, "height")
		kept := thin(points)
		require.LessOrEqual(t, len(kept), maxPoints+2)
		require.Subset(t, kept, plotter.XYs{points[0], points[peak], points[len(points)-1]})
	})
}

func TestTicksFrameAnyRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := float64(rapid.Float32().Draw(t, "a")), float64(rapid.Float32().Draw(t, "b"))
		low, high := roundOutward(min(a, b), max(a, b))
		require.LessOrEqual(t, low, min(a, b)+1e-9*(high-low))
		require.GreaterOrEqual(t, high, max(a, b)-1e-9*(high-low))
		require.GreaterOrEqual(t, len(roundTicks(low, high)), 2)
	})
}

// sampleSweep makes up a grid whose teachers score 80%, 81% and 82% by seed.
func sampleSweep(name string, workers ...int) []runfolder.SweepRow {
	var rows []runfolder.SweepRow
	for cell := range 3 * 2 * 3 * 2 * 3 * len(workers) {
		pick := func(choices int) int {
			choice := cell % choices
			cell /= choices
			return choice
		}
		seed, rate := pick(3), pick(2)
		row := runfolder.SweepRow{
			Dataset: name, Device: "cpu", Seed: uint64(seed), CompressionRate: []string{"big", "small"}[rate],
			K: []int{10, 1, 2}[pick(3)], Mode: []string{"exact", "isolated"}[pick(2)], GNN: []string{"gcn", "sage", "gat"}[pick(3)],
			Workers: workers[pick(len(workers))], WorkerPeakRSSMiB: 40,
		}
		accuracy := 0.80 + 0.01*float64(seed)
		if row.Mode == "isolated" {
			accuracy -= 0.01 * float64(row.K-1)
		}
		row.Teacher = runfolder.SweepModel{Parameters: 9000, TestAccuracy: accuracy, EpochSeconds: 0.1 / float64(row.Workers)}
		row.Student = runfolder.SweepModel{Parameters: 1000 + 3000*rate, TestAccuracy: accuracy - 0.02 + 0.01*float64(rate)}
		rows = append(rows, row)
	}
	return rows
}

func TestSweepCountsEachSeedOnceAndNamesTheBestSetting(t *testing.T) {
	rows := sampleSweep("cora", 2, 1)
	var text, html strings.Builder
	require.NoError(t, WriteSweepText(&text, rows))
	require.NoError(t, WriteSweep(&html, rows))
	require.Contains(t, strings.Join(strings.Fields(text.String()), " "), "isolated 10 0.0% 72.0 ± 1.0 71.0 ± 1.0 70.0 ± 1.0 50 ms 40 MiB")
	for _, out := range []fmt.Stringer{&text, &html} {
		require.Contains(t, out.String(), "cora, GAT (9,000 / 4,000 / 1,000 parameters)")
		require.Contains(t, out.String(), "Best for cora, GCN, exact, k=10: 2 workers on cpu (2.00×).")
	}
	require.Equal(t, 3, strings.Count(html.String(), "<svg"))
}

func TestSweepOfOneSettingHasNoSpeedUp(t *testing.T) {
	var html strings.Builder
	require.NoError(t, WriteSweep(&html, sampleSweep("cora", 2)[:1]))
	require.NotContains(t, html.String(), "Speed-up")
	require.ErrorIs(t, WriteSweep(&html, nil), errEmptySweep)
}

func TestSweepPictureIsAnImage(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, WriteSweepPicture(&out, sampleSweep("cora", 1), "png"))
	image, err := png.DecodeConfig(&out)
	require.NoError(t, err)
	require.Greater(t, image.Width, 3*image.Height)
}

func BenchmarkWrite(b *testing.B) {
	run := sampleRun("cora", 40, 10, 500)
	for b.Loop() {
		require.NoError(b, Write(io.Discard, run))
	}
}

func TestMetisIsNotCountedAmongTheWorkers(t *testing.T) {
	run := &Run{}
	for _, process := range append(numbers(8), runfolder.MetisProcess) {
		run.Memory = append(run.Memory, runfolder.MemorySample{Process: process, RSSMiB: 1})
	}
	curves := run.memorySection().Charts[0].Series
	require.Equal(t, []string{runfolder.MetisProcess, "each of 8 workers"}, []string{curves[0].Name, curves[1].Name})
}
