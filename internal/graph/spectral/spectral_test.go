package spectral

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// build returns the graph in which the node with id i has the number numbers[i].
func build(numbers []int, edges [][2]int) Graph {
	lists := make([][]int32, len(numbers))
	for _, edge := range edges {
		if u, v := numbers[edge[0]], numbers[edge[1]]; u != v {
			lists[u], lists[v] = append(lists[u], int32(v)), append(lists[v], int32(u))
		}
	}
	g := Graph{Adjacency: graph.Adjacency{Offsets: []int32{0}}, Keys: make([]keyed.Key, len(numbers))}
	for id, list := range lists {
		slices.Sort(list)
		g.Sources = append(g.Sources, slices.Compact(list)...)
		g.Offsets = append(g.Offsets, int32(len(g.Sources)))
		g.Keys[numbers[id]] = keyed.Key(0).With(id)
	}
	return g
}

func inOrder(nodes int) (numbers []int) {
	for node := range nodes {
		numbers = append(numbers, node)
	}
	return numbers
}

// planted draws edges of which nine in ten go from group g to group g^flip, where a node's group is its id modulo 4.
func planted(nodes, flip int) (edges [][2]int) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 8 * nodes {
		u, v := i%nodes, random.IntN(nodes)
		if random.IntN(10) > 0 {
			v = v&^3 | u&3 ^ flip
		}
		edges = append(edges, [2]int{u, v})
	}
	return edges
}

func fit(t *testing.T, g Graph) Filter {
	f, err := Fit(t.Context(), g, false)
	require.NoError(t, err)
	require.True(t, f.Valid(), "%+v", f)
	return f
}

func vectorsOf(t *testing.T, f Filter, g Graph) [][]float32 {
	out := graph.Dense(f.Width, make([]float32, g.Nodes()*f.Width))
	require.NoError(t, f.Vectors(t.Context(), g, out))
	return slices.Collect(slices.Chunk(out.Values, f.Width))
}

func cosine(a, b []float32) (sum float64) {
	for j := range a {
		sum += float64(a[j]*b[j]) / float64(len(a))
	}
	return sum
}

func TestVectorsAreTheFilteredEigenvectors(t *testing.T) {
	const nodes = 96
	g := build(inOrder(nodes), planted(nodes, 1))
	for node := range nodes {
		for _, source := range g.SourcesOf(node) {
			g.Weights = append(g.Weights, float32(1+(node+int(source))%3))
		}
	}
	f := fit(t, g)
	s := mat.NewSymDense(nodes, nil)
	raised := func(node int) float64 { return float64(g.Degree(node)) + f.Regulariser }
	for node := range nodes {
		for i, source := range g.SourcesOf(node) {
			s.SetSym(node, int(source), float64(g.Weights[int(g.Offsets[node])+i])/math.Sqrt(raised(node)*raised(int(source))))
		}
	}
	var eigen mat.EigenSym
	var u mat.Dense
	require.True(t, eigen.Factorize(s, true))
	eigen.VectorsTo(&u)
	values := eigen.Values(nil)
	require.LessOrEqual(t, slices.Max(values), f.Radius)

	op, err := newOperator(g, f.Regulariser, f.Radius)
	require.NoError(t, err)
	noise := op.block(f.Width)
	op.drawNoise(noise, 0)
	x := mat.NewDense(nodes, f.Width, nil)
	x.Apply(func(i, j int, _ float64) float64 { return float64(noise.Row(i)[j]) }, x)
	var inBasis, want mat.Dense
	inBasis.Mul(u.T(), x)
	inBasis.Apply(func(i, j int, value float64) (filtered float64) {
		eigenvalue := values[i] / f.Radius
		if j >= f.Width-f.Negative {
			eigenvalue = -eigenvalue
		}
		for degree, coefficient := range step(f.Cutoff / f.Radius) {
			filtered += value * eigenvalue * coefficient * math.Cos(float64(degree)*math.Acos(eigenvalue))
		}
		return filtered
	}, &inBasis)
	want.Mul(&u, &inBasis)
	for node, got := range vectorsOf(t, f, g) {
		scale := math.Sqrt(float64(f.Width)) / mat.Norm(want.RowView(node), 2)
		for j, value := range got {
			require.InDelta(t, scale*want.At(node, j), value, 1e-3)
		}
	}
}

func TestVectorsTellTheGroupsWhetherNeighboursAreAlikeOrNot(t *testing.T) {
	const nodes = 1200
	for flip := range 2 {
		g := build(inOrder(nodes), planted(nodes, flip))
		f := fit(t, g)
		vectors, centres := vectorsOf(t, f, g), make([][]float32, 4)
		for group := range centres {
			centres[group] = make([]float32, f.Width)
			for node := group; node < nodes; node += 4 {
				for j, value := range vectors[node] {
					centres[group][j] += value
				}
			}
		}
		right, derivedCosine := 0, 0.0
		for node, vector := range vectors {
			nearest := slices.MaxFunc(inOrder(4), func(a, b int) int { return int(1e3 * (cosine(vector, centres[a]) - cosine(vector, centres[b]))) })
			if nearest == node%4 {
				right++
			}
			var neighbours []Neighbour
			for _, source := range g.SourcesOf(node) {
				neighbours = append(neighbours, Neighbour{vectors[source], 1})
			}
			derivedCosine += cosine(vector, f.Derive(neighbours)) / nodes
		}
		require.Greater(t, right, nodes*85/100, "flip %d", flip)
		require.Greater(t, derivedCosine, 0.9, "flip %d", flip)
	}
}

func TestVectorsMoveLittleWhenEdgesGo(t *testing.T) {
	const nodes = 1200
	edges := planted(nodes, 0)
	g := build(inOrder(nodes), edges)
	f := fit(t, g)
	before, after, mean := vectorsOf(t, f, g), vectorsOf(t, f, build(inOrder(nodes), edges[:len(edges)*98/100])), 0.0
	for node := range nodes {
		mean += cosine(before[node], after[node]) / nodes
	}
	require.Greater(t, mean, 0.95)
}

func TestVectorsDependOnNeitherRowOrderNorThreads(t *testing.T) {
	const nodes = 1200
	edges, numbers := planted(nodes, 0), rand.New(rand.NewPCG(2, 2)).Perm(nodes)
	g, shuffled := build(inOrder(nodes), edges), build(numbers, edges)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	f := fit(t, g)
	want := vectorsOf(t, f, g)
	runtime.GOMAXPROCS(3)
	require.Equal(t, want, vectorsOf(t, f, g))
	require.Equal(t, f, fit(t, shuffled))
	got := vectorsOf(t, f, shuffled)
	for id, number := range numbers {
		require.InDeltaSlice(t, want[id], got[number], 1e-3)
	}
}

func TestAFilterSuitsAnyOtherGraph(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		draw := func() Graph {
			nodes := rapid.IntRange(1, 30).Draw(r, "nodes")
			end := rapid.IntRange(0, nodes-1)
			edge := rapid.Custom(func(r *rapid.T) [2]int { return [2]int{end.Draw(r, "u"), end.Draw(r, "v")} })
			return build(inOrder(nodes), rapid.SliceOfN(edge, 0, 300).Draw(r, "edges"))
		}
		f, other := fit(t, draw()), draw()
		for node, vector := range vectorsOf(t, f, other) {
			require.InDelta(r, min(other.Degree(node), 1), cosine(vector, vector), 1e-4)
		}
	})
}

func BenchmarkMillionEdges(b *testing.B) {
	const nodes = 125_000
	g := build(inOrder(nodes), planted(nodes, 0))
	for b.Loop() {
		f, err := Fit(b.Context(), g, false)
		require.NoError(b, err)
		require.NoError(b, f.Vectors(b.Context(), g, graph.Dense(f.Width, make([]float32, nodes*f.Width))))
	}
}
