package engine

import (
	"math/rand/v2"
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// batches deals the seed nodes of all workers into batches, anew in each
// epoch. Every worker works out the same order, and keeps its own nodes.
type batches struct {
	key   keyed.Key
	size  int
	seeds []int32 // in the order of their global numbers: an own row, or -1 for another's node

	epoch    int
	shuffled []int32
}

// newBatches is collective. rows are this worker's seeds.
func (e *Engine) newBatches(s *shard, rows []int32) (*batches, error) {
	seeds, _, err := e.peers.allGatherLists(graph.Pick(s.Nodes, rows))
	if err != nil {
		return nil, err
	}
	slices.Sort(seeds)
	own := graph.NewIndex(graph.Pick(s.Nodes, rows))
	for i, node := range seeds {
		seeds[i] = own.Find(node)
		if seeds[i] >= 0 {
			seeds[i] = rows[seeds[i]]
		}
	}
	return &batches{key: keyed.New(e.assignment.Seed, keyed.Shuffling), size: e.assignment.BatchSize, seeds: seeds, epoch: -1}, nil
}

// at returns this worker's seed rows in a step, and whether the epoch has more batches.
func (b *batches) at(step int) (rows []int32, midEpoch bool) {
	perEpoch := max(len(b.seeds)-1, 0)/b.size + 1
	epoch, batch := (step-1)/perEpoch, (step-1)%perEpoch
	if epoch != b.epoch {
		b.epoch, b.shuffled = epoch, append(b.shuffled[:0], b.seeds...)
		rand.New(rand.NewPCG(uint64(b.key.With(epoch)), 0)).Shuffle(len(b.shuffled), func(i, j int) {
			b.shuffled[i], b.shuffled[j] = b.shuffled[j], b.shuffled[i]
		})
	}
	rest := b.shuffled[batch*b.size:]
	rows = slices.DeleteFunc(slices.Clone(rest[:min(b.size, len(rest))]), func(row int32) bool { return row < 0 })
	slices.Sort(rows)
	return rows, batch < perEpoch-1
}
