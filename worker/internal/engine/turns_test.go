package engine

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
)

func TestAHaloInTurnsNeverChangesTheAnswer(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, seed uint64, kind models.Spec) {
		graph, a, random := randomJob(t, seed, kind)
		requireOneAnswerInTurns(t, graph, a, random)
	})
	eachTypedKind(t, 3, func(t *testing.T, seed uint64, kind models.Spec) {
		graph, a, random := randomTypedJob(t, seed, kind)
		requireOneAnswerInTurns(t, graph, a, random)
	})
}

func requireOneAnswerInTurns(t *testing.T, graph *dataset.Graph, a protocol.Assignment, random *rand.Rand) {
	one := whole(t, graph, a)
	a.Memory = protocol.Memory{Tight: true, Turns: 2 + random.IntN(9)}
	hosts := onHosts(t, [][]int{{0, 0, 0}, {0, 1, 0, 1}}[random.IntN(2)]...)
	many := teamOf(t, graph, randomParts(random, graph.Nodes(), 6), hosts, 1+random.IntN(2), a)
	step := protocol.Step{Number: 3, Weights: a.Model.Initial(a.Seed)}
	want, got := one.step(step), many.step(step)
	require.InEpsilon(t, want.Loss, got.Loss, 1e-5)
	require.Less(t, distance(want.Values, got.Values), 1e-3)
	require.Less(t, distance(one.logits(step.Weights), many.logits(step.Weights)), 1e-5)

	held := func() int { return many.engines[0].backend.(*cpu.Device).InUse() }
	before := held()
	require.Equal(t, got, many.step(step))
	require.Equal(t, before, held(), "a step gives back all that it takes")
}
