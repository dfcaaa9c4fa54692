// Package wire is Kerf's one layer over NATS, which drops messages without a
// word. Its streams deliver messages of any size once and in order, through
// loss, repeats, late subscriptions and restarts of the server.
package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Conn is a connection that mends itself, unless Err says why it cannot.
type Conn struct {
	nats      *nats.Conn
	secret    Secret
	log       *zap.Logger
	spare     chan frame // whose memory later chunks can have
	dialer    dialer
	anonymous bool
	// refusal is what the server will not do, however often it is asked.
	refusal atomic.Pointer[error]
}

// Connect reaches a server, or one of several with commas between them.
// A refusal of the secret or the credentials is the user's fault.
func Connect(urls string, secret Secret, log *zap.Logger) (*Conn, error) {
	options, identified, err := credentials(urls)
	if err != nil {
		return nil, err
	}
	if identified { // the user's own credentials are never traded for none
		return connect(urls, secret, log, options...)
	}
	conn, err := connect(urls, secret, log, append(options, nats.Token(string(secret)))...)
	if errors.Is(err, nats.ErrAuthorization) {
		// A server with accounts refuses any token, even if it has an account for clients that offer nothing.
		conn, err = connect(urls, secret, log, options...)
	}
	if err != nil {
		return nil, err
	}
	conn.anonymous = os.Getenv("NATS_CERT") == "" && (conn.nats.Opts.Token == "" || !conn.nats.AuthRequired())
	return conn, nil
}

// Anonymous reports whether the server admitted this connection without credentials, as it would anyone.
// Its other clients can then read a run's messages and parts, but cannot forge them without the secret.
func (c *Conn) Anonymous() bool { return c.anonymous }

// ConnectWithin is Connect for a server that may not be up yet.
func ConnectWithin(ctx context.Context, wait time.Duration, urls string, secret Secret, log *zap.Logger) (conn *Conn, err error) {
	err = retry(ctx, wait, func() (err error) {
		conn, err = Connect(urls, secret, log)
		return err
	})
	return conn, err
}

// retry repeats an attempt until it succeeds, the user is at fault or time is up.
func retry(ctx context.Context, wait time.Duration, attempt func() error) error {
	for deadline := time.Now().Add(wait); ; {
		err := attempt()
		if err == nil || fault.IsInput(err) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w (tried for %v)", err, wait)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// ConnectInProcess reaches an embedded server without a socket.
func ConnectInProcess(server nats.InProcessConnProvider, secret Secret, log *zap.Logger) (*Conn, error) {
	return connect("in-process", secret, log, nats.InProcessServer(server), nats.Token(string(secret)), nats.WriteBufferSize(batchSize))
}

func connect(urls string, secret Secret, log *zap.Logger, options ...nats.Option) (*Conn, error) {
	c := &Conn{secret: secret, log: log, spare: make(chan frame, windowBudget)}
	options = append(append(c.socketOptions(), options...),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(100*time.Millisecond),
		nats.ReconnectJitter(50*time.Millisecond, 100*time.Millisecond),
		nats.ReconnectBufSize(-1), // streams send again by themselves
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost the NATS server", zap.Error(err)) }),
		nats.ReconnectHandler(func(c *nats.Conn) { log.Info("reconnected", zap.String("server", c.ConnectedAddr())) }),
	)
	connection, err := dial(urls, secret, options)
	var badURL *url.Error
	switch {
	case errors.As(err, &badURL):
		return nil, fault.Inputf("%s is not an address such as nats://HOST:4222", Redact(urls))
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, errUntrusted):
		return nil, fault.Inputf("%s: %w; set %s to the coordinator's secret, or give an outside server's NATS_* credentials",
			Redact(urls), err, SecretVariable)
	case err != nil:
		return nil, fmt.Errorf("connect to %s: %w", Redact(urls), err)
	}
	if limit := connection.MaxPayload(); limit < minPayload {
		connection.Close()
		return nil, fault.Inputf("%s allows messages of %d bytes; raise its max_payload to at least %d", Redact(urls), limit, minPayload)
	}
	c.nats = connection
	return c, nil
}

// socketOptions make a connection notice soon that its server is gone.
func (c *Conn) socketOptions() []nats.Option {
	return []nats.Option{
		nats.Name("kerf"),
		nats.SetCustomDialer(&c.dialer),
		nats.WriteBufferSize(maxFrame / 2), // each full chunk is written by itself
		nats.PingInterval(serverSilence / 4),
		nats.MaxPingsOutstanding(120),
		nats.FlusherTimeout(5 * time.Second),
		nats.ReconnectOnFlusherError(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			c.log.Warn("NATS error", zap.Error(err))
			c.noteRefusal(err)
		}),
	}
}

// LocalIP returns the address from which a connection over the network last reached its server.
func (c *Conn) LocalIP() net.IP { return c.dialer.latest.Load().LocalAddr().(*net.TCPAddr).IP }

func (c *Conn) noteRefusal(err error) {
	if errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, nats.ErrMaxSubscriptionsExceeded) || errors.Is(err, nats.ErrMaxPayload) {
		c.refusal.CompareAndSwap(nil, &err)
	}
}

// Err returns what reconnecting and sending again will not cure. The client
// gives up on a server that refuses its credentials twice, or reports an error
// that it does not know.
func (c *Conn) Err() error {
	if refusal := c.refusal.Load(); refusal != nil {
		return fault.Inputf("%w; the NATS servers must allow the subjects that docs/cluster.md lists, and agree on max_payload", *refusal)
	}
	if c.nats.IsClosed() {
		return fmt.Errorf("the NATS server ended the connection: %w", cmp.Or(c.nats.LastError(), nats.ErrConnectionClosed))
	}
	return nil
}

// Flush waits briefly for the server to take all that was sent.
func (c *Conn) Flush() error { return c.nats.FlushTimeout(2 * time.Second) }

// Close ends the connection with all its subscriptions.
func (c *Conn) Close() { c.nats.Close() }

// Announce publishes a small value as JSON. It may be lost.
func (c *Conn) Announce(subject string, value any) {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	c.publish(subject, c.secret.keyFor(subject).seal(data))
}

// Hear calls heard with each value announced on subject until c is closed.
// foreign, unless nil, is called for messages not sealed with c's secret.
func Hear[T any](c *Conn, subject string, heard func(T), foreign func()) error {
	_, err := c.nats.Subscribe(subject, func(message *nats.Msg) {
		var value T
		data, sealed := c.secret.keyFor(message.Subject).open(message.Data)
		if sealed && json.Unmarshal(data, &value) == nil {
			heard(value)
		} else if !sealed && foreign != nil {
			foreign()
		}
	})
	return err
}

// publish treats most failures as one more way to lose a message.
func (c *Conn) publish(subject string, data []byte) {
	if err := c.nats.Publish(subject, data); err != nil {
		c.log.Debug("message not sent", zap.String("subject", subject), zap.Error(err))
		c.noteRefusal(err)
	}
}
