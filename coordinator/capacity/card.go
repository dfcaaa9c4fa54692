package capacity

import (
	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/program"
)

const (
	// A card wants larger chunks of a layered pass to be busy, and its host waits for each.
	cardChunkShare, mostCardChunk = 16 << 10, 1 << 21
	// usableShare of a card leaves room for the driver and for the estimate's errors.
	usableShare = 0.9
	// leastCachedShare is the smallest of the features that is worth keeping on a card.
	leastCachedShare = 1.0 / 64
	// aheadCopies of the weights let a worker run ahead: its own, Adam's two moments and the whole gradient.
	aheadCopies = 4
)

// fitCard is Fit on a GPU. With sampling, a worker that has the whole graph keeps as many
// of its features there as fit beside the edges, and leaves the edges to the host only if none do.
func fitCard(job Job, share Share, site Site) Estimate {
	job.Memory.ChunkSize = int(min(max(site.GPU.Bytes/cardChunkShare, program.ChunkSize), mostCardChunk))
	best := Worker(job, share, site)
	fits := func() bool { return float64(best.Device) <= usableShare*float64(site.GPU.Bytes) }
	if job.Fanout == nil || share.Halo+share.Served > 0 {
		return best
	}
	for _, job.Memory.EdgesOnHost = range []bool{false, true} {
		for kept := 1.0; kept >= leastCachedShare && !fits(); kept /= 2 {
			job.Memory.FeaturesOnHost = 1 - kept
			if e := Worker(job, share, site); e.Device < best.Device {
				best = e
			}
		}
	}
	return best
}

// onCard is what a GPU holds besides its matrices: the graph that it samples, or the outboxes for halos of some widths.
func (j Job) onCard(s Share, halos map[int]float64) float64 {
	if s.Halo+s.Served > 0 {
		largest := 0.0
		for width, rows := range halos {
			largest = max(largest, word*rows*float64(width))
		}
		return 2 * max(largest, pages.Huge)
	}
	if j.Fanout == nil || j.Memory.EdgesOnHost {
		return 0
	}
	const perRow = 5 * word // its offset, degree and global number, and room for it in a batch and for its place there
	bytes := j.edges(s.Edges) + perRow*s.Nodes
	for _, t := range j.types(s) {
		if t.sparse {
			bytes += 2 * word * t.values
		}
	}
	return bytes
}
