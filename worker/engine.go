package worker

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/partition"
	"github.com/kerf-gnn/kerf/worker/internal/engine"
)

// Engine computes one generation of a job. Its results are valid until the next
// call. It never writes to the weights, which other workers may be reading.
type Engine interface {
	Step(context.Context, protocol.Step) (protocol.Gradient, error)
	Evaluate(context.Context, protocol.Evaluate) (protocol.Predictions, error)
	// Anticipate may make a step's batch while the coordinator works on the one
	// before. It is collective, so an engine that wraps another must pass it on.
	Anticipate(ctx context.Context, step int)
	// WaitSeconds is the time that it has spent blocked in the exchange.
	WaitSeconds() float64
	Close()
}

// Site is where an engine is built.
type Site struct {
	Slot     int // among the workers of this host
	Threads  int
	Exchange exchange.Exchange
	Parts    []protocol.PartFile // with paths on this host
}

// Builder makes an engine, together with the job's other workers.
type Builder func(context.Context, Site, protocol.Assignment) (Engine, error)

// ServeIfLaunched returns at once in an ordinary process. In one that was
// started as a worker it serves the run on the CPU and exits. A program that
// starts workers calls it first, in main or TestMain.
func ServeIfLaunched() {
	ServeIfLaunchedWith(Training(func(site Site) (device.Backend, error) { return cpu.New(site.Threads), nil }))
}

// Training returns the builder of the engine that trains models, on a back end
// that is opened for each generation.
func Training(open func(Site) (device.Backend, error)) Builder {
	return func(ctx context.Context, site Site, assignment protocol.Assignment) (Engine, error) {
		backend, err := open(site)
		if err != nil {
			return nil, err
		}
		return engine.Prepare(ctx, engine.Host{Backend: backend, Exchange: site.Exchange, Parts: site.readParts}, assignment)
	}
}

func (s Site) readParts() ([]*partition.Part, error) {
	parts := make([]*partition.Part, len(s.Parts))
	var readers errgroup.Group
	readers.SetLimit(s.Threads)
	for i, file := range s.Parts {
		readers.Go(func() (err error) {
			parts[i], err = partition.ReadPart(file.Path)
			return err
		})
	}
	return parts, readers.Wait()
}
