package partition

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// chain returns equal parts, each linked to the next in the order given.
func chain(order ...int) *Manifest {
	parts := slices.Repeat([]PartInfo{{Nodes: 100, Edges: 500}}, len(order))
	for i := 1; i < len(order); i++ {
		a, b := order[i-1], order[i]
		parts[a].Links = append(parts[a].Links, Link{Part: b, Edges: 50})
		parts[b].Links = append(parts[b].Links, Link{Part: a, Edges: 50})
	}
	return &Manifest{Parts: parts}
}

func TestAssignKeepsNeighboursTogether(t *testing.T) {
	placement := Assign(chain(5, 2, 0, 1, 4, 3), []int{1, 1})
	require.Equal(t, Placement{Owners: []int32{0, 1, 0, 1, 1, 0}, Workers: []int{0, 1}}, placement)
	require.Equal(t, []int{1, 3, 4}, placement.PartsOf(1))
}

func TestAssignFollowsCapacity(t *testing.T) {
	placement := Assign(chain(0, 1, 2, 3, 4, 5, 6, 7), []int{1, 3})
	require.Len(t, placement.PartsOf(slices.Index(placement.Workers, 1)), 6)
	require.ElementsMatch(t, []int{1, 2}, Assign(chain(0, 1), []int{1, 4, 2}).Workers)
}

func TestAssignIsEvenAndRanksByLowestPart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := make([]int, rapid.IntRange(1, 70).Draw(t, "k"))
		for part := range order {
			order[part] = part
		}
		manifest := chain(rapid.Permutation(order).Draw(t, "order")...)
		capacities := slices.Repeat([]int{2}, rapid.IntRange(1, 12).Draw(t, "workers"))
		placement := Assign(manifest, capacities)

		ranks := min(len(order), len(capacities))
		require.Equal(t, order[:ranks], placement.Workers)
		lowest := -1
		for rank := range ranks {
			parts := placement.PartsOf(rank)
			require.InDelta(t, float64(len(order))/float64(ranks), len(parts), 0.999)
			require.Greater(t, parts[0], lowest)
			lowest = parts[0]
		}
		require.Equal(t, placement, Assign(manifest, capacities))
	})
}
