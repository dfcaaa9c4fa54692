package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/kerf-gnn/kerf/internal/fault"
)

const (
	// downloadPatience is how long a server may stay silent.
	downloadPatience = 30 * time.Second
	// maxUnlistedBytes bounds a file whose size the catalogue does not give.
	maxUnlistedBytes = 1 << 28
)

// load reads the benchmark from the data folder, downloading it if it is not there.
func (b benchmark) load(ctx context.Context, o *Options) (*Graph, error) {
	folder, err := o.dataFolder()
	if err != nil {
		return nil, err
	}
	if path, ok := b.locate(folder); ok {
		return readPath(ctx, path, o)
	}
	home := strings.TrimSuffix(cmp.Or(o.DataMirror, b.home), "/")
	g, err := b.download(ctx, home, folder, o)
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
	return g, nil
}

// download lets the files into the folder only once they have been checked and read.
func (b benchmark) download(ctx context.Context, home, folder string, o *Options) (*Graph, error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(folder, ".download-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	for _, file := range b.files {
		if err := file.fetch(ctx, home, scratch, cmp.Or(o.Notes, io.Discard)); err != nil {
			return nil, fmt.Errorf("%s: %w", file.name, err)
		}
	}
	g, err := readPath(ctx, filepath.Join(scratch, b.files[0].name), o)
	if err != nil {
		return nil, err
	}
	for _, file := range b.files {
		if err := os.Rename(filepath.Join(scratch, file.name), filepath.Join(folder, file.name)); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func (f remoteFile) fetch(ctx context.Context, home, folder string, notes io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(downloadPatience, func() { cancel(errors.New("the server does not answer")) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, home+"/"+f.name, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answers %s", response.Status)
	}
	file, err := os.Create(filepath.Join(folder, f.name))
	if err != nil {
		return err
	}
	defer file.Close()

	bar := progressbar.NewOptions64(cmp.Or(f.size, response.ContentLength, -1), progressbar.OptionSetWriter(notes),
		progressbar.OptionSetDescription("downloading "+f.name), progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(time.Second), progressbar.OptionSetSpinnerChangeInterval(0))
	defer fmt.Fprintln(notes)
	digest := sha256.New()
	progress := writerFunc(func(received int) {
		silence.Reset(downloadPatience)
		_ = bar.Add(received) // a file beyond its size is refused below
	})
	most := cmp.Or(f.size, maxUnlistedBytes)
	size, err := io.Copy(io.MultiWriter(file, digest, progress), io.LimitReader(response.Body, most+1))
	switch sum := hex.EncodeToString(digest.Sum(nil)); {
	case err != nil:
		return fmt.Errorf("the download broke off after %d bytes: %w", size, err)
	case size > most || size < f.size:
		return fmt.Errorf("its size is %d bytes instead of %d", size, most)
	case f.sha256 != "" && sum != f.sha256:
		return fmt.Errorf("its SHA-256 is %s instead of %s", sum, f.sha256)
	}
	return file.Sync()
}

// writerFunc hears of the length of each write.
type writerFunc func(length int)

func (w writerFunc) Write(data []byte) (int, error) {
	w(len(data))
	return len(data), nil
}
