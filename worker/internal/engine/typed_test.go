package engine

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

// randomTypedJob is randomJob on a typed graph.
func randomTypedJob(t testing.TB, seed uint64, kind models.Spec) (*dataset.Graph, protocol.Assignment, *rand.Rand) {
	const classes = 3
	random := rand.New(rand.NewPCG(seed, uint64(len(kind.Options))))
	data := modeltest.TypedGraph(t, random, classes)
	spec := sized(kind, data.Features.Cols, []int{6, 40}[random.IntN(2)], classes, 1+random.IntN(3), []string{"none", "batch", "layer"}[seed%3])
	spec.Schema, spec.Residual = data.Schema, random.IntN(2) == 0
	a := protocol.Assignment{
		Model: spec, Sets: data.Sets, Seed: seed, Inductive: random.IntN(3) == 0,
		Dropout: models.Dropout{Input: 0.3 * float64(random.IntN(2)), Hidden: 0.4, Attention: 0.3},
	}
	switch seed % 4 {
	case 1:
		teacher := spec
		teacher.Architecture, teacher.Options = "gcn", ""
		a.Distillation = &protocol.Distillation{Teacher: teacher, Weights: teacher.Initial(1)}
		a.Task = task.Spec{Alpha: 0.7, Temperature: 2, Withhold: true}
	case 2:
		a.Model.Labels = classes
	}
	return data, a, random
}

func eachTypedKind(t *testing.T, seeds uint64, test func(t *testing.T, seed uint64, kind models.Spec)) {
	for _, kind := range modeltest.TypedKinds {
		for seed := range seeds {
			t.Run(fmt.Sprint(modeltest.Name(kind), seed), func(t *testing.T) { test(t, seed, kind) })
		}
	}
}

func TestATypedGraphGivesOneAnswerWholeInPartsSampledAndInInference(t *testing.T) {
	defer func(size int) { chunkSize = size }(chunkSize)
	chunkSize = 400
	eachTypedKind(t, 6, func(t *testing.T, seed uint64, kind models.Spec) {
		data, a, random := randomTypedJob(t, seed, kind)
		step := protocol.Step{Number: 2, Weights: a.Model.Initial(seed)}
		one := whole(t, data, a)
		want, logits := one.step(step), one.logits(step.Weights)

		model := modeltest.New(a.Model)
		model.Weights = step.Weights
		all, err := model.Logits(t.Context(), data)
		require.NoError(t, err)
		require.Len(t, all, len(logits))
		require.Less(t, distance(logits, all), 1e-4)
		some, err := model.LogitsOf(t.Context(), data, []int32{0, 1})
		require.NoError(t, err)
		require.Less(t, distance(logits[:2*a.Model.Classes], some), 1e-4)

		for _, fanout := range [][]int{nil, {-1}} {
			a.Fanout, a.BatchSize = fanout, data.Nodes()
			many := newTeam(t, data, randomParts(random, data.Nodes(), 5), 3, 1+random.IntN(2), a)
			require.Less(t, distance(logits, many.logits(step.Weights)), 1e-4)
			got := many.step(step)
			held := many.engines[0].backend.(*cpu.Device).InUse()
			require.Equal(t, got, many.step(step))
			require.Equal(t, held, many.engines[0].backend.(*cpu.Device).InUse(), "a step gives back all that it takes")
			if fanout == nil || a.Model.Norm != "batch" { // whose statistics are over the rows that a batch needs
				require.InEpsilon(t, want.Loss, got.Loss, 1e-4)
				require.Less(t, distance(want.Values, got.Values), 1e-3)
			}
		}

		a.Fanout, a.BatchSize = []int{2}, 9
		want, got := whole(t, data, a).step(step), newTeam(t, data, randomParts(random, data.Nodes(), 4), 4, 1, a).step(step)
		require.Less(t, distance(want.Values, got.Values), 1e-3, "a sample does not depend on the parts")
	})
}

func TestATypedGraphInScratchFilesGivesTheSameAnswer(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("scratch files need Linux")
	}
	eachTypedKind(t, 2, func(t *testing.T, seed uint64, kind models.Spec) {
		data, a, random := randomTypedJob(t, seed, kind)
		if seed == 1 {
			a.Fanout, a.BatchSize = []int{3}, 20
		}
		step := protocol.Step{Number: 2, Weights: a.Model.Initial(seed)}
		inMemory := whole(t, data, a)
		want, logits := inMemory.step(step), inMemory.logits(step.Weights)

		defer scratch.Follow(scratch.Plan{Least: 256, Pages: 1 << 14}, func(err error) { panic(err) })()
		before := scratch.TrafficSoFar()
		inFiles := newTeam(t, data, randomParts(random, data.Nodes(), 3), 2, 1, a)
		require.Less(t, distance(want.Values, inFiles.step(step).Values), 1e-3)
		require.Less(t, distance(logits, inFiles.logits(step.Weights)), 1e-4)
		require.Greater(t, scratch.TrafficSoFar().Written, before.Written)
	})
}

func TestLaterRowsOfOneTypeChangeNoDrawOfAnother(t *testing.T) {
	schema := dataset.Schema{
		Types:     []dataset.NodeType{{Name: "examples", Features: 1}, {Name: "rows", Features: 1}},
		Relations: []dataset.Relation{{From: 1, To: 0}, {From: 1, To: 1}},
	}
	spec := sized(kinds[1], 1, 8, 2, 2, "none")
	spec.Schema = schema
	gradient := func(later int) protocol.Gradient {
		const early = 20
		random := rand.New(rand.NewPCG(1, 2))
		rows, lists := modeltest.Values(random, early), make([]dataset.Edges, 2)
		for edge := range 200 {
			lists[edge%2].Add(random.Int32N(early), random.Int32N(early))
		}
		data, err := dataset.NewTypedGraph(schema, []dataset.Features{dataset.Dense(1, make([]float32, early+later)), dataset.Dense(1, rows)}, lists)
		require.NoError(t, err)
		data.Stages = slices.Concat(make([]dataset.Stage, early), slices.Repeat([]dataset.Stage{dataset.Predicting}, later), make([]dataset.Stage, early))
		for node := range early {
			data.Labels[node], data.Splits[node] = int32(node%2), dataset.Train
		}
		a := protocol.Assignment{Model: spec, Sets: data.Sets, Dropout: models.Dropout{Hidden: 0.5}, Fanout: []int{2, 2}, BatchSize: 8}
		return whole(t, data, a).step(protocol.Step{Number: 1, Weights: spec.Initial(1)})
	}
	require.Equal(t, gradient(0), gradient(5))
}

func TestPredictingLetsGoOfTheGraphThatValidationSees(t *testing.T) {
	data, a, random := randomTypedJob(t, 0, kinds[1])
	for range data.Nodes() {
		data.Stages = append(data.Stages, dataset.Stage(random.IntN(3)))
	}
	e, weights := whole(t, data, a).engines[0], a.Model.Initial(1)
	evaluate := func(all bool) protocol.Predictions {
		answer, err := e.Evaluate(t.Context(), protocol.Evaluate{Weights: weights, All: all, Want: protocol.Outputs})
		require.NoError(t, err)
		return answer
	}
	validated := evaluate(false)
	require.NotNil(t, e.views[dataset.Validating].View)
	require.Len(t, evaluate(true).Nodes, data.Examples())
	require.Nil(t, e.views[dataset.Validating].View)
	require.Equal(t, validated, evaluate(false), "it is joined again")
}
