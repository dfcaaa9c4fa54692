package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// bulkyParts is a graph large enough for its matrices to outweigh an idle worker.
func bulkyParts(t *testing.T) runfolder.Folder { return partsOf(t, 24_000, 3, web(24_000)) }

func partsOf(t *testing.T, nodes, classes int, edges [][2]int32) runfolder.Folder {
	const features = 64
	values := make([]float32, nodes*features)
	for i := range values {
		values[i] = float32(i%7) + 1
	}
	graph, err := dataset.NewGraph(dataset.Dense(features, values), dataset.Pairs(edges...), false)
	require.NoError(t, err)
	graph.Name = "bulky"
	for class := range classes {
		graph.Classes = append(graph.Classes, strconv.Itoa(class))
	}
	for node := range nodes {
		graph.Labels[node], graph.Splits[node] = int32(node%classes), dataset.Split(node%4)
	}
	return cut(t, graph, 2, func(node int) int { return 2 * node / nodes })
}

func skipUnderRaceDetector(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector multiplies memory")
	}
}

func TestTheMemoryEstimateIsNearThePeak(t *testing.T) {
	skipUnderRaceDetector(t)
	var spokes [][2]int32
	for leaf := range int32(24_000) {
		spokes = append(spokes, [2]int32{0, leaf})
	}
	var unlabelled strings.Builder
	for _, edge := range web(24_000) {
		fmt.Fprintf(&unlabelled, "%d,%d\n", edge[0], edge[1])
	}
	bulky := []any{"--partitions", bulkyParts(t)}
	star := []any{"--partitions", partsOf(t, 24_000, 3, spokes)}
	manyClasses := []any{"--partitions", partsOf(t, 4000, 10_000, web(4000))}
	for _, work := range [][]any{
		{"--workers 2 --gnn gcn --norm batch --student mlp --student-epochs 1", bulky},
		{"--workers 2 --gnn gat --student none", bulky},
		{"--workers 1 --gnn sage --aggregator pool --student none", bulky},
		{"--workers 2 --gnn sage --fanout 5,5,5 --student none", bulky},
		{"--workers 2 --gnn gcnii --student none", bulky},
		{"--workers 2 --gnn gat --student none", star},
		{"--workers 2 --student gnn --student-epochs 1", manyClasses},
		{"--workers 2 --label-input --student none --partitions", partsOf(t, 8000, 1000, web(8000))},
		{"--workers 2 --k 2 --task link --edges", write(t, "edges.csv", "source,target\n"+unlabelled.String())},
	} {
		for _, worker := range train(t, "--recipe none --layers 3 --hidden 256 --epochs 1", work).summary().Workers {
			require.InEpsilon(t, worker.PeakRSSMiB, worker.EstimatedMiB, 0.2, work)
		}
	}
}

func TestARunThatWouldNotFitIsRefusedWithSettingsThatDo(t *testing.T) {
	settings := []any{"--recipe none --epochs 1 --student none --workers 2 --partitions", bulkyParts(t)}
	run := newResult(t)
	p := command(t, settings, "--layers 3 --hidden 512 --memory-limit 100MiB --out", run).ends(fault.BadInput)
	p.says("would need about", "--memory-limit is 100 MiB")
	require.NoDirExists(t, run.String())

	way := regexp.MustCompile(`--hidden \d+`).FindString(p.stderr.String())
	require.NotEmpty(t, way)
	for _, worker := range train(t, settings, "--layers 3 --memory-limit 100MiB", way).summary().Workers {
		require.LessOrEqual(t, worker.EstimatedMiB, 100.0)
	}
	command(t, settings, "--layers 2 --hidden 3000000 --dry-run").ends(fault.BadInput).says("this machine or its cgroup")
	command(t, "--memory-limit lots").ends(fault.BadInput).says("512MiB")
}

func TestADryRunLeavesNothingBehind(t *testing.T) {
	p := command(t, "--dry-run --k 3 --workers 2 --fanout 4,4")
	p.Env = append(os.Environ(), "TMPDIR="+p.Dir)
	p.ends(fault.Done)
	require.Regexp(t, `(?s)student: .* fan-out 4,4.*worker-1 .* MiB`, p.stdout.String())
	left, err := os.ReadDir(p.Dir)
	require.NoError(t, err)
	require.Empty(t, left)
}
