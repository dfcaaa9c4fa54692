package process

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

const toyTrainable, toyBatches = 5, 2

// toyEngine's answers depend on all that it is asked.
type toyEngine struct {
	Engine
	rank int
}

func (e *toyEngine) Step(_ context.Context, step protocol.Step) (protocol.Gradient, error) {
	g := protocol.Gradient{Statistics: []float32{float32(step.Number)}, MidEpoch: step.Number%toyBatches != 0}
	for i, weight := range step.Weights[:toyTrainable] {
		g.Values = append(g.Values, weight*float32(step.Number+e.rank)-float32(i)+step.Weights[toyTrainable])
	}
	return g, nil
}

func (e *toyEngine) Evaluate(_ context.Context, request protocol.Evaluate) (protocol.Predictions, error) {
	return protocol.Predictions{Values: slices.Clone(request.Weights)}, nil
}

// trainToy plays a coordinator for three epochs, of which the second is validated, and nudges its weights after one step.
// It returns the weights, and how many requests the workers had not answered in advance.
func trainToy(t *testing.T, ranks int, runsAhead bool, nudgeAfter int) (weights []float32, awaited int) {
	group, err := exchange.Group(ranks)
	require.NoError(t, err)
	w, state := &worker{log: zap.NewNop()}, protocol.Optimiser{LearningRate: 0.1, WeightDecay: 0.01}
	ids := slices.Repeat([]protocol.WorkerID{"host-worker"}, ranks)
	var jobs []*job
	for rank, peers := range group {
		defer peers.Close()
		jobs = append(jobs, &job{exchange: peers, engine: &toyEngine{rank: rank}, shards: newShards(peers, ids)})
		if runsAhead {
			jobs[rank].ahead = &ahead{Optimiser: state}
		}
	}
	// ask returns the replies' values, one rank's after the other.
	ask := func(request protocol.Request) []float32 {
		var workers errgroup.Group
		values := make([][]float32, ranks)
		for rank, held := range jobs {
			workers.Go(func() (err error) {
				reply, hit := w.recall(held, &request)
				if !hit {
					reply, err = held.compute(t.Context(), &request)
				}
				if !hit && rank == 0 {
					awaited++
				}
				if request.Step != nil {
					values[rank] = slices.Clone(reply.Gradient.Values)
				} else {
					values[rank] = reply.Predictions.Values
				}
				if held.ahead != nil {
					held.runAhead(t.Context(), &request, reply)
				}
				return err
			})
		}
		require.NoError(t, workers.Wait())
		return slices.Concat(values...)
	}
	weights = []float32{1, 2, 3, 4, 5, 0}
	for number := 1; number <= 3*toyBatches; number++ {
		validated := (number-1)/toyBatches == 1
		gradient := ask(protocol.Request{Step: &protocol.Step{Number: number, Weights: weights, Validated: validated}})
		state.Adam.Step(weights, gradient, []float32{float32(number)}, state.LearningRate, state.WeightDecay)
		if number == nudgeAfter {
			weights[0] += 1e-6
		}
		if validated && number%toyBatches == 0 {
			require.Equal(t, slices.Repeat(weights, ranks), ask(protocol.Request{Evaluate: &protocol.Evaluate{Weights: weights}}))
		}
	}
	best := make([]float32, len(weights))
	require.Equal(t, slices.Repeat(best, ranks), ask(protocol.Request{Evaluate: &protocol.Evaluate{Weights: best, Want: protocol.Outputs}}))
	return weights, awaited
}

func TestRunningAheadChangesNoBitAndAwaitsOnlyTheFirstAndLastRequest(t *testing.T) {
	for _, ranks := range []int{1, 3} {
		want, awaited := trainToy(t, ranks, false, 0)
		require.Equal(t, 8, awaited)
		got, awaited := trainToy(t, ranks, true, 0)
		require.Equal(t, want, got)
		require.Equal(t, 2, awaited)
	}
}

func TestWeightsThatWereNotForeseenAreComputedAnew(t *testing.T) {
	want, _ := trainToy(t, 2, false, 3)
	got, awaited := trainToy(t, 2, true, 3)
	require.Equal(t, want, got)
	require.Equal(t, 6, awaited)
}
