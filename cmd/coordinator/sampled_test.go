package main

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/checkpoint"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
)

// web is a ring with chords, so that a small fan-out leaves neighbours out.
func web(n int32) [][2]int32 {
	edges := ring(n)
	for node := range n {
		edges = append(edges, [2]int32{node, (node + 2) % n}, [2]int32{node, (7*node + 3) % n})
	}
	return edges
}

func (r result) nearLosses(other result, phases ...runfolder.Phase) {
	r.t.Helper()
	for _, phase := range phases {
		require.InEpsilonSlice(r.t, r.losses(phase), other.losses(phase), 1e-3, phase)
	}
}

func TestSampledTrainingDoesNotDependOnTheLayout(t *testing.T) {
	data := tables(t, 60, web(60)...)
	for _, gnn := range []string{"gcn", "sage", "gat"} {
		settings := []any{data, brief, "--fanout 3,2 --batch-size 8 --gnn", gnn}
		one, several := train(t, settings, "--k 1"), train(t, settings, "--k 5 --workers 3")
		one.nearLosses(several, runfolder.Teacher, runfolder.Student)
		require.Len(t, several.epochs(runfolder.Teacher), 3)
		parts, err := partition.Open(several.Partitions())
		require.NoError(t, err)
		require.True(t, parts.Options.BalanceTraining)
	}
}

func TestOneBatchOfAllNeighboursIsFullBatchTraining(t *testing.T) {
	parts := newResult(t) // shared, since a sampled run would cut the graph otherwise
	command(t, "partition --k 2", tables(t, 60, web(60)...), "--out", parts).ends(fault.Done)
	for _, mode := range []string{"exact", "local", "isolated"} {
		// One worker ends the parts' epochs in one order.
		settings := []any{brief, "--workers 1 --mode", mode, "--partitions", parts}
		train(t, settings).nearLosses(train(t, settings, "--fanout -1,-1 --batch-size 60"), runfolder.Teacher, runfolder.Student)
	}
}

func TestASampledRunSurvivesFaultsInTheMiddleOfAnEpoch(t *testing.T) {
	settings := []any{tables(t, 60, web(60)...), "--k 2 --workers 2 --hidden 8 --norm batch --fanout 3,2 --batch-size 2 --epochs 2 --student-epochs 1"}
	run := newResult(t)
	begun := func() int {
		saved, err := checkpoint.Store(run.Checkpoints()).Latest(func(error) {})
		if err != nil || saved == nil { // a newer one has replaced it meanwhile
			return 0
		}
		return saved.Models[runfolder.Teacher].Jobs[0].Begun.Batches
	}
	p := command(t, settings, "--checkpoint-seconds 0 --out", run).slowed().start()
	run.reach(runfolder.Teacher, 1)
	eventually(t, "a checkpoint within the epoch", func() bool { return begun() >= 3 })
	require.NoError(t, syscall.Kill(p.workers()[0], syscall.SIGKILL))
	eventually(t, "steps after the worker's loss", func() bool { return begun() >= 8 })
	p.stop(os.Kill, -1)
	p.says("is lost")
	command(t, "resume", run).ends(fault.Done)
	run.sameRun(train(t, settings))
}

func TestSamplingFlagsThatDoNotFitAreRefused(t *testing.T) {
	data := tables(t, 8, ring(8)...)
	command(t, data, "--layers 3 --fanout 5,5").ends(fault.BadInput).says("2 entries", "3 layers")
	command(t, data, "--fanout 5,0").ends(fault.BadInput).says("-1 for all")
	command(t, data, "--batch-size 4").ends(fault.BadInput).says("needs --fanout")
	require.Equal(t, 3, train(t, data, brief, "--fanout 2,2,2").summary().Teacher.Layers)
}
