package coordinator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/units"
)

// limiting is the share of training's time that makes anything but compute the bottleneck.
const limiting = 0.25

// timesheet records where the time of steps and evaluations went. It leaves out
// preparing, and with that the requests that a fault has cut short.
type timesheet struct {
	workers map[protocol.WorkerID]*timeUse
	// coordinating is the time in which the coordinator updated weights and scored epochs.
	coordinating float64
}

// timeUse is one worker process's part of a timesheet, in seconds.
type timeUse struct {
	fleet.Member
	elapsed, computing float64
	// The clock, and the process's total of compute, at its last reply.
	repliedAt, computed float64
}

func (u *timeUse) busy() float64 { return min(u.computing/u.elapsed, 1) }

// enter takes a reply that came at the time now, and on which the coordinator worked until done.
func (t *timesheet) enter(event fleet.Event, now, done float64) {
	if t.workers == nil {
		t.workers = map[protocol.WorkerID]*timeUse{}
	}
	use := t.workers[event.Member.ID]
	if use == nil {
		use = &timeUse{Member: event.Member}
		t.workers[use.ID] = use
	} else if event.Reply.Ready == nil {
		use.elapsed += now - use.repliedAt
		use.computing += event.Reply.Usage.ComputeSeconds - use.computed
		t.coordinating += done - now
	}
	use.repliedAt, use.computed = now, event.Reply.Usage.ComputeSeconds
}

// hosts returns the busiest worker of each host, the busiest of all first, and the time that training took.
// A worker that came or went stands for its place only if it was there for a tenth as long as any.
func (t *timesheet) hosts() (hosts []*timeUse, seconds float64) {
	places := map[string]*timeUse{}
	for _, use := range t.workers {
		place := cmp.Or(places[use.Name], &timeUse{Member: use.Member})
		place.elapsed, place.computing = place.elapsed+use.elapsed, place.computing+use.computing
		places[use.Name], seconds = place, max(seconds, place.elapsed)
	}
	busiestFirst := slices.SortedFunc(maps.Values(places), func(a, b *timeUse) int { return cmp.Compare(b.busy(), a.busy()) })
	for _, place := range busiestFirst {
		sameHost := func(other *timeUse) bool { return other.ID.Host() == place.ID.Host() }
		if place.elapsed > seconds/10 && !slices.ContainsFunc(hosts, sameHost) {
			hosts = append(hosts, place)
		}
	}
	return hosts, seconds
}

// bottleneck returns nil if no worker has done any work. The busiest worker waits for no other, so the time in which
// neither it nor the coordinator computes is the network's.
func (t *timesheet) bottleneck(route runfolder.Route) *runfolder.Bottleneck {
	hosts, seconds := t.hosts()
	if len(hosts) == 0 {
		return nil
	}
	because := func(cause runfolder.Cause, format string, args ...any) *runfolder.Bottleneck {
		return &runfolder.Bottleneck{Cause: cause, Sentence: fmt.Sprintf(format, args...)}
	}
	first, busy, others := hosts[0], hosts[0].busy(), hosts[0].busy()
	for _, host := range hosts[1:] {
		others += (host.busy() - busy) / float64(len(hosts)-1)
	}
	coordinator := min(t.coordinating/seconds, 1-busy)
	uneven, network := busy-others, 1-busy-coordinator
	alone := len(hosts) == 1 && !first.Remote && route == ""
	switch worst := max(uneven, network, coordinator); {
	case alone && busy < 1-2*limiting:
		return because(runfolder.ByCompute, "Compute limited training, in steps so short that the busiest worker had only %s "+
			"of the time for it; faster cores would help, but not more workers.", wholePercent(busy))
	case alone || worst < limiting:
		return because(runfolder.ByCompute, "Compute limited training: the busiest worker computed for %s of the time; %s would help.",
			wholePercent(busy), moreCompute(first.GPU != nil))
	case worst == uneven:
		return because(runfolder.ByOneHost, "One host limited training: %s on %s computed for %s of the time, and the other hosts "+
			"for %s; it would help to free its cores, to leave it out, or to even out the parts with a larger --k.",
			first.Name, first.Host, wholePercent(busy), wholePercent(others))
	case worst == coordinator:
		return because(runfolder.ByOneHost, "One host limited training: the coordinator updated weights and scored epochs for %s "+
			"of the time; more cores for it, or a larger --eval-every, would help.", wholePercent(coordinator))
	}
	return because(runfolder.ByNetwork, "The network limited training: even the busiest worker waited for %s of the time; %s would help.",
		wholePercent(network), betterNetwork(route))
}

func wholePercent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func moreCompute(onGPU bool) string {
	if onGPU {
		return "a faster GPU, or more of them,"
	}
	return "more cores, more hosts or a GPU"
}

func betterNetwork(route runfolder.Route) string {
	switch route {
	case runfolder.ViaCoordinator, runfolder.Mixed:
		return "letting the hosts reach each other (see worker --listen and --advertise)"
	case runfolder.ViaOutside:
		return "--listen in place of --nats, or faster links,"
	}
	return "faster links, or fewer hosts with more cores each,"
}

// networkOf returns nil if nothing went from host to host, and else also a sentence that says which way it went.
func networkOf(workers []runfolder.Worker, outside bool) (*runfolder.Network, string) {
	n := new(runfolder.Network)
	for _, worker := range workers {
		n.DirectBytes += worker.DirectBytes
		n.RelayedBytes += worker.RelayedBytes
	}
	direct, relayed := units.Bytes(n.DirectBytes), units.Bytes(n.RelayedBytes)
	var way string
	switch {
	case n.DirectBytes+n.RelayedBytes == 0:
		return nil, ""
	case outside:
		n.Route, way = runfolder.ViaOutside, "through the outside NATS server ("+relayed+")"
	case n.RelayedBytes == 0:
		n.Route, way = runfolder.Direct, "straight from host to host ("+direct+")"
	case n.DirectBytes == 0:
		n.Route, way = runfolder.ViaCoordinator, "through the coordinator ("+relayed+"), as the hosts could not reach each other"
	default:
		n.Route = runfolder.Mixed
		way = "straight from host to host (" + direct + "), and through the coordinator where they could not (" + relayed + ")"
	}
	return n, "Rows went " + way + "."
}

// mainRoute passes over a short detour, which is not what a slow run should mend.
func mainRoute(n *runfolder.Network) runfolder.Route {
	if n.Route == runfolder.Mixed && n.RelayedBytes < n.DirectBytes/100 {
		return runfolder.Direct
	}
	return n.Route
}

// explainSpeed adds to a summary which way rows went, and what limited training.
func (r *run) explainSpeed(s *runfolder.Summary) {
	var route runfolder.Route
	if r.config.NATS != "" {
		route = runfolder.ViaOutside
	}
	network, way := networkOf(s.Workers, route == runfolder.ViaOutside)
	if network != nil {
		s.Network, s.Notes, route = network, append(s.Notes, way), mainRoute(network)
	}
	s.Bottleneck = r.timesheet.bottleneck(route)
	if s.Bottleneck != nil {
		s.Notes = append(s.Notes, s.Bottleneck.Sentence)
	}
}
