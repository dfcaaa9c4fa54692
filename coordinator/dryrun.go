package coordinator

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/kerf-gnn/kerf/coordinator/capacity"
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// Plan is what a run would do, and the memory that it would take.
type Plan struct {
	Config *config.Config
	Parts  *partition.Manifest
	Models []models.Spec // the teacher, then the student if there is one
	Rivals []string      // the models that race the teacher for its place
	Seats  []Seat
	// OnMachine is the coordinator and the local workers together, of the Allowed bytes.
	OnMachine, Allowed int64
}

// DryRun cuts the graph in a temporary folder, and starts no worker. A plan
// that does not fit comes with the refusal that the run would meet.
func DryRun(ctx context.Context, given config.Given, notes io.Writer) (*Plan, error) {
	r := &run{given: given}
	if err := r.configure(); err != nil {
		return nil, err
	}
	onDisk, _ := scratch.Folder() // the parts would pass the budget in a tmpfs; without a disk, "" is the usual folder
	dir, err := os.MkdirTemp(onDisk, "kerf-dry-run-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if r.folder, err = runfolder.Create(dir); err != nil {
		return nil, err
	}
	if r.journal, err = openJournal(r.folder, notes); err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.openParts(); err != nil {
		return nil, err
	}
	if r.placement, err = capacity.Place(r.config); err != nil {
		return nil, err
	}
	if err := r.prepareWithinBudget(ctx); err != nil {
		return nil, err
	}

	if _, err := r.chooseWorkers(); err != nil {
		return nil, err
	}
	c := r.config
	r.seats = r.estimate(c, r.expectedSeats())
	if err := r.checkRaceBudget(r.seats); err != nil {
		return nil, err
	}
	plan := &Plan{Config: c, Parts: &r.parts.Manifest, Seats: r.seats, Allowed: r.placement.Memory}
	if len(r.race.Trials) > 1 {
		trials, err := r.planTrials()
		if err != nil {
			return nil, err
		}
		_, plan.Seats = r.seatTrials(trials)
		for _, rival := range trials[1:] {
			plan.Rivals = append(plan.Rivals, rival.Describe())
		}
		c = trials[0].run.config
	}
	plan.OnMachine = r.onMachine(c, plan.Seats)
	for _, job := range r.footprintJobs(c) {
		plan.Models = append(plan.Models, job.Model)
	}
	return plan, r.checkMemory(r.seats)
}

// expectedSeats takes the workers of other hosts, which are not there to be asked, to have a core each, and any memory.
func (r *run) expectedSeats() []Seat {
	seats := make([]Seat, len(r.placement.Cores)+r.config.RemoteWorkers)
	for i := range seats {
		seats[i] = Seat{Name: fmt.Sprint("worker-", i), Remote: i >= len(r.placement.Cores), capacity: 1, allowance: math.MaxInt64}
		if i < len(r.placement.GPUs) {
			seats[i].GPU = &r.placement.GPUs[i]
		} else if !seats[i].Remote {
			seats[i].capacity = r.placement.Threads[i]
		}
	}
	return seats
}
