package dataset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var matrixFixtures = []string{"csr.npz", "csc.npz", "coo.npz", "general.mtx"}

const marketBanner = "%%MatrixMarket matrix coordinate "

func TestAMatrixIsTheEdgesOfItsTable(t *testing.T) {
	o := Options{Nodes: graphFixture("nodes.csv"), Edges: graphFixture("edges.csv"), LabelColumn: "team", WeightColumn: "weight"}
	for _, o.Directed = range []bool{true, false} {
		want, _ := load(t, o)
		matrix := o
		matrix.WeightColumn = "value"
		for _, name := range append(matrixFixtures, "symmetric.mtx") {
			matrix.Edges = graphFixture(name)
			got, _ := load(t, matrix)
			if name == "symmetric.mtx" && o.Directed {
				require.Len(t, got.Adjacency.Sources, 2*len(want.Adjacency.Sources))
			} else {
				require.Equal(t, content(want), content(got), name)
			}
		}
	}
}

func TestAMatrixAloneKeepsItsIsolatedNodes(t *testing.T) {
	for _, name := range matrixFixtures {
		want := []string{"0>1", "1>2", "3>1", "3>4"}
		if strings.HasSuffix(name, ".mtx") {
			want = []string{"1>2", "2>3", "4>2", "4>5"}
		}
		for _, o := range []Options{{Dataset: graphFixture(name)}, {Edges: graphFixture(name)}} {
			requireRefusal(t, o, "has no classes", "--nodes")
			o.LabelsOptional, o.Directed = true, true
			g, _ := load(t, o)
			require.Equal(t, 6, g.Nodes(), name)
			require.Equal(t, want, edgeNames(g), name)
		}
	}
}

func TestAMatrixMeetsATableThatCountsFromZeroOrOne(t *testing.T) {
	matrix := writeFile(t, "g.mtx.gz", gzipped(marketBanner+"real general\n% a comment\n\n3 3 2\n1 2 1\n2 3 0\n"))
	beside := func(ids ...string) Options {
		return Options{Nodes: writeFile(t, "n.csv", "id\n"+strings.Join(ids, "\n")), Edges: matrix, LabelsOptional: true, Directed: true}
	}
	for want, o := range map[string]Options{"0>1": beside("0", "1", "2"), "1>2": beside("3", "1", "2"), "9>0": beside("9", "0", "4")} {
		g, _ := load(t, o)
		require.Equal(t, []string{want}, edgeNames(g))
	}
	requireRefusal(t, beside("2", "0", "1"), "in another order", `node 0 or node "2"`)
	requireRefusal(t, beside("1", "2"), "has 3 rows", "has 2 nodes")
}

func TestARectangularMatrixIsTwoKindsOfNode(t *testing.T) {
	o := Options{Edges: writeFile(t, "g.mtx", marketBanner+"pattern general\n2 4 3\n1 1\n1 2\n2 4\n"), LabelsOptional: true, Directed: true}
	requireRefusal(t, o, "2 rows and 4 columns", "--bipartite")
	o.Bipartite = new(true)
	g, _ := load(t, o)
	require.Equal(t, []string{"row:1", "row:2", "column:1", "column:2", "column:3", "column:4"}, g.IDs)
	require.Equal(t, []string{"row:1>column:1", "row:1>column:2", "row:2>column:4"}, edgeNames(g))
	predicted, _ := load(t, Options{Edges: o.Edges, Encoding: g.Encoding})
	require.Equal(t, g.IDs, predicted.IDs)

	o.Nodes = writeFile(t, "users.csv", "id,class\n0,a\n1,b\n")
	g, _ = load(t, o)
	require.Equal(t, []string{"row:0>column:1", "row:0>column:2", "row:1>column:4"}, edgeNames(g))
	require.Equal(t, []int32{0, 1, Unlabelled, Unlabelled, Unlabelled, Unlabelled}, g.Labels)
}

func TestASparseMatrixOfFeatures(t *testing.T) {
	o := Options{Nodes: writeFile(t, "n.csv", "id\na\nb\nc\nd\ne\nf\n"), Predicting: true}
	for _, name := range matrixFixtures {
		o.Features = graphFixture(name)
		g, _ := load(t, o)
		require.Equal(t, []float32{0, 4, 0, 0, 0.5, 0}, denseRow(g, 3), name)
	}
	o.Nodes = writeFile(t, "n.csv", "id\na\n")
	requireRefusal(t, o, "has 6 rows")
}

// sciPyFile is the path 0-1-2 in compressed rows, with some arrays replaced.
func sciPyFile(t testing.TB, key string, member []byte) Options {
	members := map[string][]byte{
		"format.npy": npyFile("|S3", false, []byte("csr")), "shape.npy": ints(3, 3), "data.npy": ints(1, 1),
		"indptr.npy": ints(0, 1, 2, 2), "indices.npy": ints(1, 2), "row.npy": ints(0, 1), "col.npy": ints(1, 2),
	}
	members[key+".npy"] = member
	return Options{Dataset: writeFile(t, "g.npz", zipFile(t, members)), LabelsOptional: true}
}

func TestBadMatricesAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"line 1: this is a dense":               "%%MatrixMarket matrix array real general\n1 1\n1\n",
		"line 1: a Matrix Market file that":     marketBanner + "complex general\n",
		`line 2: "3 3" should be`:               marketBanner + "pattern general\n3 3\n",
		`line 3: row "0" is not a number from`:  marketBanner + "pattern general\n3 3 1\n0 1\n",
		`line 3: column "4" is not`:             marketBanner + "pattern general\n3 3 1\n1 4\n",
		`line 3: "1 2" has 2 numbers`:           marketBanner + "real general\n3 3 1\n1 2\n",
		"ends after 1 of its 2 entries":         marketBanner + "pattern general\n3 3 2\n1 2\n",
		"line 4: there are more entries":        marketBanner + "pattern general\n3 3 1\n1 2\n2 3\n",
		"the limits are":                        marketBanner + "pattern general\n3 3 2000000000\n",
		`line 4: column "value": "-2" is not a`: marketBanner + "real general\n3 3 2\n1 2 1\n2 3 -2\n",
	} {
		requireRefusal(t, Options{Edges: writeFile(t, "g.mtx", text), LabelsOptional: true, WeightColumn: "value"}, "g.mtx", want)
	}
	requireRefusal(t, sciPyFile(t, "format", npyFile("|S3", false, []byte("dia"))), `"dia"`, "tocsr")
	requireRefusal(t, sciPyFile(t, "indices", ints(1, 3)), "indices entry 1")
	requireRefusal(t, sciPyFile(t, "data", ints(1)), "data has shape")
}

func FuzzSciPy(f *testing.F) {
	keys := []string{"format", "shape", "data", "indptr", "indices"}
	for i := range keys {
		f.Add(uint8(i), ints(0, 1))
	}
	f.Add(uint8(0), npyFile("|S3", false, []byte("coo")))
	f.Fuzz(func(t *testing.T, which uint8, member []byte) {
		loadsOrRefuses(t, sciPyFile(t, keys[int(which)%len(keys)], member))
	})
}
