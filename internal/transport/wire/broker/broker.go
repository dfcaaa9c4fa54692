// Package broker runs a NATS server inside this process.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"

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
	Secret wire.Secret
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
	host   string
}

// Start returns once the server accepts connections.
func Start(options Options) (*Broker, error) {
	listen := cmp.Or(options.Listen, "127.0.0.1:0")
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fault.Inputf("--listen %s: %w; give a host and port such as 0.0.0.0:4222", listen, err)
	}
	if address.IP == nil {
		address.IP = net.IPv4zero
	}
	config := &server.Options{
		Host: address.IP.String(), Port: cmp.Or(address.Port, server.RANDOM_PORT), NoSigs: true,
		Authorization: string(options.Secret), MaxPayload: options.MaxPayload,
		JetStream: options.StoreDir != "", StoreDir: options.StoreDir, NoSystemAccount: options.StoreDir == "",
		AuthTimeout: 10, TLSTimeout: 10, // seconds; many workers may start on few cores
	}
	broker := &Broker{scheme: "nats", host: config.Host}
	if !address.IP.IsLoopback() {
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
		return nil, fault.Inputf("cannot serve on %s: %w; choose another --listen", listen, log.cause())
	}
	return broker, nil
}

// URL returns the address for clients on this host.
func (b *Broker) URL() string { return b.url("127.0.0.1") }

// PublicURL returns the address for clients on other hosts.
func (b *Broker) PublicURL() string {
	name, _ := os.Hostname() // without one, the user fills it in
	return b.url(cmp.Or(name, "HOST"))
}

func (b *Broker) url(forAnyHost string) string {
	host := b.host
	if net.ParseIP(host).IsUnspecified() {
		host = forAnyHost
	}
	return b.scheme + "://" + net.JoinHostPort(host, strconv.Itoa(b.server.Addr().(*net.TCPAddr).Port))
}

// Connect returns a connection that needs no socket.
func (b *Broker) Connect(secret wire.Secret, log *zap.Logger) (*wire.Conn, error) {
	return wire.ConnectInProcess(b.server, secret, log)
}

// Close stops the server.
func (b *Broker) Close() {
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// logger passes the server's complaints on, and keeps the one that stopped it.
type logger struct {
	log   *zap.SugaredLogger
	mutex sync.Mutex
	fatal error
}

func (l *logger) Noticef(string, ...any)            {}
func (l *logger) Debugf(string, ...any)             {}
func (l *logger) Tracef(string, ...any)             {}
func (l *logger) Warnf(format string, args ...any)  { l.log.Warnf(format, args...) }
func (l *logger) Errorf(format string, args ...any) { l.log.Warnf(format, args...) }

func (l *logger) Fatalf(format string, args ...any) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.fatal = fmt.Errorf(format, args...)
}

func (l *logger) cause() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return cmp.Or(l.fatal, errors.New("the server did not start"))
}
