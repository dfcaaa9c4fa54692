package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

func TestLocalWorkersArePinnedAndKeepTheSecret(t *testing.T) {
	const secret = "sesame-7731"
	t.Setenv("KERF_TOKEN", secret)
	t.Setenv("NATS_TOKEN", "meant for another server")
	logs := t.TempDir()
	r := start(t, fleet.Options{Placement: cores(t, 2), LogDir: logs})
	members := r.await()
	r.prepare()
	r.step()
	require.True(t, members[0].ID.SharesMemory(members[1].ID))
	require.Empty(t, r.JoinLine())

	for slot, member := range r.Members() {
		require.Equal(t, fmt.Sprint("worker-", slot), member.Name)
		require.Positive(t, member.Usage.PeakRSS)
		require.GreaterOrEqual(t, member.Usage.SentBytes, int64(4*weightCount))
		process := fmt.Sprint("/proc/", member.PID)
		threads, err := filepath.Glob(process + "/task/*/status")
		require.NoError(t, err)
		require.NotEmpty(t, threads)
		for _, thread := range threads {
			require.Contains(t, read(t, thread), fmt.Sprintf("Cpus_allowed_list:\t%d\n", member.Cores[0]))
		}
		for _, path := range []string{process + "/cmdline", process + "/environ", filepath.Join(logs, member.Name+".log")} {
			require.NotContains(t, read(t, path), secret)
		}
	}
	require.NoError(t, r.Close())
	for _, member := range members {
		require.ErrorIs(t, syscall.Kill(member.PID, 0), syscall.ESRCH)
	}
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestRowsCanBeForcedOverNATS(t *testing.T) {
	t.Setenv(launch.ExchangeVariable, "nats")
	r := start(t, fleet.Options{Placement: cores(t, 3)})
	members := r.await()
	require.False(t, members[0].ID.SharesMemory(members[1].ID))
	r.prepare()
	r.step()
	r.step()
}

func TestDeadOrFrozenWorkerIsReplaced(t *testing.T) {
	for signal, cause := range map[syscall.Signal]string{syscall.SIGKILL: "killed", syscall.SIGSTOP: "no heartbeat"} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			r := start(t, fleet.Options{Placement: cores(t, 2)})
			victim := r.await()[0]
			r.prepare()
			r.step()
			require.NoError(t, syscall.Kill(victim.PID, signal))
			r.ask(1) // the other worker is left waiting for rows

			lost := r.next(fleet.Lost)
			require.Equal(t, victim.ID, lost.Member.ID)
			require.True(t, lost.Replacing)
			require.ErrorContains(t, lost.Cause, cause)
			joined := r.next(fleet.Joined).Member
			require.Equal(t, victim.Name, joined.Name)
			require.Equal(t, joined.ID, r.Members()[0].ID)
			require.Positive(t, joined.Usage.SentBytes, "a place keeps its totals")
			r.prepare()
			r.step()
		})
	}
}

func TestWorkerFrozenBeforeItJoinsIsReplaced(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "frozen")
	t.Setenv(freezeVariable, marker)
	r := start(t, fleet.Options{Placement: cores(t, 1), Silence: time.Second})
	require.Len(t, r.await(), 1)
	require.DirExists(t, marker)
}

func TestSlowStepIsNotADeadWorker(t *testing.T) {
	t.Parallel()
	r := start(t, fleet.Options{Placement: cores(t, 1)})
	r.await()
	r.prepare()
	r.ask(slowStep)
	r.check()
}

func TestWorkerThatKeepsDyingEndsTheRunWithItsCause(t *testing.T) {
	r := start(t, fleet.Options{Placement: cores(t, 1)})
	r.await()
	for deaths := 1; deaths <= 4; deaths++ {
		if deaths > 1 {
			r.next(fleet.Joined)
		}
		r.prepare()
		r.ask(crashingStep)
		r.next(fleet.Lost)
	}
	require.ErrorContains(t, r.next(fleet.Failed).Cause, "panic: the engine broke")
}

func TestRepeatedAndOutdatedRequestsAreIgnored(t *testing.T) {
	r := start(t, fleet.Options{Placement: cores(t, 2)})
	r.await()
	r.prepare()
	old := r.ask(1)
	r.check()
	r.Send(old, r.workers[0])
	r.step()

	r.prepare()
	r.Send(old, r.workers[0])
	r.Send(protocol.Request{Ticket: old.Ticket, Prepare: &protocol.Prepare{}}, r.workers[1])
	r.Send(protocol.Request{Ticket: old.Ticket, Release: &protocol.Release{}}, r.workers[1])
	r.Send(protocol.Request{Ticket: r.ticket}, r.workers...) // of no kind
	r.step()
}

func TestFailureCarriesItsCause(t *testing.T) {
	r := start(t, fleet.Options{Placement: cores(t, 1)})
	r.await()
	require.NoError(t, os.Remove(r.parts[2].Path))
	r.offer()
	err := r.next(fleet.Replied).Reply.Failure.Err()
	require.ErrorContains(t, err, r.parts[2].Path)
	require.True(t, fault.IsInput(err))
}

func TestAnAddressWithoutAPortIsRefused(t *testing.T) {
	_, err := fleet.Start(t.Context(), fleet.Options{RemoteWorkers: 1, Listen: "127.0.0.1"})
	require.ErrorContains(t, err, "give a host and port")
	require.True(t, fault.IsInput(err))
}

// BenchmarkStep times what a step spends outside the workers' engines.
func BenchmarkStep(b *testing.B) {
	for _, c := range [][2]int{{1, 1000}, {1, 250_000}, {2, 1000}, {2, 100_000}, {2, 500_000}} {
		workers, weights := c[0], c[1]
		b.Run(fmt.Sprintf("%dworkers,%dweights", workers, weights), func(b *testing.B) {
			r := start(b, fleet.Options{Placement: cores(b, workers)})
			r.await()
			r.prepare()
			step := &protocol.Step{Number: echoStep, Weights: make([]float32, weights)}
			b.ReportAllocs()
			for b.Loop() {
				r.ticket.Sequence++
				step.Weights[0]++
				r.Send(protocol.Request{Ticket: r.ticket, Step: step}, r.workers...)
				for range r.workers {
					(<-r.Events()).Recycle()
				}
			}
		})
	}
}

func BenchmarkStartAndClose(b *testing.B) {
	for b.Loop() {
		r := start(b, fleet.Options{Placement: cores(b, 2)})
		r.await()
		require.NoError(b, r.Close())
	}
}
