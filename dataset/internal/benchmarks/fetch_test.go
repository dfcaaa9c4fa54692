package benchmarks

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
)

// listed returns the catalogue's entry for a file.
func listed(name string, content []byte) remoteFile {
	return remoteFile{name, int64(len(content)), fmt.Sprintf("%x", sha256.Sum256(content))}
}

// scriptedServer answers its nth request with the nth handler, and later ones as a file server does.
// It returns a benchmark that it is the home of, and the ranges that were asked for.
func scriptedServer(t *testing.T, content []byte, handlers ...http.HandlerFunc) (benchmark, func() []string) {
	var lock sync.Mutex
	var ranges []string
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		ranges = append(ranges, r.Header.Get("Range"))
		if len(ranges) <= len(handlers) {
			handlers[len(ranges)-1](w, r)
		} else {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
		}
	})
	return benchmark{"arxiv", server.URL, []remoteFile{listed("arxiv.zip", content)}}, func() []string {
		lock.Lock()
		defer lock.Unlock()
		return ranges
	}
}

// dropping promises the whole content, and hangs up after the first bytes.
func dropping(content []byte, first int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = w.Write(content[:first])
	}
}

func TestADownloadRetriesAndResumes(t *testing.T) {
	archive := smallZip(t)
	busy := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
	for name, c := range map[string]struct {
		handlers []http.HandlerFunc
		ranges   []string
	}{
		"dropped":       {[]http.HandlerFunc{dropping(archive, 100)}, []string{"", "bytes=100-"}},
		"busy":          {[]http.HandlerFunc{busy}, []string{"", ""}},
		"ignores Range": {[]http.HandlerFunc{dropping(archive, 100), dropping(archive, len(archive))}, []string{"", "bytes=100-"}},
		"a wrong start": {[]http.HandlerFunc{dropping(make([]byte, len(archive)), 100)}, []string{"", "bytes=100-", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, ranges := scriptedServer(t, archive, c.handlers...)
			g, err := b.load(t.Context(), &loading.Options{Flags: loading.Flags{DataDir: t.TempDir()}})
			require.NoError(t, err)
			require.Equal(t, 3, g.Nodes())
			require.Equal(t, c.ranges, ranges())
		})
	}
}

func TestALaterRunGoesOnWithADownload(t *testing.T) {
	t.Parallel()
	archive := smallZip(t)
	b, ranges := scriptedServer(t, archive, dropping(archive, len(archive)), dropping(archive, 100), http.NotFound)
	b.files = append(b.files, listed("second", archive))
	o := &loading.Options{Flags: loading.Flags{DataDir: t.TempDir()}}
	_, err := b.load(t.Context(), o)
	require.ErrorContains(t, err, "second: the server answers 404")
	_, err = b.load(t.Context(), o)
	require.NoError(t, err)
	require.Equal(t, []string{"", "", "bytes=100-", "bytes=100-"}, ranges())
}

func TestADownloadThatGetsNowhereEnds(t *testing.T) {
	t.Parallel()
	archive := smallZip(t)
	b, ranges := scriptedServer(t, archive, slices.Repeat([]http.HandlerFunc{dropping(archive, 100)}, 20)...)
	_, err := b.load(t.Context(), &loading.Options{Flags: loading.Flags{DataDir: t.TempDir()}})
	require.ErrorContains(t, err, "broke off after 100 bytes")
	require.Len(t, ranges(), 1+downloadTries)
}

func TestAWrongFlagKeepsTheDownload(t *testing.T) {
	archive := smallZip(t)
	for _, file := range []remoteFile{listed("arxiv.zip", archive), {name: "arxiv.zip"}} {
		b, _ := scriptedServer(t, archive)
		b.files = []remoteFile{file}
		o := &loading.Options{Flags: loading.Flags{DataDir: t.TempDir(), SplitIndex: 1}}
		_, err := b.load(t.Context(), o)
		require.ErrorContains(t, err, "--split-index 1")
		require.NotContains(t, err.Error(), "downloaded")
		require.FileExists(t, filepath.Join(o.DataDir, "arxiv.zip"))
	}
}

func TestRunsThatStartTogetherDownloadOnce(t *testing.T) {
	b, ranges := scriptedServer(t, smallZip(t))
	folder := t.TempDir()
	var runs errgroup.Group
	for range 3 {
		runs.Go(func() error { return b.download(t.Context(), b.home, folder, io.Discard) })
	}
	require.NoError(t, runs.Wait())
	require.Len(t, ranges(), 1)
}
