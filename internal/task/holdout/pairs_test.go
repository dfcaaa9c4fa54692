package holdout

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/graph"
)

// graphOfRows returns the graph of some rows, whose weights it leaves at 0 because only the rows' own may count.
func graphOfRows(rows *graph.Pairs, nodes int, sets graph.NodeSets) Graph {
	lists := make([][]int32, nodes)
	for row, source := range rows.Sources {
		target := rows.Targets[row]
		lists[source], lists[target] = append(lists[source], target), append(lists[target], source)
	}
	edges := &graph.Adjacency{Offsets: []int32{0}}
	for _, list := range lists {
		slices.Sort(list)
		edges.Sources = append(edges.Sources, slices.Compact(list)...)
		edges.Offsets = append(edges.Offsets, int32(len(edges.Sources)))
	}
	edges.Weights = make([]float32, len(edges.Sources))
	return Graph{Edges: edges, Sets: sets, ID: strconv.Itoa, Rows: rows}
}

func has(pairs graph.Adjacency, source, target int32) bool {
	return slices.Contains(pairs.SourcesOf(int(source)), target)
}

func TestEachPairHasOneRoleAndNothingLaterWeighsOnTraining(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const side, count = 20, 300
		var sets graph.NodeSets
		if rapid.Bool().Draw(t, "two kinds") {
			sets = graph.NodeSets{{Count: side}, {First: side, Count: side}}
		}
		rows := &graph.Pairs{}
		for row, pair := range rapid.Permutation(graph.Span(0, side*side)).Draw(t, "pairs")[:count] {
			rows.Sources, rows.Targets = append(rows.Sources, pair/side), append(rows.Targets, side+pair%side)
			rows.Weights, rows.Times = append(rows.Weights, 1), append(rows.Times, float64(row/10))
		}
		// The first pair comes again at the end.
		rows.Sources[count-1], rows.Targets[count-1] = rows.Sources[0], rows.Targets[0]
		g := graphOfRows(rows, 2*side, sets)
		split, err := TakePairs(g, rapid.Uint64().Draw(t, "seed"))
		require.NoError(t, err)

		r := split.Ranked
		for row, source := range rows.Sources[:count-1] {
			target := rows.Targets[row] - r.Targets.First
			got := []bool{has(r.Training, source, target), has(r.Validation, source, target), has(r.Test, source, target)}
			require.Equal(t, []bool{row < 240, row >= 240 && row < 270, row >= 270}, got, "row %d", row)
			require.Equal(t, row < 270, has(r.Known, source, target))
			require.Equal(t, row < 270, has(*split.Answering, rows.Targets[row], source))
			require.Equal(t, row < 240 && !has(r.Supervision, source, target), has(*g.Edges, rows.Targets[row], source))
		}
		require.Equal(t, []float32{1}, slices.Compact(r.Known.Weights))
	})
}

func TestASplitWithoutValidationPairsGivesUpSomeForTraining(t *testing.T) {
	rows := &graph.Pairs{}
	for pair := range int32(100) {
		rows.Sources, rows.Targets = append(rows.Sources, pair/10), append(rows.Targets, 10+pair%10)
		rows.Splits = append(rows.Splits, map[bool]graph.Split{false: graph.Train, true: graph.Test}[pair%10 == 0])
	}
	sets := graph.NodeSets{{Count: 10}, {First: 10, Count: 10}}
	split, err := TakePairs(graphOfRows(rows, 20, sets), 0)
	require.NoError(t, err)
	require.Equal(t, make([]int32, 10), split.Ranked.Test.Sources)
	require.Len(t, split.Ranked.Validation.Sources, 10)
	require.Len(t, split.Ranked.Training.Sources, 80)

	rows.Splits, rows.Times = nil, make([]float64, 100)
	_, err = TakePairs(graphOfRows(rows, 20, sets), 0)
	require.ErrorContains(t, err, "same time")
	_, err = TakePairs(graphOfRows(&graph.Pairs{Sources: []int32{0}, Targets: []int32{10}}, 20, sets), 0)
	require.ErrorContains(t, err, "too few")
}
