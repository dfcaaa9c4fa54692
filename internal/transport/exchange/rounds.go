package exchange

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sync/errgroup"
)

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

// Rounds is the Exchange. Each worker has an inbox that holds one round's
// rows. Peers on its host write theirs straight into it, and rows from other
// hosts are received into it.
type Rounds struct {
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
}

// New returns one worker's end of a job's exchange. It owns the duplexes.
func New(layout Layout) (*Rounds, error) {
	r := &Rounds{
		rank: layout.Rank, spin: layout.OwnCores, duplexes: layout.Duplexes,
		inboxes: make([]inbox, len(layout.Duplexes)), incoming: new(errgroup.Group),
	}
	r.closing, r.stop = context.WithCancel(context.Background())
	var neighbours []int
	for rank, duplex := range r.duplexes {
		if duplex == nil {
			neighbours = append(neighbours, rank)
		} else {
			r.remote = true
		}
	}
	if len(neighbours) == 1 {
		r.inboxes[r.rank] = new(privateInbox)
		return r, nil
	}
	for _, rank := range neighbours {
		box, err := layout.Memory.open(layout.FirstInbox + rank)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		r.inboxes[rank] = box
	}
	return r, nil
}

// Group returns the n ends of one exchange, by rank, for goroutines of this process.
func Group(n int) ([]Exchange, error) {
	memory, err := NewMemory()
	if err != nil {
		return nil, err
	}
	group := make([]Exchange, n)
	for rank := range group {
		if group[rank], err = New(Layout{Rank: rank, Duplexes: make([]Duplex, n), Memory: memory}); err != nil {
			return nil, err
		}
	}
	return group, nil
}

// Rank implements Exchange.
func (r *Rounds) Rank() int { return r.rank }

// Size implements Exchange.
func (r *Rounds) Size() int { return len(r.duplexes) }

// Remote implements Exchange.
func (r *Rounds) Remote() bool { return r.remote }

// SentBytes implements Exchange.
func (r *Rounds) SentBytes() int64 { return r.sent }

// before returns the number of rows that lie ahead of from's in to's inbox.
func (c Counts) before(from, to int) (rows int) {
	for _, sent := range c[:from] {
		rows += sent[to]
	}
	return rows
}

// Start implements Exchange.
func (r *Rounds) Start(ctx context.Context, counts Counts, width int, fill func(peer int, rows []float32)) error {
	if err := r.expect(ctx, counts, width); err != nil {
		return err
	}
	// Duplexes go first, as they take longest. Starting from the next rank keeps
	// the workers from all writing to one peer at once.
	for _, remote := range [...]bool{true, false} {
		for i := range r.Size() {
			peer := (r.rank + 1 + i) % r.Size()
			size := counts[r.rank][peer] * width
			if size == 0 || remote != (r.duplexes[peer] != nil) {
				continue
			}
			if remote {
				r.post(peer, size, fill)
			} else if err := r.deliver(ctx, peer, counts.before(r.rank, peer)*width, size, fill); err != nil {
				return err
			}
			if peer != r.rank {
				r.sent += 4 * int64(size)
			}
		}
	}
	return nil
}

// expect makes room for this round's rows and starts receiving from duplexes.
func (r *Rounds) expect(ctx context.Context, counts Counts, width int) (err error) {
	if r.rows, err = r.inboxes[r.rank].floats(0, counts.before(r.Size(), r.rank)*width); err != nil {
		return err
	}
	rest := r.rows
	var receiving context.Context
	if r.remote {
		r.incoming, receiving = errgroup.WithContext(r.closing)
	}
	for peer, duplex := range r.duplexes {
		size := counts[peer][r.rank] * width
		room := asBytes(rest[:size])
		rest = rest[size:]
		switch {
		case size == 0:
		case duplex == nil:
			r.arrivals++
		default:
			r.incoming.Go(func() error {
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

func (r *Rounds) post(peer, size int, fill func(int, []float32)) {
	if len(r.outgoing) < size {
		r.outgoing = alignedFloats(size)
	}
	fill(peer, r.outgoing[:size:size])
	r.duplexes[peer].Send(asBytes(r.outgoing[:size]))
}

func (r *Rounds) deliver(ctx context.Context, peer, offset, size int, fill func(int, []float32)) error {
	box := r.inboxes[peer]
	if err := box.counters().released.await(ctx, r.round, r.spin); err != nil {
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

// Wait implements Exchange.
func (r *Rounds) Wait(ctx context.Context) ([]float32, error) {
	if r.remote {
		keep := context.AfterFunc(ctx, r.stop)
		err := r.incoming.Wait()
		if !keep() {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := r.inboxes[r.rank].counters().arrived.await(ctx, r.arrivals, r.spin); err != nil {
		return nil, err
	}
	return r.rows, nil
}

// Release implements Exchange.
func (r *Rounds) Release() {
	r.round++
	r.inboxes[r.rank].counters().released.raise()
}

// Close frees this worker's inbox. Its peers may still be reading theirs.
func (r *Rounds) Close() error { return r.close(false) }

// Discard is Close for a generation whose results nobody will use. It frees
// the peers' inboxes too, which a dead peer cannot do.
func (r *Rounds) Discard() error { return r.close(true) }

func (r *Rounds) close(freeAll bool) (err error) {
	r.stop()
	_ = r.incoming.Wait() // Wait has reported the error, if it mattered
	for rank, duplex := range r.duplexes {
		if duplex != nil {
			duplex.Close()
		} else if box := r.inboxes[rank]; box != nil {
			err = errors.Join(err, box.close(freeAll || rank == r.rank))
		}
	}
	r.duplexes, r.inboxes, r.rows, r.outgoing = nil, nil, nil, nil
	return err
}

func asBytes(floats []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(floats))), 4*len(floats))
}
