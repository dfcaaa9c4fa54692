package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

// tangle is a random DAG, with what no real architecture has yet: parallel branches
// that cross edges, several weightings, long skips, and ops of any kind on the features.
type tangle struct {
	program.Plain
	Seed uint64
}

func init() { program.Register("tangle", func() program.Architecture { return &tangle{} }) }

func (g *tangle) Build(b *program.Builder) *program.Node {
	random := rand.New(rand.NewPCG(g.Seed, 3))
	nodes := []*program.Node{b.Dropout(b.X)}
	recent := func() *program.Node { return nodes[max(0, len(nodes)-1-random.IntN(4))] }
	hidden := func(name string, x *program.Node) *program.Node {
		if x.Width == b.Hidden {
			return x
		}
		return b.Dense(name, x, b.Hidden)
	}
	for i := range 14 {
		name, x := fmt.Sprint("op", i), recent()
		switch random.IntN(9) {
		case 0, 1:
			x = b.Aggregate(x, program.Weighting{Kind: program.WeightingKind(random.IntN(3)), SelfLoops: random.IntN(2) == 0})
		case 2:
			x = b.Pool(b.ELU(b.Dense(name, x, b.Hidden)), 0)
		case 3:
			scorer := func(end string) *program.Tensor { return b.Tensor(name+end, program.Vector, 0.5, 1, 2, b.Hidden/2) }
			x = b.Attend(hidden(name, x), scorer("source"), scorer("target"))
		case 4:
			x = b.Dense(name, x, b.Hidden)
		case 5:
			x = b.Dropout(b.ELU(b.Norm(name, x)))
		default:
			x = b.Add(hidden(name+"a", x), b.Scale(0.5, hidden(name+"b", recent())))
		}
		nodes = append(nodes, x)
	}
	return b.Dense("head", b.Add(hidden("last", nodes[14]), hidden("other", nodes[12])), b.Classes)
}

func eachTangle(t *testing.T, test func(t *testing.T, seed uint64, kind models.Spec)) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			test(t, seed, models.Spec{Architecture: "tangle", Options: fmt.Sprintf(`{"Seed":%d}`, seed)})
		})
	}
}

func TestAnyDAGGivesOneAnswerWholeInPartsAndSampled(t *testing.T) {
	defer func(size int) { chunkSize = size }(chunkSize)
	chunkSize = 1200
	eachTangle(t, func(t *testing.T, seed uint64, kind models.Spec) {
		data, a, random := randomJob(t, seed, kind)
		step := protocol.Step{Number: 2, Weights: a.Model.Initial(seed)}
		one := whole(t, data, a)
		want, logits := one.step(step), one.logits(step.Weights)

		model := modeltest.New(a.Model)
		model.Weights = step.Weights
		some, err := model.LogitsOf(t.Context(), data, []int32{0, 1})
		require.NoError(t, err)
		require.Less(t, distance(logits[:len(some)], some), 1e-4)

		for _, fanout := range [][]int{nil, {-1}} {
			a.Fanout, a.BatchSize = fanout, data.Nodes()
			many := newTeam(t, data, randomParts(random, data.Nodes(), 5), 3, 1, a)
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
	})
}

func TestGorgoniasGradientIsThatOfAPlainWalk(t *testing.T) {
	eachTangle(t, func(t *testing.T, seed uint64, kind models.Spec) {
		data, a, _ := randomJob(t, seed, kind)
		m, weights := whole(t, data, a), a.Model.Initial(seed)
		got := m.step(protocol.Step{Number: 1, Weights: weights})
		require.Equal(t, got, whole(t, data, a).step(protocol.Step{Number: 1, Weights: weights}), "every tape has the same order")

		e := m.engines[0]
		b, p := e.newBatch(1), e.views[0].Program
		require.NoError(t, b.err)
		pass := b.input.Pass
		pass.Weights, pass.Gradient, pass.AllReduce = weights, make([]float32, len(weights)), e.peers.allReduce
		pass.Key = keyed.New(a.Seed, keyed.Dropping).With(1)
		_, err := p.Differentiate(&pass, b.input.Values, p.Static, func(outputs device.Matrix) (device.Matrix, error) {
			return b.terms.Loss(outputs, new(float64))
		})
		require.NoError(t, err)
		require.Less(t, distance(pass.Gradient[:len(got.Values)], got.Values), 1e-5)
	})
}

func TestTheLossOfAnyDAGFallsAsItsGradientSays(t *testing.T) { eachTangle(t, checkSlope) }
