package wire

import (
	"context"
	"slices"
	"sync/atomic"
	"time"
)

// firstContact is how long Reach waits for a host that neither answers nor refuses.
const firstContact = time.Second

// Mesh opens streams between the processes of a run's hosts. A frame goes straight to the server of the receiver's
// host while that answers, and otherwise by way of the run's server, the hub. Only Err and Sent may overlap other calls.
type Mesh struct {
	MeshOptions
	links           map[string]*link
	direct, relayed atomic.Int64
}

// MeshOptions says where a process stands in a Mesh.
type MeshOptions struct {
	Hub *Conn
	// Home leads to the server of this host. It is nil if there is none, or if that is the hub.
	Home *Conn
	// Host names this host, and HubHost the one that runs the hub. An outside server has none, and carries all frames.
	Host, HubHost string
	// Addresses returns the subject on which a host answers with its server's URL.
	Addresses func(host string) string
}

// NewMesh returns a mesh without links.
func NewMesh(options MeshOptions) *Mesh {
	return &Mesh{MeshOptions: options, links: map[string]*link{}}
}

// Reach keeps links to these hosts from now on, and to no others. It waits briefly for the new ones.
func (m *Mesh) Reach(ctx context.Context, hosts []string) {
	for host, link := range m.links {
		if !slices.Contains(hosts, host) {
			link.close()
			delete(m.links, host)
		}
	}
	var added []*link
	for _, host := range hosts {
		if m.HubHost != "" && host != m.HubHost && m.links[host] == nil {
			m.links[host] = openLink(m.Hub, host, m.Addresses(host))
			added = append(added, m.links[host])
		}
	}
	ctx, cancel := context.WithTimeout(ctx, firstContact)
	defer cancel()
	for _, link := range added {
		select {
		case <-link.tried:
		case <-ctx.Done():
		}
	}
}

// NewDuplex is that of Conn, for a peer on a host that Reach was given.
func (m *Mesh) NewDuplex(host, out, in string, fanIn int, unreachable func()) (Duplex, error) {
	r := route{hub: m.Hub, home: m.Home, link: m.links[host]}
	switch m.HubHost {
	case m.Host, host: // the hub lies at one end, so it is no detour
		r.overLink, r.overHub = &m.direct, &m.direct
	default:
		r.overLink, r.overHub = &m.direct, &m.relayed
	}
	if host == m.Host {
		r.overLink, r.overHub = nil, nil
	}
	return newDuplex(r, out, in, fanIn, unreachable)
}

// Err is that of Conn. A link is never beyond repair.
func (m *Mesh) Err() error {
	if err := m.Hub.Err(); err != nil || m.Home == nil {
		return err
	}
	return m.Home.Err()
}

// Sent returns the bytes that have gone straight to other hosts, and those that a third host has passed on.
func (m *Mesh) Sent() (direct, relayed int64) { return m.direct.Load(), m.relayed.Load() }
