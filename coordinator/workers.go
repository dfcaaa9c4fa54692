package coordinator

import (
	"context"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/coordinator/job"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/affinity"
	"github.com/kerf-gnn/kerf/internal/gpu"
	"github.com/kerf-gnn/kerf/internal/protocol"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition"
)

// placement is how a run uses this machine.
type placement struct {
	k       int            // before the graph's size is known
	cores   [][]int        // of each local worker
	gpus    []protocol.GPU // likewise, or none
	program string         // of the local workers; empty for this one
	memory  int64          // bytes that the machine and the cgroup allow
}

func placeWorkers(c *config.Config) (placement, error) {
	machine, err := affinity.Detect()
	if err != nil {
		return placement{}, err
	}
	cores, err := machine.Cores(c.Cores)
	if err != nil {
		return placement{}, err
	}
	p, workers := placement{k: c.K, memory: machine.Memory}, c.Workers
	var inventory gpu.Inventory
	processors := len(cores)
	if c.Device == config.CUDA && workers != 0 {
		if inventory, err = gpu.Find(); err != nil {
			return placement{}, fmt.Errorf("--device %s: %w", c.Device, err)
		}
		processors = len(inventory.Cards)
	}
	if workers == config.AutoWorkers {
		workers = processors
	}
	if p.k == config.AutoK {
		p.k = max(processors, workers+c.RemoteWorkers)
	}
	// A worker without a part would only keep a core from the others.
	if workers = min(workers, max(1, p.k)); workers > 0 {
		p.cores = machine.Share(cores, workers)
	}
	if inventory.Cards != nil {
		p.gpus, p.program = inventory.Deal(workers), inventory.Executable
	}
	return p, nil
}

// PartsFor returns how the settings cut a graph on this machine.
func PartsFor(c *config.Config, graph *dataset.Graph) (partition.Options, error) {
	options := partition.Options{K: c.K, BalanceTraining: balancesTraining(c)}
	if c.K == config.AutoK {
		p, err := placeWorkers(c)
		if err != nil {
			return options, err
		}
		options.K = min(p.k, graph.Nodes())
	}
	return options, options.Validate(graph.Nodes())
}

// balancesTraining reports whether a worker's share of a batch is its share of the training nodes.
func balancesTraining(c *config.Config) bool { return c.Fanout != nil && c.Task == config.NodeTask }

// startWorkers launches the workers, which come up while the graph loads.
func (r *run) startWorkers(ctx context.Context) (err error) {
	c := r.config
	if r.placement, err = placeWorkers(c); err != nil {
		return err
	}
	if workers := len(r.placement.cores); workers < c.Workers && c.K > 0 {
		r.sayf("%d parts need only %d of the %d workers", c.K, workers, c.Workers)
	}
	r.fleet, err = fleet.Start(ctx, fleet.Options{
		Cores: r.placement.cores, GPUs: r.placement.gpus, Executable: r.placement.program,
		RemoteWorkers: c.RemoteWorkers, Listen: c.Listen, URL: c.NATS,
		JoinTimeout: time.Duration(c.JoinSeconds * float64(time.Second)), LogDir: r.folder.Logs(), Log: r.log,
		StoreDir: filepath.Join(string(r.folder), "jetstream"),
	})
	if err != nil {
		return err
	}
	if line := r.fleet.JoinLine(); line != "" {
		fmt.Fprintf(r.notes, "On each other host, run:\n  %s\n", line) // not to the log: it may hold the secret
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
		workers[i] = workerOf(member)
		seats[i] = Seat{Name: member.Name, Remote: member.Remote, GPU: member.GPU, capacity: workers[i].Capacity}
	}
	seats = r.estimate(r.config, seats)
	if err := r.checkMemory(seats); err != nil {
		return err
	}
	r.noteEstimates(seats)
	r.schedule = job.NewSchedule(workers, r.shareParts, r.seconds)
	return nil
}

func workerOf(member fleet.Member) job.Worker {
	return job.Worker{Name: member.Name, ID: member.ID, Capacity: int(math.Ceil(member.Capacity))}
}

func (r *run) shareParts(capacities []int) []int32 {
	placed := partition.Assign(&r.parts.Manifest, capacities)
	holders := make([]int32, len(placed.Owners))
	for part, rank := range placed.Owners {
		holders[part] = int32(placed.Workers[rank])
	}
	return holders
}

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
		if total += worker.ComputeSeconds; worker.ComputeSeconds > workers[at].ComputeSeconds {
			at = i
		}
	}
	const noticeable = 0.2 // seconds
	longest := workers[at].ComputeSeconds
	if others := (total - longest) / float64(len(workers)-1); len(workers) > 1 && longest-others > max(others/5, noticeable) {
		return &at
	}
	return nil
}
