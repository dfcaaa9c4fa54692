package wire

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// storeLife clears what a killed coordinator left on an outside server.
	storeLife = 24 * time.Hour
	// storeTimeout bounds a request, and a pause in a download.
	storeTimeout = 5 * time.Second
	// transferTimeout bounds a whole file's upload or download.
	transferTimeout = time.Hour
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

// Create makes the bucket unless it exists.
func (s *Store) Create(ctx context.Context) error {
	_, err := s.create(ctx)
	return err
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
	ctx, cancel := s.transfer(ctx)
	defer cancel(nil)
	options := &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(s.conn.nats.MaxPayload()-storeHeaders, 128<<10))}
	_, err = objects.Put(ctx, jetstream.ObjectMeta{Name: name, Opts: options}, content)
	return err
}

// Get writes a stored file to w.
func (s *Store) Get(ctx context.Context, name string, w io.Writer) error {
	objects, err := s.stream.ObjectStore(ctx, s.bucket)
	if err == nil {
		_, err = objects.GetInfo(ctx, name)
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrObjectNotFound) {
		return ErrNotStored
	} else if err != nil {
		return err
	}
	ctx, cancel := s.transfer(ctx)
	defer cancel(nil)
	content, err := objects.Get(ctx, name)
	if err != nil {
		return err
	}
	defer content.Close()
	defer context.AfterFunc(ctx, func() { _ = content.Close() })()
	_, err = io.Copy(w, content)
	return errors.Join(err, context.Cause(ctx))
}

// transfer returns a context that ends when the server is lost, since a
// transfer would otherwise wait out its deadline.
func (s *Store) transfer(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, expire := context.WithTimeout(ctx, transferTimeout)
	ctx, cancel := context.WithCancelCause(ctx)
	lost := s.conn.nats.StatusChanged(nats.RECONNECTING)
	go func() {
		defer expire()
		defer s.conn.nats.RemoveStatusListener(lost)
		select {
		case <-lost:
			cancel(nats.ErrDisconnected)
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// Delete removes the bucket with all its files.
func (s *Store) Delete(ctx context.Context) error {
	err := s.stream.DeleteObjectStore(ctx, s.bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}
