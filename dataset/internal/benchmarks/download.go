package benchmarks

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// load reads the benchmark from the data folder, downloading it if it is not there.
func (b benchmark) load(ctx context.Context, o *loading.Options) (*loading.Graph, error) {
	folder, err := dataFolder(o.DataDir)
	if err != nil {
		return nil, err
	}
	if path, ok := b.locate(folder); ok {
		return readPath(ctx, path, o)
	}
	home := strings.TrimSuffix(cmp.Or(o.DataMirror, b.home), "/")
	err = b.download(ctx, home, folder, cmp.Or(o.Notes, io.Discard))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		var addresses strings.Builder
		for _, file := range b.files {
			fmt.Fprintf(&addresses, "\n  %s/%s", home, file.name)
		}
		return nil, fault.Inputf("%s is not in %s and could not be downloaded: %v\nTo do without the network, put these files in %s:%s",
			b.name, folder, err.Error(), folder, &addresses)
	}
	return readPath(ctx, filepath.Join(folder, b.files[0].name), o)
}

// download fetches the files that the folder lacks. Each stays once it is verified, whatever becomes of the others.
func (b benchmark) download(ctx context.Context, home, folder string, notes io.Writer) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	// Two runs that start together must not write one part.
	lock := flock.New(filepath.Join(folder, "."+b.name+".lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	defer os.Remove(lock.Path())
	for _, file := range b.files {
		path := filepath.Join(folder, file.name)
		if file.verify(path) == nil {
			continue
		}
		if err := file.fetch(ctx, home+"/"+file.name, path, notes); err != nil {
			return fmt.Errorf("%s: %w", file.name, err)
		}
	}
	return b.verifyByReading(ctx, folder)
}

// verifyByReading removes the files without a checksum unless they make a graph. It reads them with none of the
// user's flags, which could be at fault themselves.
func (b benchmark) verifyByReading(ctx context.Context, folder string) error {
	unchecked := slices.DeleteFunc(slices.Clone(b.files), func(file remoteFile) bool { return file.sha256 != "" })
	if len(unchecked) == 0 {
		return nil
	}
	_, err := readPath(ctx, filepath.Join(folder, b.files[0].name), &loading.Options{})
	if fault.IsInput(err) {
		for _, file := range unchecked {
			os.Remove(filepath.Join(folder, file.name))
		}
	}
	return err
}

// dataFolder returns the folder of the named data sets.
func dataFolder(dataDir string) (string, error) {
	if dataDir != "" {
		return dataDir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fault.Inputf("%w; pass --data-dir", err)
	}
	return filepath.Join(cache, "kerf"), nil
}
