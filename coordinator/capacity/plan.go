package capacity

import (
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

const (
	// leastFile is the size of the smallest array that is worth a file.
	leastFile = 1 << 20
	// leastPages leaves room for a window beside the arrays that are read in order.
	leastPages = 16 << 20
	// threadPages is what a thread may map between two looks at the process's memory.
	threadPages = 4 << 20
	// Huge pages add hugeThreadPages to that, and are worth it if the pages hold hugeShare times as much.
	hugeThreadPages, hugeShare = 4 << 20, 6
	// chunkShare is the bytes of an allowance for each edge of a layered pass's largest chunk.
	chunkShare = 128
	// inboxShare is how many times an inbox, which is always in memory, should fit a tight allowance.
	inboxShare = 8
	// A turn costs a pass over the sum and a wait for all peers, so it brings at least leastTurn bytes.
	leastTurn, mostTurns = 4 << 20, 32
)

// Site is where a worker runs.
type Site struct {
	Threads int
	GPU     *protocol.GPU // nil on the CPU
	// Allowance is its part of its host's budget, in bytes.
	Allowance int64
}

// Fit returns what a worker takes for a job, with as few arrays in files as its allowance permits.
// If nothing fits, it returns the way that needs least.
func Fit(job Job, share Share, site Site) Estimate {
	job.Memory = protocol.Memory{Turns: usualTurns(job, share, site)}
	if site.GPU != nil {
		return fitCard(job, share, site)
	}
	inMemory := Worker(job, share, site)
	if inMemory.Need <= site.Allowance {
		return inMemory
	}
	best := inMemory
	// The files are read once for each block of results and each chunk, so both should be large.
	ample := site.Allowance / 3
	turns := max(job.Memory.Turns, job.turnsFor(share, float64(site.Allowance)/inboxShare))
	for _, chunk := range chunkSizes(job, site.Allowance) {
		for least := max(site.Allowance, leastFile); least >= leastFile; least /= 2 {
			job.Memory = protocol.Memory{Plan: scratch.Plan{Least: least}, ChunkSize: chunk, Turns: turns}
			e := Worker(job, share, site)
			if e.Disk > 0 && (e.Need < best.Need || best.Disk == 0) {
				best = e
			}
			if e.Disk > 0 && site.Allowance-e.Need >= max(ample, leastPages) {
				return withPages(job, share, site, e)
			}
		}
	}
	if best.Need+leastPages >= inMemory.Need { // files have their own cost, which small arrays do not repay
		return inMemory
	}
	job.Memory = best.Memory
	return withPages(job, share, site, best)
}

// usualTurns keeps the halos of many workers from outweighing the graph. Between hosts, routes do that.
func usualTurns(job Job, share Share, site Site) int {
	const toleratedHalo, turnRows = 1.5, 0.65 // for each own row
	if site.GPU != nil || job.Hosts || share.Halo <= toleratedHalo*share.Nodes {
		return 1
	}
	return job.turnsFor(share, word*turnRows*share.Nodes*float64(job.Model.Hidden))
}

// turnsFor returns how many bring a halo of hidden rows into an inbox of so many bytes. A batch's halo is small as it is.
func (j Job) turnsFor(s Share, inbox float64) int {
	if j.Fanout != nil {
		return 1
	}
	halo := word * max(s.Halo, s.Served) * float64(j.Model.Hidden)
	return int(min(halo/max(inbox, leastTurn)+1, mostTurns))
}

// chunkSizes returns those to try, the largest first. A chunk's edges and its halo are always in memory.
func chunkSizes(job Job, allowance int64) (sizes []int) {
	for size := int(allowance / chunkShare); job.Fanout != nil && size > program.ChunkSize; size /= 4 {
		sizes = append(sizes, size)
	}
	return append(sizes, program.ChunkSize)
}

// withPages gives the rest of the allowance to the pages of the files.
func withPages(job Job, share Share, site Site, e Estimate) Estimate {
	// An array that is a little smaller than expected must still go to a file.
	job.Memory.Least = job.Memory.Least / 4 * 3
	e.Memory, e.Disk = job.Memory, Worker(job, share, site).Disk
	pages := max(min(site.Allowance-e.Need, e.Disk), leastPages)
	e.Loading, e.Training, e.Evaluating, e.Need = e.Loading+pages, e.Training+pages, e.Evaluating+pages, e.Need+pages
	e.Memory.Pages, e.Memory.Bytes = pages, max(site.Allowance, e.Need)+e.Shared-site.unseenPages()
	if unseen := int64(site.Threads) * hugeThreadPages; pages >= hugeShare*unseen {
		e.Memory.Huge, e.Memory.Pages, e.Memory.Bytes = true, pages-unseen, e.Memory.Bytes-unseen
	}
	return e
}

func (s Site) unseenPages() int64 { return int64(s.Threads+1) * threadPages }
