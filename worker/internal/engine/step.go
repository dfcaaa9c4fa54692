package engine

import (
	"context"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// batch is all of a step that does not depend on the weights.
type batch struct {
	step     int
	midEpoch bool
	terms    task.Batch
	input    *program.Input
	err      error // why it could not be made
}

func (e *Engine) newBatch(step int) *batch {
	b := &batch{step: step}
	var seeds []int32
	if e.batches != nil {
		seeds, b.midEpoch = e.batches.at(max(step, 1))
	}
	v, showing := e.views[graph.Training], task.ShowInStep(e.assignment.Seed, step)
	if v.labels == nil {
		b.terms, b.err = e.objective.Batch(step, seeds)
	} else {
		b.terms, b.err = e.batchOfHidden(step, seeds, showing)
	}
	if b.err == nil {
		b.input, b.err = v.showing(showing).Input(step, b.terms.Rows)
	}
	return b
}

// Prefetch samples the batch of the given step while the coordinator still
// works on the one before. A failure is reported by that Step.
func (e *Engine) Prefetch(ctx context.Context, step int) {
	e.peers.ctx = ctx
	if e.batches != nil && e.next == nil {
		e.next = e.newBatch(step)
	}
}

func (e *Engine) takeBatch(step int) *batch {
	b := e.next
	e.next = nil
	if b != nil && (b.step == step || b.err != nil) {
		return b
	}
	if b != nil {
		b.input.Values.Release()
		b.input.Release()
	}
	return e.newBatch(step)
}

// Step returns this worker's share of the loss and of its gradient, valid until the next call.
func (e *Engine) Step(ctx context.Context, step protocol.Step) (protocol.Gradient, error) {
	if err := e.begin(ctx, step.Weights); err != nil {
		return protocol.Gradient{}, err
	}
	b := e.takeBatch(step.Number)
	if b.err != nil {
		return protocol.Gradient{}, b.err
	}
	defer b.input.Release()
	pass := b.input.Pass
	pass.Weights, pass.Gradient, pass.AllReduce = step.Weights, e.gradient, e.peers.allReduce
	pass.RemoteGradient, pass.Alone = e.remoteGradient, e.peers.alone()
	pass.Key = keyed.New(e.assignment.Seed, keyed.Dropping).With(step.Number)
	trainable := e.views[graph.Training].Layout.Trainable
	answer := protocol.Gradient{Values: e.gradient[:trainable], Statistics: e.gradient[trainable:], MidEpoch: b.midEpoch}
	err := e.tape.Run(&pass, b.input.Values, func(outputs device.Matrix) (device.Matrix, error) {
		return b.terms.Loss(outputs, &answer.Loss)
	})
	e.backend.Finish()
	for i, term := range e.remoteGradient {
		e.gradient[i] += term
	}
	return answer, err
}
