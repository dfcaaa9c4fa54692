// Package process is one worker: it fetches its parts, and answers the coordinator's requests with an engine.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// reconnectTimeout bounds the wait of a new process for a server that its
// launcher has reached before.
const reconnectTimeout = time.Minute

var errRunEnded = errors.New("the run has ended")

// Serve returns at once in an ordinary process. In one that was started as a worker it serves the run and exits.
func Serve(build Builder) { serveIfLaunched(build, func(*worker) error { return nil }) }

// serveIfLaunched calls equip before the worker joins.
func serveIfLaunched(build Builder, equip func(*worker) error) {
	launch.RunIfChild(func(ctx context.Context, settings launch.Settings, memory *exchange.Memory) error {
		log, err := openLog(settings)
		if err != nil {
			return err
		}
		w := &worker{settings: settings, subjects: protocol.Subjects(settings.Run), memory: memory, build: build, log: log}
		log.Info("started", zap.Ints("cores", settings.Cores), zap.Stringer("version", protocol.ThisVersion()))
		if err = equip(w); err == nil {
			err = w.run(ctx)
		}
		log.Info("ended", zap.Error(err))
		return err
	})
}

func openLog(settings launch.Settings) (*zap.Logger, error) {
	if settings.LogDir == "" {
		return zap.NewNop(), nil
	}
	if err := os.MkdirAll(settings.LogDir, 0o755); err != nil {
		return nil, err
	}
	name := filepath.Join(settings.LogDir, fmt.Sprintf("worker-%d.log", settings.Slot))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	return launch.NewLog(file).With(zap.Int("pid", os.Getpid())), nil
}

// worker is one process's stay in a run.
type worker struct {
	settings launch.Settings
	subjects protocol.Subjects
	memory   *exchange.Memory
	build    Builder
	gpu      GPU // nil on the CPU
	log      *zap.Logger
	conn     *wire.Conn // to the run's server
	mesh     *wire.Mesh

	mutex sync.Mutex
	usage protocol.Usage
}

// run keeps up the heartbeats while another goroutine works. It does not wait
// for that one, since the process ends with it.
func (w *worker) run(ctx context.Context) error {
	if err := w.connect(ctx); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var silent atomic.Int64 // heartbeats since the last beacon
	id := w.settings.ID
	duplex, err := w.conn.NewDuplex(w.subjects.Replies(id), w.subjects.Requests(id), 1, nil)
	err = errors.Join(err,
		wire.Hear(w.conn, w.subjects.Dismissals(id), func(dismissal protocol.Dismissal) {
			if dismissal.Retired != "" {
				end(launch.Retirement(dismissal.Retired))
			} else {
				end(launch.ErrDismissed)
			}
		}, nil),
		wire.Hear(w.conn, w.subjects.Beacons(), func(beacon protocol.Beacon) {
			silent.Store(0)
			if err := beacon.CheckVersion(); err != nil {
				end(err)
			} else if beacon.Ended {
				end(errRunEnded)
			}
		}, nil))
	if err != nil {
		return err
	}
	go func() { end(w.serve(ctx, duplex)) }()

	ticker := time.NewTicker(protocol.Heartbeat)
	defer ticker.Stop()
	for ctx.Err() == nil {
		w.pulse(false)
		if err := w.mesh.Err(); err != nil {
			return err
		}
		if linger := w.settings.Linger; linger > 0 && silent.Add(1) > int64(linger/protocol.Heartbeat) {
			return fmt.Errorf("the coordinator has not been heard for %v", linger)
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
	w.pulse(true)
	_ = w.conn.Flush() // a farewell that is lost only makes the coordinator wait
	if cause := context.Cause(ctx); !errors.Is(cause, errRunEnded) && !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

func (w *worker) pulse(leaving bool) {
	host, _ := os.Hostname() // only a label
	w.conn.Announce(w.subjects.Pulses(), protocol.Pulse{
		Version: protocol.ThisVersion(), ID: w.settings.ID, Launcher: w.settings.Launcher, Slot: w.settings.Slot,
		Host: cmp.Or(w.settings.Host, host), PID: os.Getpid(), Cores: w.settings.Cores, Threads: w.settings.Threads,
		GPU: w.settings.GPU, Allowance: w.settings.Allowance, Usage: w.account(w.measureMemory), Leaving: leaving,
	})
}

// account changes the worker's usage and returns it.
func (w *worker) account(change func(*protocol.Usage)) protocol.Usage {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change(&w.usage)
	w.usage.DirectBytes, w.usage.RelayedBytes = w.mesh.Sent()
	return w.usage
}

func (w *worker) measureMemory(usage *protocol.Usage) {
	usage.RSS, usage.PeakRSS = affinity.Resident()
	if w.gpu != nil {
		usage.Device, usage.PeakDevice = w.gpu.Held()
	}
}
