package worker

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/internal/backend"
	"github.com/kerf-gnn/kerf/internal/cpu"
	"github.com/kerf-gnn/kerf/internal/engine"
	"github.com/kerf-gnn/kerf/internal/protocol"
	"github.com/kerf-gnn/kerf/partition"
)

// ServeIfLaunched returns at once in an ordinary process. In one that was
// started as a worker it serves the run on the CPU and exits. A program that
// starts workers calls it first, in main or TestMain.
func ServeIfLaunched() {
	ServeIfLaunchedWith(Training(func(site Site) (backend.Backend, error) { return cpu.New(site.Threads), nil }))
}

// Training returns the builder of the engine that trains models, on a back end
// that is opened for each generation.
func Training(open func(Site) (backend.Backend, error)) Builder {
	return func(ctx context.Context, site Site, assignment protocol.Assignment) (Engine, error) {
		device, err := open(site)
		if err != nil {
			return nil, err
		}
		return engine.Prepare(ctx, engine.Host{Backend: device, Exchange: site.Exchange, Parts: site.readParts}, assignment)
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
