package process

import (
	"cmp"
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
)

// GPU is a back end that can fail, and has memory of its own.
type GPU interface {
	device.Backend
	// Check returns the first failure since the last Check.
	Check() error
	// Held returns its bytes, now and at most. Any goroutine may ask.
	Held() (now, peak int64)
}

// ServeOnGPU is Serve for a worker on the card that its launcher names.
func ServeOnGPU(open func(index int) (GPU, error)) {
	serveIfLaunched(nil, func(w *worker) error {
		card := w.settings.GPU
		if card == nil {
			return errors.New("a worker for GPUs was started without one")
		}
		backend, err := open(card.Index)
		if err != nil {
			return err
		}
		w.log.Info("opened", zap.Stringer("gpu", card), zap.Int64("device_mib", card.Bytes>>20))
		w.gpu, w.build = backend, func(ctx context.Context, site Site, assignment protocol.Assignment) (Engine, error) {
			engine, err := site.train(ctx, backend, assignment)
			failure := check(backend)
			if failure != nil && err == nil {
				engine.Close()
			}
			return checked{engine, backend, w.log}, cmp.Or(failure, err)
		}
		return nil
	})
}

func check(backend GPU) error {
	if err := backend.Check(); err != nil {
		return protocol.DeviceError{Cause: err}
	}
	return nil
}

// checked lets no answer through that a failed device gave.
type checked struct {
	Engine
	backend GPU
	log     *zap.Logger
}

func (c checked) Step(ctx context.Context, step protocol.Step) (protocol.Gradient, error) {
	gradient, err := c.Engine.Step(ctx, step)
	return gradient, cmp.Or(check(c.backend), err)
}

func (c checked) Evaluate(ctx context.Context, request protocol.Evaluate) (protocol.Predictions, error) {
	predictions, err := c.Engine.Evaluate(ctx, request)
	return predictions, cmp.Or(check(c.backend), err)
}

func (c checked) Close() {
	_, peak := c.backend.Held()
	c.log.Info("released", zap.Int64("peak_device_mib", peak>>20))
	c.Engine.Close()
}
