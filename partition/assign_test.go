package partition

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/partition/internal/coarsen"
)

// chain returns equal parts, each linked to the next in the order given.
func chain(order ...int) *Manifest {
	parts := slices.Repeat([]PartInfo{{Nodes: 100, Edges: 500}}, len(order))
	for i := 1; i < len(order); i++ {
		a, b := order[i-1], order[i]
		parts[a].Inflows = append(parts[a].Inflows, Inflow{Part: b, Edges: 50})
		parts[b].Inflows = append(parts[b].Inflows, Inflow{Part: a, Edges: 50})
	}
	return &Manifest{Parts: parts}
}

func TestAssignKeepsNeighboursTogether(t *testing.T) {
	require.Equal(t, []int32{0, 1, 0, 1, 1, 0}, Assign(chain(5, 2, 0, 1, 4, 3), []int{1, 1}))
}

func TestAssignFollowsCapacity(t *testing.T) {
	require.Len(t, coarsen.Groups(Assign(chain(0, 1, 2, 3, 4, 5, 6, 7), []int{1, 3}), 2)[1], 6)
	require.ElementsMatch(t, []int32{1, 2}, Assign(chain(0, 1), []int{1, 4, 2}))
}

func TestAssignIsEvenAndRanksByLowestPart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := make([]int, rapid.IntRange(1, 70).Draw(t, "k"))
		for part := range order {
			order[part] = part
		}
		manifest := chain(rapid.Permutation(order).Draw(t, "order")...)
		capacities := slices.Repeat([]int{2}, rapid.IntRange(1, 12).Draw(t, "workers"))
		holders := Assign(manifest, capacities)

		busy, lowest := min(len(order), len(capacities)), int32(-1)
		for _, parts := range coarsen.Groups(holders, busy) {
			require.InDelta(t, float64(len(order))/float64(busy), len(parts), 0.999)
			require.Greater(t, parts[0], lowest)
			lowest = parts[0]
		}
		require.Equal(t, holders, Assign(manifest, capacities))
	})
}
