package broker

import (
	"cmp"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// Endpoint is what the user has said about a host's server. Each field may be zero.
type Endpoint struct {
	listenHost, publicHost string
	listenPort, publicPort int
}

// ParseEndpoint reads a worker's --listen and --advertise, which may be empty.
func ParseEndpoint(listen, advertise string) (Endpoint, error) {
	return thisHost.endpoint(listen, advertise)
}

func (n network) endpoint(listen, advertise string) (e Endpoint, err error) {
	if listen != "" {
		address, err := n.resolve(listen)
		if err != nil {
			return e, fault.Inputf("--listen %s: %w; give a port such as :4223, a host and port, or none", listen, err)
		}
		e.listenPort = address.Port
		e.listenHost, _, _ = net.SplitHostPort(listen) // it has been resolved
	}
	if advertise != "" {
		e.publicHost, e.publicPort, err = wire.ParseAdvertised(advertise)
	}
	return e, err
}

// options fills the gaps for a host that reaches the coordinator from the address own. Unless told otherwise
// it listens on a single address: the advertised one if it is the host's, and else own.
func (n network) options(e Endpoint, own net.IP) Options {
	bind, name := own, cmp.Or(e.listenHost, e.publicHost)
	named, err := n.resolve(net.JoinHostPort(name, "0"))
	switch {
	case err != nil, named.IP == nil, named.IP.IsUnspecified():
	case e.listenHost != "" && !isMisnamed(name, named.IP),
		slices.ContainsFunc(n.addresses(), named.IP.Equal),
		own.IsLoopback() && named.IP.IsLoopback():
		bind = named.IP
	}
	return Options{
		Listen:    net.JoinHostPort(cmp.Or(e.listenHost, bind.String()), strconv.Itoa(cmp.Or(e.listenPort, e.publicPort))),
		Advertise: net.JoinHostPort(cmp.Or(e.publicHost, bind.String()), strconv.Itoa(e.publicPort)),
	}
}

// Host is the server at which one host's workers get rows from others. It always has TLS and the run's secret, and
// it moves when the host's address changes.
type Host struct {
	Name     string // by which other hosts know that they have reached it
	Endpoint Endpoint
	Secret   wire.Secret
	// Address returns the one from which the host now reaches the coordinator.
	Address func() net.IP
	Log     *zap.Logger

	mutex   sync.Mutex
	broker  *Broker
	address net.IP // for which broker was started
	closed  bool
}

// running returns the server for the present address.
func (h *Host) running() (_ *Broker, err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	address := h.Address()
	switch {
	case h.closed:
		return nil, errors.New("the host has left the run")
	case h.broker != nil && address.Equal(h.address):
		return h.broker, nil
	case h.broker != nil:
		h.broker.Close()
	}
	options := thisHost.options(h.Endpoint, address)
	options.Name, options.Secret = h.Name, h.Secret
	if h.broker, err = Start(options); err != nil {
		return nil, err
	}
	h.address = address
	h.Log.Info("taking rows from other hosts at " + h.broker.PublicURL())
	return h.broker, nil
}

// URL starts the server if need be, and returns its address for other hosts.
func (h *Host) URL() (string, error) {
	broker, err := h.running()
	if err != nil {
		return "", err
	}
	return broker.PublicURL(), nil
}

// InProcessConn implements nats.InProcessConnProvider.
func (h *Host) InProcessConn() (net.Conn, error) {
	broker, err := h.running()
	if err != nil {
		return nil, err
	}
	return broker.InProcessConn()
}

// Close stops the server for good.
func (h *Host) Close() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.closed = true
	if h.broker != nil {
		h.broker.Close()
	}
}
