// Package exchange is an all-to-all of float rows between the workers of one job, like MPI_Ialltoallv.
package exchange

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// Counts says how many rows each worker sends to each in a round:
// Counts[from][to], by rank. A worker may send rows to itself.
type Counts [][]int

// Duplex carries messages to and from a peer on another host, each once and in order.
type Duplex interface {
	// Send copies a message and returns without waiting for the peer.
	Send(pieces ...[]byte)
	// Receive appends the next message to buffer.
	Receive(ctx context.Context, buffer []byte) ([]byte, error)
	Close()
}

// Layout tells a worker how to reach the others of its job.
type Layout struct {
	Rank int
	// Duplexes has an entry per rank. It is nil for this worker, and for the
	// peers that share its Memory.
	Duplexes []Duplex
	// Memory may be nil when every peer has a duplex.
	Memory *Memory
	// FirstInbox numbers the inbox of rank 0; the other ranks follow. A number
	// is never used twice, so a worker left over from an earlier generation
	// writes where nobody reads.
	FirstInbox int
	// OwnCores says that no peer runs on this worker's cores.
	OwnCores bool
}

// Exchange runs all-to-all rounds, of which all-gather, all-reduce and reduce-scatter are made. Every worker calls
// Start, Wait and Release once per round, with the same counts and width. After an error it is good only for Close.
//
// Each worker has an inbox that holds one round's rows. Peers on its host write theirs straight into it, and rows
// from other hosts are received into it.
type Exchange struct {
	rank     int
	duplexes []Duplex
	inboxes  []inbox // nil for a peer behind a duplex
	remote   bool
	spin     bool

	round    uint32 // rounds released
	arrivals uint32 // deliveries due through memory, in all rounds so far
	rows     []float32
	outgoing []float32 // rows for a duplex
	incoming *errgroup.Group
	closing  context.Context // ends the receivers, which write to the inbox
	stop     context.CancelFunc
	sent     int64

	receiving []chan struct{} // by rank; closed when the last message that Receive asked for is here
}

// New returns one worker's end of a job's exchange. It owns the duplexes.
func New(layout Layout) (*Exchange, error) {
	e := &Exchange{
		rank: layout.Rank, spin: layout.OwnCores, duplexes: layout.Duplexes,
		inboxes: make([]inbox, len(layout.Duplexes)), incoming: new(errgroup.Group),
		receiving: make([]chan struct{}, len(layout.Duplexes)),
	}
	e.closing, e.stop = context.WithCancel(context.Background())
	var neighbours []int
	for rank, duplex := range e.duplexes {
		if duplex == nil {
			neighbours = append(neighbours, rank)
		} else {
			e.remote = true
		}
	}
	if len(neighbours) == 1 {
		e.inboxes[e.rank] = new(privateInbox)
		return e, nil
	}
	for _, rank := range neighbours {
		box, err := layout.Memory.open(layout.FirstInbox + rank)
		if err != nil {
			return nil, errors.Join(err, e.Close())
		}
		e.inboxes[rank] = box
	}
	return e, nil
}

// Group returns the n ends of one exchange, by rank, for goroutines of this process.
func Group(n int) ([]*Exchange, error) {
	memory, err := NewMemory()
	if err != nil {
		return nil, err
	}
	group := make([]*Exchange, n)
	for rank := range group {
		if group[rank], err = New(Layout{Rank: rank, Duplexes: make([]Duplex, n), Memory: memory}); err != nil {
			return nil, err
		}
	}
	return group, nil
}

// Rank is this worker's place among the job's workers.
func (e *Exchange) Rank() int { return e.rank }

// Size is the number of those.
func (e *Exchange) Size() int { return len(e.duplexes) }

// Remote reports whether some peer is reached over the network, so that work between Start and Wait hides the transfer.
func (e *Exchange) Remote() bool { return e.remote }

// SentBytes is the size of all rows sent to other workers so far.
func (e *Exchange) SentBytes() int64 { return e.sent }

// before returns the number of rows that lie ahead of from's in to's inbox.
func (c Counts) before(from, to int) (rows int) {
	for _, sent := range c[:from] {
		rows += sent[to]
	}
	return rows
}

// Start sends this worker's rows. It calls fill once for each peer that gets any, with room for exactly those rows.
func (e *Exchange) Start(ctx context.Context, counts Counts, width int, fill func(peer int, rows []float32)) error {
	if err := e.expect(ctx, counts, width); err != nil {
		return err
	}
	// Duplexes go first, as they take longest. Starting from the next rank keeps
	// the workers from all writing to one peer at once.
	for _, remote := range [...]bool{true, false} {
		for i := range e.Size() {
			peer := (e.rank + 1 + i) % e.Size()
			size := counts[e.rank][peer] * width
			if size == 0 || remote != (e.duplexes[peer] != nil) {
				continue
			}
			if remote {
				e.post(peer, size, fill)
			} else if err := e.deliver(ctx, peer, counts.before(e.rank, peer)*width, size, fill); err != nil {
				return err
			}
			if peer != e.rank {
				e.sent += 4 * int64(size)
			}
		}
	}
	return nil
}

// expect makes room for this round's rows and starts receiving from duplexes.
func (e *Exchange) expect(ctx context.Context, counts Counts, width int) (err error) {
	if e.rows, err = e.inboxes[e.rank].floats(0, counts.before(e.Size(), e.rank)*width); err != nil {
		return err
	}
	rest := e.rows
	var receiving context.Context
	if e.remote {
		e.incoming, receiving = errgroup.WithContext(e.closing)
	}
	for peer, duplex := range e.duplexes {
		size := counts[peer][e.rank] * width
		room := pages.Bytes(rest[:size])
		rest = rest[size:]
		switch {
		case size == 0:
		case duplex == nil:
			e.arrivals++
		default:
			e.incoming.Go(func() error {
				got, err := duplex.Receive(receiving, room[:0])
				if err == nil && len(got) != len(room) {
					err = fmt.Errorf("rank %d sent %d bytes of rows where %d were due", peer, len(got), len(room))
				}
				return err
			})
		}
	}
	return context.Cause(ctx)
}

func (e *Exchange) post(peer, size int, fill func(int, []float32)) {
	if len(e.outgoing) < size {
		e.outgoing = alignedFloats(size)
	}
	fill(peer, e.outgoing[:size:size])
	e.duplexes[peer].Send(pages.Bytes(e.outgoing[:size]))
}

func (e *Exchange) deliver(ctx context.Context, peer, offset, size int, fill func(int, []float32)) error {
	box := e.inboxes[peer]
	if err := box.counters().released.await(ctx, e.round, e.spin); err != nil {
		return err
	}
	rows, err := box.floats(offset, size)
	if err != nil {
		return err
	}
	fill(peer, rows)
	box.counters().arrived.raise()
	return nil
}

// Wait returns the rows sent to this worker, in the order of their senders' ranks. They are valid until Release.
func (e *Exchange) Wait(ctx context.Context) ([]float32, error) {
	if e.remote {
		if err := e.await(ctx, e.incoming); err != nil {
			return nil, err
		}
	}
	if err := e.inboxes[e.rank].counters().arrived.await(ctx, e.arrivals, e.spin); err != nil {
		return nil, err
	}
	return e.rows, nil
}

// await waits for some receivers, and ends all of them if ctx ends first.
func (e *Exchange) await(ctx context.Context, receivers *errgroup.Group) error {
	keep := context.AfterFunc(ctx, e.stop)
	err := receivers.Wait()
	if !keep() {
		return context.Cause(ctx)
	}
	return err
}

// Release lets peers overwrite the rows that Wait returned.
func (e *Exchange) Release() {
	e.round++
	e.inboxes[e.rank].counters().released.raise()
}

// Close frees this worker's inbox. Its peers may still be reading theirs.
func (e *Exchange) Close() error { return e.close(false) }

// Discard is Close for a generation whose results nobody will use. It frees
// the peers' inboxes too, which a dead peer cannot do.
func (e *Exchange) Discard() error { return e.close(true) }

func (e *Exchange) close(freeAll bool) (err error) {
	e.stop()
	_ = e.incoming.Wait() // Wait has reported the error, if it mattered
	for rank, duplex := range e.duplexes {
		if duplex != nil {
			duplex.Close()
		} else if box := e.inboxes[rank]; box != nil {
			err = errors.Join(err, box.close(freeAll || rank == e.rank))
		}
	}
	e.duplexes, e.inboxes, e.rows, e.outgoing = nil, nil, nil, nil
	return err
}
