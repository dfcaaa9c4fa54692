package dataset

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/scratch/scratchtest"
)

func TestABudgetChangesNothingOfTheGraph(t *testing.T) {
	const nodes, edges, width = 10_000, 300_000, 32
	random := rand.New(rand.NewPCG(1, 2))
	ends, labels, dense := make([]int32, 2*edges), make([]int32, nodes), make([]float32, nodes*width)
	for i := range ends {
		ends[i] = random.Int32N(nodes)
	}
	for i := range dense {
		dense[i], labels[i/width] = random.Float32(), random.Int32N(3)
	}
	sparse := make([]float32, 3*len(dense))
	for i, value := range dense {
		sparse[3*i] = value
	}
	asNPZ := func(x []byte) Options {
		return smallNPZ(t, map[string][]byte{
			"edge_index": npyFile("<i4", false, ends, 2, edges), "x": x, "y": npyFile("<i4", false, labels, nodes),
		})
	}
	nodeTable := rowsOf("id,label,amount,colour,vector", nodes, func(i int) string {
		return fmt.Sprintf("n%d,c%d,%v,k%070d,%v", i, labels[i], dense[i], i%5, dense[i*width:][:width])
	})
	edgeTable := rowsOf("source,target,weight", edges, func(i int) string {
		return fmt.Sprintf("n%d,n%d,%d", ends[i], ends[edges+i], 1+i%3)
	})
	for name, o := range map[string]Options{
		"rows":    asNPZ(npyFile("<f4", false, dense, nodes, width)),
		"columns": asNPZ(npyFile("<f4", true, dense, nodes, width)),
		"sparse":  asNPZ(npyFile("<f4", false, sparse, nodes, 3*width)),
		"tables":  withTables(t, Options{WeightColumn: "weight"}, nodeTable, edgeTable),
	} {
		t.Run(name, func(t *testing.T) {
			want, err := Load(t.Context(), o)
			require.NoError(t, err)
			var got *Graph
			t.Cleanup(func() { // a run keeps these after the files have gone
				require.Equal(t, want.Encoding, got.Encoding)
				require.Equal(t, want.Classes, got.Classes)
			})
			scratchtest.SpillAll(t)
			got, err = Load(t.Context(), o)
			require.NoError(t, err)
			require.True(t, scratch.InFile(got.Adjacency.Sources))
			require.True(t, scratch.InFile(got.Features.Values))
			require.Equal(t, want.Hash(), got.Hash())
			require.Equal(t, want.Summary(), got.Summary())
		})
	}
}

func TestABudgetChangesNoFeatureFromTheEdges(t *testing.T) {
	const nodes = 4000
	random := rand.New(rand.NewPCG(1, 2))
	var edges Edges
	for range 5 * nodes {
		edges.Add(random.Int32N(nodes), random.Int32N(nodes))
	}
	g, err := NewGraph(Dense(1, slices.Repeat([]float32{1}, nodes)), edges, true)
	require.NoError(t, err)
	want, err := g.WithGraphFeatures(t.Context(), GraphFeatureOptions{})
	require.NoError(t, err)
	scratchtest.SpillAll(t)
	got, err := g.WithGraphFeatures(t.Context(), GraphFeatureOptions{})
	require.NoError(t, err)
	require.True(t, scratch.InFile(got.Features.Values))
	require.Equal(t, want.Features, got.Features)
}

func TestWhatGraphFeaturesCopyGoesToFiles(t *testing.T) {
	const nodes, width = 4000, 80
	random, splits := rand.New(rand.NewPCG(1, 2)), make([]Split, nodes)
	for node := 0; node < nodes; node += 3 {
		splits[node] = Test
	}
	var all, training Edges
	for range 50 * nodes {
		source, target := random.Int32N(nodes), random.Int32N(nodes/2)*2 // odd nodes have no sources
		all.Add(source, target)
		all.Weights = append(all.Weights, random.Float32())
		if splits[source] != Test && splits[target] != Test {
			training.Add(source, target)
			training.Weights = append(training.Weights, all.Weights[len(all.Weights)-1])
		}
	}
	g, err := NewGraph(Dense(width, slices.Repeat([]float32{1}, nodes*width)), all, true)
	require.NoError(t, err)
	g.Splits = splits
	g, err = g.WithGraphFeatures(t.Context(), GraphFeatureOptions{OnlyDegrees: true})
	require.NoError(t, err)
	want, _, err := NewAdjacency(nodes, training, true)
	require.NoError(t, err)
	hash := g.Hash()

	scratchtest.SpillAll(t)
	got, err := g.trainingEdges()
	require.NoError(t, err)
	require.True(t, scratch.InFile(got.Sources))
	require.Equal(t, want, got)
	require.True(t, scratch.InFile(g.ownFeatures().Values))
	require.Equal(t, hash, g.Hash())
}

func TestNodesThatNoBudgetHoldsAreRefusedBeforeTheyAreRead(t *testing.T) {
	o := smallNPZ(t, map[string][]byte{"x": npyFile("|u1", false, make([]byte, 1<<20), 1<<20, 1)})
	scratchtest.SpillAll(t)
	requireRefusal(t, o, "1048576 nodes would need at least", "--memory-budget")
}

func TestOGBsBinaryLayoutIsRead(t *testing.T) {
	binary := func(changes map[string][]byte) map[string][]byte {
		data := map[string][]byte{
			"x": nil, "y": nil, "node_feat": smallArrays(nil)["x.npy"],
			"num_nodes_list": ints(3), "num_edges_list": ints(2), "node_year": ints(1, 2, 3),
		}
		maps.Copy(data, changes)
		members := smallOGB(nil)
		maps.DeleteFunc(members, func(name string, _ []byte) bool { return strings.Contains(name, "/raw/") })
		members["arxiv/raw/data.npz"] = zipFile(t, smallArrays(data))
		members["arxiv/raw/node-label.npz"] = zipFile(t, map[string][]byte{
			"node_label.npy": npyFile("<f4", false, []float32{10, 2, float32(math.NaN())}, 3, 1),
		})
		return members
	}
	zipped := func(members map[string][]byte) Options {
		return Options{Dataset: writeFile(t, "papers-bin.zip", zipFile(t, members))}
	}
	folder := t.TempDir()
	for name, content := range binary(nil) {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, content, 0o666))
	}
	want, _ := load(t, zipped(smallOGB(nil)))
	for _, o := range []Options{zipped(binary(nil)), {Dataset: folder}} {
		got, notes := load(t, o)
		require.Equal(t, want.Hash(), got.Hash())
		require.Contains(t, notes, `not used: "node_year"`)
	}
	requireRefusal(t, zipped(binary(map[string][]byte{"num_nodes_list": ints(2, 1)})), "num_nodes_list", "3 rows")
	requireRefusal(t, zipped(binary(map[string][]byte{"node_feat": ints(1, 2)})), "node_feat", "a row for each node")
}
