package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

var pssLine = regexp.MustCompile(`(?m)^Pss: +(\d+) kB`)

// peakMiB runs the process to its end, and returns the largest sum of its own and its workers' PSS.
func (p *process) peakMiB() (peak float64) {
	p.start()
	ended := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			sum := 0.0
			for _, id := range append(p.workers(), p.Process.Pid) {
				rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", id)) // it may have just ended
				if line := pssLine.FindSubmatch(rollup); line != nil {
					kibibytes, _ := strconv.ParseFloat(string(line[1]), 64)
					sum += kibibytes / 1024
				}
			}
			peak = max(peak, sum)
			select {
			case <-ended:
				return
			case <-time.After(25 * time.Millisecond):
			}
		}
	})
	defer watcher.Wait()
	defer close(ended)
	p.ends(fault.Done)
	return peak
}

// wideRun needs about twice the budgets below. It keeps to two cores, since each thread takes memory.
func wideRun(t *testing.T) []any {
	var allowed unix.CPUSet
	require.NoError(t, unix.SchedGetaffinity(0, &allowed))
	var cores []string
	for core := 0; len(cores) < min(2, allowed.Count()); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, strconv.Itoa(core))
		}
	}
	return []any{
		"--recipe none --baselines=false --layers 3 --hidden 256",
		"--cores", strings.Join(cores, ","), "--partitions", bulkyParts(t),
	}
}

func TestABudgetIsMetWithTheSameModel(t *testing.T) {
	skipUnderRaceDetector(t)
	const budget = 150
	settings := []any{wideRun(t), "--epochs 2"}
	for _, work := range []string{
		"--gnn gcn --norm batch --student mlp --student-epochs 1",
		"--gnn gat --student none",
		"--gnn sage --fanout 2,2,2 --batch-size 2000 --student none",
	} {
		free, tight := train(t, settings, work), newResult(t)
		p := command(t, settings, work, fmt.Sprintf("--memory-budget %dMiB --out", budget), tight)
		require.LessOrEqual(t, p.peakMiB(), float64(budget), work)
		p.says("1 worker;", "go to scratch files, which need about")
		require.Positive(t, tight.summary().Workers[0].ScratchReadBytes, work)
		require.Zero(t, free.summary().Workers[0].ScratchReadBytes, work)
		tight.nearLosses(free, runfolder.Teacher)
	}
}

func TestABudgetIsRefusedOnlyIfNothingFits(t *testing.T) {
	settings := []any{wideRun(t), "--dry-run"}
	refused := command(t, settings, "--memory-budget 100MiB").ends(fault.BadInput)
	refused.says("even with its large arrays on disk", "--memory-budget is 100 MiB")
	needed := regexp.MustCompile(`the run would need about (\d+) MiB`).FindStringSubmatch(refused.stderr.String())
	require.NotNil(t, needed)
	enough, err := strconv.Atoi(needed[1])
	require.NoError(t, err)

	plan := func(budget int) string {
		return command(t, settings, fmt.Sprintf("--memory-budget %dMiB", budget)).ends(fault.Done).stdout.String()
	}
	require.Contains(t, plan(enough+1), "go to scratch files")
	require.Contains(t, plan(2000), "with everything in memory")
	command(t, "--memory-budget none").ends(fault.BadInput).says("512MiB")
}

func TestAWorkerWithAFullDiskStopsTheRunAtACheckpoint(t *testing.T) {
	settings := []any{wideRun(t), "--epochs 2 --student gnn --student-hidden 256 --student-epochs 1 --memory-budget 150MiB"}
	run, scratchFolder := newResult(t), t.TempDir()
	p := command(t, settings, "--out", run)
	p.Env = append(os.Environ(), "TMPDIR="+scratchFolder)
	p.start()
	run.reach(runfolder.Teacher, 1)
	require.NoError(t, unix.Prlimit(p.workers()[0], unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: 1 << 20}, nil))
	p.ends(fault.Failed).says("the disk is full", "TMPDIR", "coordinator resume")
	requireEmpty(t, scratchFolder)

	require.NotContains(t, command(t, "resume", run).ends(fault.Done).stderr.String(), "after 0 epochs")
	run.sameModels(train(t, settings))
}

func requireEmpty(t *testing.T, folder string) {
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestScratchFilesGoWithAKilledRun(t *testing.T) {
	run, scratchFolder := newResult(t), t.TempDir()
	p := command(t, wideRun(t), "--epochs 1000 --memory-budget 150MiB --out", run)
	p.Env = append(os.Environ(), "TMPDIR="+scratchFolder)
	p.start()
	run.reach(runfolder.Teacher, 1)
	maps := fmt.Sprintf("/proc/%d/maps", p.workers()[0])
	holdsFiles := func() bool {
		mapped, _ := os.ReadFile(maps) // it may have ended
		return strings.Contains(string(mapped), scratchFolder)
	}
	require.True(t, holdsFiles())

	require.NoError(t, p.Process.Kill())
	p.ends(-1)
	eventually(t, "the worker gives its files back", func() bool { return !holdsFiles() })
	requireEmpty(t, scratchFolder)
}
