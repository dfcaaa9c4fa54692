package process

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/partition"
)

const (
	fetchPause = 50 * time.Millisecond
	// fetchPatience is how long downloads may fail. It does not run while the
	// coordinator has yet to store the file.
	fetchPatience = time.Minute
)

var errWrongContent = errors.New("its content does not match its hash")

// fetch returns the path of a verified copy of a part file in the cache.
func (w *worker) fetch(ctx context.Context, part protocol.PartFile) (string, error) {
	if sum, err := hex.DecodeString(part.Hash); err != nil || len(sum) != sha256.Size {
		return "", fmt.Errorf("part %d has the hash %q, which is no SHA-256", part.Index, part.Hash)
	}
	path := filepath.Join(w.settings.CacheDir, part.Hash+".part")
	if hash, err := partition.HashFile(path); err == nil && hash == part.Hash {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // it only decides what is pruned first
		return path, nil
	}
	store, err := w.conn.Store(w.subjects.Bucket())
	if err != nil {
		return "", err
	}
	for deadline := time.Now().Add(fetchPatience); ; {
		err := download(ctx, store, part.Hash, path)
		switch {
		case err == nil:
			w.log.Info("fetched", zap.Int("part", part.Index), zap.String("path", path))
			return path, nil
		case errors.Is(err, wire.ErrNotStored):
			w.conn.Announce(w.subjects.Wants(), part.Hash)
			deadline = time.Now().Add(fetchPatience)
		case errors.Is(err, errWrongContent), errors.As(err, new(*fs.PathError)), time.Now().After(deadline):
			return "", fmt.Errorf("fetch %s into %s: %w", part.Path, w.settings.CacheDir, err)
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(fetchPause):
		}
	}
}

func download(ctx context.Context, store *wire.Store, hash, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := store.Get(ctx, hash, file); err != nil {
		return err
	}
	if got, err := partition.HashFile(file.Name()); err != nil {
		return err
	} else if got != hash {
		return errWrongContent
	}
	return file.CloseAtomicallyReplace()
}
