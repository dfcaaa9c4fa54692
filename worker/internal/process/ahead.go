package process

import (
	"bytes"
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/host/pages"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// ahead is a worker's own copy of its job's optimiser. With it the worker foresees the next request, and works
// on that while its last reply travels. It gives the result only to a request that is the foreseen one bit for bit,
// so the coordinator's state stays the only one that counts. Peers foresee the same and are asked the same, so all
// of them hit or miss together.
type ahead struct {
	protocol.Optimiser
	weights []float32
	// statistics are those of the last step, which only rank 0 sends.
	statistics []float32
	gathering  []*hop

	foreseen protocol.Request // empty until there is one
	reply    protocol.Reply
	err      error // it answers the next request, whatever that is
}

// recall returns the answer that was worked out for a request, if there is one. A miss, as at the end of training, is the last.
func (w *worker) recall(held *job, request *protocol.Request) (_ protocol.Reply, hit bool) {
	a, trains := held.ahead, request.Step != nil || request.Evaluate.Want == protocol.Scores
	switch {
	case a == nil:
	case a.foresaw(request):
		return a.reply, true
	case !trains:
		held.ahead = nil
	case a.weights == nil:
		a.weights = slices.Clone(*request.Weights())
	default:
		w.log.Warn("the coordinator's weights are not the foreseen ones, so steps will wait for them", zap.Any("ticket", request.Ticket))
		held.ahead = nil
	}
	return protocol.Reply{}, false
}

func (a *ahead) foresaw(request *protocol.Request) bool {
	step, evaluate := request.Step, request.Evaluate
	sameStep := step != nil && a.foreseen.Step != nil && step.Number == a.foreseen.Step.Number
	sameScores := evaluate != nil && a.foreseen.Evaluate != nil && evaluate.Want == protocol.Scores && !evaluate.All
	return (sameStep || sameScores) && bytes.Equal(pages.Bytes(*request.Weights()), pages.Bytes(a.weights))
}

// runAhead does what the coordinator will do with a reply, and then what it will ask for. It is collective.
func (j *job) runAhead(ctx context.Context, request *protocol.Request, reply protocol.Reply) {
	a := j.ahead
	if request.Step != nil {
		if a.err = a.update(ctx, j.shards, reply.Gradient.Values); a.err != nil {
			return
		}
	}
	if request.Step != nil && request.Step.Validated && !reply.Gradient.MidEpoch {
		a.foreseen = protocol.Request{Evaluate: &protocol.Evaluate{Weights: a.weights, Want: protocol.Scores}}
	} else {
		a.foreseen = protocol.Request{Step: &protocol.Step{Number: a.Adam.Steps + 1, Weights: a.weights}}
	}
	a.reply, a.err = j.compute(ctx, &a.foreseen)
}

// update moves the weights, given this worker's shard of the gradient.
func (a *ahead) update(ctx context.Context, peers *shards, shard []float32) error {
	if a.gathering == nil {
		a.gathering = peers.plan(len(a.weights)-len(a.statistics), false)
	}
	gradient, err := peers.move(ctx, a.gathering, shard)
	if err == nil {
		a.Adam.Step(a.weights, gradient, a.statistics, a.LearningRate, a.WeightDecay)
	}
	return err
}
