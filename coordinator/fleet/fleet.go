// Package fleet keeps a run's workers: it starts, admits, watches and replaces
// them, and carries requests and replies, each once and in order.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
)

// serverWait lets an outside server finish a restart, yet soon shows up a wrong address.
const serverWait = 5 * time.Second

// Fleet is a run's workers. Its methods may be called from any goroutine.
type Fleet struct {
	options  Options
	log      *zap.Logger
	subjects protocol.Subjects
	joinURL  string
	joinLine string

	broker   *broker.Broker // nil with an outside server
	storeDir string
	conn     *wire.Conn
	pool     *launch.Pool
	parts    *partStore // nil when no remote worker can join

	life      context.Context
	end       context.CancelFunc
	closeOnce func() error
	tasks     sync.WaitGroup
	events    chan Event
	queued    chan struct{} // signals that backlog has grown
	change    chan struct{} // signals Await

	mutex     sync.Mutex
	roster    roster
	backlog   []Event
	awaited   bool // Await has returned, so changes are events
	failure   error
	inboxes   map[protocol.Ticket]int // the first of each generation
	nextInbox int                     // the regions below the first inbox are the local workers' boards
}

// Start brings up the network and launches the local workers. It does not
// wait for them, so call it before loading the data. The fleet lives until
// Close, even if ctx ends, so that an interrupted run can save its state.
func Start(ctx context.Context, options Options) (*Fleet, error) {
	options.JoinTimeout = cmp.Or(options.JoinTimeout, time.Minute)
	options.Silence = cmp.Or(options.Silence, 4*time.Second)
	f := &Fleet{
		options: options, log: cmp.Or(options.Log, zap.NewNop()), subjects: protocol.Subjects(protocol.NewName()),
		events: make(chan Event), queued: make(chan struct{}, 1), change: make(chan struct{}, 1),
		roster: newRoster(), inboxes: map[protocol.Ticket]int{}, nextInbox: len(options.Cores),
	}
	f.life, f.end = context.WithCancel(context.WithoutCancel(ctx))
	f.closeOnce = sync.OnceValue(f.close)
	if err := f.start(ctx); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Fleet) start(ctx context.Context) (err error) {
	given := wire.Secret(os.Getenv(wire.SecretVariable))
	secret := cmp.Or(given, wire.NewSecret())
	open := f.options.Listen != "" || f.options.RemoteWorkers > 0
	url, publicURL := f.options.URL, runURL(f.options.URL, f.subjects)
	if url == "" {
		if open {
			f.storeDir = cmp.Or(f.options.StoreDir, filepath.Join(os.TempDir(), f.subjects.Bucket()))
			if err := os.RemoveAll(f.storeDir); err != nil { // a killed coordinator's
				return err
			}
		}
		f.broker, err = broker.Start(broker.Options{
			Listen: f.options.Listen, Advertise: f.options.Advertise, Secret: secret, StoreDir: f.storeDir, Log: f.log,
		})
		if err != nil {
			return err
		}
		url, publicURL = f.broker.URL(), f.broker.PublicURL()
		f.conn, err = f.broker.Connect(secret, f.log)
	} else {
		f.conn, err = wire.ConnectWithin(ctx, serverWait, url, secret, f.log)
	}
	if err != nil {
		return err
	}
	if open {
		// A secret that the user chose is named, not shown.
		shown := `"$` + wire.SecretVariable + `"`
		if given == "" {
			shown = string(secret)
		}
		f.joinURL = publicURL
		f.joinLine = fmt.Sprintf("%s=%s worker --join %s", wire.SecretVariable, shown, publicURL)
		if err := f.openPartStore(ctx); err != nil {
			return err
		}
	}
	f.pool = &launch.Pool{
		Settings: launch.Settings{
			URL: url, Secret: secret, Run: string(f.subjects), LogDir: f.options.LogDir, Launcher: f.roster.launchers[0],
		},
		Placement: f.options.Placement, Memory: launch.SharedMemory(f.log), Embedded: f.broker != nil, Log: f.log, Died: f.onDeath,
	}
	if open && f.broker != nil {
		f.pool.Settings.HubHost = f.pool.Settings.Launcher
		if f.pool.Server, err = wire.ServeLocally(f.broker); err != nil {
			return err
		}
	}
	if err := f.watch(); err != nil {
		return err
	}
	f.tasks.Go(f.deliver)
	f.tasks.Go(func() {
		if err := f.pool.Run(f.life); err != nil {
			f.fail(err)
		}
	})
	return nil
}

// runURL names the run after an outside server's address, since other runs
// may share that server.
func runURL(urls string, run protocol.Subjects) string {
	return strings.TrimSuffix(wire.Redact(urls), "/") + "/" + string(run)
}

// JoinLine returns the command that adds a host's workers, or "" when none can
// join. It may hold the secret: print it, but never log or store it.
func (f *Fleet) JoinLine() string { return f.joinLine }

// Exposed reports whether the run is on an outside server that admits anyone, who can then read its traffic.
func (f *Fleet) Exposed() bool { return f.conn.Anonymous() }

// Await returns the members once all that are expected have joined. Events
// reports every change after that.
func (f *Fleet) Await(ctx context.Context) ([]Member, error) {
	timeout := time.After(f.options.JoinTimeout)
	for expired := false; ; {
		f.mutex.Lock()
		members, failure := f.roster.list(), f.failure
		missing := f.missing()
		f.awaited = f.awaited || missing == nil
		f.mutex.Unlock()
		switch {
		case failure != nil:
			return nil, failure
		case missing == nil:
			return members, nil
		case expired:
			return nil, missing
		}
		select {
		case <-f.change:
		case <-timeout:
			expired = true
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (f *Fleet) missing() error {
	local, remote := f.roster.count()
	if expected := f.options.RemoteWorkers; remote < expected {
		advice := "start them with the join line and the same version, or lower --remote-workers"
		if f.broker != nil {
			advice += fmt.Sprintf("; if other hosts cannot reach %s, see --listen and --advertise", f.joinURL)
		}
		return fmt.Errorf("%d of %d remote workers joined within %v, %d missing; %s",
			remote, expected, f.options.JoinTimeout, expected-remote, advice)
	}
	if expected := len(f.options.Cores); local < expected {
		return fmt.Errorf("%d of %d local workers joined within %v, %d missing", local, expected, f.options.JoinTimeout, expected-local)
	}
	return nil
}

// Members returns the present members: local ones first, then host by host.
func (f *Fleet) Members() []Member {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.roster.list()
}

// Events returns the channel of replies and changes.
func (f *Fleet) Events() <-chan Event { return f.events }

// emit needs the mutex, which gives events the order of the changes.
func (f *Fleet) emit(event Event) {
	signal(f.change)
	if f.awaited {
		f.backlog = append(f.backlog, event)
		signal(f.queued)
	}
}

func signal(flag chan<- struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}

// deliver feeds Events, so that a busy reader never holds up the heartbeats.
func (f *Fleet) deliver() {
	for {
		select {
		case <-f.life.Done():
			return
		case <-f.queued:
		}
		f.mutex.Lock()
		events := f.backlog
		f.backlog = nil
		f.mutex.Unlock()
		for _, event := range events {
			select {
			case <-f.life.Done():
				return
			case f.events <- event:
			}
		}
	}
}

func (f *Fleet) fail(cause error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.failLocked(cause)
}

func (f *Fleet) failLocked(cause error) {
	if f.failure == nil {
		f.failure = cause
		f.emit(Event{Kind: Failed, Cause: cause})
	}
}

// Close ends the workers and removes what the run stored on the server.
func (f *Fleet) Close() error { return f.closeOnce() }

func (f *Fleet) close() error {
	f.mutex.Lock() // so that nobody is halfway through starting a task
	f.end()
	f.mutex.Unlock()
	f.tasks.Wait()
	if f.parts != nil {
		f.sendOff()
		if f.broker == nil {
			if err := f.parts.store.Delete(context.Background()); err != nil {
				f.log.Warn("the run's parts stay on the server for a day", zap.Error(err))
			}
		}
	}
	if f.pool != nil {
		_, _ = f.pool.Memory.Close(), f.pool.Server.File.Close() // nothing is stored in them
	}
	if f.conn != nil {
		f.conn.Close()
	}
	if f.broker != nil {
		f.broker.Close()
	}
	return os.RemoveAll(f.storeDir)
}
