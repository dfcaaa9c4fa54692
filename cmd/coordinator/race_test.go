package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/checkpoint"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
)

// beacons is paths of nine nodes, of which only the first has a feature that tells the path's class.
// A model needs eight hops to tell it at the last.
func beacons(t *testing.T, paths int) *dataset.Graph {
	const length = 9
	random := rand.New(rand.NewPCG(1, 2))
	features, classes := make([]float32, 2*length*paths), make([]int32, paths)
	var edges [][2]int32
	for path := range paths {
		classes[path] = random.Int32N(2)
		features[2*length*path+int(classes[path])] = 1
		for node := int32(length * path); node < int32(length*(path+1)-1); node++ {
			edges = append(edges, [2]int32{node, node + 1})
		}
	}
	graph, err := dataset.NewGraph(dataset.Dense(2, features), dataset.Pairs(edges...), true)
	require.NoError(t, err)
	graph.Name, graph.Classes = "beacons", []string{"a", "b"}
	for node := range graph.Labels {
		graph.Labels[node], graph.Splits[node] = classes[node/length], dataset.Split(1+node/length%3)
	}
	return graph
}

func byPath(t *testing.T, graph *dataset.Graph) runfolder.Folder {
	return cut(t, graph, 2, func(node int) int { return node / 9 % 2 })
}

func (r result) winner() runfolder.Trial {
	trials := r.summary().Trials
	return trials[slices.IndexFunc(trials, func(trial runfolder.Trial) bool { return trial.Chosen })]
}

func TestWithNoFlagsADeepModelWinsWhereTheAnswerIsFarAway(t *testing.T) {
	run := train(t, "--student none --epochs 100 --partitions", byPath(t, beacons(t, 60)))
	summary := run.summary()
	require.GreaterOrEqual(t, summary.Teacher.Layers, 8)
	require.Greater(t, summary.Teacher.TestAccuracy, 0.95)
	require.Len(t, summary.Trials, 8)
	require.Equal(t, 9, bytes.Count(read(t, string(run.path("tuning.csv"))), []byte("\n")))
	require.Contains(t, string(read(t, run.Report())), "How the teacher was chosen")

	spent := 0
	for _, trial := range summary.Trials {
		spent += trial.Epochs
	}
	require.LessOrEqual(t, spent, 4*20+2*50+2*100, "the losers are dropped early")
	require.Len(t, run.epochs(runfolder.Teacher), run.winner().Epochs)
}

// minefield is a square board with a mine under one cell in five. Half of the cells show how many of their
// eight neighbours are mines, so a cell is decided by a long chain of such counts.
func minefield(t *testing.T, side int) *dataset.Graph {
	const counts = 10 // hidden, then none to eight
	random := rand.New(rand.NewPCG(3, 4))
	mines, around := make([]int32, side*side), make([]int32, side*side)
	for cell := range mines {
		mines[cell] = random.Int32N(5) / 4
	}
	var edges [][2]int32
	for cell := range mines {
		for _, step := range [][2]int{{0, 1}, {1, -1}, {1, 0}, {1, 1}} {
			row, column := cell/side+step[0], cell%side+step[1]
			if row < side && column >= 0 && column < side {
				other := row*side + column
				edges = append(edges, [2]int32{int32(cell), int32(other)})
				around[cell] += mines[other]
				around[other] += mines[cell]
			}
		}
	}
	features := make([]float32, counts*len(mines))
	for cell, count := range around {
		features[counts*cell+random.IntN(2)*int(1+count)] = 1
	}
	graph, err := dataset.NewGraph(dataset.Dense(counts, features), dataset.Pairs(edges...), false)
	require.NoError(t, err)
	graph.Name, graph.Classes, graph.Labels = "minefield", []string{"safe", "mine"}, mines
	graph.SplitAtRandom(0)
	return graph
}

func TestADeepModelSurvivesTheFirstRoundWhereShallowOnesLearnFaster(t *testing.T) {
	parts := whole(t, minefield(t, 60))
	settings := []any{"--student none --baselines=false --epochs 150 --label-input=false --partitions", parts}
	raced, shallow := train(t, settings).summary().Teacher, train(t, settings, "--tune 1").summary().Teacher
	require.GreaterOrEqual(t, raced.Layers, 10)
	require.Greater(t, raced.TestScore.Value, shallow.TestScore.Value+0.02)
}

func TestARaceReadsNoTestLabelAndEndsAlikeAfterAKill(t *testing.T) {
	graph := beacons(t, 30)
	settings := []any{"--tune 3 --epochs 20 --student-epochs 3 --workers 2 --checkpoint-seconds 0"}
	parts := byPath(t, graph)
	clean := train(t, settings, "--partitions", parts)

	run := newResult(t)
	p := command(t, settings, "--partitions", parts, "--out", run).slowed().start()
	eventually(t, "the second round", func() bool {
		saved, _ := checkpoint.Store(run.Checkpoints()).Latest(func(error) {})
		return saved != nil && slices.ContainsFunc(saved.Race, func(trial *checkpoint.Trial) bool { return len(trial.Lines) > 5 })
	})
	p.stop(os.Kill, -1)
	command(t, "resume", run).ends(fault.Done).says("resuming the race", "round 2")
	run.sameRun(clean)
	require.Equal(t, clean.summary().Trials, run.summary().Trials)

	for node, split := range graph.Splits {
		if split == dataset.Test {
			graph.Labels[node] = 1 - graph.Labels[node]
		}
	}
	require.Equal(t, clean.summary().Trials, train(t, settings, "--partitions", byPath(t, graph)).summary().Trials)

	again := train(t, "--config", runfolder.Folder(clean.Config()))
	require.Empty(t, again.summary().Trials, "config.yaml holds the winner")
	require.InEpsilonSlice(t, clean.losses(runfolder.Teacher), again.losses(runfolder.Teacher), 1e-3)
}

func TestARaceTriesTheColumnsAloneUnlessGraphFeaturesWereAskedFor(t *testing.T) {
	graph, err := beacons(t, 60).WithGraphFeatures(t.Context(), dataset.GraphFeatureOptions{})
	require.NoError(t, err)
	settings := []any{"--student none --epochs 2 --baselines=false --partitions", byPath(t, graph)}
	masks := func(trial runfolder.Trial) bool { return trial.Settings["mask-graph-features"] == "true" }
	require.True(t, slices.ContainsFunc(train(t, settings).summary().Trials, masks))
	require.False(t, slices.ContainsFunc(train(t, settings, "--graph-features spectral").summary().Trials, masks))

	model, err := models.Load(train(t, settings, "--tune 1 --mask-graph-features").Model(runfolder.Teacher))
	require.NoError(t, err)
	require.NotContains(t, model.Scaling.Scale[:2], float32(0))
	require.Equal(t, make([]float32, graph.Features.Cols-2), model.Scaling.Scale[2:])
}

func TestARaceThatCannotChooseIsAnError(t *testing.T) {
	data := tables(t, 60, web(60)...)
	command(t, data, "--tune 3 --lr 1e36 --epochs 20 --norm none").ends(fault.Failed).says("every trial", "--lr")
	command(t, data, "--tune 3 --mode isolated").ends(fault.BadInput).says("--tune", "isolated")
	command(t, "--tune 3 --partitions", whole(t, smallGraph(t, []float32{1, 2, 3}, "aba", "tts"))).ends(fault.BadInput).says("validation nodes")
	command(t, "sweep --tune 3").ends(fault.BadInput).says("--tune")
}

func TestARaceTakesTheWholeGraphOnEachWorkerOnlyWhereThatFits(t *testing.T) {
	settings := []any{"--dry-run --student none --workers 2 --partitions", bulkyParts(t)}
	plan := func(limit string) string {
		return command(t, settings, "--memory-limit", limit).ends(fault.Done).stdout.String()
	}
	require.Regexp(t, `(?s)racing the teacher: gat.*worker-1 +24000 `, plan("auto"))
	require.Regexp(t, `(?s)racing the teacher: gat.*worker-1 +12000 `, plan("95MiB"))
}

func TestTheBudgetThatARefusalNamesHoldsTheWholeRace(t *testing.T) {
	settings := []any{"--dry-run --partitions", cut(t, minefield(t, 50), 2, func(cell int) int { return cell / 1250 })}
	all := strings.Count(command(t, settings).ends(fault.Done).stdout.String(), "×")
	for _, budget := range []string{"60MiB", "100MiB"} {
		refusal := command(t, settings, "--memory-budget", budget).ends(fault.BadInput).stderr.String()
		need := regexp.MustCompile(`need about (\d+) MiB`).FindStringSubmatch(refusal)
		require.NotNil(t, need, refusal)
		plan := command(t, settings, "--memory-budget", need[1]+"MiB").ends(fault.Done).stdout.String()
		require.Equal(t, all, strings.Count(plan, "×"), "no trial is left out")
	}
}

func TestACheckpointOfFormat2GoesOnWithItsRace(t *testing.T) {
	run := newResult(t)
	require.NoError(t, os.CopyFS(run.String(), os.DirFS("testdata/format2/race/run")))
	p := command(t, "resume", run).ends(fault.Done)
	p.says("round 2 of 3")
	require.NotContains(t, p.stderr.String(), "round 1 of 3")
	require.Len(t, run.summary().Trials, 3)
	require.Len(t, run.epochs(runfolder.Teacher), 400)
}
