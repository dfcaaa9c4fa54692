package ranking

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// wholeNumbers multiply without rounding, and tie often.
func wholeNumbers(random *rand.Rand, rows, cols int) kernel.Dense {
	values := make([]float32, rows*cols+kernel.Slack)
	for i := range values {
		values[i] = float32(random.IntN(7) - 3)
	}
	return kernel.NewDense(values, rows, cols)
}

func naiveBest(c *candidates, q Query, b Blend, n int) []Match {
	dot := func(x, y []float32) (sum float32) {
		for i := range x {
			sum += x[i] * y[i]
		}
		return sum
	}
	all := []Match{}
	for node := range c.count {
		score := b.Spectral*dot(c.spectral.Row(node), q.spectral) + b.Learned*dot(c.learned.Row(node), q.learned)
		score += b.Popularity * c.popularity[node]
		if !slices.Contains(q.barred, int32(node)) {
			all = append(all, Match{int32(node), score})
		}
	}
	slices.SortStableFunc(all, func(x, y Match) int { return cmp.Compare(y.Score, x.Score) })
	return all[:min(n, len(all))]
}

func TestTheTiledSearchFindsWhatSortingAllScoresDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		count := rapid.SampledFrom([]int{1, 7, tileCandidates, 2*tileCandidates + 5}).Draw(t, "candidates")
		queries := make([]Query, rapid.SampledFrom([]int{1, 2, 17, 19, tileQueries + 3}).Draw(t, "queries"))
		rank, outputs := rapid.SampledFrom([]int{0, 3, 16, 270}).Draw(t, "rank"), rapid.IntRange(0, 9).Draw(t, "outputs")
		n := rapid.SampledFrom([]int{1, 20, 500}).Draw(t, "n")
		c := &candidates{count, wholeNumbers(random, count, rank), wholeNumbers(random, count, outputs), wholeNumbers(random, 1, count).Data}
		for i := range queries {
			barred := slices.DeleteFunc(graph.Span(0, count), func(int32) bool { return random.IntN(4) > 0 })
			queries[i] = Query{wholeNumbers(random, 1, rank).Data, wholeNumbers(random, 1, outputs).Data, barred}
		}
		blends, found := []Blend{{1, 0.5, -2}, {Popularity: 1}}, make([][][]Match, len(queries))
		require.NoError(t, c.search(t.Context(), Search{
			Count: len(queries), N: n, Blends: blends,
			Query: func(i int) Query { return queries[i] },
			Found: func(i int, lists [][]Match) { found[i] = lists },
		}))
		for _, i := range []int{0, random.IntN(len(queries)), len(queries) - 1} {
			for j, blend := range blends {
				require.True(t, slices.Equal(naiveBest(c, queries[i], blend, n), found[i][j]), "query %d, blend %d", i, j)
			}
		}
	})
}

func TestJudge(t *testing.T) {
	list, found := []Match{{Node: 9}, {Node: 4}, {Node: 7}}, make([]bool, 3)
	q := Judge(list, []int32{1, 7, 9}, found)
	require.InDelta(t, 2.0/3, q.Recall, 1e-12)
	require.InDelta(t, (1+0.5)/(1+1/math.Log2(3)+0.5), q.NDCG, 1e-12)
	require.Equal(t, []bool{false, true, true}, found)

	var full []Match
	for node := range int32(Cutoff) {
		full = append(full, Match{Node: node})
	}
	require.Equal(t, Quality{Recall: 0.5, NDCG: 1}, Judge(full, graph.Span(0, 2*Cutoff), nil))
}

// tastes returns the training and the validation pairs of sources that each like one group of targets.
func tastes(sources, targets, groups int) (Catalogue, graph.Adjacency) {
	random, pairs := rand.New(rand.NewPCG(1, 1)), [2]graph.Adjacency{{Offsets: []int32{0}}, {Offsets: []int32{0}}}
	for source := range sources {
		for target := source % groups; target < targets; target += groups {
			if draw := random.IntN(10); draw < 4 {
				pairs[draw/3].Sources = append(pairs[draw/3].Sources, int32(target))
			}
		}
		for i := range pairs {
			pairs[i].Offsets = append(pairs[i].Offsets, int32(len(pairs[i].Sources)))
		}
	}
	ends := EndsOf(graph.NodeSets{{Count: int32(sources)}, {First: int32(sources), Count: int32(targets)}}, sources+targets)
	return Catalogue{ends, pairs[0], strconv.Itoa}, pairs[1]
}

func TestValidationFindsTheRankAndIgnoresOutputsOfNoise(t *testing.T) {
	const sources, targets, groups = 480, 288, 12
	training, wanted := tastes(sources, targets, groups)
	v := NewValidation(training, wanted, func(q Quality) float64 { return q.Recall })
	rank, err := v.ChooseRank(t.Context())
	require.NoError(t, err)
	require.Equal(t, 16, rank, "the first that holds all groups")

	blend, qualities, err := v.ChooseBlend(t.Context(), wholeNumbers(rand.New(rand.NewPCG(2, 2)), sources+targets, 4))
	require.NoError(t, err)
	require.Equal(t, BySpectrum, blend)
	require.Greater(t, Mean(qualities).Recall, 0.95)

	for _, set := range []graph.NodeSet{v.Sources, v.Targets} {
		nearest, err := v.Likeness(set, blend).Nearest(t.Context(), 5, 10)
		require.NoError(t, err)
		require.Len(t, nearest, 10)
		for _, match := range nearest {
			require.True(t, match.Node != 5 && match.Node%groups == 5, "node %d", match.Node)
		}
	}
}
