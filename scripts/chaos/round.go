package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

const (
	secret = "chaos"
	// hang is how long a round may take.
	hang = 2 * time.Minute
	poll = time.Millisecond
)

// setup is what all rounds share.
type setup struct {
	bin, dir string
	data     []string // the flags that choose the graph
}

// round is one run with its processes.
type round struct {
	*setup
	plan
	dir    string
	folder runfolder.Folder
	log    *os.File

	address                   string
	server, coordinator, host *process

	notes []string
	// moved is set once parts may have changed workers, which reorders sums.
	moved bool
}

// play runs a plan, and compares it with the undisturbed run of its mode and layout.
func (s *setup) play(ctx context.Context, p plan) (verdict string, err error) {
	calm := s.newRound(plan{mode: p.mode, layout: p.layout}, fmt.Sprintf("calm-%s-%s", p.mode, p.layout))
	if !calm.folder.Finished() {
		if err := calm.run(ctx); err != nil {
			return "", fmt.Errorf("the undisturbed run: %w", err)
		}
	}
	r := s.newRound(p, fmt.Sprint("round-", p.seed))
	if err := r.run(ctx); err != nil {
		return "", err
	}
	if verdict, err = compare(calm.folder, r.folder, r.moved); err != nil {
		return "", err
	}
	return strings.Join(append(r.notes, verdict), "; "), os.RemoveAll(r.dir)
}

func (s *setup) newRound(p plan, name string) *round {
	dir := filepath.Join(s.dir, name)
	return &round{setup: s, plan: p, dir: dir, folder: runfolder.Folder(filepath.Join(dir, "run"))}
}

func (r *round) run(ctx context.Context) (err error) {
	if err := errors.Join(adoptOrphans(), os.RemoveAll(r.dir), os.MkdirAll(r.dir, 0o755)); err != nil {
		return err
	}
	if r.log, err = os.Create(filepath.Join(r.dir, "output.log")); err != nil {
		return err
	}
	defer r.log.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, hang, errors.New("it hangs"))
	defer cancel()
	err = r.train(ctx)
	r.coordinator.kill()
	r.host.kill()
	r.server.kill()
	if err = errors.Join(err, checkOrphans()); err != nil {
		output, _ := os.ReadFile(r.log.Name())
		return fmt.Errorf("%w; the output ends:\n%s", err, output[max(len(output)-1500, 0):])
	}
	return nil
}

func (r *round) train(ctx context.Context) (err error) {
	if r.layout != embedded {
		if r.server, r.address, err = startServer("127.0.0.1:0", r.dir, r.log); err != nil {
			return err
		}
	}
	if err := r.startCoordinator(); err != nil {
		return err
	}
	for _, b := range r.blows {
		if err := r.until(ctx, func() bool { return r.epochsDone() >= b.epochs }); err != nil {
			return err
		}
		time.Sleep(b.delay)
		if !r.coordinator.running() {
			r.notes = append(r.notes, "too late to "+string(b.action))
		} else if err := r.strike(ctx, b); err != nil {
			return err
		}
	}
	if err := r.awaitEnd(ctx); err != nil {
		return err
	}
	if state := r.coordinator.ProcessState; !state.Success() {
		return fmt.Errorf("the coordinator ended with %v", state)
	}
	return nil
}

func (r *round) command(name string, arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(r.bin, name), arguments...)
	command.Env = append(os.Environ(), wire.SecretVariable+"="+secret)
	return command
}

// startCoordinator begins the run or resumes it, with its remote worker.
func (r *round) startCoordinator() (err error) {
	arguments := []string{"resume", string(r.folder)}
	if _, err := os.Stat(r.folder.Config()); err != nil {
		if err := os.RemoveAll(string(r.folder)); err != nil { // it died before it wrote its settings
			return err
		}
		count := strconv.Itoa(epochs)
		arguments = append([]string{
			"--out", string(r.folder), "--mode", r.mode, "--k", strconv.Itoa(parts), "--layers", "2", "--hidden", "64",
			"--epochs", count, "--student-epochs", count, "--patience", "0", "--checkpoint-seconds", "0.02",
		}, r.data...)
	}
	switch url := "nats://" + r.address; r.layout {
	case embedded:
		arguments = append(arguments, "--workers", "2")
	case outside:
		arguments = append(arguments, "--workers", "2", "--nats", url)
	case remote:
		arguments = append(arguments, "--workers", "1", "--remote-workers", "1", "--nats", url)
		r.host, err = start(r.command("worker", "--join", url, "--workers", "1", "--linger", "3s", "--cache-dir", filepath.Join(r.dir, "cache")), r.log)
		if err != nil {
			return err
		}
	}
	r.coordinator, err = start(r.command("coordinator", arguments...), r.log)
	return err
}

func (r *round) epochsDone() int {
	lines, _ := os.ReadFile(string(r.folder.Metrics())) // none yet, at start-up
	return bytes.Count(lines, []byte("\n"))
}

// until waits for a condition, or for the coordinator's end.
func (r *round) until(ctx context.Context, met func() bool) error {
	for !met() && r.coordinator.running() && ctx.Err() == nil {
		time.Sleep(poll)
	}
	return context.Cause(ctx)
}

// awaitEnd waits for the coordinator, and for the remote worker to leave by itself.
func (r *round) awaitEnd(ctx context.Context) error {
	if err := r.until(ctx, func() bool { return false }); err != nil || r.host == nil {
		return err
	}
	// A host that has no worker is still looking for a coordinator, and a
	// frozen one cannot leave.
	for r.host.running() && len(r.host.workers()) > 0 && ctx.Err() == nil {
		for _, pid := range r.host.workers() {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		time.Sleep(10 * poll)
	}
	r.host.kill()
	return context.Cause(ctx)
}

func (r *round) strike(ctx context.Context, b blow) (err error) {
	switch b.action {
	case restartServer:
		r.server.kill()
		time.Sleep(200 * time.Millisecond)
		r.server, _, err = startServer(r.address, r.dir, r.log)
		return err
	case killCoordinator:
		return r.stopAndResume(ctx, syscall.SIGKILL)
	case interrupt:
		return r.stopAndResume(ctx, syscall.SIGINT)
	case freezeWorker:
		return r.strikeWorker(ctx, b, syscall.SIGSTOP)
	}
	return r.strikeWorker(ctx, b, syscall.SIGKILL)
}

func (r *round) stopAndResume(ctx context.Context, signal syscall.Signal) error {
	_ = syscall.Kill(-r.coordinator.Process.Pid, signal) // to the group, as a terminal does
	if err := r.awaitEnd(ctx); err != nil {
		return err
	}
	switch state := r.coordinator.ProcessState; {
	case state.Success():
		r.notes = append(r.notes, "too late to stop")
		return nil
	case state.Exited() && state.ExitCode() != fault.Interrupted:
		return fmt.Errorf("on %v the coordinator ended with %v", signal, state)
	}
	return r.startCoordinator()
}

func (r *round) strikeWorker(ctx context.Context, b blow, signal syscall.Signal) error {
	parent := r.coordinator
	if r.host != nil && b.victim == 1 {
		parent, r.moved = r.host, true
	}
	var workers []int
	err := r.until(ctx, func() bool {
		workers = parent.workers()
		return len(workers) > 0
	})
	if err != nil || len(workers) == 0 || syscall.Kill(workers[b.victim%len(workers)], signal) != nil {
		r.notes = append(r.notes, "too late to "+string(b.action))
		return err
	}
	// One epoch's line may already have been on its way.
	began, before := time.Now(), r.epochsDone()
	if parent == r.host && b.epochs == 0 {
		// No step can start without it, so it must thaw.
		time.Sleep(time.Second)
		_ = syscall.Kill(workers[0], syscall.SIGCONT)
		return nil
	}
	err = r.until(ctx, func() bool { return r.epochsDone() >= before+2 })
	r.notes = append(r.notes, fmt.Sprintf("went on %.2f s after %s", time.Since(began).Seconds(), b.action))
	return err
}
