package wire_test

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

const guests = `accounts {GUESTS {jetstream: enabled, users [{user: guest, password: p}]}, OWN {users [{user: ann, password: p}]}}
no_auth_user: guest`

// configured starts a server with JetStream and a configuration file's text.
func configured(t *testing.T, config string) string {
	options := new(server.Options)
	require.NoError(t, options.ProcessConfigString(fmt.Sprintf("jetstream {store_dir: %q}\n%s", t.TempDir(), config)))
	return "nats://" + outside(t, options)
}

func TestAServerThatAdmitsAnyoneIsUsedAndKnownAsSuch(t *testing.T) {
	for config, anonymous := range map[string]bool{
		"":     true,
		guests: true,
		`accounts {$SYS {users [{user: admin, password: p}]}}`:   true,
		fmt.Sprintf("authorization {token: %q}", string(secret)): false,
	} {
		url := configured(t, config)
		conn, err := wire.Connect(url, secret, zap.NewNop())
		require.NoError(t, err, config)
		require.Equal(t, anonymous, conn.Anonymous(), config)
		conn.Close()
		roundTrip(t, storeAt(t, url), "file", 1000)
	}
}

func TestRefusedCredentialsAreNotTradedForNone(t *testing.T) {
	url := configured(t, guests)
	require.True(t, fault.IsInput(tryConnect("nats://ann:wrong@"+url[len("nats://"):], secret)))
	t.Setenv("NATS_TOKEN", "wrong")
	require.True(t, fault.IsInput(tryConnect(url, secret)))
}

func TestAGuestWithoutTheSecretIsNotHeard(t *testing.T) {
	url, heard := configured(t, guests), make(chan string, 1)
	own, err := wire.Connect(url, secret, zap.NewNop())
	require.NoError(t, err)
	defer own.Close()
	require.NoError(t, wire.Hear(own, "news", func(text string) { heard <- text }, func() { heard <- "foreign" }))
	require.NoError(t, own.Flush())
	other, err := wire.Connect(url, "another", zap.NewNop())
	require.NoError(t, err)
	defer other.Close()
	other.Announce("news", "hello")
	require.Equal(t, "foreign", <-heard)
}

func TestAServerThatWaitsForTheHandshakeIsReached(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	start := func(timeout float64) string {
		config := &tls.Config{Certificates: web.TLS.Certificates}
		return outside(t, &server.Options{TLSConfig: config, TLSHandshakeFirst: true, TLSTimeout: timeout})
	}
	impatient, patient := start(1), start(30)
	require.ErrorContains(t, tryConnect("nats://"+impatient, secret), "trusted authority")

	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600))
	t.Setenv("NATS_CA", authority)
	require.NoError(t, tryConnect("tls://"+patient, secret))
}

func TestAnAccountThatRequiresLimitsIsAskedForWhatIsStored(t *testing.T) {
	url := configured(t, `max_payload: 2048
accounts {A {jetstream {max_file: 4MB, max_bytes_required: true}, users [{user: guest, password: p}]}}
no_auth_user: guest`)
	store := storeAt(t, url)
	require.NoError(t, store.Create(t.Context()))
	roundTrip(t, store, "first", 1<<20)
	roundTrip(t, store, "second", 1<<20)

	conn, err := wire.Connect(url, secret, zap.NewNop())
	require.NoError(t, err)
	defer conn.Close()
	another, err := conn.Store("another-run")
	require.NoError(t, err)
	roundTrip(t, another, "first", 100_000)

	err = store.Put(t.Context(), "third", bytes.NewReader(make([]byte, 3<<20)), 3<<20)
	require.ErrorContains(t, err, "has no room")
	require.True(t, fault.IsInput(err))
}
