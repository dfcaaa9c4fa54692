package coordinator

import (
	"maps"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// account records what a member has spent so far, and returns its record.
func (r *run) account(member fleet.Member) *runfolder.Worker {
	worker := r.roster[member.Name]
	if worker == nil {
		worker = &runfolder.Worker{Name: member.Name, Parts: []int{}}
		r.roster[member.Name] = worker
	}
	usage := member.Usage
	worker.Cores, worker.PeakRSSMiB = member.Cores, mebibytes(usage.PeakRSS)
	if member.GPU != nil {
		worker.GPU, worker.PeakDeviceMiB = member.GPU.String(), mebibytes(usage.PeakDevice)
	}
	worker.ComputeSeconds, worker.WaitSeconds, worker.SentBytes = usage.ComputeSeconds, usage.WaitSeconds, usage.SentBytes
	worker.DirectBytes, worker.RelayedBytes = usage.DirectBytes, usage.RelayedBytes
	worker.ScratchReadBytes, worker.ScratchWrittenBytes = usage.ScratchRead, usage.ScratchWritten
	return worker
}

// accounts returns the records of the present members in their order, then of
// those that were lost.
func (r *run) accounts() []runfolder.Worker {
	var workers []runfolder.Worker
	for _, member := range r.fleet.Members() {
		workers = append(workers, *r.account(member))
	}
	for _, name := range slices.Sorted(maps.Keys(r.roster)) {
		if !slices.ContainsFunc(workers, func(w runfolder.Worker) bool { return w.Name == name }) {
			workers = append(workers, *r.roster[name])
		}
	}
	return workers
}

// slowest returns the worker that computed a fifth longer than the others'
// mean, and so kept them waiting. Usually there is none.
func slowest(workers []runfolder.Worker) *int {
	at, total := 0, 0.0
	for i, worker := range workers {
		total += worker.ComputeSeconds
		if worker.ComputeSeconds > workers[at].ComputeSeconds {
			at = i
		}
	}
	const noticeable = 0.2 // seconds
	// A worker that left early or joined late also computes little, but does not wait.
	if !slices.ContainsFunc(workers, func(w runfolder.Worker) bool { return w.Name != workers[at].Name && w.WaitSeconds > noticeable }) {
		return nil
	}
	longest := workers[at].ComputeSeconds
	if others := (total - longest) / float64(len(workers)-1); longest-others > max(others/5, noticeable) {
		return &at
	}
	return nil
}
