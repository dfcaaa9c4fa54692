package main

import (
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// bulkyParts is a graph large enough for its matrices to outweigh an idle worker.
func bulkyParts(t *testing.T) runfolder.Folder {
	const nodes, features = 24_000, 64
	values := make([]float32, nodes*features)
	for i := range values {
		values[i] = float32(i%7) + 1
	}
	graph, err := dataset.NewGraph(dataset.Dense(features, values), dataset.Pairs(web(nodes)...), false)
	require.NoError(t, err)
	graph.Name, graph.Classes = "bulky", []string{"a", "b", "c"}
	for node := range nodes {
		graph.Labels[node], graph.Splits[node] = int32(node%3), dataset.Split(node%4)
	}
	return cut(t, graph, 2, func(node int) int { return 2 * node / nodes })
}

func TestTheMemoryEstimateIsNearThePeak(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector multiplies memory")
	}
	parts := bulkyParts(t)
	for _, model := range []string{
		"--gnn gcn --norm batch --student mlp --student-epochs 1", "--gnn gat --student none",
		"--gnn sage --aggregator pool --student none --workers 1", "--gnn sage --fanout 5,5,5 --student none",
	} {
		for _, worker := range train(t, "--recipe none --layers 3 --hidden 256 --epochs 1 --workers 2 --partitions", parts, model).summary().Workers {
			require.InEpsilon(t, worker.PeakRSSMiB, worker.EstimatedMiB, 0.2, model)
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
