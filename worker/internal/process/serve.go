package process

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// order is a request that was accepted.
type order struct {
	*protocol.Request
	ctx    context.Context // ends with the request's generation
	abort  context.CancelCauseFunc
	buffer []byte // holds the request's slices
}

// cancelled reports whether nobody waits for the answer any more.
func (o order) cancelled() bool { return errors.Is(context.Cause(o.ctx), context.Canceled) }

// job is what the worker holds for a generation. Its parts may be nil.
type job struct {
	exchange *exchange.Exchange
	engine   Engine
	endPlan  func()
	shards   *shards
	ahead    *ahead
}

func (j *job) waitSeconds() float64 { return j.engine.WaitSeconds() + j.shards.waited.Seconds() }

// compute answers a Step or an Evaluate.
func (j *job) compute(ctx context.Context, request *protocol.Request) (reply protocol.Reply, err error) {
	if request.Step != nil {
		reply.Gradient, err = j.step(ctx, *request.Step)
		return reply, err
	}
	predictions, err := j.engine.Evaluate(ctx, *request.Evaluate)
	return protocol.Reply{Predictions: &predictions}, err
}

// step returns this worker's shard of the gradient.
func (j *job) step(ctx context.Context, step protocol.Step) (*protocol.Gradient, error) {
	gradient, err := j.engine.Step(ctx, step)
	if err != nil {
		return nil, err
	}
	if j.ahead != nil {
		j.ahead.statistics = gradient.Statistics
	}
	if j.exchange.Rank() > 0 {
		gradient.Statistics = nil
	}
	gradient.Values, err = j.shards.reduceScatter(ctx, gradient.Values)
	return &gradient, err
}

// serve answers requests in turn, while receive reads ahead so that a new
// generation can cancel the present one.
func (w *worker) serve(ctx context.Context, duplex wire.Duplex) error {
	orders, spare := make(chan order, 16), make(chan []byte, 2)
	go w.receive(ctx, duplex, orders, spare)
	var held job
	var collector collector
	for next := range orders {
		if next.Prepare != nil || next.Release != nil {
			w.drop(&held, (*exchange.Exchange).Discard)
			collector.reset()
		}
		if next.Release != nil || next.cancelled() {
			continue
		}
		reply, err := w.answer(next, &held)
		if err != nil && next.cancelled() {
			continue
		} else if err != nil {
			w.log.Error("request failed", zap.Any("ticket", next.Ticket), zap.Error(err))
			reply = protocol.Reply{Failure: protocol.NewFailure(err)}
			next.abort(nil)
			w.drop(&held, (*exchange.Exchange).Close)
		}
		w.send(duplex, next.Request, reply)
		if next.Prepare == nil && err == nil {
			w.goOn(&held, next, reply)
		}
		if next.Prepare != nil {
			collector.reset() // the parts as they were read are garbage now
		} else { // an engine keeps its assignment
			select {
			case spare <- next.buffer:
			default:
			}
		}
		collector.pace()
	}
	return context.Cause(ctx)
}

// goOn uses the time in which a reply travels.
func (w *worker) goOn(held *job, answered order, reply protocol.Reply) {
	if answered.Step == nil && held.ahead == nil {
		return
	}
	defer w.meter(held, answered.Step != nil)()
	if answered.Step != nil {
		held.engine.Prefetch(answered.ctx, answered.Step.Number+1)
	}
	if held.ahead != nil {
		held.runAhead(answered.ctx, answered.Request, reply)
	}
}

func (w *worker) receive(ctx context.Context, duplex wire.Duplex, orders chan<- order, spare <-chan []byte) {
	defer close(orders)
	var last order
	for {
		var buffer []byte
		select {
		case buffer = <-spare:
		default:
		}
		buffer, err := duplex.Receive(ctx, buffer[:0])
		if err != nil {
			return
		}
		request, err := protocol.Decode[protocol.Request](buffer)
		if err != nil {
			w.log.Warn("ignored a request", zap.Error(err))
			continue
		}
		if !follows(request, last.Request) {
			continue
		}
		next := order{Request: request, ctx: last.ctx, abort: last.abort, buffer: buffer}
		if request.Prepare != nil || request.Release != nil {
			if last.abort != nil {
				last.abort(nil)
			}
			next.ctx, next.abort = context.WithCancelCause(ctx)
		}
		last = next
		orders <- next
	}
}

// follows reports whether request is news after last, which may be nil.
func follows(request, last *protocol.Request) bool {
	sameJob := last != nil && request.Job == last.Job
	switch {
	case request.Prepare != nil:
		return !sameJob || request.Generation > last.Generation
	case request.Release != nil:
		return sameJob && request.Generation >= last.Generation
	}
	return sameJob && last.Release == nil && request.Generation == last.Generation && request.Sequence > last.Sequence
}

func (w *worker) answer(next order, held *job) (reply protocol.Reply, err error) {
	if err := context.Cause(next.ctx); err != nil {
		return reply, err
	}
	if next.Prepare != nil {
		began := time.Now()
		if err := w.prepare(next, held); err != nil {
			return reply, err
		}
		w.log.Info("prepared", zap.Any("ticket", next.Ticket), zap.Int("rank", next.Prepare.Rank),
			zap.Int("parts", len(next.Prepare.Parts)), zap.Duration("took", time.Since(began)))
		w.account(func(usage *protocol.Usage) { usage.SentBytes += held.exchange.SentBytes() })
		return protocol.Reply{Ready: &protocol.Ready{}}, nil
	}
	if held.ahead != nil && held.ahead.err != nil {
		return reply, held.ahead.err
	}
	if posted := next.Posted; posted.Count > 0 {
		if *next.Weights(), err = w.memory.Board(posted.Board, posted.Count); err != nil {
			return reply, err
		}
	}
	defer w.meter(held, next.Step != nil)()
	if weights := next.Weights(); next.Sharded > 0 {
		if *weights, err = held.shards.allGather(next.ctx, *weights, next.Sharded); err != nil {
			return reply, err
		}
	}
	if reply, hit := w.recall(held, next.Request); hit {
		return reply, nil
	}
	return held.compute(next.ctx, next.Request)
}

// meter adds to the worker's usage the time and traffic until stop is called.
func (w *worker) meter(held *job, ofStep bool) (stop func()) {
	before := scratch.TrafficSoFar()
	began, waited, sent := time.Now(), held.waitSeconds(), held.exchange.SentBytes()
	return func() {
		w.account(func(usage *protocol.Usage) {
			waited = held.waitSeconds() - waited
			if after := scratch.TrafficSoFar(); ofStep {
				usage.ScratchRead += after.Read - before.Read
				usage.ScratchWritten += after.Written - before.Written
			}
			usage.WaitSeconds += waited
			usage.ComputeSeconds += time.Since(began).Seconds() - waited
			usage.SentBytes += held.exchange.SentBytes() - sent
		})
	}
}

func (w *worker) prepare(next order, held *job) (err error) {
	prepare := next.Prepare
	if prepare.Rank < 0 || prepare.Rank >= len(prepare.Peers) || prepare.Peers[prepare.Rank] != w.settings.ID {
		return fmt.Errorf("worker %s is not rank %d of %v", w.settings.ID, prepare.Rank, prepare.Peers)
	}
	if held.exchange, err = w.openExchange(next); err != nil {
		return err
	}
	held.shards = newShards(held.exchange, prepare.Peers)
	if prepare.Optimiser != nil {
		held.ahead = &ahead{Optimiser: *prepare.Optimiser}
	}
	held.endPlan = scratch.Follow(prepare.Assignment.Memory.Plan, w.lackRoom)
	site := Site{Slot: w.settings.Slot, Threads: w.settings.Threads, Exchange: held.exchange, Parts: prepare.Parts}
	if w.settings.CacheDir != "" {
		for i := range site.Parts {
			if site.Parts[i].Path, err = w.fetch(next.ctx, site.Parts[i]); err != nil {
				return err
			}
		}
	}
	engine, err := w.build(next.ctx, site, prepare.Assignment)
	if err == nil {
		held.engine = engine
	}
	return err
}

// lackRoom ends a worker that cannot make a scratch file. If it is the coordinator's, the run stops at a checkpoint.
func (w *worker) lackRoom(err error) {
	w.log.Error("ended", zap.Error(err))
	launch.Exit(fmt.Errorf("the disk is full or cannot be used: %w", err))
}

func (w *worker) drop(held *job, closeExchange func(*exchange.Exchange) error) {
	if held.engine != nil {
		held.engine.Close()
	}
	if held.endPlan != nil {
		held.endPlan()
	}
	if held.exchange != nil {
		if err := closeExchange(held.exchange); err != nil {
			w.log.Warn("the exchange's memory was not freed", zap.Error(err))
		}
	}
	*held = job{}
}

func (w *worker) send(duplex wire.Duplex, request *protocol.Request, reply protocol.Reply) {
	reply.Ticket = request.Ticket
	reply.Usage = w.account(func(usage *protocol.Usage) {
		// Between these two, the heartbeats' figures are fresh enough.
		if request.Prepare != nil || request.Evaluate != nil && request.Evaluate.All {
			w.measureMemory(usage)
		}
	})
	pieces := protocol.Encode(&reply)
	duplex.Send(pieces...)
	w.account(func(usage *protocol.Usage) {
		for _, piece := range pieces {
			usage.SentBytes += int64(len(piece))
		}
	})
	runtime.Gosched() // with one core, the reply leaves before any tidying up
}
