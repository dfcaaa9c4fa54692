package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// ExchangeVariable set to "nats" sends everything over the network, even
// within one host. Set to "host", it sends the halos of GPUs through the host's memory.
const ExchangeVariable = "KERF_EXCHANGE"

const (
	// A worker that dies maxDeaths times within deathWindow is not replaced.
	maxDeaths   = 8
	deathWindow = 5 * time.Minute
	// grace is the time that a worker gets to leave before it is killed.
	grace = time.Second
)

var errRunEnded = errors.New("the run has ended")

// Pool keeps one worker process running on each set of cores.
type Pool struct {
	Settings Settings
	Placement
	Memory *exchange.Memory // from SharedMemory
	Server wire.LocalServer // of this host; it has no File if there is none
	Log    *zap.Logger
	// Embedded keeps the credentials for outside servers from the workers.
	Embedded bool
	// Died, unless nil, hears of each worker that ends before its time.
	Died func(id protocol.WorkerID, cause error)

	processes sync.Map // protocol.WorkerID to *os.Process
}

// SharedMemory returns the memory for a Pool's workers, or nil when they are
// to do without. The caller closes it.
func SharedMemory(log *zap.Logger) *exchange.Memory {
	if os.Getenv(ExchangeVariable) == "nats" {
		return nil
	}
	memory, err := exchange.NewMemory()
	if err != nil {
		log.Sugar().Warnf("workers will exchange rows over NATS: %v", err)
	}
	return memory
}

// Run returns nil when ctx or the run has ended, and else the cause for which
// a worker cannot be replaced, or the last was retired. By then every process is gone.
func (p *Pool) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	used := slices.Sorted(slices.Values(slices.Concat(p.Cores...)))
	ownCores := len(used) == len(slices.Compact(used))
	var retired atomic.Int64
	for slot, cores := range p.Cores {
		settings := p.Settings
		settings.OwnCores, settings.Threads = ownCores, p.Threads[slot]
		settings.Slot, settings.Cores, settings.SharesMemory = slot, cores, p.Memory != nil
		settings.HasServer = p.Server.File != nil
		if len(p.GPUs) > 0 {
			settings.GPU = &p.GPUs[slot]
		}
		group.Go(func() error {
			err := p.keep(ctx, settings)
			if errors.As(err, new(Retirement)) && retired.Add(1) < int64(len(p.Cores)) {
				p.Log.Sugar().Warnf("%v; the others go on", err)
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); !errors.Is(err, errRunEnded) {
		return err
	}
	return nil
}

// Running lists the workers that have a process.
func (p *Pool) Running() (ids []protocol.WorkerID) {
	for id := range p.processes.Range {
		ids = append(ids, id.(protocol.WorkerID))
	}
	return ids
}

// Kill ends a worker that has stopped answering, so that it is replaced.
func (p *Pool) Kill(id protocol.WorkerID) {
	if process, ok := p.processes.Load(id); ok {
		_ = process.(*os.Process).Kill() // it may just have ended
	}
}

// keep fills one slot, again and again.
func (p *Pool) keep(ctx context.Context, settings Settings) error {
	// The kernel kills a child when the thread that forked it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var deaths []time.Time
	for {
		settings.ID = protocol.NewWorkerID(settings.Launcher, settings.SharesMemory)
		status, cause := p.runOnce(ctx, settings)
		switch {
		case ctx.Err() != nil, status == statusDone:
			return errRunEnded
		case status == statusBadInput:
			return fault.Inputf("%w", cause)
		case status == statusFailed:
			return cause
		case status == statusRetired:
			return fmt.Errorf("worker-%d was retired: %w", settings.Slot, Retirement(cause.Error()))
		case status != statusDismissed:
			deaths = slices.DeleteFunc(deaths, func(death time.Time) bool { return time.Since(death) > deathWindow })
			deaths = append(deaths, time.Now())
			if len(deaths) == maxDeaths {
				return fmt.Errorf("worker-%d keeps dying (%d times in %.0f s): %w",
					settings.Slot, maxDeaths, time.Since(deaths[0]).Seconds(), cause)
			}
		}
		p.Log.Sugar().Warnf("worker-%d has ended (%v); starting another", settings.Slot, cause)
		if p.Died != nil {
			p.Died(settings.ID, cause)
		}
	}
}

func (p *Pool) runOnce(ctx context.Context, settings Settings) (status int, cause error) {
	// This path stays good when the program's file is replaced during a run.
	command := exec.CommandContext(ctx, cmp.Or(p.Executable, "/proc/self/exe"))
	command.Args = []string{cmp.Or(p.Executable, os.Args[0]), "worker-" + strconv.Itoa(settings.Slot)}
	command.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, wire.SecretVariable+"=") || p.Embedded && strings.HasPrefix(entry, "NATS_")
	}), childVariable+"=1", "GOMAXPROCS="+strconv.Itoa(settings.Threads))
	// In a process group of its own, it does not get the terminal's Ctrl-C.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	command.ExtraFiles = []*os.File{memoryFile - firstFile: nil, serverFile - firstFile: p.Server.File}
	if p.Memory != nil {
		command.ExtraFiles[memoryFile-firstFile] = p.Memory.File()
	}
	var words lastWords
	command.Stderr = &words
	input, err := command.StdinPipe()
	if err == nil {
		command.Cancel, command.WaitDelay = input.Close, grace
		err = affinity.Start(command, settings.Cores)
	}
	if err != nil {
		return statusFailed, fmt.Errorf("start a worker: %w", err)
	}
	p.processes.Store(settings.ID, command.Process)
	defer p.processes.Delete(settings.ID)
	_ = json.NewEncoder(input).Encode(settings) // if it is dead already, Wait says why
	err = command.Wait()

	status = command.ProcessState.ExitCode()
	first, rest, _ := strings.Cut(strings.TrimSpace(string(words)), "\n")
	if rest != "" {
		p.Log.Sugar().Warnf("worker-%d wrote as it ended:\n%s", settings.Slot, []byte(words))
	}
	switch {
	case status >= statusFailed && first != "":
		return status, errors.New(first)
	case first != "":
		return status, fmt.Errorf("%s (%w)", first, err)
	case status < 0 && command.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL:
		return status, fmt.Errorf("%w, by a user or for lack of memory", err)
	}
	return status, err
}

// lastWords keeps the start of what a worker writes to standard error, which
// it does only as it dies.
type lastWords []byte

func (w *lastWords) Write(text []byte) (int, error) {
	const limit = 16 << 10
	*w = append(*w, text[:min(len(text), limit-len(*w))]...)
	return len(text), nil
}
