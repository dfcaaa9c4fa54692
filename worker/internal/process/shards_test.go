package process

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// sumByHost adds in the promised order: within a host by rank, then by the ranks that hold the hosts' sums.
func sumByHost(hosts []string, terms [][]float32) []float32 {
	total := make([]float32, len(terms[0]))
	for rank, host := range hosts {
		var members []int
		for other := range hosts {
			if hosts[other] == host {
				members = append(members, other)
			}
		}
		first, end := protocol.Shard(len(total), slices.Index(members, rank), len(members))
		for i := first; i < end; i++ {
			var sum float32
			for _, member := range members {
				sum += terms[member][i]
			}
			total[i] += sum
		}
	}
	return total
}

func TestShardsJoinToTheSumByHostAndGatherAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hosts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 7).Draw(t, "hosts")
		ranks, size := len(hosts), rapid.IntRange(1, 40).Draw(t, "size")
		group, err := exchange.Group(ranks)
		require.NoError(t, err)
		var ids []protocol.WorkerID
		for _, host := range hosts {
			ids = append(ids, protocol.NewWorkerID(host, true))
		}
		var ends []*shards
		for _, peers := range group {
			ends = append(ends, newShards(peers, ids))
		}
		for range 2 { // the second step reuses the first's buffers
			terms := rapid.SliceOfN(rapid.SliceOfN(rapid.Float32Range(-1e6, 1e6), size, size), ranks, ranks).Draw(t, "terms")
			scattered, gathered := make([][]float32, ranks), make([][]float32, ranks)
			var workers errgroup.Group
			for rank, end := range ends {
				workers.Go(func() (err error) {
					if scattered[rank], err = end.reduceScatter(t.Context(), terms[rank]); err == nil {
						gathered[rank], err = end.allGather(t.Context(), scattered[rank], size)
					}
					return err
				})
			}
			require.NoError(t, workers.Wait())
			want := sumByHost(hosts, terms)
			require.Equal(t, want, slices.Concat(scattered...))
			require.Equal(t, slices.Repeat([][]float32{want}, ranks), gathered)
		}
		for _, end := range ends {
			for _, hop := range end.reducing {
				require.LessOrEqual(t, leaving(hop.counts, hosts, "a"), size, "a host sends each value at most once")
			}
			require.NoError(t, end.peers.Close())
		}
	})
}

func leaving(counts exchange.Counts, hosts []string, host string) (values int) {
	for from, row := range counts {
		for to, count := range row {
			if hosts[from] == host && hosts[to] != host {
				values += count
			}
		}
	}
	return values
}
