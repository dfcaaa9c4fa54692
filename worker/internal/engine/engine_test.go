package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
	"github.com/kerf-gnn/kerf/partition"
)

// team is the engines of one job, in one process.
type team struct {
	t       testing.TB
	engines []*Engine
	nodes   int
}

// newTeam gives node i to part partOf[i], and part p to worker p mod workers.
func newTeam(t testing.TB, graph *dataset.Graph, partOf []int32, workers, threads int, a protocol.Assignment) *team {
	exchanges, err := exchange.Group(workers)
	require.NoError(t, err)
	return teamOf(t, graph, partOf, exchanges, threads, a)
}

func teamOf(
	t testing.TB, graph *dataset.Graph, partOf []int32, exchanges []*exchange.Exchange, threads int, a protocol.Assignment,
) *team {
	k, workers := int(slices.Max(partOf))+1, len(exchanges)
	for part := range k {
		a.Owners = append(a.Owners, int32(part%workers))
	}
	m := &team{t: t, engines: make([]*Engine, workers), nodes: graph.Examples()}
	m.all(func(rank int) (err error) {
		host := Host{Backend: cpu.New(threads), Exchange: exchanges[rank]}
		for part := rank; part < k; part += workers {
			host.Parts = append(host.Parts, partition.Cut(graph, partOf, k, part))
		}
		m.engines[rank], err = Prepare(t.Context(), host, a)
		return err
	})
	t.Cleanup(func() {
		for rank, e := range m.engines {
			e.Close()
			require.NoError(t, exchanges[rank].Close())
		}
	})
	return m
}

func whole(t testing.TB, graph *dataset.Graph, a protocol.Assignment) *team {
	return newTeam(t, graph, make([]int32, graph.Nodes()), 1, 1, a)
}

func (m *team) all(work func(rank int) error) {
	var group errgroup.Group
	for rank := range m.engines {
		group.Go(func() error { return work(rank) })
	}
	require.NoError(m.t, group.Wait())
}

func (m *team) step(step protocol.Step) protocol.Gradient {
	shares := make([]protocol.Gradient, len(m.engines))
	m.all(func(rank int) (err error) {
		shares[rank], err = m.engines[rank].Step(m.t.Context(), step)
		return err
	})
	sum := protocol.Gradient{MidEpoch: shares[0].MidEpoch, Values: make([]float32, len(shares[0].Values)), Statistics: slices.Clone(shares[0].Statistics)}
	for _, share := range shares {
		sum.Loss += share.Loss
		for i, value := range share.Values {
			sum.Values[i] += value
		}
	}
	return sum
}

// logits returns a row for each node, by global number.
func (m *team) logits(weights []float32) []float32 {
	classes := m.engines[0].assignment.Model.Classes
	logits := make([]float32, m.nodes*classes)
	m.all(func(rank int) error {
		answer, err := m.engines[rank].Evaluate(m.t.Context(), protocol.Evaluate{Weights: weights, All: true, Want: protocol.Outputs})
		for i, node := range answer.Nodes {
			copy(logits[int(node)*classes:], answer.Values[i*classes:][:classes])
		}
		return err
	})
	return logits
}

// distance is ‖got − want‖/‖want‖.
func distance(want, got []float32) float64 {
	var difference, size float64
	for i, value := range want {
		difference += math.Pow(float64(got[i]-value), 2)
		size += math.Pow(float64(value), 2)
	}
	return math.Sqrt(difference / max(size, 1e-30))
}

func graphOf(t testing.TB, cols int, features []float32, pairs ...[2]int32) *dataset.Graph {
	graph, err := dataset.NewGraph(dataset.Dense(cols, features), dataset.Pairs(pairs...), false)
	require.NoError(t, err)
	return graph
}

func randomGraph(t testing.TB, random *rand.Rand, nodes, cols, classes int) *dataset.Graph {
	values, density := make([]float32, nodes*cols), []float64{0.05, 0.3, 1}[random.IntN(3)]
	for i := range values {
		if random.Float64() < density {
			values[i] = float32(random.NormFloat64())
		}
	}
	pairs := make([][2]int32, 3*nodes)
	for i := range pairs {
		pairs[i] = [2]int32{random.Int32N(int32(nodes)), random.Int32N(int32(nodes))}
	}
	graph, err := dataset.NewGraph(dataset.Dense(cols, values), dataset.Pairs(pairs...), random.IntN(3) == 0)
	require.NoError(t, err)
	for i := range nodes {
		graph.Labels[i], graph.Splits[i] = random.Int32N(int32(classes)), dataset.Split(random.IntN(4))
	}
	return graph
}

var kinds = modeltest.Kinds

func sized(spec models.Spec, features, hidden, classes, layers int, norm string) models.Spec {
	spec.Features, spec.Hidden, spec.Classes, spec.Layers, spec.Norm = features, hidden, classes, layers, norm
	return spec
}

// randomJob draws a model of the given kind with every option that training has.
func randomJob(t testing.TB, seed uint64, kind models.Spec) (*dataset.Graph, protocol.Assignment, *rand.Rand) {
	random := rand.New(rand.NewPCG(seed, 7))
	spec := sized(kind, 3+random.IntN(120), []int{4, 26, 136}[random.IntN(3)], 2+random.IntN(6), 1+random.IntN(4), []string{"none", "batch", "layer"}[seed%3])
	spec.Residual, spec.Skip, spec.Head = random.IntN(2) == 0, seed%4 == 3, seed%5 >= 3
	a := protocol.Assignment{
		Model: spec, Seed: seed, Inductive: random.IntN(3) == 0,
		Dropout: models.Dropout{Input: 0.3 * float64(random.IntN(2)), Hidden: 0.6, Attention: 0.3},
	}
	if random.IntN(2) == 0 {
		teacher := sized(kinds[random.IntN(len(kinds))], spec.Features, 8, spec.Classes, 2, "batch")
		a.Distillation = &protocol.Distillation{Teacher: teacher, Weights: teacher.Initial(1)}
		a.Task = task.Spec{Alpha: 0.7, Temperature: 2, Withhold: true}
	}
	return randomGraph(t, random, 150+random.IntN(300), spec.Features, spec.Classes), a, random
}

func randomParts(random *rand.Rand, nodes, k int) []int32 {
	partOf := make([]int32, nodes)
	for i := range partOf {
		partOf[i] = int32(i % k)
	}
	random.Shuffle(nodes, func(i, j int) { partOf[i], partOf[j] = partOf[j], partOf[i] })
	return partOf
}

func eachKind(t *testing.T, seeds uint64, test func(t *testing.T, seed uint64, kind models.Spec)) {
	for _, kind := range kinds {
		for seed := range seeds {
			t.Run(fmt.Sprint(modeltest.Name(kind), seed), func(t *testing.T) { test(t, seed, kind) })
		}
	}
}

func TestPartsWorkersAndThreadsNeverChangeTheAnswer(t *testing.T) {
	eachKind(t, 12, func(t *testing.T, seed uint64, kind models.Spec) {
		graph, a, random := randomJob(t, seed, kind)
		k := 2 + random.IntN(9)
		one, many := whole(t, graph, a), newTeam(t, graph, randomParts(random, graph.Nodes(), k), 1+random.IntN(k), 1+random.IntN(3), a)
		step := protocol.Step{Number: 3, Weights: a.Model.Initial(seed)}
		want, got := one.step(step), many.step(step)
		require.InEpsilon(t, want.Loss, got.Loss, 1e-5)
		require.Less(t, distance(want.Values, got.Values), 1e-3)
		require.Less(t, distance(want.Statistics, got.Statistics), 1e-5)
		require.Less(t, distance(one.logits(step.Weights), many.logits(step.Weights)), 1e-5)

		held := func() int { return many.engines[0].backend.(*cpu.Device).InUse() }
		before := held()
		require.Equal(t, got, many.step(step), "a step is a pure function")
		require.Equal(t, before, held(), "a step gives back all that it takes")
	})
}

func TestNumbersAndTagsAreLearntAlikeOnAnyParts(t *testing.T) {
	for seed := range uint64(12) {
		graph, a, random := randomJob(t, seed, kinds[int(seed)%len(kinds)])
		a.Task.LabelType = []dataset.LabelType{dataset.NumberLabel, dataset.TagLabels}[seed%2]
		a.Task.Scale, a.Task.Bend, a.Task.Prior = task.AmountScale{Deviation: 0.5}, 1, make([]float32, a.Model.Classes)
		if a.Task.LabelType == dataset.NumberLabel {
			a.Model.Classes = 1
		}
		if d := a.Distillation; d != nil {
			d.Teacher.Classes = a.Model.Classes
			d.Weights = d.Teacher.Initial(1)
		}
		if seed%4 >= 2 {
			a.Fanout, a.BatchSize = slices.Repeat([]int{3}, a.Model.Layers), 9
		}
		values := make([]float32, graph.Nodes()*a.Model.Classes)
		for i := range values {
			values[i] = float32(random.IntN(2))
		}
		clear(graph.Labels)
		graph.Targets = targetsOf(a.Task.LabelType, values, a.Model.Classes)

		one, many := whole(t, graph, a), newTeam(t, graph, randomParts(random, graph.Nodes(), 7), 5, 2, a)
		step := protocol.Step{Number: 3, Weights: a.Model.Initial(seed)}
		want, got := one.step(step), many.step(step)
		require.InEpsilon(t, want.Loss, got.Loss, 1e-5, seed)
		require.Less(t, distance(want.Values, got.Values), 1e-3, seed)
		require.Equal(t, got, many.step(step), "a step is a pure function")
	}
}

func TestTheLossFallsAsItsGradientSays(t *testing.T) { eachKind(t, 3, checkSlope) }

func checkSlope(t *testing.T, seed uint64, kind models.Spec) {
	graph, a, _ := randomJob(t, seed, kind)
	m, weights := whole(t, graph, a), a.Model.Initial(seed)
	gradient, squared := m.step(protocol.Step{Weights: weights}).Values, 0.0
	for _, slope := range gradient {
		squared += float64(slope * slope)
	}
	lossAt := func(stride float64) float64 {
		moved := slices.Clone(weights)
		for i, slope := range gradient {
			moved[i] += float32(stride) * slope
		}
		return m.step(protocol.Step{Weights: moved}).Loss
	}
	h := 1e-3 / math.Sqrt(squared)
	require.InEpsilon(t, squared, (lossAt(h)-lossAt(-h))/(2*h), 0.02)
}

func TestEdgesPastTheOffsetsAreRefused(t *testing.T) {
	defer func(most int64) { mostEdges = most }(mostEdges)
	graph := graphOf(t, 1, []float32{1, 2, 3}, [2]int32{0, 1}, [2]int32{1, 2})
	exchanges, err := exchange.Group(1)
	require.NoError(t, err)
	defer func() { require.NoError(t, exchanges[0].Close()) }()
	prepare := func(most int64) error {
		mostEdges = most
		host := Host{Backend: cpu.New(1), Exchange: exchanges[0], Parts: []partition.Source{partition.Cut(graph, make([]int32, 3), 1, 0)}}
		e, err := Prepare(t.Context(), host, protocol.Assignment{Model: oneWeight, Owners: []int32{0}})
		if err == nil {
			e.Close()
		}
		return err
	}
	require.ErrorContains(t, prepare(6), "4 edges and 3 self loops")
	require.NoError(t, prepare(7))
}

var oneWeight = sized(kinds[0], 1, 1, 1, 1, "none")

func TestAPathAcrossTwoParts(t *testing.T) {
	graph := graphOf(t, 1, []float32{1, 2, 3}, [2]int32{0, 1}, [2]int32{1, 2})
	for dropCut, want := range map[bool][]float32{false: {1.316497, 2.299660, 2.316497}, true: {1.5, 1.5, 3}} {
		for workers := 1; workers <= 2; workers++ {
			m := newTeam(t, graph, []int32{0, 0, 1}, workers, 1, protocol.Assignment{Model: oneWeight, DropCut: dropCut})
			require.InDeltaSlice(t, want, m.logits([]float32{1, 0}), 1e-5)
		}
	}
}

func TestRepeatedEdgesAndLoopsCountOnce(t *testing.T) {
	graph := graphOf(t, 1, []float32{1, 3}, [2]int32{0, 1}, [2]int32{0, 1}, [2]int32{1, 0}, [2]int32{0, 0}, [2]int32{0, 0})
	require.InDeltaSlice(t, []float32{2, 2}, whole(t, graph, protocol.Assignment{Model: oneWeight}).logits([]float32{1, 0}), 1e-5)
}

func TestNeighbourMeansAndHugeAttentionScores(t *testing.T) {
	graph := graphOf(t, 1, []float32{1, 2, 4}, [2]int32{0, 1}, [2]int32{1, 2})
	run := func(kind models.Spec, weights ...float32) []float32 {
		return newTeam(t, graph, []int32{0, 0, 1}, 2, 1, protocol.Assignment{Model: sized(kind, 1, 2, 1, 1, "none")}).logits(weights)
	}
	require.InDeltaSlice(t, []float32{2, 2.5, 2}, run(kinds[1], 1, 0, 0), 1e-5)
	require.InDeltaSlice(t, []float32{2, 4, 4}, run(kinds[3], 1, 250, 0, 0), 1e-5)
}

func TestNoEdgesAZeroRowAndDirtyMemoryStayFinite(t *testing.T) {
	eachKind(t, 3, func(t *testing.T, seed uint64, kind models.Spec) {
		graph := graphOf(t, 2, []float32{0, 0, 1, 2, 3, 4})
		graph.Labels, graph.Splits = []int32{0, 1, 0}, slices.Repeat([]dataset.Split{dataset.Train}, 3)
		spec := sized(kind, 2, 4, 2, 3, []string{"none", "batch", "layer"}[seed])
		m := newTeam(t, graph, []int32{0, 1, 1}, 2, 1, protocol.Assignment{Model: spec, Dropout: models.Dropout{Hidden: 0.5}})
		step := protocol.Step{Weights: spec.Initial(seed)}
		clean := m.step(step)
		require.False(t, math.IsNaN(distance(clean.Values, clean.Values)+clean.Loss))
		// This step leaves NaN in every buffer that the next will use.
		m.step(protocol.Step{Weights: slices.Repeat([]float32{float32(math.NaN())}, len(step.Weights))})
		require.Equal(t, clean, m.step(step))
	})
}

func TestAPathInFourPartsWithUnevenLabels(t *testing.T) {
	var pairs [][2]int32
	var features []float32
	for i := range int32(12) {
		pairs, features = append(pairs, [2]int32{i, min(i+1, 11)}), append(features, float32(i%5)-1.5)
	}
	graph := graphOf(t, 1, features, pairs...)
	for node := range 4 { // three in the first part, one in the second, none in the others
		graph.Labels[node], graph.Splits[node] = int32(node%2), dataset.Train
	}
	eachKind(t, 1, func(t *testing.T, _ uint64, kind models.Spec) {
		a := protocol.Assignment{Model: sized(kind, 1, 4, 2, 3, "batch")}
		step := protocol.Step{Weights: a.Model.Initial(2)}
		want, got := whole(t, graph, a).step(step), newTeam(t, graph, []int32{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3}, 4, 1, a).step(step)
		require.Less(t, distance(want.Values, got.Values), 1e-5)
	})
}

func TestDistillationOfOneNode(t *testing.T) {
	spec := sized(kinds[4], 1, 1, 2, 1, "none")
	distillation := &protocol.Distillation{Teacher: spec, Weights: []float32{2, 0, 0, 0}}
	a := protocol.Assignment{Model: spec, Distillation: distillation, Task: task.Spec{Alpha: 1, Temperature: 2}}
	got := whole(t, graphOf(t, 1, []float32{1}), a).step(protocol.Step{Weights: make([]float32, 4)})
	require.InDelta(t, 0.443776, got.Loss, 1e-5)
	require.InDeltaSlice(t, []float32{-0.462117, 0.462117}, got.Values[2:], 1e-5)
}

func TestInductiveTrainingNeverSeesTestNodes(t *testing.T) {
	graph, a, _ := randomJob(t, 1, kinds[0])
	graph.Features, a.Inductive = graph.Features.ToDense(), true
	step := protocol.Step{Weights: a.Model.Initial(1)}
	want := whole(t, graph, a).step(step)
	for node, split := range graph.Splits {
		if _, row := graph.Features.Row(node); split == dataset.Test {
			row[0] = float32(math.NaN())
		}
	}
	require.Equal(t, want, whole(t, graph, a).step(step))
}
