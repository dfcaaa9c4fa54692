//go:build kerfcuda

package worker_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

func TestATypedGraphsLossAndFirstGradientAreTheCPUs(t *testing.T) {
	d := open(t)
	for index, spec := range modeltest.TypedKinds {
		for seed, fanout := range [][]int{nil, nil, {3, -1}, {-1}} {
			t.Run(fmt.Sprint(modeltest.Name(spec), seed), func(t *testing.T) {
				graph := modeltest.TypedGraph(t, rand.New(rand.NewPCG(uint64(index), uint64(seed))), classes)
				spec.Schema, spec.Features, spec.Hidden, spec.Classes, spec.Layers = graph.Schema, graph.Features.Cols, 32, classes, 2
				spec.Norm = []string{"batch", "layer", "none"}[(index+seed)%3]
				a := protocol.Assignment{
					Model: spec, Sets: graph.Sets, Seed: 3, Fanout: fanout, BatchSize: 20,
					Dropout: models.Dropout{Input: 0.2 * float64(seed%2), Hidden: 0.5, Attention: 0.3},
				}
				want := firstAnswers(t, graph, a, cpu.New(1))
				for _, team := range [][]device.Backend{{d}, {cpu.New(1), d}} {
					got := firstAnswers(t, graph, a, team...)
					require.NoError(t, d.Check())
					require.InEpsilon(t, want.loss, got.loss, 1e-5)
					require.Less(t, distance(want.gradient, got.gradient), 1e-4)
					require.Less(t, distance(want.logits, got.logits), 1e-5)
				}
			})
		}
	}
}
