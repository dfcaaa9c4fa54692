package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// seat names a place: a launcher, by order of arrival, and one of its slots.
// Launcher 0 is the coordinator.
type seat struct{ launcher, slot int }

// place outlives the workers that fill it.
type place struct {
	seat
	holder *worker
	spent  protocol.Usage // by earlier holders
	asked  bool           // the holder has been sent a request
	losses int            // of holders that were asked, since one last did some work
	// retired, unless empty, says why the place takes no more workers.
	retired string
}

// worker is a Member with its connection.
type worker struct {
	Member
	place  *place
	duplex wire.Duplex
	stop   context.CancelFunc
	silent int // heartbeats since its last pulse
}

// roster knows who is, and who was, in the run.
type roster struct {
	launchers []string
	places    map[seat]*place
	present   map[protocol.WorkerID]*worker
	gone      map[protocol.WorkerID]bool
}

func newRoster() roster {
	return roster{
		launchers: []string{protocol.NewName()},
		places:    map[seat]*place{},
		present:   map[protocol.WorkerID]*worker{},
		gone:      map[protocol.WorkerID]bool{},
	}
}

func (r *roster) placeOf(pulse protocol.Pulse) *place {
	if !slices.Contains(r.launchers, pulse.Launcher) {
		r.launchers = append(r.launchers, pulse.Launcher)
	}
	at := seat{slices.Index(r.launchers, pulse.Launcher), pulse.Slot}
	if r.places[at] == nil {
		r.places[at] = &place{seat: at}
	}
	return r.places[at]
}

func (r *roster) add(pulse protocol.Pulse, at *place) *worker {
	name := fmt.Sprintf("worker-%d", at.slot)
	if at.launcher > 0 {
		name = fmt.Sprintf("host-%d-%s", at.launcher, name)
	}
	at.asked = false
	at.holder = &worker{place: at, Member: Member{
		ID: pulse.ID, Name: name, Remote: at.launcher > 0, Host: pulse.Host, PID: pulse.PID,
		Cores: pulse.Cores, GPU: pulse.GPU, Capacity: capacity(pulse), Allowance: pulse.Allowance,
	}}
	at.holder.record(pulse.Usage)
	r.present[pulse.ID] = at.holder
	return at.holder
}

// capacity counts threads. The figure for a GPU is a guess, which only has to
// make it take most of the parts.
func capacity(pulse protocol.Pulse) int {
	const coresPerGPU = 100
	if pulse.GPU != nil {
		return coresPerGPU
	}
	return max(pulse.Threads, 1)
}

func (r *roster) remove(w *worker) {
	delete(r.present, w.ID)
	r.gone[w.ID] = true
	w.place.holder, w.place.spent = nil, w.Usage
	if w.place.asked {
		w.place.losses++
	}
}

func (r *roster) count() (local, remote int) {
	for _, w := range r.present {
		if w.Remote {
			remote++
		}
	}
	return len(r.present) - remote, remote
}

func (r *roster) list() []Member {
	members := make([]Member, 0, len(r.present))
	for _, w := range r.present {
		members = append(members, w.Member)
	}
	slices.SortFunc(members, func(a, b Member) int {
		first, second := r.present[a.ID].place, r.present[b.ID].place
		return cmp.Or(first.launcher-second.launcher, first.slot-second.slot)
	})
	return members
}

// record takes the larger of each total, as a pulse may be older than a reply.
func (w *worker) record(usage protocol.Usage) {
	spent := w.place.spent
	w.Usage = protocol.Usage{
		ComputeSeconds: max(w.Usage.ComputeSeconds, spent.ComputeSeconds+usage.ComputeSeconds),
		WaitSeconds:    max(w.Usage.WaitSeconds, spent.WaitSeconds+usage.WaitSeconds),
		SentBytes:      max(w.Usage.SentBytes, spent.SentBytes+usage.SentBytes),
		DirectBytes:    max(w.Usage.DirectBytes, spent.DirectBytes+usage.DirectBytes),
		RelayedBytes:   max(w.Usage.RelayedBytes, spent.RelayedBytes+usage.RelayedBytes),
		ScratchRead:    max(w.Usage.ScratchRead, spent.ScratchRead+usage.ScratchRead),
		ScratchWritten: max(w.Usage.ScratchWritten, spent.ScratchWritten+usage.ScratchWritten),
		PeakRSS:        max(w.Usage.PeakRSS, spent.PeakRSS, usage.PeakRSS),
		RSS:            usage.RSS,
		PeakDevice:     max(w.Usage.PeakDevice, spent.PeakDevice, usage.PeakDevice),
		Device:         usage.Device,
	}
}
