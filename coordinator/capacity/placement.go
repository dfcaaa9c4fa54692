package capacity

import (
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/partition"
)

// Placement is how a run uses this machine.
type Placement struct {
	launch.Placement
	K      int   // before the graph's size is known
	Memory int64 // the budget: bytes that --memory-budget, the machine and the cgroup allow

	resources launch.Resources
}

// With returns the placement of so many workers on the same cores.
func (p Placement) With(workers int) Placement {
	p.Placement = p.resources.Place(workers)
	return p
}

// Place works out the local workers, and an automatic number of parts.
func Place(c *config.Config) (Placement, error) {
	gpuFlag := ""
	if c.Device == config.CUDA && c.Workers != 0 {
		gpuFlag = "--device " + c.Device
	}
	resources, err := launch.FindResources(c.Cores, gpuFlag)
	if err != nil {
		return Placement{}, err
	}
	k, workers := c.K, c.Workers
	if workers == config.AutoWorkers {
		workers = resources.Processors()
	}
	if k == config.AutoK {
		k = max(resources.Processors(), workers+c.RemoteWorkers)
	}
	// A worker without a part would only keep a core from the others.
	return Placement{K: k, Memory: resources.Within(c.MemoryBudget).Memory, resources: resources}.With(min(workers, max(1, k))), nil
}

// PartsFor returns how the settings cut a graph on this machine.
func PartsFor(c *config.Config, graph *dataset.Graph) (partition.Options, error) {
	options := partition.Options{
		K: c.K, BalanceTraining: BalancesTraining(c), LeastHalo: c.RemoteWorkers > 0 && c.Mode == config.Exact,
	}
	if c.K == config.AutoK {
		p, err := Place(c)
		if err != nil {
			return options, err
		}
		options.K = min(max(p.K, partition.LeastParts(graph)), graph.Nodes())
	}
	return options, options.Validate(graph.Nodes())
}

// BalancesTraining reports whether a worker's share of a batch is its share of the training nodes.
func BalancesTraining(c *config.Config) bool { return c.Fanout != nil && c.Traits().Supervised }
