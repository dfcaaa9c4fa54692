package task

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/task/propagate"
)

// chains has a directed path for each class: a training node, one without a split, a validation node, a test node.
// Its training labels need three steps to reach the end, and two to reach the validation node.
func chains(classes int) (Data, Graph) {
	d := Data{Options: Options{Metric: "accuracy"}}
	piece := propagate.Piece{Nodes: graph.Span(0, 5*classes), Adjacency: graph.Adjacency{Offsets: []int32{0}}}
	for class := range int32(classes) {
		d.Classes = append(d.Classes, strconv.Itoa(int(class)))
		d.Labels = append(d.Labels, slices.Repeat([]int32{class}, 5)...)
		d.Splits = append(d.Splits, graph.Train, graph.NoSplit, graph.Validation, graph.Test, graph.Test)
		// The other test node is the validation node's twin.
		for _, sources := range [][]int32{nil, {5 * class}, {5*class + 1}, {5*class + 2}, {5*class + 1}} {
			piece.Sources = append(piece.Sources, sources...)
			piece.Offsets = append(piece.Offsets, int32(len(piece.Sources)))
		}
	}
	edges := func(graph.Stage) ([]propagate.Piece, error) { return []propagate.Piece{piece}, nil }
	return d, Graph{Edges: edges, SpareBytes: 1 << 30, Passes: 32}
}

func neighboursOf(t *testing.T, d Data, g Graph) Baseline {
	all, err := Of(Node).Evaluator(d).Baselines(t.Context(), g)
	require.NoError(t, err)
	require.Equal(t, []string{"constant", "neighbours"}, []string{all[0].Name, all[1].Name})
	require.InDelta(t, 1/float64(len(d.Classes)), all[0].Test.Accuracy, 1e-9)
	return all[1]
}

func TestValidationChoosesTheStepsAndLendsNoLabel(t *testing.T) {
	const classes = 2*propagate.MostColumns + 3
	d, g := chains(classes)
	b := neighboursOf(t, d, g)
	require.Equal(t, "training labels, propagated 2 steps", b.Method)
	// The ends of the paths get the constant answer, which is right for one class.
	require.InDelta(t, float64(classes+1)/(2*classes), b.Test.Accuracy, 1e-9)

	for _, node := range d.In(graph.Test) {
		d.Labels[node] = (d.Labels[node] + 1) % classes
	}
	require.Equal(t, b.Answers, neighboursOf(t, d, g).Answers)
}

func TestValidationAndTestEachPropagateOnTheirOwnGraph(t *testing.T) {
	d, g := chains(4)
	whole := g.Edges
	g.Grows, g.Edges = true, func(stage graph.Stage) ([]propagate.Piece, error) {
		if stage == graph.Validating {
			return nil, nil
		}
		return whole(stage)
	}
	require.Equal(t, "the vote of the neighbours' training labels", neighboursOf(t, d, g).Method, "no more steps can help validation")

	d.Splits = slices.Repeat([]graph.Split{graph.Train, graph.NoSplit, graph.NoSplit, graph.Test, graph.Test}, 4)
	require.InDelta(t, 1, neighboursOf(t, d, g).Test.Accuracy, 0, "without validation nodes it takes the most steps")
}

func TestPropagationIsLeftOutWhereItWouldNotFit(t *testing.T) {
	d, g := chains(3)
	g.EdgeBytes, g.Edges = 2<<30, nil
	require.Contains(t, neighboursOf(t, d, g).LeftOut, "about 2048 MiB for it, and the memory budget leaves 1024 MiB")
}

func TestPopularityRanksPairsByTheirDegrees(t *testing.T) {
	star := propagate.Piece{Nodes: graph.Span(0, 5), Adjacency: graph.Adjacency{
		Offsets: []int32{0, 3, 4, 5, 6, 6}, Sources: []int32{1, 2, 3, 0, 0, 0},
	}}
	// The edges score 3 and 0, and their negative samples 1 and 0.
	d := Data{Parts: make([]int32, 5), HeldOut: holdout.Split{Test: holdout.Pairs{0, 1, 1, 2, 0, 4, 3, 4}}}
	edges := func(graph.Stage) ([]propagate.Piece, error) { return []propagate.Piece{star}, nil }
	all, err := Of(Link).Evaluator(d).Baselines(t.Context(), Graph{Edges: edges})
	require.NoError(t, err)
	require.Equal(t, "popularity", all[0].Name)
	require.InDelta(t, 2.5/4, *all[0].Test.ROCAUC, 1e-12)
}
