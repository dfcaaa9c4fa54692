package models_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

func logitsOn(t *testing.T, model *models.Model, graph *dataset.Graph) *dataset.Features {
	logits, err := model.Logits(t.Context(), graph)
	require.NoError(t, err)
	require.Len(t, logits, graph.Nodes()*model.Spec.Classes)
	return new(dataset.Dense(model.Spec.Classes, logits))
}

func TestNeighbourMeansAndHugeAttentionScores(t *testing.T) {
	graph, cases := modeltest.OnAPath(t)
	for _, worked := range cases {
		require.InDeltaSlice(t, worked.Logits, logitsOn(t, worked.Model, graph).Values, 1e-5)
	}
}

func TestScalingEqualsTrainingsAndLeavesTheGraphAlone(t *testing.T) {
	modeltest.Each(t, 6, func(t *testing.T, model *models.Model, random *rand.Rand) {
		graph := modeltest.Graph(t, random, model, 120)
		values := slices.Clone(graph.Features.Values)
		got := logitsOn(t, model, graph)
		require.Equal(t, values, graph.Features.Values)

		model.Scaling.Apply(&graph.Features)
		model.Scaling = dataset.Scaling{}
		require.Equal(t, logitsOn(t, model, graph), got)
	})
}

func TestANeighbourhoodGivesTheWholeGraphsLogits(t *testing.T) {
	modeltest.Each(t, 9, func(t *testing.T, model *models.Model, random *rand.Rand) {
		graph := modeltest.Graph(t, random, model, 300)
		whole := logitsOn(t, model, graph)
		for _, count := range []int{0, 1, 7, 200} {
			nodes := make([]int32, count)
			for i := range nodes {
				nodes[i] = random.Int32N(300)
			}
			got, err := model.LogitsOf(t.Context(), graph, nodes)
			require.NoError(t, err)
			require.InDeltaSlice(t, whole.Select(nodes).Values, got, 1e-4)
		}
	})
}

func TestNodesOutOfReachAreNeverRead(t *testing.T) {
	model := modeltest.New(models.Spec{Architecture: "gcn", Features: 1, Classes: 2, Layers: 2, Hidden: 3, Norm: "none"})
	// Node 3 lies past the end of the features.
	graph, err := dataset.NewGraph(dataset.Dense(1, []float32{1, 2, 3, 4}), dataset.Pairs([2]int32{0, 1}, [2]int32{1, 2}, [2]int32{2, 3}), false)
	require.NoError(t, err)
	want := logitsOn(t, model, graph).Values[:2]
	graph.Features.Values = slices.Clip(graph.Features.Values[:3])
	got, err := model.LogitsOf(t.Context(), graph, []int32{0})
	require.NoError(t, err)
	require.InDeltaSlice(t, want, got, 1e-6)
}

func TestANewNodeGetsTheLogitsOfAGraphThatHasIt(t *testing.T) {
	const nodes = 40
	modeltest.Each(t, 12, func(t *testing.T, model *models.Model, random *rand.Rand) {
		features, edges := modeltest.Data(random, model, nodes)
		without, err := dataset.NewGraph(features, edges, model.Directed)
		require.NoError(t, err)

		node := models.NewNode{Features: modeltest.Values(random, model.Spec.Features)}
		for range random.IntN(3) * 8 { // often with repeats
			node.Neighbours = append(node.Neighbours, random.Int32N(nodes))
			edges.Targets = append(edges.Targets, nodes)
		}
		if edges.Sources = append(edges.Sources, node.Neighbours...); edges.Weights != nil {
			node.Weights = modeltest.Values(random, len(node.Neighbours))
			edges.Weights = append(edges.Weights, node.Weights...)
		}
		with, err := dataset.NewGraph(graph.Concat(&features, new(dataset.Dense(features.Cols, node.Features))), edges, model.Directed)
		require.NoError(t, err)

		got, err := model.LogitsOfNew(t.Context(), without, node)
		require.NoError(t, err)
		require.InDeltaSlice(t, logitsOn(t, model, with).Select([]int32{nodes}).Values, got, 1e-4)
	})
}

func TestBadRequestsAreRefused(t *testing.T) {
	graph, cases := modeltest.OnAPath(t)
	model, one := cases[0].Model, []float32{1}
	for cause, node := range map[string]models.NewNode{
		"takes 1 features and the data has 2": {Features: []float32{1, 2}},
		"must be finite":                      {Features: []float32{float32(math.Inf(1))}},
		"no node 3":                           {Features: one, Neighbours: []int32{3}},
		"2 neighbours and 1 weights":          {Features: one, Neighbours: []int32{0, 1}, Weights: one},
		"not negative":                        {Features: one, Neighbours: []int32{0}, Weights: []float32{-1}},
	} {
		_, err := model.LogitsOfNew(t.Context(), graph, node)
		require.ErrorContains(t, err, cause)
		require.True(t, fault.IsInput(err))
	}
	_, err := model.LogitsOf(t.Context(), graph, []int32{-1})
	require.ErrorContains(t, err, "no node -1")
	_, err = model.Answers([]float32{float32(math.NaN())})
	require.ErrorContains(t, err, "overflow")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = model.Logits(ctx, graph)
	require.ErrorIs(t, err, context.Canceled)
}

func TestAnswersAreCalibratedAndFollowTheThreshold(t *testing.T) {
	model := &models.Model{Spec: models.Spec{Classes: 2}, Temperature: 2, Positive: 1}
	logits := []float32{2, 0, 6, 0} // at that temperature, the positive class has 0.268941 and 0.047426
	for threshold, want := range map[float64][]float32{0: {0, 0.731059, 0.268941, 0}, 0.2: {1, 0.268941, 0.268941, 0}} {
		model.Threshold = threshold
		a, err := model.Answers(logits)
		require.NoError(t, err)
		require.InDeltaSlice(t, want, []float32{float32(a[0].Class), a[0].Confidence, a[0].Score, float32(a[1].Class)}, 1e-6)
	}
}

func TestLogitsThatOverflowOnceCalibratedAreRefused(t *testing.T) {
	model := models.Model{Spec: models.Spec{Classes: 3}, Temperature: 0.05}
	_, err := model.Answers([]float32{3e37, 0, 0})
	require.ErrorContains(t, err, "overflow")
	answers, err := model.Answers([]float32{1e36, 0, -1e36})
	require.NoError(t, err)
	require.Equal(t, []models.Answer{{Class: 0, Confidence: 1}}, answers)
}
