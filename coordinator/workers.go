package coordinator

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/kerf-gnn/kerf/coordinator/capacity"
	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
)

// loadAndStart prepares the data and launches the workers. They come up while the
// graph loads, unless that needs the whole of a budget, and again if the plan takes another number.
func (r *run) loadAndStart(ctx context.Context) (err error) {
	c := r.config
	if r.placement, err = capacity.Place(c); err != nil {
		return err
	}
	if workers := len(r.placement.Cores); workers < c.Workers && c.K > 0 {
		r.sayf("%d parts need only %d of the %d workers", c.K, workers, c.Workers)
	}
	if c.MemoryBudget == 0 || r.invitesHosts() {
		if err := r.startWorkers(ctx); err != nil {
			return err
		}
	}
	if err := r.prepareWithinBudget(ctx); err != nil {
		return err
	}
	fewer, err := r.chooseWorkers()
	changed := fewer || r.shareCards()
	if err != nil || r.fleet != nil && !changed {
		return err
	}
	r.stopWorkers()
	return r.startWorkers(ctx)
}

func (r *run) stopWorkers() {
	if r.fleet != nil {
		_ = r.fleet.Close() // they end with this process in any case
	}
}

func (r *run) startWorkers(ctx context.Context) (err error) {
	c := r.config
	r.fleet, err = fleet.Start(ctx, fleet.Options{
		Placement: r.placement.Placement, RemoteWorkers: c.RemoteWorkers, Listen: c.Listen, Advertise: c.Advertise, URL: c.NATS,
		JoinTimeout: time.Duration(c.JoinSeconds * float64(time.Second)), LogDir: r.folder.Logs(), Log: r.log,
		StoreDir: filepath.Join(string(r.folder), "jetstream"),
	})
	if err != nil {
		return err
	}
	if line := r.fleet.JoinLine(); line != "" {
		fmt.Fprintf(r.notes, "On each other host, run:\n  %s\n", line) // not to the log: it may hold the secret
		if c.NATS == "" && c.Advertise == "" {
			r.sayf("If they cannot reach that address, as from outside a container, see --listen and --advertise.")
		}
	}
	if r.fleet.Exposed() {
		r.warnf("the NATS server admits clients without credentials: whoever reaches it can read this run's graph and " +
			"weights, though not change them; to keep them private, give it users and set NATS_USER and NATS_PASSWORD")
	}
	r.watch(r.fleet.Members)
	return nil
}

func (r *run) awaitWorkers(ctx context.Context) error {
	members, err := r.fleet.Await(ctx)
	if err != nil {
		return err
	}
	r.roster = map[string]*runfolder.Worker{}
	workers, seats := make([]job.Worker, len(members)), make([]Seat, len(members))
	for i, member := range members {
		workers[i], seats[i] = workerOf(member), seatOf(member)
	}
	seats = r.estimate(r.config, seats)
	if r.learnt.Race == nil { // one that has begun checks the trials that are left
		if err := r.checkRaceBudget(seats); err != nil {
			return err
		}
	}
	if err := r.checkMemory(seats); err != nil {
		return err
	}
	r.noteEstimates(seats)
	r.announcePlan(seats)
	r.seats = seats
	r.schedule = job.NewSchedule(workers, r.assignParts, r.seconds)
	return nil
}

func seatOf(member fleet.Member) Seat {
	seat := Seat{Name: member.Name, Remote: member.Remote, GPU: member.GPU, capacity: member.Capacity, launcher: member.ID.Host()}
	if member.Remote {
		seat.Machine, seat.allowance = member.Host, member.Allowance
	}
	return seat
}

func workerOf(member fleet.Member) job.Worker {
	return job.Worker{Name: member.Name, ID: member.ID, Capacity: member.Capacity, OnGPU: member.GPU != nil}
}

func (r *run) assignParts(capacities []int, hosts []string) []int32 {
	return partition.AssignOnHosts(&r.parts.Manifest, capacities, hosts)
}
