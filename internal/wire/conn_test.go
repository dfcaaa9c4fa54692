package wire_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/wire"
	"github.com/kerf-gnn/kerf/internal/wire/broker"
)

// outside starts a server that Kerf did not set up.
func outside(t *testing.T, options *server.Options) string {
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	running, err := server.NewServer(options)
	require.NoError(t, err)
	running.Start()
	t.Cleanup(running.Shutdown)
	return running.Addr().String()
}

func tryConnect(url string, secret wire.Secret) error {
	conn, err := wire.Connect(url, secret, zap.NewNop())
	if err == nil {
		conn.Close()
	}
	return err
}

func TestWrongSecretIsRefused(t *testing.T) {
	err := tryConnect(serve(t, broker.Options{}).URL(), "another")
	require.ErrorContains(t, err, "KERF_TOKEN")
	require.True(t, fault.IsInput(err))
}

func TestSecretPinsTheCertificate(t *testing.T) {
	config, err := secret.ServerTLS()
	require.NoError(t, err)
	address := outside(t, &server.Options{TLSConfig: config, TLSTimeout: 30})
	require.NoError(t, tryConnect("nats://"+address, secret))

	err = tryConnect("tls://"+address, "another")
	require.ErrorContains(t, err, "certificate")
	require.True(t, fault.IsInput(err))

	require.Error(t, tryConnect("tls://"+outside(t, &server.Options{}), secret), "a tls:// address never falls back to plain text")
}

func TestOutsideServerTakesItsOwnCredentials(t *testing.T) {
	address := outside(t, &server.Options{Username: "ann", Password: "hunter2"})
	require.NoError(t, tryConnect("nats://ann:hunter2@"+address, secret))

	err := tryConnect("nats://ann:hunter3@"+address, secret)
	require.True(t, fault.IsInput(err))
	require.NotContains(t, err.Error(), "hunter")

	t.Setenv("NATS_USER", "ann")
	t.Setenv("NATS_PASSWORD", "hunter2")
	require.NoError(t, tryConnect("nats://"+address, secret))
}

func TestSecretsAreNotPrinted(t *testing.T) {
	require.Equal(t, "nats://a:1,b:2,tls://c", wire.Redact("nats://u:p@ss@a:1,token@b:2,tls://c"))
	require.NotContains(t, fmt.Sprint(secret), string(secret))
}

func TestBusyPortIsTheUsersFault(t *testing.T) {
	address := strings.TrimPrefix(serve(t, broker.Options{}).URL(), "nats://")
	_, err := broker.Start(broker.Options{Listen: address, Secret: secret})
	require.ErrorContains(t, err, "address already in use")
	require.True(t, fault.IsInput(err))
}

func TestAnnouncementsNeedTheSecret(t *testing.T) {
	url := outside(t, &server.Options{})
	heard := make(chan string, 2)
	for _, speaker := range []wire.Secret{secret, "another"} {
		conn, err := wire.Connect(url, speaker, zap.NewNop())
		require.NoError(t, err)
		defer conn.Close()
		if speaker == secret {
			require.NoError(t, wire.Hear(conn, "news.*", func(text string) { heard <- text }, func() { heard <- "foreign" }))
		}
		conn.Announce("news.today", "hello")
		require.NoError(t, conn.Flush())
	}
	require.Equal(t, "hello", <-heard)
	require.Equal(t, "foreign", <-heard)
}

func TestConnectWaitsForItsServer(t *testing.T) {
	gone := serve(t, broker.Options{})
	url := gone.URL()
	gone.Close()
	_, err := wire.ConnectWithin(t.Context(), time.Millisecond, url, secret, zap.NewNop())
	require.ErrorContains(t, err, "tried for 1ms")

	connected := make(chan error)
	go func() {
		conn, err := wire.ConnectWithin(t.Context(), time.Minute, url, secret, zap.NewNop())
		if err == nil {
			conn.Close()
		}
		connected <- err
	}()
	serve(t, broker.Options{Listen: strings.TrimPrefix(url, "nats://")})
	require.NoError(t, <-connected)
}

func TestServerWithoutJetStreamIsNamed(t *testing.T) {
	store, err := connect(t, serve(t, broker.Options{})).Store("bucket")
	require.NoError(t, err)
	require.ErrorContains(t, store.Create(t.Context()), "start it with -js")
}

func TestStoreKeepsFilesUntilDeleted(t *testing.T) {
	store, err := connect(t, serve(t, broker.Options{StoreDir: t.TempDir(), MaxPayload: 4096})).Store("bucket")
	require.NoError(t, err)
	var got bytes.Buffer
	require.ErrorIs(t, store.Get(t.Context(), "file", &got), wire.ErrNotStored)

	content := noise(1, 300_000)
	require.NoError(t, store.Put(t.Context(), "file", bytes.NewReader(content)))
	require.NoError(t, store.Get(t.Context(), "file", &got))
	require.True(t, bytes.Equal(content, got.Bytes()))

	require.NoError(t, store.Delete(t.Context()))
	require.ErrorIs(t, store.Get(t.Context(), "file", &got), wire.ErrNotStored)
}
