package wire_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
)

// nodeVariable makes this program a node of a cluster, with the configuration that it holds.
const nodeVariable = "KERF_TEST_NATS_NODE"

func TestMain(m *testing.M) {
	if config := os.Getenv(nodeVariable); config != "" {
		options := new(server.Options)
		if err := options.ProcessConfigString(config); err != nil {
			panic(err)
		}
		node, err := server.NewServer(options)
		if err != nil {
			panic(err)
		}
		node.Start()
		select {}
	}
	os.Exit(m.Run())
}

// cluster starts three servers, and returns them by their addresses, which are also their names.
func cluster(t *testing.T) map[string]*os.Process {
	var listeners []net.Listener
	var addresses []string
	for range 6 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		listeners, addresses = append(listeners, listener), append(addresses, listener.Addr().String())
	}
	for _, listener := range listeners {
		require.NoError(t, listener.Close())
	}
	nodes := map[string]*os.Process{}
	for i, address := range addresses[:3] {
		node := exec.CommandContext(t.Context(), "/proc/self/exe")
		node.Env = append(os.Environ(), fmt.Sprintf(
			`%s=server_name: %[2]q, listen: %[2]q, jetstream {store_dir: %q}, cluster {name: test, listen: %q, routes: ["nats://%s"]}`,
			nodeVariable, address, t.TempDir(), addresses[3+i], strings.Join(addresses[3:], `", "nats://`)))
		require.NoError(t, node.Start())
		t.Cleanup(func() { _ = node.Wait() })
		nodes[address] = node.Process
	}
	return nodes
}

func storeAt(t *testing.T, url string) *wire.Store {
	conn, err := wire.ConnectWithin(t.Context(), time.Minute, url, secret, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	store, err := conn.Store("bucket")
	require.NoError(t, err)
	return store
}

func roundTrip(t *testing.T, store *wire.Store, name string, size int) {
	var got bytes.Buffer
	content := noise(1, size)
	require.NoError(t, store.Put(t.Context(), name, bytes.NewReader(content), int64(size)))
	require.NoError(t, store.Get(t.Context(), name, &got))
	require.True(t, bytes.Equal(content, got.Bytes()))
}

func TestServerWithoutJetStreamIsNamed(t *testing.T) {
	require.ErrorContains(t, storeAt(t, serve(t, broker.Options{}).URL()).Create(t.Context()), "start it with -js")
}

func TestStoreKeepsFilesUntilDeleted(t *testing.T) {
	store := storeAt(t, serve(t, broker.Options{StoreDir: t.TempDir(), MaxPayload: 4096}).URL())
	require.ErrorIs(t, store.Get(t.Context(), "file", nil), wire.ErrNotStored)
	roundTrip(t, store, "file", 300_000)
	require.NoError(t, store.Delete(t.Context()))
	require.ErrorIs(t, store.Get(t.Context(), "file", nil), wire.ErrNotStored)
}

func TestAnUploadWaitsForItsServer(t *testing.T) {
	// The limit is 128 MiB by default. Beyond it the server drops chunks.
	address := outside(t, &server.Options{JetStream: true, StoreDir: t.TempDir(), SyncAlways: true, StreamMaxBufferedSize: 20 << 20})
	roundTrip(t, storeAt(t, address), "file", 100<<20)
}

func TestFilesTravelWhenTheLeaderOfAClusterFallsSilent(t *testing.T) {
	t.Parallel()
	nodes := cluster(t)
	var address string
	for address = range nodes {
		storeAt(t, address)
	}
	require.NoError(t, storeAt(t, address).Create(t.Context()))
	client, err := nats.Connect(address)
	require.NoError(t, err)
	defer client.Close()
	manager, err := jetstream.New(client)
	require.NoError(t, err)
	stream, err := manager.Stream(t.Context(), "OBJ_bucket")
	require.NoError(t, err)
	group := stream.CachedInfo().Cluster
	require.Len(t, group.Replicas, 2)

	store, content := storeAt(t, group.Replicas[0].Name), noise(1, 10<<20)
	require.NoError(t, nodes[group.Leader].Signal(syscall.SIGSTOP))
	began := time.Now()
	stored := func() bool {
		return store.Put(t.Context(), "file", bytes.NewReader(content), int64(len(content))) == nil
	}
	require.Eventually(t, stored, time.Minute, 50*time.Millisecond)
	var got bytes.Buffer
	// Any copy may answer, also one that has yet to catch up. Workers ask again too.
	require.Eventually(t, func() bool {
		got.Reset()
		return store.Get(t.Context(), "file", &got) == nil
	}, 10*time.Second, 50*time.Millisecond)
	require.True(t, bytes.Equal(content, got.Bytes()))
	t.Log("with the election, that took", time.Since(began))
}
