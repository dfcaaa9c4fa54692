package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/protocol"
	"github.com/kerf-gnn/kerf/internal/wire"
)

const (
	// maxLosses workers in a row may be lost from one place before they do any work.
	maxLosses = 4
	// slowStart times the usual silence is allowed before a first heartbeat.
	slowStart = 3
	// outage is how long the server may be away.
	outage = time.Minute
)

// startTimeout is how long a local process may take to join. On a GPU it first
// wakes the card and has the driver compile the kernels.
func (o Options) startTimeout() time.Duration {
	if len(o.GPUs) > 0 {
		return max(slowStart*o.Silence, o.JoinTimeout)
	}
	return slowStart * o.Silence
}

func beats(d time.Duration) int { return int(d / protocol.Heartbeat) }

// watch starts the heartbeats. Silence is counted in the coordinator's own
// beacons as they come back from the server, so no worker is blamed for a time
// when the server was away or the coordinator was stopped.
func (f *Fleet) watch() error {
	var unheard atomic.Int64
	var counts patience
	err := errors.Join(
		wire.Hear(f.conn, f.subjects.Pulses(), f.onPulse, nil),
		wire.Hear(f.conn, f.subjects.Beacons(), func(protocol.Beacon) {
			if unheard.Swap(0) > 0 { // a backlog of beacons counts as one
				f.onBeat(&counts)
			}
		}, nil),
	)
	f.tasks.Go(func() {
		ticker := time.NewTicker(protocol.Heartbeat)
		defer ticker.Stop()
		for {
			if unheard.Add(1) > int64(beats(outage)) {
				f.fail(fmt.Errorf("the NATS server has not answered for %v", outage))
			}
			f.beacon(false)
			select {
			case <-f.life.Done():
				return
			case <-ticker.C:
			}
		}
	})
	_ = f.conn.Flush() // if a first pulse is missed, the next one will do
	return err
}

func (f *Fleet) beacon(ended bool) {
	f.mutex.Lock()
	_, remote := f.roster.count()
	f.mutex.Unlock()
	f.conn.Announce(f.subjects.Beacons(), protocol.Beacon{
		Version: protocol.ThisVersion(), Run: string(f.subjects), Ended: ended,
		Hiring: f.options.Listen != "" || remote < f.options.RemoteWorkers,
	})
}

// sendOff tells remote workers that the run has ended, until they have left
// or a second has passed.
func (f *Fleet) sendOff() {
	timeout := time.After(time.Second)
	for {
		f.beacon(true)
		f.mutex.Lock()
		_, remote := f.roster.count()
		f.mutex.Unlock()
		if remote == 0 {
			return
		}
		select {
		case <-timeout:
			return
		case <-f.change:
		case <-time.After(protocol.Heartbeat):
		}
	}
}

// patience counts the heartbeats for which something has been amiss.
type patience struct {
	empty    int                       // the run has had no worker
	starting map[protocol.WorkerID]int // a local process has not joined
}

func (f *Fleet) onBeat(counts *patience) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, w := range f.roster.present {
		if w.silent++; w.silent > beats(f.options.Silence) {
			f.lose(w, fmt.Errorf("no heartbeat for %v: it is frozen, cut off or gone", f.options.Silence))
			f.pool.Kill(w.ID)
		}
	}
	starting := map[protocol.WorkerID]int{}
	for _, id := range f.pool.Running() {
		if f.roster.present[id] != nil {
			continue
		}
		if starting[id] = counts.starting[id] + 1; starting[id] > beats(f.options.startTimeout()) {
			f.log.Warn("a worker froze while it started")
			f.pool.Kill(id)
		}
	}
	counts.starting = starting
	if counts.empty++; len(f.roster.present) > 0 || !f.awaited {
		counts.empty = 0
	} else if counts.empty > beats(f.options.JoinTimeout) {
		f.failLocked(fmt.Errorf("every worker is lost, and none joined within %v", f.options.JoinTimeout))
	}
}

func (f *Fleet) onPulse(pulse protocol.Pulse) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	w := f.roster.present[pulse.ID]
	switch {
	case w != nil && pulse.Leaving:
		f.lose(w, errors.New("it was told to stop"))
	case w != nil:
		w.silent = 0
		w.record(pulse.Usage)
	case pulse.Leaving || f.life.Err() != nil:
	case !pulse.Version.Matches(protocol.ThisVersion()):
		// The worker sees the mismatch in the beacon, and exits with it.
		f.log.Warn("refused a worker of another version", zap.String("host", pulse.Host), zap.Stringer("version", pulse.Version))
	case f.roster.gone[pulse.ID], f.parts == nil && pulse.Launcher != f.roster.launchers[0]:
		f.conn.Announce(f.subjects.Dismissals(pulse.ID), protocol.Dismissal{})
	default:
		f.admit(pulse)
	}
}

func (f *Fleet) onDeath(id protocol.WorkerID, cause error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.roster.gone[id] = true // its first pulse may still be on the way
	if w := f.roster.present[id]; w != nil {
		f.lose(w, cause)
	}
}

func (f *Fleet) admit(pulse protocol.Pulse) {
	link, err := f.conn.NewLink(f.subjects.Requests(pulse.ID), f.subjects.Replies(pulse.ID), len(f.options.Cores)+f.options.RemoteWorkers, nil)
	if err != nil {
		f.log.Warn("cannot reach a worker", zap.String("host", pulse.Host), zap.Error(err))
		return
	}
	at := f.roster.placeOf(pulse)
	if at.holder != nil {
		f.lose(at.holder, errors.New("its process ended, and its host started another"))
	}
	w := f.roster.add(pulse, at)
	ctx, stop := context.WithCancel(f.life)
	w.link, w.stop = link, stop
	f.tasks.Go(func() { f.readReplies(ctx, w) })
	f.log.Info("worker joined", zap.String("name", w.Name), zap.String("host", w.Host), zap.Int("pid", w.PID), zap.Ints("cores", w.Cores))
	f.emit(Event{Kind: Joined, Member: w.Member})
}

func (f *Fleet) lose(w *worker, cause error) {
	f.roster.remove(w)
	w.stop()
	if f.life.Err() != nil {
		signal(f.change)
		return
	}
	f.log.Warn("worker lost", zap.String("name", w.Name), zap.Int("pid", w.PID), zap.Error(cause))
	f.emit(Event{Kind: Lost, Member: w.Member, Cause: cause, Replacing: !w.Remote})
	if w.place.losses >= maxLosses {
		f.failLocked(fmt.Errorf("%s on %s keeps dying (%d times with no step done): %w", w.Name, w.Host, w.place.losses, cause))
	}
}

func (f *Fleet) readReplies(ctx context.Context, w *worker) {
	defer w.link.Close()
	spare := make(chan []byte, 2)
	for size := 0; ; {
		var buffer []byte
		select {
		case buffer = <-spare:
		default:
			buffer = make([]byte, 0, size)
		}
		buffer, err := w.link.Receive(ctx, buffer[:0])
		if err != nil {
			return
		}
		reply, err := protocol.Decode[protocol.Reply](buffer)
		if err == nil && reply.Gradient != nil {
			size = len(buffer) + 64 // the next is as long, give or take its header
		}
		f.onReply(w, Event{Kind: Replied, Reply: reply, buffer: buffer, spare: spare}, err)
	}
}

func (f *Fleet) onReply(w *worker, event Event, malformed error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch {
	case f.roster.gone[w.ID]:
	case malformed != nil:
		f.lose(w, malformed)
		f.pool.Kill(w.ID)
	default:
		if event.Reply.Gradient != nil || event.Reply.Predictions != nil {
			w.place.losses = 0
		}
		w.record(event.Reply.Usage)
		event.Member = w.Member
		f.emit(event)
	}
}
