// Package launch starts pinned worker processes, replaces those that die, and
// sees that none outlives the process that started it.
package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// childVariable marks a process as a launched worker.
const childVariable = "KERF_LAUNCHED_WORKER"

// A child's exit statuses. Go's runtime takes 2 for a panic.
const (
	statusDone      = 0
	statusFailed    = 10
	statusBadInput  = 11
	statusDismissed = 12
	statusRetired   = 13
)

// The descriptors that a child inherits.
const (
	firstFile  = 3
	memoryFile = firstFile
	serverFile = firstFile + 1
)

// ErrDismissed is returned by a worker that the coordinator gave up for lost.
// It is started again, to join under a new id.
var ErrDismissed = errors.New("the coordinator had given this worker up")

// Retirement is returned by a worker whose place the coordinator has closed,
// and says why. It is not started again.
type Retirement string

func (r Retirement) Error() string { return string(r) }

// Settings is what a worker process is told. It arrives on standard input,
// where no other process can read the secret.
type Settings struct {
	URL     string
	Secret  wire.Secret
	Run     string
	HubHost string // as in the run's protocol.Beacon
	// CacheDir keeps the part files of a remote worker. A local one has none,
	// and reads the coordinator's.
	CacheDir string
	// Linger is how long the worker goes on without hearing its coordinator.
	// With 0 it never gives up, as its launcher is the coordinator.
	Linger time.Duration
	// Host is what the coordinator calls this host. The default is its own name.
	Host   string
	LogDir string // empty keeps no log

	// Allowance is the bytes that a remote worker may take.
	Allowance int64

	// The Pool sets the rest.
	ID           protocol.WorkerID
	Launcher     string
	Slot         int
	Cores        []int
	Threads      int
	GPU          *protocol.GPU // nil for a worker on the CPU
	OwnCores     bool          // no other worker of the pool has any of them
	SharesMemory bool
	HasServer    bool
}

// Server returns the one that a worker's launcher embeds. Call it once.
func (s Settings) Server() (server wire.LocalServer, has bool) {
	if s.HasServer {
		server.File = os.NewFile(serverFile, "local server")
	}
	return server, s.HasServer
}

// Child is the body of a worker process. Its context ends when the launcher
// wants it gone. memory is nil when the worker shares none.
type Child func(ctx context.Context, settings Settings, memory *exchange.Memory) error

// RunIfChild returns at once in an ordinary process. In one that a Pool
// started it runs child and exits.
func RunIfChild(child Child) {
	if os.Getenv(childVariable) == "" {
		return
	}
	_ = os.WriteFile("/proc/self/comm", []byte("kerf-worker"), 0) // what ps and top show, instead of "exe"
	Exit(runChild(child))
}

// Exit ends a launched worker, and tells its launcher why.
func Exit(err error) {
	if err == nil {
		os.Exit(statusDone)
	}
	fmt.Fprintln(os.Stderr, err)
	switch {
	case errors.Is(err, ErrDismissed):
		os.Exit(statusDismissed)
	case errors.As(err, new(Retirement)):
		os.Exit(statusRetired)
	case fault.IsInput(err):
		os.Exit(statusBadInput)
	}
	os.Exit(statusFailed)
}

func runChild(child Child) error {
	var settings Settings
	if err := json.NewDecoder(os.Stdin).Decode(&settings); err != nil {
		return fmt.Errorf("read the launcher's settings: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin) // any end of the pipe means stop
	}()
	var memory *exchange.Memory
	if settings.SharesMemory {
		memory = exchange.InheritMemory(os.NewFile(memoryFile, "shared memory"))
	}
	return child(ctx, settings, memory)
}
