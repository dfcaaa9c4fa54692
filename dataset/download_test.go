package dataset

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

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

func TestDownloadHappensOnce(t *testing.T) {
	archive := zipFile(t, smallOGB(nil))
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	b := benchmark{"arxiv", server.URL, []remoteFile{listed("arxiv.zip", archive)}}
	var notes strings.Builder
	o := &Options{DataDir: t.TempDir(), Notes: &notes}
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
	archive := zipFile(t, smallOGB(nil))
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
		_, err := benchmark{"arxiv", server.URL, []remoteFile{c.file}}.load(context.Background(), &Options{DataDir: folder})
		require.True(t, fault.IsInput(err), want)
		for _, word := range []string{want, "put these files in " + folder, server.URL + "/arxiv.zip"} {
			require.ErrorContains(t, err, word)
		}
		entries, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Empty(t, entries, want)
	}
}

func TestPlanetoidDownloadsFromAMirror(t *testing.T) {
	server := serve(t, http.FileServer(http.Dir(realData(t, "planetoid"))).ServeHTTP)
	for name, nodes := range map[string]int{"cora": 2708, "citeseer": 3327} {
		g, _ := load(t, Options{Dataset: name, DataDir: t.TempDir(), DataMirror: server.URL})
		require.Equal(t, nodes, g.Nodes())
	}
}
