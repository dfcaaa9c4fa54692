package main

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

func TestAModelThatDependsOnTheCutRefusesAnother(t *testing.T) {
	graph, err := dataset.NewGraph(dataset.Dense(1, []float32{1, 2, 3, 4, 5, 6, 7, 8}), dataset.Pairs(ring(8)...), false)
	require.NoError(t, err)
	graph.Classes, graph.Labels = []string{"a", "b"}, []int32{0, 1, 0, 1, 0, 1, 0, 1}
	graph.SplitAtRandom(0)
	for _, mode := range []string{"isolated", "local"} {
		parts := cut(t, graph, 2, func(node int) int { return node / 4 })
		run := train(t, "--epochs 2 --student-epochs 2 --mode", mode, "--partitions", parts)
		train(t, "--student-epochs 2 --teacher", run)
		stopped, p := disturb(t, runfolder.Teacher, "--workers 2 --epochs 9999 --patience 0 --mode", mode, "--partitions", parts)
		p.stop(os.Interrupt, fault.Interrupted)

		// The other cut has the same sizes and drops as many edges.
		require.NoError(t, os.RemoveAll(string(parts)))
		require.NoError(t, os.Rename(string(cut(t, graph, 2, func(node int) int { return (node + 1) % 8 / 4 })), string(parts)))
		command(t, "--teacher", run).ends(fault.BadInput).says("another cut")
		command(t, "resume", stopped).ends(fault.BadInput).says("no longer holds the cut")
		export := []any{"export --format int8 --out small.safetensors", run}
		if mode == "isolated" {
			export = append(export, "--part 0")
			source := predict.Source{Model: run.PartModel(0, runfolder.Student), Part: filepath.Join(string(parts), "part-0.zst")}
			require.ErrorContains(t, predict.Table{Source: source}.Write(t.Context(), io.Discard, io.Discard), "another cut")
		}
		require.Contains(t, command(t, export).ends(fault.Done).stdout.String(), "no longer holds the cut")
	}
}

func TestARunStoppedWhileLoadingKeepsItsCases(t *testing.T) {
	config := write(t, "run.yaml", "cases:\n  - when: {nodes: [10, .inf]}\n    hidden: 6\n    layers: 3\n")
	data := tables(t, 40, ring(40)...)
	settings := []any{data, "--k 2 --layers 1 --epochs 3 --student none --config", config}
	clean := train(t, settings)
	require.Contains(t, string(read(t, clean.Config())), "hidden: 6")

	// Loading waits for as long as nobody writes to the pipe.
	nodes := string(data[1].(runfolder.Folder))
	require.NoError(t, os.Rename(nodes, nodes+".kept"))
	require.NoError(t, syscall.Mkfifo(nodes, 0o666))
	run := newResult(t)
	p := command(t, settings, "--out", run).start()
	eventually(t, "the run's start", func() bool { return run.CheckBegun() == nil })
	require.NoError(t, p.Process.Kill())
	p.ends(-1)
	require.NoError(t, os.Rename(nodes+".kept", nodes))
	require.NoError(t, os.Remove(string(config)))
	command(t, "resume", run).ends(fault.Done)
	run.sameModels(clean)
}

func TestARenamedSweepGoesOn(t *testing.T) {
	before, after := newResult(t), newResult(t)
	grid := []any{"sweep --k 2 --compression-rate big,small --epochs 2 --student-epochs 2", tables(t, 40, ring(40)...)}
	command(t, grid, "--out", before).ends(fault.Done)
	require.NoError(t, os.Remove(string(before.path("runs/k2-small-seed0/summary.json"))))
	require.NoError(t, os.Rename(before.String(), after.String()))
	command(t, grid, "--out", after).ends(fault.Done).says("run 2 of 2")
	command(t, "export --format gml --out graph.gml", after.path("runs/k2-big-seed0")).ends(fault.Done)
}

func TestAHangupWritesACheckpoint(t *testing.T) {
	data := tables(t, 40, ring(40)...)
	run, p := disturb(t, runfolder.Teacher, data, "--k 2 --workers 2 --epochs 9999 --patience 0 --checkpoint-seconds 1000")
	p.stop(syscall.SIGHUP, fault.Interrupted)
	require.FileExists(t, filepath.Join(run.Checkpoints(), "00000001.ckpt"))
}
