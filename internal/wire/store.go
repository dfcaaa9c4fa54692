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
)

// ErrNotStored says that a file, or the whole store, is not on the server.
var ErrNotStored = errors.New("not in the object store")

// Store is a JetStream object store, for files that many may fetch.
type Store struct {
	conn   *Conn
	stream jetstream.JetStream
	bucket string
}

// Store returns a handle on a bucket, which need not exist.
func (c *Conn) Store(bucket string) (*Store, error) {
	stream, err := jetstream.New(c.nats, jetstream.WithDefaultTimeout(storeTimeout))
	return &Store{conn: c, stream: stream, bucket: bucket}, err
}

// Create makes the bucket unless it exists. It waits out a restart or an election.
func (s *Store) Create(ctx context.Context) error {
	return retry(ctx, 3*storeTimeout, func() error {
		_, err := s.create(ctx)
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) ||
			errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
			return fault.Inputf("the NATS server has no JetStream; start it with -js")
		}
		return err
	})
}

func (s *Store) create(ctx context.Context) (jetstream.ObjectStore, error) {
	objects, err := s.stream.ObjectStore(ctx, s.bucket)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return objects, err
	}
	// With three copies, any one server may go. A smaller cluster refuses them.
	config := jetstream.ObjectStoreConfig{Bucket: s.bucket, TTL: storeLife, Replicas: 3}
	if objects, err = s.stream.CreateObjectStore(ctx, config); errors.As(err, new(*jetstream.APIError)) {
		config.Replicas = 1
		return s.stream.CreateObjectStore(ctx, config)
	}
	return objects, err
}

// Put stores content unless the name is taken. It makes the bucket again if a
// server has lost it.
func (s *Store) Put(ctx context.Context, name string, content io.Reader) error {
	objects, err := s.create(ctx)
	if err != nil {
		return err
	}
	if _, err := objects.GetInfo(ctx, name); !errors.Is(err, jetstream.ErrObjectNotFound) {
		return err
	}
	ctx, dog, stop := watch(ctx)
	defer stop()
	options := &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(s.conn.nats.MaxPayload()-storeHeaders, 512<<10))}
	_, err = objects.Put(ctx, jetstream.ObjectMeta{Name: name, Opts: options}, io.TeeReader(content, dog))
	return err
}

// Get writes a stored file to w. It asks for chunk after chunk, which any
// server with a copy answers. The client's own Get needs a consumer, and a
// cluster that has lost a server may take most of a minute to place one.
func (s *Store) Get(ctx context.Context, name string, w io.Writer) error {
	var info *jetstream.ObjectInfo
	objects, err := s.stream.ObjectStore(ctx, s.bucket)
	if err == nil {
		info, err = objects.GetInfo(ctx, name)
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrObjectNotFound) {
		return ErrNotStored
	} else if err != nil {
		return err
	}
	stream, err := s.stream.Stream(ctx, "OBJ_"+s.bucket)
	if err != nil {
		return err
	}
	chunks, next := jetstream.WithGetMsgSubject("$O."+s.bucket+".C."+info.NUID), uint64(1)
	for range info.Chunks {
		message, err := stream.GetMsg(ctx, next, chunks)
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

// watchdog ends an upload that has stalled, as one does when its server goes.
type watchdog struct{ timer *time.Timer }

// watch returns an upload's context. It has a distant deadline, because
// without one the client would give the whole upload the time of a request.
func watch(ctx context.Context) (context.Context, watchdog, func()) {
	ctx, expire := context.WithTimeout(ctx, storeLife)
	ctx, cancel := context.WithCancelCause(ctx)
	dog := watchdog{time.AfterFunc(storeTimeout, func() { cancel(nats.ErrTimeout) })}
	return ctx, dog, func() {
		dog.timer.Stop()
		expire()
	}
}

// Write takes note of progress.
func (w watchdog) Write(data []byte) (int, error) {
	w.timer.Reset(storeTimeout)
	return len(data), nil
}

// Delete removes the bucket with all its files. It waits out an election, but
// not for a server that is gone.
func (s *Store) Delete(ctx context.Context) error {
	var last error
	gaveUp := retry(ctx, 6*storeTimeout, func() error {
		last = s.stream.DeleteObjectStore(ctx, s.bucket)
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
