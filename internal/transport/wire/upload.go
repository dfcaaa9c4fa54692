package wire

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kerf-gnn/kerf/internal/fault"
)

const (
	maxChunk = 512 << 10
	// burst is the number of chunks that may be on their way. The client would
	// send thousands, and a server drops what exceeds its buffer.
	burst = 32
)

// Put stores content of a given size unless the name is taken. It makes the bucket again if a
// server has lost it.
func (s *Store) Put(ctx context.Context, name string, content io.Reader, size int64) error {
	objects, err := s.create(ctx)
	if err != nil {
		return err
	}
	if _, err := s.find(ctx, objects, name); !errors.Is(err, jetstream.ErrObjectNotFound) {
		return err
	}
	chunk := min(s.conn.nats.MaxPayload()-storeHeaders, maxChunk)
	if err := s.reserve(ctx, size+(size/chunk+1)*storeHeaders); err != nil {
		return err
	}
	u := &upload{store: s, content: content}
	if u.first, err = s.lastChunk(ctx); err != nil {
		return err
	}
	// Without a deadline, the client would give every chunk the time of a request.
	var cancel context.CancelFunc
	u.ctx, cancel = context.WithTimeout(ctx, storeLife)
	defer cancel()
	u.watchdog = time.AfterFunc(s.patience, cancel) // the client begins with a request of its own
	defer u.watchdog.Stop()
	options := &jetstream.ObjectMetaOptions{ChunkSize: uint32(chunk)}
	if _, err = objects.Put(u.ctx, jetstream.ObjectMeta{Name: name, Opts: options}, u); err != nil && u.ctx.Err() != nil {
		return errors.New("the NATS server does not answer")
	}
	return err
}

// reserve makes room for so many more bytes in a bucket of limited size.
func (s *Store) reserve(ctx context.Context, bytes int64) error {
	stream, err := s.chunks(ctx)
	if err != nil {
		return err
	}
	config := stream.CachedInfo().Config
	needed := int64(stream.CachedInfo().State.Bytes) + bytes + spareBytes
	if config.MaxBytes <= 0 || config.MaxBytes >= needed {
		return nil
	}
	config.MaxBytes = needed
	_, err = s.client.UpdateStream(ctx, config)
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused && slices.Contains(limitCodes, refusal.ErrorCode) {
		return fault.Inputf("the NATS account has no room for %s of parts (%s); raise its JetStream limits",
			humanize.IBytes(uint64(needed)), refusal.Description)
	}
	return err
}

// limitCodes say that the account or the server has too little storage, or allows no stream so large.
var limitCodes = []jetstream.ErrorCode{10002, 10047, 10122}

func (s *Store) lastChunk(ctx context.Context) (uint64, error) {
	stream, err := s.chunks(ctx)
	if err != nil {
		return 0, err
	}
	return stream.CachedInfo().State.LastSeq, nil
}

// upload feeds the client a chunk at each Read, no faster than the server stores them.
type upload struct {
	ctx      context.Context
	store    *Store
	content  io.Reader
	watchdog *time.Timer // ends an upload that has stalled, as one does when its server goes

	first        uint64 // the stream's last number before this upload
	read, stored uint64
}

func (u *upload) Read(chunk []byte) (int, error) {
	u.watchdog.Reset(storeTimeout)
	for u.read >= u.stored+burst {
		last, err := u.store.lastChunk(u.ctx)
		if err != nil {
			return 0, err
		}
		if last > u.first+u.stored {
			u.stored = last - u.first
		} else {
			time.Sleep(2 * time.Millisecond)
		}
	}
	u.read++
	return u.content.Read(chunk)
}
