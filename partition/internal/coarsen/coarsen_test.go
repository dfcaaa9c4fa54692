package coarsen

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

func fromRows(rows [][]int32) *Graph {
	g := &Graph{Offsets: []int32{0}}
	for _, row := range rows {
		g.Neighbours = append(g.Neighbours, row...)
		g.Offsets = append(g.Offsets, int32(len(g.Neighbours)))
	}
	return g
}

// drawGraph draws a directed graph without self loops, with so many halo nodes.
func drawGraph(t *rapid.T, most, halo int) *Graph {
	rows := make([][]int32, rapid.IntRange(1, most).Draw(t, "nodes"))
	for node := range rows {
		row := rapid.SliceOfN(rapid.Int32Range(0, int32(len(rows)+halo-1)), 0, 4).Draw(t, "row")
		rows[node] = slices.DeleteFunc(row, func(other int32) bool { return int(other) == node })
	}
	return fromRows(rows)
}

// smallWorld returns a shuffled ring with one edge in five to anywhere.
func smallWorld(nodes int) *Graph {
	random := rand.New(rand.NewPCG(1, 2))
	names, rows := random.Perm(nodes), make([][]int32, nodes)
	for range 7 * nodes {
		from, reach := random.IntN(nodes), []int{100, 100, 100, 100, nodes - 1}[random.IntN(5)]
		a, b := names[from], names[(from+1+random.IntN(reach))%nodes]
		rows[a], rows[b] = append(rows[a], int32(b)), append(rows[b], int32(a))
	}
	return fromRows(rows)
}

func ones(count int) []int32 { return slices.Repeat([]int32{1}, count) }

// hitRate returns the share of reads that come within so many reads of the last
// one of the same row, which a cache of that many rows is sure to hold.
func hitRate(g *Graph, order []int32, rows int) float64 {
	lastRead := slices.Repeat([]int{-rows}, g.Nodes())
	reads, hits := 0, 0
	for _, node := range order {
		for _, neighbour := range g.neighboursOf(node) {
			if reads-lastRead[neighbour] < rows {
				hits++
			}
			lastRead[neighbour] = reads
			reads++
		}
	}
	return float64(hits) / float64(reads)
}

func TestOrderIsAPermutation(t *testing.T) {
	require.Empty(t, Order(fromRows(nil)))
	rapid.Check(t, func(t *rapid.T) {
		g := drawGraph(t, 3*smallestCluster, 20)
		require.Equal(t, graph.Span(0, g.Nodes()), slices.Sorted(slices.Values(Order(g))))
	})
}

func TestOrderBringsNeighboursTogether(t *testing.T) {
	g := smallWorld(40_000)
	require.Less(t, hitRate(g, graph.Span(0, g.Nodes()), 2000), 0.1)
	require.Greater(t, hitRate(g, Order(g), 2000), 0.55)
}

func TestAnOrderInBatchesIsAsGoodAndTheSameOnAnyCores(t *testing.T) {
	g, usual := smallWorld(40_000), leastBatched
	defer func() { leastBatched = usual }()
	leastBatched = 1000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	order := Order(g)
	require.Greater(t, hitRate(g, order, 2000), 0.55)
	runtime.GOMAXPROCS(5)
	require.Equal(t, order, Order(g))
}

func TestCoarseningKeepsSizesAndSymmetry(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGraph(t, 100, 0)
		coarsening := Coarsening{MaxSize: rapid.Int32Range(1, 9).Draw(t, "size"), MaxDegree: 3, Rounds: 2}
		level, err := coarsening.Coarsen(g, ones(g.Nodes()))
		require.NoError(t, err)
		require.Equal(t, Load{Amounts: ones(g.Nodes())}.Contract(level).Amounts, level.Sizes)
		require.LessOrEqual(t, slices.Max(level.Sizes), coarsening.MaxSize)

		coarse, weights := level.Graph, map[[2]int32]int32{}
		for node := range int32(coarse.Nodes()) {
			for i, other := range coarse.neighboursOf(node) {
				require.NotEqual(t, node, other)
				weights[[2]int32{node, other}] = coarse.weight(coarse.Offsets[node] + int32(i))
			}
		}
		require.Len(t, weights, len(coarse.Neighbours), "an edge is repeated")
		for ends, weight := range weights {
			require.Positive(t, weight)
			require.Equal(t, weight, weights[[2]int32{ends[1], ends[0]}])
		}
	})
}

func TestStarsAndLoneNodesShrink(t *testing.T) {
	rows := make([][]int32, 2000)
	for leaf := int32(1); leaf < 1000; leaf++ {
		rows[0], rows[leaf] = append(rows[0], leaf), []int32{0}
	}
	level, err := Coarsening{MaxSize: 10, MaxDegree: 4, Rounds: 1}.Coarsen(fromRows(rows), ones(len(rows)))
	require.NoError(t, err)
	require.Len(t, level.Sizes, 200)
}

func TestRefineEvensOutAnyStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, err := drawGraph(t, 100, 0).Symmetric()
		require.NoError(t, err)
		nodes := g.Nodes()
		k := rapid.IntRange(1, nodes).Draw(t, "k")
		parts := rapid.SliceOfN(rapid.Int32Range(0, int32(k)-1), nodes, nodes).Draw(t, "parts")
		other := rapid.SliceOfN(rapid.Int32Range(0, 50), nodes, nodes).Draw(t, "other load")
		Refine(g, parts, k, []Load{{Amounts: ones(nodes)}, {Amounts: other}})
		for _, members := range Groups(parts, k) {
			require.InDelta(t, float64(nodes)/float64(k), len(members), 0.999)
		}
	})
}

func BenchmarkOrder(b *testing.B) {
	g := smallWorld(170_000)
	for b.Loop() {
		Order(g)
	}
}
