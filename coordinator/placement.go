package coordinator

import (
	"fmt"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/host/gpu"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/partition"
)

// placement is how a run uses this machine.
type placement struct {
	k       int            // before the graph's size is known
	cores   [][]int        // of each local worker
	threads []int          // likewise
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
	processors := machine.Parallelism(cores)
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
		p.cores, p.threads = machine.Divide(cores, workers)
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
func balancesTraining(c *config.Config) bool { return c.Fanout != nil && c.Traits().Supervised }
