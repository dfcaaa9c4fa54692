// Package fleet keeps a run's workers: it starts, admits, watches and replaces
// them, and carries requests and replies, each once and in order.
package fleet

import (
	"context"
	"errors"

	"github.com/kerf-gnn/kerf/internal/protocol"
)

// Fleet is a run's workers. Its methods may be called from any goroutine.
type Fleet struct{}

// Start brings up the network and launches the local workers. It does not
// wait for them, so call it before loading the data.
func Start(context.Context, Options) (*Fleet, error) { return nil, errors.ErrUnsupported }

// JoinLine returns the command that adds a host's workers, or "" when none can
// join. It may hold the secret: print it, but never log or store it.
func (f *Fleet) JoinLine() string { return "" }

// Await returns the members once all that are expected have joined. Events
// reports every change after that.
func (f *Fleet) Await(context.Context) ([]Member, error) { return nil, errors.ErrUnsupported }

// Members returns the present members: local ones first, then host by host.
func (f *Fleet) Members() []Member { return nil }

// Send queues a request for each of the workers. It does not wait for them,
// and keeps none of the request's slices. Lost workers are skipped.
func (f *Fleet) Send(request protocol.Request, to ...protocol.WorkerID) {}

// Events returns the channel of replies and changes.
func (f *Fleet) Events() <-chan Event { return nil }

// Close ends the workers and removes what the run stored on the server.
func (f *Fleet) Close() error { return nil }
