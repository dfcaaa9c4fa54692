package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
	"github.com/kerf-gnn/kerf/worker/workertest"
)

// delayVariable holds a time that worker 1 adds to each of its steps. It also
// makes a short run last long enough to be disturbed.
const delayVariable = "KERF_TEST_DELAY"

type slowEngine struct {
	workertest.Engine
	delay time.Duration
}

func (e slowEngine) Step(ctx context.Context, step protocol.Step) (protocol.Gradient, error) {
	time.Sleep(e.delay)
	return e.Engine.Step(ctx, step)
}

func serveSlowly() {
	delay, err := time.ParseDuration(os.Getenv(delayVariable))
	if err != nil {
		return
	}
	workertest.ServeIfLaunched(func(ctx context.Context, site workertest.Site, assignment protocol.Assignment) (workertest.Engine, error) {
		engine, err := workertest.TrainOnCPU(ctx, site, assignment)
		if err != nil || site.Slot != 1 {
			return engine, err
		}
		return slowEngine{engine, delay}, nil
	})
}

func (p *process) slowed() *process {
	p.Env = append(os.Environ(), delayVariable+"=50ms")
	return p
}

const steady = "--k 4 --workers 2 --hidden 20 --norm batch --epochs 25 --student-epochs 25 --patience 0 --student-patience 0"

// disturb starts a run, and returns once it is some way into a phase.
func disturb(t *testing.T, phase runfolder.Phase, words ...any) (result, *process) {
	run := newResult(t)
	p := command(t, words, "--out", run).slowed().start()
	run.reach(phase, 5)
	return run, p
}

// stop signals the coordinator, and waits until its workers are gone too.
func (p *process) stop(signal os.Signal, status int) {
	workers := p.workers()
	require.Len(p.t, workers, 2)
	for range 2 { // as GNU timeout does
		require.NoError(p.t, p.Process.Signal(signal))
	}
	p.ends(status)
	eventually(p.t, "the workers' end", func() bool {
		return !slices.ContainsFunc(workers, func(id int) bool {
			_, _, alive := readStat(fmt.Sprintf("/proc/%d/stat", id))
			return alive
		})
	})
}

func (r result) sameRun(other result) {
	r.t.Helper()
	r.sameModels(other)
	require.Equal(r.t, r.predictions(), other.predictions())
	for _, phase := range []runfolder.Phase{runfolder.Teacher, runfolder.Student} {
		require.ElementsMatch(r.t, r.losses(phase), other.losses(phase))
	}
}

func TestADisturbedRunEndsAsAnUndisturbedOne(t *testing.T) {
	const killed = -1
	clean := train(t, steady)
	t.Run("interrupted in both phases", func(t *testing.T) {
		t.Parallel()
		run, p := disturb(t, runfolder.Teacher, steady)
		command(t, "resume", run).ends(fault.BadInput).says("still running")
		p.stop(os.Interrupt, fault.Interrupted)
		p.says("coordinator resume")
		command(t, "--out", run).ends(fault.BadInput).says("coordinator resume")
		command(t, "report", run).ends(fault.BadInput).says("coordinator resume")
		ended := len(run.epochs(runfolder.Teacher))

		p = command(t, "resume", run).slowed().start()
		run.reach(runfolder.Student, 5)
		p.stop(syscall.SIGTERM, fault.Interrupted)
		p.says(fmt.Sprintf("resuming after %d epochs", ended))
		command(t, "resume", run).ends(fault.Done)
		run.sameRun(clean)
		command(t, "resume", run).ends(fault.Done).says("finished already")
	})
	t.Run("killed, with a torn checkpoint", func(t *testing.T) {
		t.Parallel()
		run, p := disturb(t, runfolder.Student, steady, "--checkpoint-seconds 0")
		p.stop(os.Kill, killed)
		files, _ := filepath.Glob(filepath.Join(run.Checkpoints(), "*.ckpt"))
		require.NoError(t, os.Truncate(slices.Max(files), 1000))
		p = command(t, "resume", run).ends(fault.Done)
		p.says(slices.Max(files) + " is torn")
		require.NotContains(t, p.stderr.String(), "teacher, epoch")
		run.sameRun(clean)
	})
	t.Run("killed before any checkpoint", func(t *testing.T) {
		t.Parallel()
		run, p := disturb(t, runfolder.Teacher, steady, "--checkpoint-seconds 1000")
		p.stop(os.Kill, killed)
		require.NoError(t, os.RemoveAll(run.Partitions()))
		command(t, "resume", run).ends(fault.Done)
		run.sameRun(clean)
	})
	t.Run("a worker killed", func(t *testing.T) {
		t.Parallel()
		run, p := disturb(t, runfolder.Teacher, steady)
		require.NoError(t, syscall.Kill(p.workers()[0], syscall.SIGKILL))
		p.ends(fault.Done).says("is lost")
		run.sameRun(clean)
	})
	t.Run("a full disk", func(t *testing.T) {
		t.Parallel()
		run, p := disturb(t, runfolder.Teacher, steady, "--checkpoint-seconds 0")
		require.NoError(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 50_000, Max: 50_000}, nil))
		p.ends(fault.Failed).says("the disk is full", "coordinator resume")
		require.NotContains(t, command(t, "resume", run).ends(fault.Done).stderr.String(), "after 0 epochs")
		run.sameRun(clean)
	})
	t.Run("resumed on other workers", func(t *testing.T) {
		t.Parallel()
		run, p := disturb(t, runfolder.Teacher, steady)
		p.stop(os.Interrupt, fault.Interrupted)
		command(t, "resume --workers 3", run).ends(fault.Done)
		require.Len(t, run.summary().Workers, 3)
		require.InEpsilonSlice(t, clean.losses(runfolder.Teacher), run.losses(runfolder.Teacher), 1e-3)
	})
	t.Run("isolated, resumed on one worker", func(t *testing.T) {
		t.Parallel()
		// A job's sums depend on its worker's threads, so every worker gets one.
		settings := []any{steady, "--mode isolated --cores", lastCore(t)}
		run, p := disturb(t, runfolder.Teacher, settings)
		p.stop(os.Interrupt, fault.Interrupted)
		command(t, "resume --workers 1", run).ends(fault.Done)
		run.sameRun(train(t, settings))
	})
	t.Run("a server with small messages", func(t *testing.T) {
		t.Parallel()
		secret := wire.NewSecret()
		server, err := broker.Start(broker.Options{Secret: secret, MaxPayload: 4096})
		require.NoError(t, err)
		defer server.Close()
		run := newResult(t)
		p := command(t, steady, "--nats", server.URL(), "--out", run)
		p.Env = append(os.Environ(), wire.SecretVariable+"="+string(secret))
		p.ends(fault.Done)
		run.sameRun(clean)
		require.NotContains(t, string(read(t, run.Config()))+string(read(t, string(run.path("logs/coordinator.log")))), string(secret))
	})
}

func TestASweepOnOtherHostsNeedsOneSecret(t *testing.T) {
	t.Setenv("KERF_TOKEN", "")
	command(t, "sweep --k 2,3 --remote-workers 1 --listen 127.0.0.1:0").ends(fault.BadInput).says("set KERF_TOKEN")
}

func TestAMissingWorkerIsCounted(t *testing.T) {
	command(t, "--k 5 --workers 2 --remote-workers 1 --listen 127.0.0.1:0 --join-seconds 0.5").ends(fault.Failed).says("1 missing", "worker --join")
}

func lastCore(t *testing.T) int {
	allowed, err := affinity.Allowed()
	require.NoError(t, err)
	return slices.Max(allowed)
}

func TestEveryThreadStaysOnTheAllowedCore(t *testing.T) {
	core, run := lastCore(t), newResult(t)
	p := command(t, "--workers 2 --tune 1 --epochs 10000 --patience 0 --out", run).slowed()
	require.NoError(t, affinity.Start(p.Cmd, []int{core}))
	run.reach(runfolder.Teacher, 1)
	for _, id := range append(p.workers(), p.Process.Pid) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", id))
		require.NotEmpty(t, threads)
		for _, status := range threads {
			require.Contains(t, string(read(t, status)), fmt.Sprintf("Cpus_allowed_list:\t%d\n", core))
		}
	}
	p.stop(os.Interrupt, fault.Interrupted)

	p = command(t, "--cores", core+1)
	require.NoError(t, affinity.Start(p.Cmd, []int{core}))
	p.ends(fault.BadInput)
	require.Regexp(t, fmt.Sprintf(`allowed.*\b%d\b`, core), p.stderr.String())
}

func TestASlowWorkerIsNamed(t *testing.T) {
	run := newResult(t)
	p := command(t, steady, "--student none --out", run).slowed().ends(fault.Done)
	summary := run.summary()
	require.Equal(t, new(1), summary.SlowestWorker)
	require.Greater(t, summary.Workers[0].WaitSeconds, 25*0.05/2)
	require.Contains(t, p.stdout.String(), "worker-1 was the slowest")
}
