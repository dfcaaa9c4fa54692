package broker

import (
	"net"
	"os"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// reach says where a server listens, and what other hosts are told.
type reach struct {
	bind       *net.TCPAddr
	publicHost string
	publicPort int // 0 is the one that it listens on
}

// network is a host's view of names and of its own addresses.
type network struct {
	resolve   func(address string) (*net.TCPAddr, error)
	name      func() (string, error)
	addresses func() []net.IP
}

var thisHost = network{
	resolve: func(address string) (*net.TCPAddr, error) { return net.ResolveTCPAddr("tcp", address) },
	name:    os.Hostname, addresses: routableAddresses,
}

func (n network) reach(listen, advertise string) (r reach, err error) {
	r.bind, err = n.resolve(listen)
	if err != nil {
		return r, fault.Inputf("--listen %s: %w; give a host and port such as 0.0.0.0:4222", listen, err)
	}
	host, port, _ := net.SplitHostPort(listen) // it has been resolved
	misnamed := isMisnamed(host, r.bind.IP)
	if misnamed && advertise == "" {
		return r, fault.Inputf("--listen %s: here that name is %s, which no other host can reach; "+
			"pass --listen 0.0.0.0:%s --advertise %s, or localhost:%[3]s for this host alone", listen, r.bind.IP, port, host)
	}
	if misnamed || r.bind.IP == nil {
		r.bind.IP = net.IPv4zero
	}
	switch {
	case advertise != "":
		r.publicHost, r.publicPort, err = wire.ParseAdvertised(advertise)
	case r.bind.IP.IsUnspecified():
		r.publicHost, err = n.publicAddress(listen)
	default:
		r.publicHost = r.bind.IP.String()
	}
	return r, err
}

// isMisnamed reports whether a name stands for loopback against the user's intent. Debian gives a host's own name the
// address 127.0.1.1, and whoever listens on that name means other hosts to come.
func isMisnamed(host string, address net.IP) bool {
	return address.IsLoopback() && net.ParseIP(host) == nil && !strings.EqualFold(host, "localhost")
}

// publicAddress returns an address rather than the host's name, which in a container nobody else knows.
// Of several it prefers the one that the name stands for.
func (n network) publicAddress(listen string) (string, error) {
	addresses := n.addresses()
	if len(addresses) == 0 {
		return "", fault.Inputf("--listen %s: this host has no address but loopback; "+
			"name the host through which others reach it with --advertise", listen)
	}
	name, _ := n.name() // without one, any address will do
	named, err := n.resolve(net.JoinHostPort(name, "0"))
	if err == nil && slices.ContainsFunc(addresses, named.IP.Equal) {
		return named.IP.String(), nil
	}
	return addresses[0].String(), nil
}

// routableAddresses lists those of the running interfaces, IPv4 first.
func routableAddresses() []net.IP {
	var v4, v6 []net.IP
	interfaces, _ := net.Interfaces() // what cannot be listed cannot be offered
	for _, device := range interfaces {
		prefixes, _ := device.Addrs()
		for _, prefix := range prefixes {
			switch own, isIP := prefix.(*net.IPNet); {
			case !isIP || !own.IP.IsGlobalUnicast() || device.Flags&net.FlagRunning == 0 || device.Flags&net.FlagLoopback != 0:
			case own.IP.To4() != nil:
				v4 = append(v4, own.IP)
			default:
				v6 = append(v6, own.IP)
			}
		}
	}
	return append(v4, v6...)
}
