package process

import (
	"context"
	"os"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/host/launch"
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
	// Prefetch may make a step's batch while the coordinator works on the one
	// before. It is collective, so an engine that wraps another must pass it on.
	Prefetch(ctx context.Context, step int)
	// WaitSeconds is the time that it has spent blocked in the exchange.
	WaitSeconds() float64
	Close()
}

// Site is where an engine is built.
type Site struct {
	Slot     int // among the workers of this host
	Threads  int
	Exchange *exchange.Exchange
	Parts    []protocol.PartFile // with paths on this host
}

// Builder makes an engine, together with the job's other workers.
type Builder func(context.Context, Site, protocol.Assignment) (Engine, error)

// TrainOnCPU builds the engine that trains models.
func TrainOnCPU(ctx context.Context, site Site, assignment protocol.Assignment) (Engine, error) {
	return site.train(ctx, cpu.New(site.Threads), assignment)
}

func (s Site) train(ctx context.Context, backend device.Backend, assignment protocol.Assignment) (Engine, error) {
	host := engine.Host{Backend: backend, Exchange: s.Exchange, ThroughHost: os.Getenv(launch.ExchangeVariable) == "host"}
	for _, file := range s.Parts {
		host.Parts = append(host.Parts, partition.Path(file.Path))
	}
	return engine.Prepare(ctx, host, assignment)
}
