package fleet

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

const (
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
			if err := f.conn.Err(); err != nil {
				f.fail(err)
			} else if unheard.Add(1) > int64(beats(outage)) {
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

// beacon announces the run, and returns how many remote workers it has.
func (f *Fleet) beacon(ended bool) (remote int) {
	f.mutex.Lock()
	_, remote = f.roster.count()
	f.mutex.Unlock()
	f.conn.Announce(f.subjects.Beacons(), protocol.Beacon{
		Version: protocol.ThisVersion(), Run: string(f.subjects), HubHost: f.pool.Settings.HubHost, Ended: ended,
		Hiring: f.options.Listen != "" || remote < f.options.RemoteWorkers,
	})
	return remote
}

// sendOff tells remote workers that the run has ended, until they have left
// or a second has passed.
func (f *Fleet) sendOff() {
	timeout := time.After(time.Second)
	for f.beacon(true) > 0 {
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
		w.silent++
		if w.silent > beats(f.options.Silence) {
			f.lose(w, fmt.Errorf("no heartbeat for %v: it is frozen, cut off or gone", f.options.Silence))
			f.pool.Kill(w.ID)
		}
	}
	starting := map[protocol.WorkerID]int{}
	for _, id := range f.pool.Running() {
		if f.roster.present[id] != nil {
			continue
		}
		starting[id] = counts.starting[id] + 1
		if starting[id] > beats(f.options.startTimeout()) {
			f.log.Warn("a worker froze while it started")
			f.pool.Kill(id)
		}
	}
	counts.starting = starting
	counts.empty++
	if len(f.roster.present) > 0 || !f.awaited {
		counts.empty = 0
	} else if counts.empty > beats(f.options.JoinTimeout) {
		f.failLocked(fmt.Errorf("every worker is lost, and none joined within %v", f.options.JoinTimeout))
	}
}
