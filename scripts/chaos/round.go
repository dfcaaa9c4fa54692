package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

const (
	secret = "chaos"
	// A round hangs when its count of epochs stands still for so long. On a busy machine it may be slow, but not endless.
	hang, endless = 2 * time.Minute, 10 * time.Minute
	// A blow must land soon after its epoch. All else can wait a little.
	poll, idlePoll = 2 * time.Millisecond, 20 * time.Millisecond
)

// setup is what all rounds share.
type setup struct {
	bin, dir string
	epochs   int      // of each model
	data     []string // the flags that choose the graph
}

// round is one run with its processes.
type round struct {
	*setup
	plan
	dir    string
	folder runfolder.Folder
	log    *os.File

	address             string // of the run's server
	ips                 int    // loopback addresses taken
	server, coordinator *process
	hosts               []*host

	notes []string
	// moved is set once parts may have changed workers, which reorders sums.
	moved bool
}

// play runs a plan, and compares it with the undisturbed run of its recipe and layout.
func (s *setup) play(ctx context.Context, p plan) (verdict string, err error) {
	calm := s.newRound(plan{recipe: p.recipe, layout: p.layout}, fmt.Sprintf("calm-%s-%s", p.recipe, p.layout))
	if err := calm.runOnce(ctx); err != nil {
		return "", fmt.Errorf("the undisturbed run: %w", err)
	}
	r := s.newRound(p, fmt.Sprint("round-", p.seed))
	if err := r.run(ctx); err != nil {
		return "", err
	}
	if verdict, err = compare(calm.folder, r.folder, r.moved); err != nil {
		return "", err
	}
	if summary, err := r.folder.ReadSummary(); err != nil {
		return "", err
	} else if summary.Network != nil {
		r.notes = append(r.notes, "route "+string(summary.Network.Route))
	}
	return strings.Join(append(r.notes, verdict), "; "), os.RemoveAll(r.dir)
}

func (s *setup) newRound(p plan, name string) *round {
	dir := filepath.Join(s.dir, name)
	return &round{setup: s, plan: p, dir: dir, folder: runfolder.Folder(filepath.Join(dir, "run"))}
}

// runOnce leaves the run to whichever of the rounds side by side needs it first.
func (r *round) runOnce(ctx context.Context) error {
	lock := flock.New(r.dir + ".lock")
	if err := errors.Join(os.MkdirAll(r.setup.dir, 0o755), lock.Lock()); err != nil {
		return err
	}
	defer lock.Close()
	if r.folder.Finished() {
		return nil
	}
	return r.run(ctx)
}

func (r *round) run(ctx context.Context) (err error) {
	if err := errors.Join(adoptOrphans(), os.RemoveAll(r.dir), os.MkdirAll(r.dir, 0o755)); err != nil {
		return err
	}
	if r.log, err = os.Create(filepath.Join(r.dir, "output.log")); err != nil {
		return err
	}
	defer r.log.Close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(r.watch(ctx)) }()
	err = r.train(ctx)
	r.coordinator.kill()
	for _, h := range r.hosts {
		h.stop()
	}
	r.server.kill()
	if err = errors.Join(err, checkOrphans()); err != nil {
		output, _ := os.ReadFile(r.log.Name())
		return fmt.Errorf("%w; the output ends:\n%s", err, output[max(len(output)-1500, 0):])
	}
	return nil
}

// watch returns why the round must be given up, or nil once ctx has ended.
func (r *round) watch(ctx context.Context) error {
	began := time.Now()
	for epochs, since := 0, began; ctx.Err() == nil; time.Sleep(time.Second) {
		switch done := r.epochsDone(); {
		case time.Since(began) > endless:
			return errors.New("it does not end")
		case done != epochs:
			epochs, since = done, time.Now()
		case time.Since(since) > hang:
			return errors.New("it hangs")
		}
	}
	return nil
}

func (r *round) train(ctx context.Context) (err error) {
	switch r.layout {
	case outside, remote:
		r.server, r.address, err = startServer(r.newIP()+":0", r.dir, r.log)
	case hosts:
		r.address, err = r.newAddress()
	}
	if err != nil {
		return err
	}
	if err := r.startCoordinator(); err != nil {
		return err
	}
	for _, b := range r.blows {
		if err := r.until(ctx, poll, func() bool { return r.epochsDone() >= b.epochs }); err != nil {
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

// startCoordinator begins the run or resumes it, with its hosts.
func (r *round) startCoordinator() (err error) {
	arguments := []string{"resume", string(r.folder)}
	if _, err := os.Stat(r.folder.Config()); err != nil {
		if err := os.RemoveAll(string(r.folder)); err != nil { // it died before it wrote its settings
			return err
		}
		count := strconv.Itoa(r.epochs)
		arguments = slices.Concat([]string{
			"--out", string(r.folder), "--k", strconv.Itoa(parts), "--layers", "3", "--hidden", "32", "--baselines=false",
			"--epochs", count, "--student-epochs", count, "--patience", "0", "--checkpoint-seconds", "0.02",
		}, strings.Fields(recipes[r.recipe]), r.data)
	}
	remoteWorkers := 0
	switch url := "nats://" + r.address; r.layout {
	case embedded:
		arguments = append(arguments, "--workers", "2")
	case outside:
		arguments = append(arguments, "--workers", "2", "--nats", url)
	case remote:
		// An isolated part goes to the first free worker, so its sums keep their order only if all have as many threads.
		core, err := coreFor(1)
		if err != nil {
			return err
		}
		arguments, remoteWorkers = append(arguments, "--workers", "1", "--cores", core, "--nats", url), 1
	case hosts:
		arguments, remoteWorkers = append(arguments, "--workers", "2", "--listen", r.address), 2
	}
	arguments, r.hosts = append(arguments, "--remote-workers", strconv.Itoa(remoteWorkers)), nil
	for place := range remoteWorkers {
		r.hosts = append(r.hosts, nil)
		if err := r.startHost(place); err != nil {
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
func (r *round) until(ctx context.Context, pause time.Duration, met func() bool) error {
	for !met() && r.coordinator.running() && ctx.Err() == nil {
		time.Sleep(pause)
	}
	return context.Cause(ctx)
}

// awaitEnd waits for the coordinator, and for the hosts to leave by themselves.
func (r *round) awaitEnd(ctx context.Context) error {
	select {
	case <-r.coordinator.done:
		r.awaitHosts(ctx)
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// awaitProgress notes how long training took to go on after a blow.
func (r *round) awaitProgress(ctx context.Context, b blow) error {
	// One epoch's line may already have been on its way.
	began, before := time.Now(), r.epochsDone()
	err := r.until(ctx, idlePoll/2, func() bool { return r.epochsDone() >= before+2 })
	r.notes = append(r.notes, fmt.Sprintf("went on %.2f s after %s", time.Since(began).Seconds(), b.action))
	return err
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
	case cutOneWay, cutBothWays, refuseLink:
		return r.cutLinks(ctx, b)
	case moveHost:
		return r.moveHost(ctx, b)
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
	if r.hosts != nil && b.victim == 1 {
		parent, r.moved = r.hosts[0].process, true
	}
	var workers []int
	err := r.until(ctx, poll, func() bool {
		workers = parent.workers()
		return len(workers) > 0
	})
	if err != nil || len(workers) == 0 || syscall.Kill(workers[b.victim%len(workers)], signal) != nil {
		r.notes = append(r.notes, "too late to "+string(b.action))
		return err
	}
	if parent != r.coordinator && b.epochs == 0 {
		// No step can start without it, so it must thaw.
		time.Sleep(time.Second)
		_ = syscall.Kill(workers[0], syscall.SIGCONT)
		return nil
	}
	return r.awaitProgress(ctx, b)
}
