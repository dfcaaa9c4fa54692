package predict

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/models/modeltest"
)

// filled repeats an item until the body is just under the limit.
func filled(before, item, after string) string {
	return before + strings.Repeat(item+",", (maxBody-100)/(len(item)+1)) + item + after
}

// peakHeap sends a body from many clients at once, and returns the most live memory that a collection found.
func peakHeap(t *testing.T, address, body string, clients, status int) (peak uint64) {
	runtime.GC()
	var group errgroup.Group
	for range clients {
		group.Go(func() error {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address+"/predict", strings.NewReader(body))
			answer, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer answer.Body.Close()
			if _, err := io.Copy(io.Discard, answer.Body); err != nil || answer.StatusCode == status {
				return err
			}
			return fmt.Errorf("status %d", answer.StatusCode)
		})
	}
	done := make(chan error)
	go func() { done <- group.Wait() }()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for {
		select {
		case err := <-done:
			require.NoError(t, err)
			return peak
		case <-time.After(time.Millisecond):
			metrics.Read(live)
			peak = max(peak, live[0].Value.Uint64())
		}
	}
}

func TestManyLargeRequestsTakeBoundedMemory(t *testing.T) {
	address := serve(t, people)
	for _, body := range []string{filled(`{"ids": [`, "1", "]}"), filled(`{"node": {"columns": {"age": [`, `{"a":1}`, "]}}}")} {
		require.Less(t, peakHeap(t, address, body, 16, http.StatusBadRequest), uint64(128<<20))
	}
}

func TestALargeReplyIsNeverHeldWhole(t *testing.T) {
	model := modeltest.New(models.Spec{Architecture: "mlp", Features: 1, Hidden: 1, Classes: 300, Layers: 1, Norm: "none"})
	source := Source{Model: filepath.Join(t.TempDir(), "mlp.safetensors")}
	require.NoError(t, model.Save(source.Model))
	source.Data.Nodes = write(t, "id,x\n1,0.5\n2,0.25\n")
	body := `{"logits": true, "ids": [` + strings.Repeat("1,", maxIDs-1) + "2]}"
	require.Less(t, peakHeap(t, serve(t, source), body, 2, http.StatusOK), uint64(24<<20), "one reply has over 30 MiB")
}

func TestStalledClientsDelayOnlyLargeRequestsAndOnlyUntilTheirTimeout(t *testing.T) {
	p, err := people.open(t.Context(), io.Discard, true)
	require.NoError(t, err)
	s, err := newService(t.Context(), p)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(s.handler(time.Minute))
	// Without an IdleTimeout of its own, the first answer's connection would close just as the last request reuses it.
	server.Config.ReadTimeout, server.Config.IdleTimeout = 3*time.Second, time.Minute
	server.Start()
	defer server.Close()
	for range 20 {
		client, err := net.Dial("tcp", server.Listener.Addr().String())
		require.NoError(t, err)
		defer client.Close()
		_, err = fmt.Fprintf(client, "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%*s", maxBody, 2*smallBody, "")
		require.NoError(t, err)
	}
	full := func() bool {
		free := s.reading.TryAcquire(1)
		if free {
			s.reading.Release(1)
		}
		return !free
	}
	require.Eventually(t, full, time.Minute, time.Millisecond)
	post(t, server.URL, `{"ids": ["p1"]}`, http.StatusOK)
	require.True(t, full(), "the small request did not wait")
	require.Eventually(t, func() bool { return !full() }, time.Minute, time.Millisecond)
	post(t, server.URL, `{"ids": ["p1"]}`+strings.Repeat(" ", smallBody), http.StatusOK)
}
