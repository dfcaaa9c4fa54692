package launch

import (
	"cmp"
	"fmt"

	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/host/gpu"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// MostWorkers is well above real use, and turns a slip of the finger into a refusal.
const MostWorkers = 1024

// BinaryBytes is the most of the program's file that the processes of a host map, and share.
const BinaryBytes = 48 << 20

// Resources is what a host's workers share.
type Resources struct {
	affinity.Machine
	gpu.Inventory // without cards for workers on the CPU
	cores         []int
}

// Placement says where each of a host's workers runs.
type Placement struct {
	Cores      [][]int
	Threads    []int
	GPUs       []protocol.GPU // none for workers on the CPU
	Executable string         // the default is this program, whose main begins with worker.ServeIfLaunched
}

// FindResources checks a --cores list. gpuFlag is the flag that asks for GPUs, or empty.
func FindResources(cores, gpuFlag string) (r Resources, err error) {
	if r.Machine, err = affinity.Detect(); err != nil {
		return r, err
	}
	if r.cores, err = r.Cores(cores); err != nil || gpuFlag == "" {
		return r, err
	}
	if r.Inventory, err = gpu.Find(); err != nil {
		return r, fmt.Errorf("%s: %w", gpuFlag, err)
	}
	return r, nil
}

// Processors returns the usual number of workers: one for each GPU, or else for each core.
func (r Resources) Processors() int { return cmp.Or(len(r.Cards), r.Parallelism(r.cores)) }

// Within returns the resources with no more memory than a budget, unless that is 0.
func (r Resources) Within(budget int64) Resources {
	if budget > 0 {
		r.Memory = min(r.Memory, budget)
	}
	return r
}

// Place divides the resources among some workers.
func (r Resources) Place(workers int) Placement {
	cores, threads := r.Divide(r.cores, workers)
	return Placement{Cores: cores, Threads: threads, GPUs: r.Deal(workers), Executable: r.Executable}
}
