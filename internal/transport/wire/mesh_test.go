package wire_test

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
)

// host is a worker with its launcher's server.
type host struct {
	*wire.Mesh
	server  *broker.Host
	address atomic.Value // a string
	// told, if set, is the URL that other hosts get in place of the server's.
	told string
}

func newHost(t *testing.T, hub *broker.Broker, name, told string) *host {
	h := &host{told: told}
	h.address.Store("127.0.0.1")
	h.server = &broker.Host{
		Name: name, Secret: secret, Log: zap.NewNop(), Address: func() net.IP { return net.ParseIP(h.address.Load().(string)) },
	}
	t.Cleanup(h.server.Close)
	local, err := wire.ServeLocally(h.server)
	require.NoError(t, err)
	home, err := local.ConnectWithin(t.Context(), time.Minute, secret, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(home.Close)
	addresses := func(host string) string { return "address." + host }
	h.Mesh = wire.NewMesh(wire.MeshOptions{Hub: connect(t, hub), Home: home, Host: name, HubHost: "hub", Addresses: addresses})
	t.Cleanup(func() { h.Reach(t.Context(), nil) })
	require.NoError(t, h.Hub.AnswerWithURL(addresses(name), func() (string, error) {
		if h.told != "" {
			return h.told, nil
		}
		return h.server.URL()
	}))
	return h
}

func (h *host) url(t *testing.T) string {
	url, err := h.server.URL()
	require.NoError(t, err)
	return url
}

// join returns the ends of a stream from a to b.
func join(t *testing.T, a, b *host) (*wire.Sender, *wire.Receiver) {
	a.Reach(t.Context(), []string{b.Host})
	b.Reach(t.Context(), []string{a.Host})
	out, err := a.NewDuplex(b.Host, "there", "back", 1, nil)
	require.NoError(t, err)
	t.Cleanup(out.Close)
	in, err := b.NewDuplex(a.Host, "back", "there", 1, nil)
	require.NoError(t, err)
	t.Cleanup(in.Close)
	return out.Sender, in.Receiver
}

// pair returns a function that sends a message from a to b, and says how many of its bytes went each way.
func pair(t *testing.T, a, b *host) func() (direct, relayed int64) {
	out, in := join(t, a, b)
	var seed uint64
	return func() (int64, int64) {
		seed++
		directBefore, relayedBefore := a.Sent()
		out.Send(noise(seed, 100_000))
		expect(t, in, noise(seed, 100_000))
		direct, relayed := a.Sent()
		return direct - directBefore, relayed - relayedBefore
	}
}

func TestRowsFollowAHostToItsNewAddress(t *testing.T) {
	t.Parallel()
	hub := serve(t, broker.Options{})
	a, b := newHost(t, hub, "a", ""), newHost(t, hub, "b", "")
	send := pair(t, a, b)
	straight := func() bool {
		direct, relayed := send()
		return direct > 0 && relayed == 0
	}
	require.Eventually(t, straight, time.Minute, 50*time.Millisecond)

	b.address.Store("127.0.0.2")
	require.Regexp(t, `^tls://127\.0\.0\.2:`, b.url(t))
	send()
	require.Eventually(t, straight, time.Minute, 50*time.Millisecond)

	b.server.Close()
	_, relayed := send()
	require.Positive(t, relayed)
}

func TestRowsOnTheirWayOutliveTheLink(t *testing.T) {
	t.Parallel()
	hub := serve(t, broker.Options{})
	a, b := newHost(t, hub, "a", ""), newHost(t, hub, "b", "")
	out, in := join(t, a, b)
	// More than two windows are queued, so chunks are under way at both changes.
	const messages, size = 12, 3 << 20
	for i := range uint64(messages) {
		out.Send(noise(i, size))
	}
	for i := range uint64(messages) {
		switch i {
		case 1:
			b.address.Store("127.0.0.2")
			b.url(t)
		case 5:
			b.server.Close()
		}
		expect(t, in, noise(i, size))
	}
	out.Send([]byte("last"))
	expect(t, in, []byte("last"))
	_, relayed := a.Sent()
	require.Positive(t, relayed)
}

func TestRowsForAHostOutOfReachGoByTheHub(t *testing.T) {
	t.Parallel()
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = mute.Close() })
	for name, told := range map[string]func(a *host) string{
		"silent":       func(*host) string { return "tls://" + mute.Addr().String() },
		"without TLS":  func(*host) string { return strings.Replace(serve(t, broker.Options{}).URL(), "nats", "tls", 1) },
		"another host": func(a *host) string { return a.url(t) },
	} {
		hub := serve(t, broker.Options{})
		a := newHost(t, hub, "a", "")
		direct, relayed := pair(t, a, newHost(t, hub, "b", told(a)))()
		require.Zero(t, direct, name)
		require.Positive(t, relayed, name)
	}
}

func TestAHostsServerNeedsTLSAndTheSecret(t *testing.T) {
	url := newHost(t, serve(t, broker.Options{}), "a", "").url(t)
	require.NoError(t, tryConnect(url, secret))
	require.ErrorContains(t, tryConnect(url, "another"), "certificate")
	pinned, err := secret.ServerTLS()
	require.NoError(t, err)
	pinned.InsecureSkipVerify = true
	_, err = nats.Connect(url, nats.Secure(pinned))
	require.ErrorIs(t, err, nats.ErrAuthorization)
}
