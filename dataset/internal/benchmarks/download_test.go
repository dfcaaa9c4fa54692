package benchmarks

import (
	"archive/zip"
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// serve answers with handler, or else with 404.
func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	if handler == nil {
		handler = http.NotFound
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// smallZip is the path 0-1-2 in OGB's layout.
func smallZip(t testing.TB) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	require.NoError(t, archive.AddFS(fstest.MapFS{
		"arxiv/raw/edge.csv":       {Data: []byte("0,1\n1,2\n")},
		"arxiv/raw/node-label.csv": {Data: []byte("10\n2\nnan\n")},
	}))
	require.NoError(t, archive.Close())
	return file.Bytes()
}

func TestDownloadHappensOnce(t *testing.T) {
	archive := smallZip(t)
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	b := benchmark{"arxiv", server.URL, []remoteFile{listed("arxiv.zip", archive)}}
	var notes strings.Builder
	o := &loading.Options{Flags: loading.Flags{DataDir: t.TempDir(), Notes: &notes}}
	for range 2 {
		g, err := b.load(context.Background(), o)
		require.NoError(t, err)
		require.Equal(t, 3, g.Nodes())
		server.Close()
	}
	require.Contains(t, notes.String(), "downloading arxiv.zip")
	entries, err := os.ReadDir(o.DataDir)
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestABadDownloadLeavesNothing(t *testing.T) {
	archive := smallZip(t)
	size := int64(len(archive))
	half := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive[:size/2]) }
	whole := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }
	for want, c := range map[string]struct {
		handler http.HandlerFunc
		file    remoteFile
	}{
		"404":         {nil, remoteFile{}},
		"its size is": {half, remoteFile{size: size}},
		"instead of":  {whole, remoteFile{size: size - 1}},
		"SHA-256":     {whole, remoteFile{sha256: "00"}},
		"not a whole": {half, remoteFile{}},
	} {
		c.file.name = "arxiv.zip"
		server, folder := serve(t, c.handler), t.TempDir()
		_, err := benchmark{"arxiv", server.URL, []remoteFile{c.file}}.load(context.Background(), &loading.Options{Flags: loading.Flags{DataDir: folder}})
		require.True(t, fault.IsInput(err), want)
		for _, word := range []string{want, "put these files in " + folder, server.URL + "/arxiv.zip"} {
			require.ErrorContains(t, err, word)
		}
		entries, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Empty(t, entries, want)
	}
}
