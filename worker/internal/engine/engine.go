// Package engine is the arithmetic of one worker: it joins its parts into a
// local graph and answers steps and evaluations, exchanging halo rows with the
// other workers of its job.
package engine

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/task"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	_ "github.com/kerf-gnn/kerf/models" // registers the architectures
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/worker/internal/autodiff"
)

// Host is what a worker lends to an engine.
type Host struct {
	Backend  device.Backend
	Exchange *exchange.Exchange
	Parts    []partition.Source
	// ThroughHost keeps halos from going straight from one GPU to another.
	ThroughHost bool
}

// Engine trains one model. Its methods are collective: every worker of the job
// makes the same calls. After an error it is good only for Close.
type Engine struct {
	backend    device.Backend
	peers      *peers
	parts      []partition.Source
	assignment protocol.Assignment

	// views holds what each stage of the run sees, once it has been needed.
	// sameAs names the earliest stage that sees as much.
	views  [graph.Predicting + 1]view
	sameAs [graph.Predicting + 1]graph.Stage

	tape           *autodiff.Tape
	objective      task.Objective
	batches        *batches // nil without sampling
	next           *batch   // made ahead of its step
	gradient       []float32
	remoteGradient []float32 // see program.Pass; nil on one host
}

// Prepare loads the parts and builds all that steps need.
func Prepare(ctx context.Context, host Host, assignment protocol.Assignment) (*Engine, error) {
	if err := check(&assignment); err != nil {
		return nil, err
	}
	e := &Engine{backend: host.Backend, peers: &peers{exchange: host.Exchange, ctx: ctx}, parts: host.Parts, assignment: assignment}
	err := e.peers.tryOutboxes(e.backend, !host.ThroughHost)
	if err == nil {
		err = e.prepare()
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	e.backend.Trim()
	return e, nil
}

func check(a *protocol.Assignment) error {
	if a.Fanout != nil && (a.BatchSize < 1 || len(a.Fanout) == 0 || slices.Min(a.Fanout) < graph.EveryNeighbour) {
		return fmt.Errorf("cannot sample batches of %d with fan-out %v", a.BatchSize, a.Fanout)
	}
	if d := a.Distillation; d != nil {
		if err := d.Teacher.Validate(); err != nil {
			return err
		}
		if size := d.Teacher.Layout().Size; len(d.Weights) != size {
			return fmt.Errorf("got %d weights for a teacher that has %d", len(d.Weights), size)
		}
	}
	return a.Model.Validate()
}

func (e *Engine) prepare() error {
	// Routes keep their edges and messages in memory, for which a tight budget has no room.
	e.peers.divides = e.peers.exchange.Remote() && !e.assignment.Memory.Tight
	e.peers.turns = e.assignment.Memory.Turns
	s, err := e.join(graph.Training)
	if err != nil {
		return err
	}
	defer s.releaseFeatures()
	if err := e.findStages(s); err != nil {
		return err
	}
	e.objective, err = e.newObjective(s)
	if err == nil && e.assignment.Fanout != nil {
		e.batches, err = e.newBatches(s, e.objective.Seeds())
	}
	if err != nil {
		return err
	}
	if e.objective.ReadsOnlySeeds() {
		s.lossRows = e.objective.Seeds
	}
	v, err := e.newView(s, e.assignment.Model, e.assignment.Dropout)
	if err != nil {
		return err
	}
	e.views[graph.Training] = v
	e.gradient = make([]float32, v.Layout.Size)
	if e.peers.divides {
		e.remoteGradient = make([]float32, v.Layout.Trainable)
	}
	e.tape, err = autodiff.New(v.Program)
	return err
}

// findStages works out which stages add nodes to the graph, on any worker.
func (e *Engine) findStages(s *shard) error {
	added := make([]float64, len(e.sameAs))
	for stage, count := range s.byStage {
		added[stage] = float64(count)
	}
	err := e.peers.allReduce(added)
	for stage := graph.Validating; stage <= graph.Predicting; stage++ {
		e.sameAs[stage] = stage
		if added[stage] == 0 {
			e.sameAs[stage] = e.sameAs[stage-1]
		}
	}
	return err
}

func (e *Engine) viewAt(stage graph.Stage) (view, error) {
	stage = e.sameAs[stage]
	if e.views[stage].View != nil {
		return e.views[stage], nil
	}
	// A job predicts only when its last validation is over, so three graphs need never be held at once.
	if v := e.views[graph.Validating]; v.View != nil {
		v.Release()
		e.views[graph.Validating] = view{}
		e.backend.Trim()
		debug.FreeOSMemory()
	}
	s, err := e.join(stage)
	if err != nil {
		return view{}, err
	}
	defer s.releaseFeatures()
	e.views[stage], err = e.newView(s, e.assignment.Model, program.Rates{})
	return e.views[stage], err
}

// begin starts the answer to a request.
func (e *Engine) begin(ctx context.Context, weights []float32) error {
	e.peers.ctx = ctx
	if len(weights) != len(e.gradient) {
		return fmt.Errorf("got %d weights for a model that has %d", len(weights), len(e.gradient))
	}
	return nil
}

// WaitSeconds is the time spent waiting for other workers so far.
func (e *Engine) WaitSeconds() float64 { return e.peers.waited.Seconds() }

// Close frees all that the engine holds on the back end.
func (e *Engine) Close() {
	if e.tape != nil {
		_ = e.tape.Close() // fails only for Gorgonia's own devices
	}
	e.backend.Reset()
}
