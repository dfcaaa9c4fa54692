package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// partStore uploads a part file when a remote worker asks for it. So files
// that are cached never travel, and those that a server lost come back.
type partStore struct {
	store  *wire.Store
	paths  sync.Map // hash to path
	queued sync.Map // the hashes that wait for their upload, or are in it
}

func (f *Fleet) openPartStore(ctx context.Context) error {
	store, err := f.conn.Store(f.subjects.Bucket())
	if err == nil {
		err = store.Create(ctx)
	}
	if err != nil {
		return fmt.Errorf("make the object store for remote workers' parts: %w", err)
	}
	f.parts = &partStore{store: store}
	wants := make(chan string, 64)
	f.tasks.Go(func() { f.upload(wants) })
	return wire.Hear(f.conn, f.subjects.Wants(), func(hash string) {
		if _, queued := f.parts.queued.Load(hash); !queued && len(wants) < cap(wants) { // else the worker asks again
			f.parts.queued.Store(hash, true)
			wants <- hash
		}
	}, nil)
}

func (f *Fleet) upload(wants <-chan string) {
	var failingSince time.Time
	for {
		select {
		case <-f.life.Done():
			return
		case <-time.After(outage / 2): // whoever wanted the file has gone
			failingSince = time.Time{}
		case hash := <-wants:
			err := f.parts.put(f.life, hash)
			f.parts.queued.Delete(hash)
			switch {
			case err == nil:
				failingSince = time.Time{}
			case errors.As(err, new(*os.PathError)), fault.IsInput(err), !failingSince.IsZero() && time.Since(failingSince) > outage:
				f.fail(fmt.Errorf("store a part for remote workers: %w", err))
			case failingSince.IsZero():
				failingSince = time.Now()
			}
		}
	}
}

func (p *partStore) put(ctx context.Context, hash string) error {
	path, offered := p.paths.Load(hash)
	if !offered {
		return nil
	}
	file, err := os.Open(path.(string))
	if err != nil {
		return err
	}
	defer file.Close()
	found, err := file.Stat()
	if err != nil {
		return err
	}
	return p.store.Put(ctx, hash, file, found.Size())
}

// offer lets workers ask for the files.
func (p *partStore) offer(files []protocol.PartFile) {
	for _, file := range files {
		p.paths.Store(file.Hash, file.Path)
	}
}
