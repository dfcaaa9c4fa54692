package coordinator

import (
	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/gpu"
	"github.com/kerf-gnn/kerf/internal/protocol"
)

// checkGPUs tells how much of its card each worker will need for a model that
// trains on whole parts, and refuses one that does not fit.
func (r *run) checkGPUs(a protocol.Assignment) error {
	members := r.fleet.Members()
	capacities, anyGPU := make([]int, len(members)), false
	for i, member := range members {
		capacities[i], anyGPU = workerOf(member).Capacity, anyGPU || member.GPU != nil
	}
	if !anyGPU || a.Fanout != nil {
		return nil
	}
	holders := r.shareParts(capacities)
	for i, member := range members {
		if member.GPU == nil {
			continue
		}
		need := gpu.Estimate(a.Model, a.Dropout.Input > 0, r.shareOf(holders, int32(i)))
		if need > member.GPU.Bytes {
			return fault.Inputf("%s would need about %.0f MiB on %v, which has %d; use more GPUs, a narrower model, or sampled batches (--fanout)",
				member.Name, mebibytes(need), member.GPU, member.GPU.Bytes>>20)
		}
		r.sayf("%s will take about %.1f of the %d MiB on %v", member.Name, mebibytes(need), member.GPU.Bytes>>20, member.GPU)
	}
	return nil
}

// shareOf adds up a worker's parts. In isolated mode it may be given any part, one at a time.
func (r *run) shareOf(holders []int32, worker int32) (share gpu.Share) {
	for index, part := range r.parts.Parts {
		if r.config.Mode == config.Isolated && int64(part.Nodes) > share.Nodes {
			share = gpu.Share{}
		} else if r.config.Mode == config.Isolated || holders[index] != worker {
			continue
		}
		share.Nodes += int64(part.Nodes)
		share.Edges += int64(part.Edges)
		share.FeatureValues += int64(part.FeatureValues)
		for _, link := range part.Links {
			if r.config.Mode == config.Exact && holders[link.Part] != worker {
				share.Halo += int64(link.Halo)
			}
		}
	}
	share.Halo = min(share.Halo, int64(r.parts.Graph.Nodes)-share.Nodes) // parts may have halo nodes in common
	return share
}
