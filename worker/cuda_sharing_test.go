//go:build kerfcuda

package worker_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

const onTwoCards = "--device cuda --workers 2 --hidden 6 --student none --baselines=false"

func TestHalosGoFromCardToCardOrElseThroughTheHost(t *testing.T) {
	var runs [3]runfolder.Folder
	var moved [3]traffic
	for i, setting := range []string{"KERF_EXCHANGE=", "KERF_EXCHANGE=host", "KERF_STANDIN_NO_PEERS=1"} {
		moved[i] = count(t, func() { runs[i] = train(t, onTwoCards+" --epochs 2", setting) })
		require.Equal(t, lossesOf(t, runs[0]), lossesOf(t, runs[i]))
	}
	direct, throughHost := moved[0], moved[1]
	require.Greater(t, direct.across, 10_000)
	require.InDelta(t, direct.across, throughHost.down-direct.down, 100, "every row that went across is one that the host did not see")
	require.Zero(t, throughHost.across+moved[2].across)
}

func TestASampledGraphThatFitsOneCardKeepsToIt(t *testing.T) {
	onlyOnTheStandIn(t, "surely has two cards")
	const flags = "--device cuda --fanout 3,3 --batch-size 512 --hidden 6 --epochs 2 --student none --baselines=false"
	alone, both := train(t, flags, bothCards), train(t, flags+" --workers 2", bothCards)
	require.InEpsilonSlice(t, lossesOf(t, both), lossesOf(t, alone), 1e-4)
	for run, workers := range map[runfolder.Folder]int{alone: 1, both: 2} {
		summary, err := run.ReadSummary()
		require.NoError(t, err)
		require.Len(t, summary.Workers, workers)
	}
}

// childOf returns one of a process's.
func childOf(t *testing.T, parent int) int {
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	require.NoError(t, err)
	for _, list := range lists {
		text, _ := os.ReadFile(list) // its thread may have ended
		for _, word := range strings.Fields(string(text)) {
			if child, err := strconv.Atoi(word); err == nil {
				return child
			}
		}
	}
	t.Skip("this system lists no process's children")
	return 0
}

func TestAKilledWorkerThatRanAheadCostsOnlyTime(t *testing.T) {
	flags := onTwoCards + " --norm batch --patience 0 --epochs 12"
	if !onTheStandIn() {
		flags += "00" // a card would be done before the kill
	}
	command, said := coordinator(t, flags), new(bytes.Buffer)
	command.Stderr = said
	require.NoError(t, command.Start())
	begun := func() bool {
		epochs, _ := folderOf(command).Metrics().Read()
		return len(epochs) > 0
	}
	require.Eventually(t, begun, 2*time.Minute, time.Millisecond)
	require.NoError(t, syscall.Kill(childOf(t, command.Process.Pid), syscall.SIGKILL))
	require.NoError(t, command.Wait(), said)
	require.Contains(t, said.String(), "is lost")
	require.Equal(t, lossesOf(t, train(t, flags)), lossesOf(t, folderOf(command)))
	require.NotContains(t, logsOf(t, folderOf(command)), "not the foreseen ones")
}

func TestSmallTrialsShareACardAndEndAsTheyWouldInTurn(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("two workers want two cores")
	}
	race := func(flags string) *runfolder.Summary {
		flags += " --device cuda --k 1 --tune 2 --epochs 2 --layers 1 --student none --baselines=false"
		summary, err := train(t, flags, "CUDA_VISIBLE_DEVICES=0").ReadSummary()
		require.NoError(t, err)
		return summary
	}
	shared, inTurn := race(""), race("--workers 1")
	require.Len(t, shared.Workers, 2)
	for _, worker := range shared.Workers {
		require.Equal(t, inTurn.Workers[0].GPU, worker.GPU)
		require.Positive(t, worker.ComputeSeconds)
	}
	require.Len(t, shared.Trials, 2)
	require.Equal(t, inTurn.Trials, shared.Trials)
}
