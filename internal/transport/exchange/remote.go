package exchange

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// Workers on different hosts can also pass each other messages of any length, which take no inbox. Rounds that leave out
// the remote peers may run while those travel.

// IsRemote reports whether a peer is reached over the network.
func (e *Exchange) IsRemote(peer int) bool { return e.duplexes[peer] != nil }

// Send copies a message of whole floats, and queues it for a remote peer.
func (e *Exchange) Send(peer int, pieces ...[]byte) {
	e.duplexes[peer].Send(pieces...)
	for _, piece := range pieces {
		e.sent += int64(len(piece))
	}
}

// Arrival is messages on their way in.
type Arrival struct {
	exchange  *Exchange
	messages  [][]float32
	receivers *errgroup.Group
	pending   atomic.Int32
}

// Receive starts on the next message of each remote peer that has a room, by rank. A message that outgrows the capacity
// of its room gets new memory. Arrivals take a peer's messages in the order of these calls, and all must have been
// awaited before a round includes that peer.
func (e *Exchange) Receive(rooms [][]float32) *Arrival {
	receivers, ctx := errgroup.WithContext(e.closing)
	a := &Arrival{exchange: e, messages: make([][]float32, len(rooms)), receivers: receivers}
	for peer, room := range rooms {
		if room == nil {
			continue
		}
		duplex, before, done := e.duplexes[peer], e.receiving[peer], make(chan struct{})
		e.receiving[peer] = done
		a.pending.Add(1)
		receivers.Go(func() error {
			defer a.pending.Add(-1)
			defer close(done)
			if before != nil {
				<-before
			}
			got, err := duplex.Receive(ctx, pages.Bytes(room[:cap(room)])[:0])
			switch {
			case err != nil:
				return err
			case len(got)%4 != 0:
				return fmt.Errorf("rank %d sent %d bytes, which are no whole floats", peer, len(got))
			case len(got) > 4*cap(room):
				room = make([]float32, len(got)/4)
				copy(pages.Bytes(room), got)
			}
			a.messages[peer] = room[:len(got)/4]
			return nil
		})
	}
	return a
}

// Done reports whether Wait would return at once. Any goroutine may ask.
func (a *Arrival) Done() bool { return a.pending.Load() == 0 }

// Wait returns the messages, by rank.
func (a *Arrival) Wait(ctx context.Context) ([][]float32, error) {
	return a.messages, a.exchange.await(ctx, a.receivers)
}
