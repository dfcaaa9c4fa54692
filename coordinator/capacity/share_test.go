package capacity

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/partition"
)

func TestTheHalosOfAWorkersPartsOverlap(t *testing.T) {
	halves := func(of ...int) (inflows []partition.Inflow) {
		for _, part := range of {
			inflows = append(inflows, partition.Inflow{Part: part, Edges: 60, Halo: 50})
		}
		return inflows
	}
	parts := []partition.PartInfo{
		{Nodes: 100, Edges: 500, Inflows: halves(1, 2)}, {Nodes: 100, Edges: 500, Inflows: halves(0, 2)},
		{Nodes: 100, Edges: 500, Inflows: halves(0, 1)},
	}
	largest := PartSize{Nodes: 100, Edges: 500}
	require.Equal(t, []Share{
		{Nodes: 200, Halo: 75, Served: 100, Edges: 1000, CutEdges: 120, Peers: 1, Parts: 2, Largest: largest},
		{Nodes: 100, Halo: 100, Served: 75, Edges: 500, CutEdges: 120, Peers: 1, Rank: 1, Parts: 1, Largest: largest},
	}, Shares(parts, []int32{0, 0, 1}, 2))
}
