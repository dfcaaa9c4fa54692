package fleet

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// maxLosses workers in a row may be lost from one place before they do any work.
const maxLosses = 4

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
	case f.parts == nil && pulse.Launcher != f.roster.launchers[0]:
		f.dismiss(pulse.ID, "this run takes no remote workers; give its coordinator --remote-workers")
	case f.roster.gone[pulse.ID]:
		f.dismiss(pulse.ID, f.roster.placeOf(pulse).retired)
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
	at := f.roster.placeOf(pulse)
	if at.holder != nil {
		f.lose(at.holder, errors.New("its process ended, and its host started another"))
	}
	if at.retired != "" {
		f.dismiss(pulse.ID, at.retired)
		return
	}
	fanIn := max(len(f.options.Cores)+f.options.RemoteWorkers, len(f.roster.present)+1)
	duplex, err := f.conn.NewDuplex(f.subjects.Requests(pulse.ID), f.subjects.Replies(pulse.ID), fanIn, nil)
	if err != nil {
		f.log.Warn("cannot reach a worker", zap.String("host", pulse.Host), zap.Error(err))
		return
	}
	w := f.roster.add(pulse, at)
	ctx, stop := context.WithCancel(f.life)
	w.duplex, w.stop = duplex, stop
	f.tasks.Go(func() { f.readReplies(ctx, w) })
	f.log.Info("worker joined", zap.String("name", w.Name), zap.String("host", w.Host), zap.Int("pid", w.PID), zap.Ints("cores", w.Cores))
	f.emit(Event{Kind: Joined, Member: w.Member})
}

// lose gives a worker up. A remote one that cannot work is retired, and the
// others go on; a local one's trouble is the coordinator's too, and ends the run.
func (f *Fleet) lose(w *worker, cause error) {
	f.roster.remove(w)
	w.stop()
	if f.life.Err() != nil {
		signal(f.change)
		return
	}
	keepsDying := w.place.losses >= maxLosses
	if keepsDying {
		cause = fmt.Errorf("it keeps dying, %d times with no step done: %w", w.place.losses, cause)
		if w.Remote {
			w.place.retired = cause.Error()
		}
	}
	f.log.Warn("worker lost", zap.String("name", w.Name), zap.Int("pid", w.PID), zap.Error(cause))
	f.emit(Event{Kind: Lost, Member: w.Member, Cause: cause, Replacing: !w.Remote})
	switch {
	case w.place.retired != "":
		f.dismiss(w.ID, w.place.retired)
		if len(f.options.Cores)+len(f.roster.present) == 0 {
			f.failLocked(fmt.Errorf("no worker is left; the last was %s on %s: %w", w.Name, w.Host, cause))
		}
	case keepsDying:
		f.failLocked(fmt.Errorf("%s on %s: %w", w.Name, w.Host, cause))
	}
}

func (f *Fleet) dismiss(id protocol.WorkerID, retired string) {
	f.conn.Announce(f.subjects.Dismissals(id), protocol.Dismissal{Retired: retired})
}
