//go:build kerfcuda

package cuda

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

func strictly(t *testing.T) *Device {
	d := open(t)
	d.memory.exact = true
	return d
}

func fetch[T element](d *Device, at cu.DevicePtr, count int) []T {
	values := make([]T, count)
	download(d, values, at)
	d.wait()
	return values
}

func adjacencyOf(d *Device, l *layout) graph.Adjacency {
	a := graph.Adjacency{Offsets: fetch[int32](d, l.offsets, l.rows+1), Sources: fetch[int32](d, l.indices, l.edges)}
	if l.weights != null {
		a.Weights = fetch[float32](d, l.weights, l.edges)
	}
	return a
}

// skewed draws weighted edges, of which target 0 has one from each source, and source 0 one to each target with any.
func skewed(random *rand.Rand, targets, sources int) graph.Adjacency {
	a := graph.Adjacency{Offsets: []int32{0}}
	for target := range targets {
		list := graph.Span(0, sources)
		if target > 0 {
			list = list[:0]
			for i := range random.Int32N(9) {
				list = append(list, min(i, 1)*random.Int32N(int32(sources)))
			}
			slices.Sort(list)
		}
		for _, source := range slices.Compact(list) {
			a.Sources, a.Weights = append(a.Sources, source), append(a.Weights, random.Float32())
		}
		a.Offsets = append(a.Offsets, int32(len(a.Sources)))
	}
	return a
}

func TestABatchHasTheHostsEdgesAndRowsInTheHostsOrder(t *testing.T) {
	d := strictly(t)
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		counts := []int{rapid.IntRange(1, 300).Draw(t, "first type"), rapid.IntRange(1, 40).Draw(t, "second type")}
		var nodes [][]int32
		var frontiers []*graph.Frontier
		for _, count := range counts {
			numbers := graph.Span(7, 7+count)
			random.Shuffle(count, func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
			nodes, frontiers = append(nodes, numbers), append(frontiers, graph.NewFrontier(count, count))
		}
		relations := []device.Relation{{From: 0, To: 0}, {From: 1, To: 0}, {From: 0, To: 1}}
		for i, r := range relations {
			relations[i].Edges = skewed(random, counts[r.To], counts[r.From])
		}
		s := d.Sampler(nodes, make([]device.Matrix, len(nodes)), relations)
		for range 2 { // the second batch must find nothing of the first
			seeds := rapid.SliceOfNDistinct(rapid.Int32Range(0, int32(counts[0]-1)), 0, min(counts[0], 20), rapid.ID).Draw(t, "seeds")
			var hops []device.Hop
			for _, fanout := range rapid.SliceOfN(rapid.SampledFrom([]int{-1, 0, 1, 3, 150}), 1, 3).Draw(t, "fan-out") {
				hop := device.Hop{Fanout: fanout}
				for index := range relations {
					hop.Draws = append(hop.Draws, device.Draw{Relation: index, Key: keyed.Key(random.Uint64()), Forms: []device.Form{{}}})
				}
				hops = append(hops, hop)
			}
			hops[len(hops)-1].InPlace = rapid.Bool().Draw(t, "in place")
			sample := s.Draw(0, d.List(seeds), hops)

			frontiers[0].Restart(seeds)
			frontiers[1].Restart(nil)
			for h, hop := range hops {
				targets := [][]int32{frontiers[0].Rows, frontiers[1].Rows}
				for i, r := range relations {
					want := r.Edges.Sample(targets[r.To], hop.Fanout, func(row int32) uint32 { return hop.Draws[i].Key.Of(nodes[r.To][row]) })
					if !hop.InPlace {
						frontiers[r.From].Admit(want.Sources, func([]int32) {})
					}
					want.Weights = nil
					require.Equal(t, want, adjacencyOf(d, sample.Graphs[h][i][0].(*edgeSet).byTarget))
					sample.Graphs[h][i][0].Release()
				}
				require.Equal(t, []int{len(frontiers[0].Rows), len(frontiers[1].Rows)}, sample.Counts[h+1])
			}
			for index, f := range frontiers {
				rows, numbers := sample.Rows[index], sample.Nodes[index]
				require.Equal(t, f.Rows, fetch[int32](d, d.values(rows), rows.Rows()))
				require.Equal(t, graph.Pick(nodes[index], f.Rows), fetch[int32](d, d.values(numbers), numbers.Rows()))
				d.done(rows, numbers)
			}
		}
		s.Release()
		require.Zero(t, d.InUse())
		d.Trim()
	})
}

// The largest has three levels of scans, hubs in both directions, and lists that take three merges.
func TestEdgesAreReversedAndSummedAsOnTheHost(t *testing.T) {
	d, random := strictly(t), rand.New(rand.NewPCG(1, 2))
	for _, size := range [][2]int{{0, 3}, {1, 1}, {40, 129}, {129, 40}, {1500, 5000}} {
		edges := device.Edges{Adjacency: skewed(random, size[0], size[1]), Own: size[1]}
		onDevice := d.Pairs(edges, nil).(*edgeSet)
		d.copyWithin(onDevice.byTarget.weights, lend(d, edges.Weights), len(edges.Weights))
		want, _ := device.Reverse(edges.Adjacency, edges.Own)
		got := adjacencyOf(d, d.reversed(onDevice))
		require.Equal(t, want.Offsets, got.Offsets)
		require.True(t, slices.Equal(want.Sources, got.Sources) && slices.Equal(want.Weights, got.Weights))

		x := make([]float32, 2*edges.Own)
		for i := range x {
			x[i] = random.Float32()
		}
		thereAndBack := func(g device.Graph) []float32 {
			own, _ := d.AggregateGrad(g, d.Aggregate(g, d.Wrap(edges.Own, 2, x, nil), d.Wrap(0, 2, nil, nil)))
			return fetch[float32](d, d.values(own), len(x))
		}
		require.Equal(t, thereAndBack(d.Graph(edges)), thereAndBack(onDevice))
	}
}
