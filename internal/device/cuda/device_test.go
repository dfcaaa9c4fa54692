//go:build kerfcuda

package cuda

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/devicetest"
	"github.com/kerf-gnn/kerf/internal/graph"
)

func open(t testing.TB) *Device {
	d, err := Open(0)
	require.NoError(t, err)
	t.Cleanup(func() {
		d.Reset()
		require.NoError(t, d.Check())
	})
	return d
}

func withoutTensorCores(t *testing.T) *Device {
	d := open(t)
	d.card.Hopper = false
	return d
}

// The strict device shows accesses past a block's end, runs out of pinned memory all the time,
// and gives each block of a product several tiles.
func TestConformance(t *testing.T) {
	strict := open(t)
	strict.memory.exact, strict.staging.room, strict.multiprocessors = true, strict.staging.room[:16<<10], 3
	devicetest.Run(t, map[string]devicetest.Device{"usual": open(t), "strict": strict, "cuBLAS": withoutTensorCores(t)})
}

func TestSumsOfManyRowsAndAHugeHub(t *testing.T) {
	const rows = 70_001 // three levels of runs, and pieces longer than a segment
	d := open(t)
	edges := device.Edges{Adjacency: graph.Adjacency{Offsets: []int32{0, rows}, Weights: slices.Repeat([]float32{1}, rows)}, Own: rows}
	for source := range int32(rows) {
		edges.Sources = append(edges.Sources, source)
	}
	x := d.Load(graph.Dense(1, slices.Repeat([]float32{2}, rows)))
	require.Equal(t, []float64{2 * rows, 4 * rows}, d.ColumnSums(x, x))
	sum := make([]float32, 1)
	d.Read(d.Aggregate(d.Graph(edges), x, d.Wrap(0, 1, nil, nil)), 0, sum)
	require.Equal(t, []float32{2 * rows}, sum)
}

func TestSegmentsCoverEveryEdgeOnceAndAreShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		offsets := []int32{0}
		for _, degree := range rapid.SliceOf(rapid.Int32Range(0, 1<<20)).Draw(t, "degrees") {
			offsets = append(offsets, offsets[len(offsets)-1]+degree)
		}
		segments, hubs, _ := split(offsets)
		next := int32(0)
		for _, s := range segments {
			require.True(t, s.first == next && s.first >= offsets[s.row] && s.end <= offsets[s.row+1] && s.end-s.first <= 1<<10)
			next = s.end
		}
		require.Equal(t, offsets[len(offsets)-1], next)
		for _, hub := range hubs {
			require.LessOrEqual(t, hub.end-hub.first, int32(1<<10+2))
		}
	})
}

func TestASteadyStepAsksTheDriverForNothing(t *testing.T) {
	d := open(t)
	x, w := d.Load(graph.Dense(8, make([]float32, 8000))), make([]float32, 64)
	step := func() int64 {
		var running sync.WaitGroup // on another goroutine, as on the tape
		running.Go(func() { d.LinearGrad(x.Retain(), d.Linear(x.Retain(), 1000, w), nil, make([]float32, 64)) })
		running.Wait()
		d.Finish()
		held, _ := d.Held()
		return held
	}
	require.Equal(t, step(), step())
}

func TestRunningOutOfMemoryIsReportedAndLeavesTheDeviceUsable(t *testing.T) {
	d := open(t)
	huge := d.newMatrix(int(d.card.Bytes>>12), 1<<12)
	d.ColumnSums(huge, huge)
	d.Reset()
	require.ErrorContains(t, d.Check(), "out of device memory")
	x := d.Load(graph.Dense(1, []float32{1, 2}))
	require.Equal(t, []float64{3, 5}, d.ColumnSums(x, x))
}

func TestAMissingCardIsRefused(t *testing.T) {
	cards, err := Cards()
	require.NoError(t, err)
	_, err = Open(len(cards))
	require.ErrorContains(t, err, "open GPU")
}
