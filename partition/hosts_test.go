package partition

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// haloChain is chain with a row of halo for each edge.
func haloChain(order ...int) *Manifest {
	manifest := chain(order...)
	for _, part := range manifest.Parts {
		for i := range part.Inflows {
			part.Inflows[i].Halo = part.Inflows[i].Edges
		}
	}
	return manifest
}

func TestNeighbouringPartsShareAHost(t *testing.T) {
	order, hosts := []int32{0, 3, 5, 1, 4, 2}, []string{"a", "b", "a", "b", "a", "b"}
	holders := AssignOnHosts(haloChain(0, 3, 5, 1, 4, 2), slices.Repeat([]int{1}, 6), hosts)
	require.Equal(t, []string{"a", "a", "a", "b", "b", "b"}, graph.Pick(hosts, graph.Pick(holders, order)))
}

func TestHostsOnlyDealTheSameSharesAmongEqualWorkers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := make([]int, rapid.IntRange(1, 20).Draw(t, "k"))
		for part := range order {
			order[part] = part
		}
		manifest := haloChain(rapid.Permutation(order).Draw(t, "order")...)
		capacities := rapid.SliceOfN(rapid.IntRange(1, 2), 1, 12).Draw(t, "capacities")
		hosts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), len(capacities), len(capacities)).Draw(t, "hosts")
		plain, seated := Assign(manifest, capacities), AssignOnHosts(manifest, capacities, hosts)
		for a := range plain {
			require.Equal(t, capacities[plain[a]], capacities[seated[a]])
			for b := range a {
				require.Equal(t, plain[a] == plain[b], seated[a] == seated[b])
			}
		}
	})
}
