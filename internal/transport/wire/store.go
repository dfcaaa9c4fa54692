package wire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kerf-gnn/kerf/internal/fault"
)

const (
	// storeLife clears what a killed coordinator left on an outside server.
	storeLife = 24 * time.Hour
	// storeTimeout bounds a request, and a pause in an upload.
	storeTimeout = 5 * time.Second
	// storeHeaders is room for the headers that JetStream adds to a chunk.
	storeHeaders = 512
	// spareBytes is room in a bucket of limited size for the files' descriptions.
	spareBytes = 64 << 10
	// leastPatience is the shortest wait before a request is made again.
	leastPatience = 25 * time.Millisecond
)

// ErrNotStored says that a file, or the whole store, is not on the server that
// answered. In a cluster that may be a copy which lags behind a finished Put, so ask again.
var ErrNotStored = errors.New("not in the object store")

// errMaxBytesRequired is the answer of an account with max_bytes_required. The client has no name for it.
var errMaxBytesRequired = &jetstream.APIError{ErrorCode: 10113}

// Store is a JetStream object store, for files that many may fetch. It serves
// one call at a time.
type Store struct {
	conn   *Conn
	client jetstream.JetStream
	bucket string
	// patience is a few times what the last request took.
	patience time.Duration
}

// Store returns a handle on a bucket, which need not exist.
func (c *Conn) Store(bucket string) (*Store, error) {
	client, err := jetstream.New(c.nats, jetstream.WithDefaultTimeout(storeTimeout))
	return &Store{conn: c, client: client, bucket: bucket, patience: leastPatience}, err
}

// insist makes a request again as soon as its answer is overdue. A request
// vanishes during an election, and whenever it is dealt to a node that has gone
// silent, which the others take a minute or more to notice.
func insist[T any](ctx context.Context, s *Store, request func(context.Context) (T, error)) (T, error) {
	for wait := s.patience; ; wait += wait / 2 {
		began := time.Now()
		attempt, cancel := context.WithTimeout(ctx, wait)
		answer, err := request(attempt)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || wait >= storeTimeout || cmp.Or(ctx.Err(), s.conn.Err()) != nil {
			s.patience = min(max(4*time.Since(began), leastPatience), storeTimeout)
			return answer, err
		}
	}
}

func (s *Store) objects(ctx context.Context) (jetstream.ObjectStore, error) {
	return insist(ctx, s, func(ctx context.Context) (jetstream.ObjectStore, error) { return s.client.ObjectStore(ctx, s.bucket) })
}

// chunks returns the stream beneath the bucket.
func (s *Store) chunks(ctx context.Context) (jetstream.Stream, error) {
	return insist(ctx, s, func(ctx context.Context) (jetstream.Stream, error) { return s.client.Stream(ctx, "OBJ_"+s.bucket) })
}

func (s *Store) find(ctx context.Context, objects jetstream.ObjectStore, name string) (*jetstream.ObjectInfo, error) {
	return insist(ctx, s, func(ctx context.Context) (*jetstream.ObjectInfo, error) { return objects.GetInfo(ctx, name) })
}

// Create makes the bucket unless it exists. It waits out a restart or an election.
func (s *Store) Create(ctx context.Context) error {
	return retry(ctx, 3*storeTimeout, func() error {
		_, err := s.create(ctx)
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) ||
			errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
			return fault.Inputf("the NATS server has no JetStream; start it with -js")
		}
		return cmp.Or(s.conn.Err(), err)
	})
}

func (s *Store) create(ctx context.Context) (jetstream.ObjectStore, error) {
	objects, err := s.objects(ctx)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return objects, err
	}
	// With three copies, any one server may go. A smaller cluster refuses them.
	objects, err = s.createWith(ctx, 3)
	if errors.As(err, new(*jetstream.APIError)) {
		return s.createWith(ctx, 1)
	}
	return objects, err
}

func (s *Store) createWith(ctx context.Context, replicas int) (jetstream.ObjectStore, error) {
	config := jetstream.ObjectStoreConfig{Bucket: s.bucket, TTL: storeLife, Replicas: replicas}
	objects, err := s.client.CreateObjectStore(ctx, config)
	if errors.Is(err, errMaxBytesRequired) {
		config.MaxBytes = spareBytes // each upload reserves its own room, which leaves the account's rest to other runs
		return s.client.CreateObjectStore(ctx, config)
	}
	return objects, err
}

// Get writes a stored file to w. It asks for chunk after chunk, which any
// server with a copy answers. The client's own Get needs a consumer, and a
// cluster that has lost a server may take most of a minute to place one.
func (s *Store) Get(ctx context.Context, name string, w io.Writer) error {
	var info *jetstream.ObjectInfo
	objects, err := s.objects(ctx)
	if err == nil {
		info, err = s.find(ctx, objects, name)
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrObjectNotFound) {
		return ErrNotStored
	} else if err != nil {
		return err
	}
	stream, err := s.chunks(ctx)
	if err != nil {
		return err
	}
	subject, next := jetstream.WithGetMsgSubject("$O."+s.bucket+".C."+info.NUID), uint64(1)
	for range info.Chunks {
		message, err := insist(ctx, s, func(ctx context.Context) (*jetstream.RawStreamMsg, error) { return stream.GetMsg(ctx, next, subject) })
		if err != nil {
			return err
		}
		if _, err := w.Write(message.Data); err != nil {
			return err
		}
		next = message.Sequence + 1
	}
	return nil
}

// Delete removes the bucket with all its files. It waits out an election, but
// not for a server that is gone.
func (s *Store) Delete(ctx context.Context) error {
	var last error
	gaveUp := retry(ctx, 6*storeTimeout, func() error {
		last = s.client.DeleteObjectStore(ctx, s.bucket)
		if errors.Is(last, jetstream.ErrBucketNotFound) || errors.Is(last, jetstream.ErrStreamNotFound) {
			last = nil
		}
		if !s.conn.nats.IsConnected() {
			return nil
		}
		return last
	})
	return cmp.Or(last, gaveUp)
}
