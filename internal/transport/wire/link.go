package wire

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

// The pause between attempts doubles, also when one succeeds and soon fails: a path that
// passes handshakes but not rows stalls the run each time that it is tried.
const (
	firstRedial = 250 * time.Millisecond
	lastRedial  = 30 * time.Second
)

// link keeps a connection to another host's server, on which it only publishes. It dials anew rather than let the
// client reconnect, which would hold up publishers meanwhile and miss a change of address.
type link struct {
	hub     *Conn
	host    string
	subject string // on which the host gives its URL
	log     *zap.Logger

	conn  atomic.Pointer[Conn] // nil while the host is out of reach
	tried chan struct{}        // closed after the first attempt
	close context.CancelFunc
}

func openLink(hub *Conn, host, subject string) *link {
	ctx, cancel := context.WithCancel(context.Background())
	l := &link{
		hub: hub, host: host, subject: subject, log: hub.log.With(zap.String("peer", host)),
		tried: make(chan struct{}), close: cancel,
	}
	go l.keep(ctx)
	return l
}

// current returns nil unless there is a link, and it is up.
func (l *link) current() *Conn {
	if l == nil {
		return nil
	}
	return l.conn.Load()
}

func (l *link) keep(ctx context.Context) {
	tried := sync.OnceFunc(func() { close(l.tried) })
	for pause := firstRedial; ctx.Err() == nil; pause = min(2*pause, lastRedial) {
		began := time.Now()
		err := l.hold(ctx, tried)
		tried()
		if time.Since(began) > 2*lastRedial {
			pause = firstRedial
		}
		if pause < lastRedial && ctx.Err() == nil {
			l.log.Warn("rows for a host go through the coordinator", zap.Error(err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// hold dials, calls connected, and returns why the connection has ended.
func (l *link) hold(ctx context.Context, connected func()) error {
	answer, err := l.hub.nats.Request(l.subject, nil, serverSilence)
	if err != nil {
		return fmt.Errorf("it gives no address: %w", err)
	}
	url, secret := string(answer.Data), l.hub.secret
	conn, ended := &Conn{secret: secret, log: l.log}, make(chan struct{})
	conn.nats, err = nats.Connect(url, append(conn.socketOptions(),
		secret.pinCertificate, nats.Token(string(secret)), nats.NoReconnect(),
		nats.ClosedHandler(func(*nats.Conn) { close(ended) }),
	)...)
	if err != nil {
		return fmt.Errorf("connect to %s: %w", url, err)
	}
	defer conn.Close()
	if conn.nats.ConnectedServerName() != l.host { // as when containers on two machines have the same address
		return fmt.Errorf("from here, %s is another host of the run", url)
	}
	l.conn.Store(conn)
	defer l.conn.Store(nil)
	l.log.Info("rows go straight to a host", zap.String("url", url))
	connected()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-ended:
		return conn.Err()
	}
}

// AnswerWithURL tells the links of other hosts where this host's server is, until c is closed.
// They get no answer while url fails.
func (c *Conn) AnswerWithURL(subject string, url func() (string, error)) error {
	_, err := c.nats.Subscribe(subject, func(question *nats.Msg) {
		if answer, err := url(); err == nil {
			c.publish(question.Reply, []byte(answer))
		}
	})
	_ = c.Flush() // a link that asks too early asks again
	return err
}
