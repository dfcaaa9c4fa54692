package job

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

func statesOf(t require.TestingT, jobs []*Job) (copies []*State) {
	var states []*State
	for _, job := range jobs {
		states = append(states, job.State)
	}
	var stored bytes.Buffer
	require.NoError(t, gob.NewEncoder(&stored).Encode(states))
	require.NoError(t, gob.NewDecoder(&stored).Decode(&copies))
	return copies
}

func TestFaultsAndRestartsChangeNoBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spread, parts := rapid.Bool().Draw(t, "spread"), rapid.IntRange(1, 5).Draw(t, "parts")
		names := []string{"a", "b", "c"}[:rapid.IntRange(1, 3).Draw(t, "workers")]
		const epochs = 6
		clean := newHarness(t, parts, names...)
		want := clean.startToys(spread, parts, epochs)
		clean.finish()

		h := newHarness(t, parts, names...)
		jobs := h.startToys(spread, parts, epochs)
		for turn, event := range rapid.SliceOfN(rapid.IntRange(0, 999), 0, 150).Draw(t, "events") {
			h.carryOut()
			switch kind, pick := event%10, event/10; {
			case kind == 0 && len(h.delivered) > 0:
				h.hand(h.delivered[pick%len(h.delivered)])
			case kind == 1:
				victim := h.workers[pick%len(names)]
				h.Lose(victim.ID, true)
				h.carryOut()
				h.Join(worker(fmt.Sprint(victim.Name, turn)))
			case kind == 2 && pick < 30:
				ended := h.epochs
				h = newHarness(t, parts, names...)
				h.epochs, jobs = ended, h.startToys(spread, parts, epochs, statesOf(t, jobs)...)
			case len(h.pending) > 0:
				h.deliver(pick % len(h.pending))
			}
		}
		h.finish()
		require.Equal(t, statesOf(t, want), statesOf(t, jobs))
		require.ElementsMatch(t, clean.epochs, h.epochs, "each epoch is reported once")
	})
}

// listedEvaluator gives the metrics in turn, and remembers the first weight of each model it saw.
type listedEvaluator struct {
	toyEvaluator
	metrics []task.Metrics
	seen    []float32
}

func (j *listedEvaluator) Score(validation []task.Partial) task.Metrics {
	j.seen = append(j.seen, validation[0].Values[0])
	return j.metrics[len(j.seen)-1]
}

func train(t *testing.T, plan Plan) (*State, *harness) {
	h, job := newHarness(t, 1, "a"), New(plan, toyState())
	h.Spread(job)
	h.finish()
	return job.State, h
}

func TestTheBestEpochIsKeptAndPredicts(t *testing.T) {
	for name, c := range map[string]struct {
		metrics                       []task.Metrics
		patience, burnIn, best, ended int
	}{
		"highest score":     {metrics: []task.Metrics{{Metric: 0.5}, {Metric: 0.8}, {Metric: 0.6}}, best: 2, ended: 3},
		"ties go by loss":   {metrics: []task.Metrics{{Metric: 0.8, Loss: 2}, {Metric: 0.8, Loss: 1}, {Metric: 0.8, Loss: 1}}, best: 2, ended: 3},
		"a lucky start":     {metrics: []task.Metrics{{Metric: 0.9}, {}, {Metric: 0.6}, {Metric: 0.5}}, patience: 1, burnIn: 3, best: 3, ended: 4},
		"patience runs out": {metrics: []task.Metrics{{Metric: 0.5}, {}, {Metric: 0.6}, {}, {}, {Metric: 0.9}}, patience: 2, best: 3, ended: 5},
	} {
		t.Run(name, func(t *testing.T) {
			evaluator, plan := &listedEvaluator{metrics: c.metrics}, toyPlan(0, len(c.metrics), 3)
			plan.Evaluator, plan.Patience, plan.BurnIn = evaluator, c.patience, c.burnIn
			state, h := train(t, plan)
			require.Equal(t, c.best, state.BestEpoch)
			require.Equal(t, c.ended, state.Epochs)
			require.Equal(t, evaluator.seen[c.best-1], state.Best[0])
			require.Equal(t, evaluator.seen[c.best-1], h.outcomes[0].All[0].Values[0])
		})
	}
}

func TestOnlyTheBestEpochSendsItsOutputs(t *testing.T) {
	plan := toyPlan(0, 3, 3)
	plan.Evaluator = &listedEvaluator{metrics: []task.Metrics{{}, {Metric: 1}, {}}}
	state, h := train(t, plan)
	require.Equal(t, 3, strings.Count(h.transcript.String(), "validate"))
	require.Equal(t, 1, strings.Count(h.transcript.String(), "calibrate"))
	require.Equal(t, state.Best[:1], h.outcomes[0].Validation[0].Values)
	require.Equal(t, 2.0, h.outcomes[0].Calibration.Temperature)
}

func TestTheLastEpochIsAlwaysEvaluated(t *testing.T) {
	plan := toyPlan(0, 7, 3)
	plan.EvalEvery = 3
	_, h := train(t, plan)
	var evaluated []int
	for _, epoch := range h.epochs {
		if epoch.Metrics != nil {
			evaluated = append(evaluated, epoch.Number)
		}
	}
	require.Equal(t, []int{3, 6, 7}, evaluated)
}

func TestWithoutValidationTheLastEpochIsKept(t *testing.T) {
	plan := toyPlan(0, 4, 3)
	plan.Validates, plan.Calibrates, plan.Patience = false, false, 1
	state, h := train(t, plan)
	require.Equal(t, 4, state.BestEpoch)
	require.InDelta(t, 1-math.Pow(0.9, 4), state.Best[2], 1e-6, "the running statistic")
	require.Equal(t, 1.0, h.outcomes[0].Calibration.Temperature)
}

func TestBadRepliesEndTheRunAndLeaveTheStateAlone(t *testing.T) {
	for want, spoil := range map[string]func(*protocol.Reply){
		"the loss of epoch 1 is NaN": func(r *protocol.Reply) { r.Gradient.Loss = math.NaN() },
		"wrong shape":                func(r *protocol.Reply) { r.Gradient.Values = nil },
		"a: part 3 is damaged":       func(r *protocol.Reply) { r.Failure = protocol.NewFailure(fault.Inputf("part 3 is damaged")) },
	} {
		h := newHarness(t, 1, "a")
		jobs := h.startToys(true, 1, 2)
		h.carryOut()
		h.deliver(0)
		spoil(h.pending[0].reply)
		require.ErrorContains(t, h.Receive(worker("a"), h.pending[0].reply), want)
		require.Equal(t, toyState(), jobs[0].State)
	}
}

func TestAnEpochIsTheMeanOfItsBatches(t *testing.T) {
	h := newHarness(t, 1, "a")
	h.Spread(New(toyPlan(0, 2, 0), toyState()))
	step := 0
	for h.carryOut(); !h.Done(); h.deliver(0) {
		if gradient := h.pending[0].reply.Gradient; gradient != nil {
			step++
			gradient.Loss, gradient.MidEpoch = float64(step), step%3 != 0
		}
	}
	require.Len(t, h.epochs, 2)
	require.Equal(t, []float64{2, 5}, []float64{h.epochs[0].Loss, h.epochs[1].Loss})
	require.Contains(t, h.transcript.String(), "step 6")
}

func TestOnlyTheGPUsOfOneHostGetACopyOfTheOptimiser(t *testing.T) {
	gpu := func(id protocol.WorkerID) Worker { return Worker{Name: string(id), ID: id, Capacity: 1, OnGPU: true} }
	for second, wanted := range map[Worker]bool{gpu("a-2"): true, gpu("b-2"): false, {Name: "a-2", ID: "a-2", Capacity: 1}: false} {
		state := toyState()
		state.Adam = Adam{Steps: 3, Mean: []float32{1, 2}, Square: []float32{3, 4}}
		s := NewSchedule([]Worker{gpu("a-1"), second}, func([]int, []string) []int32 { return []int32{0, 1} }, func() float64 { return 0 })
		s.Spread(New(toyPlan(0, 2, 0, 1), state))
		var want *protocol.Optimiser
		if wanted {
			want = &protocol.Optimiser{Adam: state.Adam, LearningRate: 0.3, WeightDecay: 0.01}
		}
		orders := s.Output().Orders
		require.Len(t, orders, 2)
		for _, order := range orders {
			require.Equal(t, want, order.Request.Prepare.Optimiser)
		}
	}
}
