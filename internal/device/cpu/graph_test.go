package cpu

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
)

func TestAGraphThatDoesNotFitNeverReachesAKernel(t *testing.T) {
	d := New(1)
	graph := d.Graph(device.Edges{Adjacency: graph.Adjacency{Offsets: []int32{0, 1}, Sources: []int32{1}}, Own: 2})
	rows := func(count int) device.Matrix { return d.Wrap(count, 1, make([]float32, count), nil) }
	require.PanicsWithValue(t, "cpu: Aggregate needs a graph with weights", func() { d.Aggregate(graph, rows(2), rows(0)) })
	require.PanicsWithValue(t, "cpu: the graph has 2 own and 0 halo sources, but got 1 and 0 rows", func() { d.Pool(graph, rows(1), rows(0)) })
}
