//go:build kerfcuda

package worker_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

// traffic is the host's waits for the card, and the bytes to the card, from it, and from other cards.
type traffic struct{ waits, up, down, across int }

func onTheStandIn() bool { return strings.Contains(os.Getenv("LD_PRELOAD"), "standin") }

func onlyOnTheStandIn(t *testing.T, why string) {
	if !onTheStandIn() {
		t.Skip("only the stand-in driver " + why)
	}
}

// count returns the traffic of some work, in this process and in those that it starts.
func count(t *testing.T, work func()) (sum traffic) {
	onlyOnTheStandIn(t, "counts copies and waits")
	path := filepath.Join(t.TempDir(), "counts")
	t.Setenv("KERF_STANDIN_COUNTS", path)
	work()
	t.Setenv("KERF_STANDIN_COUNTS", "")
	lines, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(lines)) {
		var one traffic
		_, err := fmt.Sscan(line, &one.up, &one.down, &one.across)
		require.NoError(t, err)
		sum = traffic{sum.waits + 1, sum.up + one.up, sum.down + one.down, sum.across + one.across}
	}
	return sum
}

// examOn returns one whose targets are all nodes but the first four.
func examOn(graph *dataset.Graph, wanted task.Wanted) *task.Exam {
	const rank = 2
	targets := graph.Nodes() - 4
	return &task.Exam{Wanted: wanted, Exam: ranking.Exam{
		Sample: []int32{0, 2}, FirstTarget: 4, Blends: []ranking.Blend{{Learned: 1}},
		Rank: rank, OfSample: make([]float32, 2*rank), OfTargets: make([]float32, targets*rank),
		Popularity: make([]float32, targets), Barred: dataset.Adjacency{Offsets: []int32{0, 0, 0}},
	}}
}

// steadyTraffic returns that of a second step, with the drawing of the third, and that of a second evaluation.
func steadyTraffic(t *testing.T, d device.Backend, graph *dataset.Graph, a protocol.Assignment) (step, evaluation traffic) {
	if a.Task.Name == task.Recommend {
		a.Task.Exam = examOn(graph, a.Task.Wanted)
	}
	e, weights := alone(t, d, graph, a), a.Model.Initial(1)
	defer e.Close()
	for number := 1; number <= 2; number++ {
		step = count(t, func() {
			_, err := e.Step(t.Context(), protocol.Step{Number: number, Weights: weights})
			require.NoError(t, err)
			e.Prefetch(t.Context(), number+1)
		})
		evaluation = count(t, func() {
			_, err := e.Evaluate(t.Context(), protocol.Evaluate{Weights: weights, Want: protocol.Scores})
			require.NoError(t, err)
		})
	}
	return step, evaluation
}

// ring returns a graph in which each node has so many neighbours on either side, and the first 40 train or validate.
func ring(t *testing.T, nodes, reach int32) *dataset.Graph {
	var pairs [][2]int32
	for node := range nodes {
		for distance := range reach {
			pairs = append(pairs, [2]int32{node, (node + 1 + distance) % nodes})
		}
	}
	graph, err := dataset.NewGraph(dataset.Dense(features, make([]float32, nodes*features)), dataset.Pairs(pairs...), false)
	require.NoError(t, err)
	for node := range nodes {
		graph.Labels[node], graph.Splits[node] = node%classes, dataset.Test
		if node < 40 {
			graph.Splits[node] = []dataset.Split{dataset.Train, dataset.Validation}[node%2]
		}
	}
	return graph
}

func TestASteadyStepAndAnEvaluationMoveNoMoreOnALargerGraph(t *testing.T) {
	d, small, large := open(t), ring(t, 50, 1), ring(t, 150, 3)
	for j, way := range ways {
		if way.name == "cached in chunks" || way.name == "edges on the host" {
			continue // what does not fit the card must cross
		}
		spec := kinds[j%len(kinds)]
		t.Run(modeltest.Name(spec)+"/"+way.name, func(t *testing.T) {
			spec.Features, spec.Hidden, spec.Classes, spec.Layers = features, 6, classes, 2
			spec.Norm, spec.Residual = []string{"batch", "layer"}[j%2], true
			a := protocol.Assignment{Model: spec, Dropout: models.Dropout{Input: 0.2 * float64(j/2%2), Hidden: 0.5, Attention: 0.3}}
			way.change(&a)
			a.BatchSize, a.Task.Validation = 5, holdout.Pairs{1, 2, 3, 4}
			step, evaluation := steadyTraffic(t, d, withTargets(small, a), a)
			largeStep, largeEvaluation := steadyTraffic(t, d, withTargets(large, a), a)
			require.NoError(t, d.Check())
			t.Logf("%d weights; a step: %+v, then %+v; an evaluation: %+v", a.Model.Layout().Size, step, largeStep, evaluation)

			require.LessOrEqual(t, largeStep.waits, 2)
			const ofSeeds = 5 * 16 // which five are drawn decides how many partners they have
			require.InDelta(t, step.up+step.down, largeStep.up+largeStep.down, ofSeeds)
			require.Equal(t, evaluation, largeEvaluation)
			require.GreaterOrEqual(t, step.down, 4*a.Model.Layout().Trainable/2, "the counts miss the gradient")
		})
	}
}

func TestASteadyStepOfATypedGraphWaitsAtMostTwiceAndMovesLittleButWeights(t *testing.T) {
	d := open(t)
	for _, spec := range modeltest.TypedKinds {
		for _, fanout := range [][]int{nil, {3}} {
			graph := modeltest.TypedGraph(t, rand.New(rand.NewPCG(1, 1)), classes)
			spec.Schema, spec.Features, spec.Hidden, spec.Classes, spec.Layers, spec.Norm = graph.Schema, graph.Features.Cols, 6, classes, 2, "layer"
			a := protocol.Assignment{Model: spec, Sets: graph.Sets, Fanout: fanout, BatchSize: 5, Dropout: models.Dropout{Hidden: 0.5}}
			step, _ := steadyTraffic(t, d, graph, a)
			require.LessOrEqual(t, step.waits, 2)
			require.Less(t, step.up+step.down, 5*4*spec.Layout().Size)
		}
	}
}
