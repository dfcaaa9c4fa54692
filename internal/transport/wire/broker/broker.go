// Package broker runs a NATS server inside this process.
package broker

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// Options configures a Broker.
type Options struct {
	// Listen is a host:port. The default is loopback with a random port. Any
	// other host gets TLS, with the certificate that Secret pins.
	Listen string
	// Advertise is the host, or host:port, by which other hosts reach the server. It implies TLS.
	Advertise string
	Secret    wire.Secret
	Name      string // that clients are told; the default is random
	// StoreDir holds JetStream's files. Empty leaves JetStream off.
	StoreDir string
	// MaxPayload is the largest message in bytes. The default is NATS's.
	MaxPayload int32
	Log        *zap.Logger // nil logs nothing
}

// Broker is a running server.
type Broker struct {
	server *server.Server
	scheme string
	reach
}

// Start returns once the server accepts connections.
func Start(options Options) (*Broker, error) {
	listen := cmp.Or(options.Listen, "127.0.0.1:0")
	reached, err := thisHost.reach(listen, options.Advertise)
	if err != nil {
		return nil, err
	}
	config := &server.Options{
		Host: reached.bind.IP.String(), Port: cmp.Or(reached.bind.Port, server.RANDOM_PORT), NoSigs: true,
		ServerName:    options.Name,
		Authorization: string(options.Secret), MaxPayload: options.MaxPayload,
		JetStream: options.StoreDir != "", StoreDir: options.StoreDir, NoSystemAccount: options.StoreDir == "",
		AuthTimeout: 10, TLSTimeout: 10, // seconds; many workers may start on few cores
	}
	broker := &Broker{scheme: "nats", reach: reached}
	if !reached.bind.IP.IsLoopback() || options.Advertise != "" {
		broker.scheme = "tls"
		if config.TLSConfig, err = options.Secret.ServerTLS(); err != nil {
			return nil, err
		}
	}
	if broker.server, err = server.NewServer(config); err != nil {
		return nil, fmt.Errorf("start the NATS server: %w", err)
	}
	log := &logger{log: cmp.Or(options.Log, zap.NewNop()).Named("nats").Sugar()}
	broker.server.SetLogger(log, false, false)
	broker.server.Start()
	if broker.server.Addr() == nil {
		broker.Close()
		cause := cmp.Or[any](log.fatal.Load(), "the server did not start")
		return nil, fault.Inputf("cannot serve on %s: %v; choose another --listen", listen, cause)
	}
	return broker, nil
}

// URL returns the address for clients on this host.
func (b *Broker) URL() string {
	if b.bind.IP.IsUnspecified() {
		return b.url("127.0.0.1", 0)
	}
	return b.url(b.bind.IP.String(), 0)
}

// PublicURL returns the address for clients on other hosts.
func (b *Broker) PublicURL() string { return b.url(b.publicHost, b.publicPort) }

func (b *Broker) url(host string, port int) string {
	return b.scheme + "://" + net.JoinHostPort(host, strconv.Itoa(cmp.Or(port, b.server.Addr().(*net.TCPAddr).Port)))
}

// Connect returns a connection that needs no socket.
func (b *Broker) Connect(secret wire.Secret, log *zap.Logger) (*wire.Conn, error) {
	return wire.ConnectInProcess(b, secret, log)
}

// InProcessConn implements nats.InProcessConnProvider.
func (b *Broker) InProcessConn() (net.Conn, error) { return b.server.InProcessConn() }

// Close stops the server.
func (b *Broker) Close() {
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// logger passes the server's complaints on, and keeps the one that stopped it.
type logger struct {
	log   *zap.SugaredLogger
	fatal atomic.Value
}

func (l *logger) Noticef(string, ...any)            {}
func (l *logger) Debugf(string, ...any)             {}
func (l *logger) Tracef(string, ...any)             {}
func (l *logger) Warnf(format string, args ...any)  { l.log.Warnf(format, args...) }
func (l *logger) Errorf(format string, args ...any) { l.log.Warnf(format, args...) }
func (l *logger) Fatalf(format string, args ...any) { l.fatal.Store(fmt.Sprintf(format, args...)) }
