package engine

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/task/holdout"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
)

func TestOneBatchOfEveryNeighbourIsTheWholeGraph(t *testing.T) {
	defer func(size int) { chunkSize = size }(chunkSize)
	chunkSize = 1200
	eachKind(t, 6, func(t *testing.T, seed uint64, kind models.Spec) {
		graph, a, random := randomJob(t, seed, kind)
		step := protocol.Step{Number: 2, Weights: a.Model.Initial(seed)}
		full := whole(t, graph, a)
		a.Fanout, a.BatchSize = []int{-1}, graph.Nodes()
		sampled := newTeam(t, graph, randomParts(random, graph.Nodes(), 5), 3, 1, a)
		require.Less(t, distance(full.logits(step.Weights), sampled.logits(step.Weights)), 1e-5)
		if a.Model.Norm != "batch" { // whose statistics are over the rows that a batch needs
			want, got := full.step(step), sampled.step(step)
			require.InEpsilon(t, want.Loss, got.Loss, 1e-5)
			require.Less(t, distance(want.Values, got.Values), 1e-3)
		}
	})
}

func TestBatchesAndPairsDoNotDependOnTheParts(t *testing.T) {
	eachKind(t, 8, func(t *testing.T, seed uint64, kind models.Spec) {
		graph, a, random := randomJob(t, seed, kind)
		if seed >= 4 {
			a.Task.Name = task.Link
		}
		if seed < 6 {
			a.Fanout, a.BatchSize = []int{3, 2}, 5+random.IntN(30)
		}
		one, many := whole(t, graph, a), newTeam(t, graph, randomParts(random, graph.Nodes(), 7), 2+random.IntN(4), 1, a)
		for _, number := range []int{1, 2, 40} {
			step := protocol.Step{Number: number, Weights: a.Model.Initial(seed)}
			want, got := one.step(step), many.step(step)
			require.InEpsilon(t, want.Loss, got.Loss, 1e-4)
			require.Less(t, distance(want.Values, got.Values), 1e-3)
			require.Equal(t, want.MidEpoch, got.MidEpoch)

			held := many.engines[0].backend.(*cpu.Device).InUse()
			require.Equal(t, got, many.step(step))
			require.Equal(t, held, many.engines[0].backend.(*cpu.Device).InUse())
			many.all(func(rank int) error {
				many.engines[rank].Prefetch(t.Context(), number+1)
				return nil
			})
		}
	})
}

func TestAnEpochHasEachSeedOnce(t *testing.T) {
	b := &batches{size: 4, seeds: graph.Span(0, 10), epoch: -1}
	var epochs [2][]int32
	for step := 1; step <= 6; step++ {
		rows, midEpoch := b.at(step)
		require.Equal(t, step%3 != 0, midEpoch)
		epochs[(step-1)/3] = append(epochs[(step-1)/3], rows...)
	}
	require.ElementsMatch(t, b.seeds, epochs[0])
	require.ElementsMatch(t, b.seeds, epochs[1])
	require.NotEqual(t, epochs[0], epochs[1])
}

func TestTheLinkGradientMatchesFiniteDifferences(t *testing.T) {
	for _, fanout := range [][]int{nil, {2}} {
		graph, _, random := randomJob(t, 2, kinds[0])
		a := protocol.Assignment{Model: sized(kinds[0], graph.Features.Cols, 1, 3, 1, "none"), Task: task.Spec{Name: task.Link}, Fanout: fanout, BatchSize: 50}
		m := newTeam(t, graph, randomParts(random, graph.Nodes(), 3), 3, 1, a)
		require.InDelta(t, 2*math.Ln2, m.step(protocol.Step{Number: 1, Weights: make([]float32, a.Model.Layout().Size)}).Loss, 1e-6)
		step := protocol.Step{Number: 1, Weights: a.Model.Initial(1)}
		for i, slope := range m.step(step).Values[:12] {
			const h = 1e-2
			step.Weights[i] += h
			above := m.step(step).Loss
			step.Weights[i] -= 2 * h
			require.InDelta(t, (above-m.step(step).Loss)/(2*h), slope, 1e-4)
			step.Weights[i] += h
		}
	}
}

func TestWorkersScoreHeldOutPairsAsTheirEmbeddingsDo(t *testing.T) {
	for _, fanout := range [][]int{nil, {2}} {
		graph, _, random := randomJob(t, 2, kinds[0])
		pairs := make(holdout.Pairs, 4*60)
		for i := range pairs {
			pairs[i] = random.Int32N(int32(graph.Nodes()))
		}
		a := protocol.Assignment{
			Model: sized(kinds[0], graph.Features.Cols, 4, 3, 2, "none"), Fanout: fanout, BatchSize: 50,
			Task: task.Spec{Name: task.Link, Validation: pairs},
		}
		m, weights := newTeam(t, graph, randomParts(random, graph.Nodes(), 5), 3, 1, a), a.Model.Initial(1)
		want := pairs.Dots(task.Table{Width: 3, Values: m.logits(weights)}.Row)
		held, scores := m.engines[0].backend.(*cpu.Device).InUse(), make([][]float32, 3)
		m.all(func(rank int) error {
			partial, err := m.engines[rank].Evaluate(t.Context(), protocol.Evaluate{Weights: weights})
			scores[rank] = partial.Values
			return err
		})
		require.ElementsMatch(t, want, slices.Concat(scores...))
		require.Equal(t, held, m.engines[0].backend.(*cpu.Device).InUse())
	}
}
