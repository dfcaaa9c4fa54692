package wire_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
)

const secret wire.Secret = "test secret"

func serve(t testing.TB, options broker.Options) *broker.Broker {
	options.Secret = secret
	server, err := broker.Start(options)
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server
}

func connect(t testing.TB, server *broker.Broker) *wire.Conn {
	conn, err := wire.Connect(server.URL(), secret, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func open(t testing.TB, from, to *wire.Conn, subject string) (*wire.Sender, *wire.Receiver) {
	sender, err := from.NewSender(subject, nil)
	require.NoError(t, err)
	t.Cleanup(sender.Close)
	receiver, err := to.NewReceiver(subject, 1)
	require.NoError(t, err)
	return sender, receiver
}

func noise(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

func expect(t require.TestingT, receiver *wire.Receiver, want []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	got, err := receiver.Receive(ctx, nil)
	require.NoError(t, err)
	require.True(t, string(want) == string(got), "sent %d bytes, received %d others", len(want), len(got))
}

func TestMessagesOfAnySizePassASmallPayloadLimit(t *testing.T) {
	server := serve(t, broker.Options{MaxPayload: 4096})
	sender, receiver := open(t, connect(t, server), connect(t, server), "stream")
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.OneOf(rapid.IntRange(0, 700_000), rapid.IntRange(4070, 4100)).Draw(t, "size")
		message, cut := noise(uint64(size), size), rapid.IntRange(0, size).Draw(t, "cut")
		sender.Send(message[:cut], nil, message[cut:])
		expect(t, receiver, message)
	})
}

func TestLateReceiverMissesNothing(t *testing.T) {
	conn := connect(t, serve(t, broker.Options{}))
	sender, err := conn.NewSender("stream", nil)
	require.NoError(t, err)
	defer sender.Close()
	witness, err := conn.NewReceiver("stream", 1)
	require.NoError(t, err)
	sender.Send([]byte("early"))
	expect(t, witness, []byte("early")) // so it has come and gone
	witness.Close()

	late, err := conn.NewReceiver("stream", 1)
	require.NoError(t, err)
	expect(t, late, []byte("early"))
}

// relay joins two servers by a path that drops, repeats, damages and delays messages.
func relay(t *testing.T, from, to *broker.Broker, subject string, seed uint64) {
	ends := make([]*nats.Conn, 2)
	for i, server := range []*broker.Broker{from, to} {
		var err error
		ends[i], err = nats.Connect(server.URL(), nats.Token(string(secret)))
		require.NoError(t, err)
		t.Cleanup(ends[i].Close)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var delayed []byte
	_, err := ends[0].Subscribe(subject, func(message *nats.Msg) {
		data := message.Data
		switch random.IntN(40) {
		case 0:
			return
		case 1:
			_ = ends[1].Publish(subject, data)
		case 2:
			data[random.IntN(len(data))] ^= 4
		case 3:
			data = data[:random.IntN(len(data))]
		case 4:
			data, delayed = delayed, data
		}
		_ = ends[1].Publish(subject, data)
	})
	require.NoError(t, err)
	require.NoError(t, ends[0].Flush())
}

func TestStreamHidesAFaultyPath(t *testing.T) {
	here, there := serve(t, broker.Options{MaxPayload: 1024}), serve(t, broker.Options{})
	relay(t, here, there, "stream", 1)
	relay(t, there, here, "stream.status", 2)
	sender, receiver := open(t, connect(t, here), connect(t, there), "stream")
	for batch := range uint64(20) {
		for i := range uint64(5) {
			sender.Send(noise(batch*5+i, int(i*i)*600))
		}
		for i := range uint64(5) {
			expect(t, receiver, noise(batch*5+i, int(i*i)*600))
		}
	}
}

func TestStreamOutlivesItsServer(t *testing.T) {
	server := serve(t, broker.Options{})
	sender, receiver := open(t, connect(t, server), connect(t, server), "stream")
	for i := range uint64(12) {
		sender.Send(noise(i, 1<<20))
	}
	for i := range uint64(12) {
		if i%5 == 1 {
			address := strings.TrimPrefix(server.URL(), "nats://")
			server.Close()
			server = serve(t, broker.Options{Listen: address})
		}
		expect(t, receiver, noise(i, 1<<20))
	}
}

func TestReceiveEndsWithItsContext(t *testing.T) {
	conn := connect(t, serve(t, broker.Options{}))
	_, receiver := open(t, conn, conn, "stream")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := receiver.Receive(ctx, nil)
	require.ErrorIs(t, err, context.Canceled)
}

func BenchmarkRoundTrip(b *testing.B) {
	for name, size := range map[string]int{"4KB": 4 << 10, "400KB": 400 << 10, "2MB": 2 << 20} {
		b.Run(name, func(b *testing.B) {
			server := serve(b, broker.Options{})
			here, there := connect(b, server), connect(b, server)
			ask, asked := open(b, here, there, protocol.NewName())
			answer, answered := open(b, there, here, protocol.NewName())
			message := noise(0, size)
			b.SetBytes(2 * int64(size))
			b.ReportAllocs()
			for b.Loop() {
				ask.Send(message)
				message, _ = asked.Receive(b.Context(), message[:0])
				answer.Send(message)
				message, _ = answered.Receive(b.Context(), message[:0])
			}
		})
	}
}
