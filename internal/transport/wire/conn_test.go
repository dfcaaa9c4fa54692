package wire_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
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

func TestAServerThatComesBackChangedIsNamed(t *testing.T) {
	for want, changed := range map[string]broker.Options{
		"maximum payload":         {Secret: secret, MaxPayload: 2048},
		"authorization violation": {Secret: "another"},
	} {
		first := serve(t, broker.Options{})
		conn := connect(t, first)
		sender, _ := open(t, conn, conn, "stream")
		changed.Listen = strings.TrimPrefix(first.URL(), "nats://")
		first.Close()
		second, err := broker.Start(changed)
		require.NoError(t, err)
		defer second.Close()
		sender.Send(noise(0, 10_000))
		require.Eventually(t, func() bool { return conn.Err() != nil }, time.Minute, 10*time.Millisecond)
		require.Contains(t, strings.ToLower(conn.Err().Error()), want)
	}
}

// slowLink passes a server's bytes on at 1 MB/s, until cut is closed.
func slowLink(t *testing.T, address string, cut <-chan struct{}) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	far, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = listener.Close(), far.Close() })
	go func() {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		defer near.Close()
		go func() { _, _ = io.Copy(far, near) }()
		for room := make([]byte, 10_000); ; {
			select {
			case <-cut:
				<-t.Context().Done()
				return
			case <-time.After(10 * time.Millisecond):
				count, _ := far.Read(room)
				_, _ = near.Write(room[:count])
			}
		}
	}()
	return listener.Addr().String()
}

func TestASlowServerIsKeptAndASilentOneLeft(t *testing.T) {
	t.Parallel()
	server, cut := serve(t, broker.Options{}), make(chan struct{})
	core, logs := observer.New(zap.WarnLevel)
	conn, err := wire.Connect(slowLink(t, strings.TrimPrefix(server.URL(), "nats://"), cut), secret, zap.New(core))
	require.NoError(t, err)
	defer conn.Close()
	sender, receiver := open(t, connect(t, server), conn, "stream")
	sender.Send(noise(0, 5<<20))
	expect(t, receiver, noise(0, 5<<20))
	require.Empty(t, logs.All())

	close(cut)
	require.Eventually(t, func() bool { return logs.FilterMessage("lost the NATS server").Len() > 0 }, 30*time.Second, 10*time.Millisecond)
}
