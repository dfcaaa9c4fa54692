package worker

import (
	"context"
	"errors"

	"github.com/kerf-gnn/kerf/internal/protocol"
)

// ServeIfLaunched returns at once in an ordinary process. In one that was
// started as a worker it serves the run and exits. A program that starts
// workers calls it first, in main or TestMain.
func ServeIfLaunched() {
	ServeIfLaunchedWith(func(context.Context, Site, protocol.Assignment) (Engine, error) {
		return nil, errors.ErrUnsupported
	})
}
