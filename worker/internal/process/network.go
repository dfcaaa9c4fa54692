package process

import (
	"context"
	"fmt"

	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
)

// connect reaches the run's server, and this host's own if it has one.
func (w *worker) connect(ctx context.Context) (err error) {
	s := w.settings
	options := wire.MeshOptions{Host: s.Launcher, HubHost: s.HubHost, Addresses: w.subjects.Addresses}
	if server, has := s.Server(); has {
		if options.Home, err = server.ConnectWithin(ctx, reconnectTimeout, s.Secret, w.log); err != nil {
			return err
		}
	}
	if s.Launcher == s.HubHost && options.Home != nil {
		options.Hub, options.Home = options.Home, nil
	} else if options.Hub, err = wire.ConnectWithin(ctx, reconnectTimeout, s.URL, s.Secret, w.log); err != nil {
		return err
	}
	w.conn, w.mesh = options.Hub, wire.NewMesh(options)
	return nil
}

func (w *worker) openExchange(next order) (*exchange.Exchange, error) {
	prepare := next.Prepare
	layout := exchange.Layout{
		Rank: prepare.Rank, Duplexes: make([]exchange.Duplex, len(prepare.Peers)),
		Memory: w.memory, FirstInbox: prepare.FirstInbox, OwnCores: w.settings.OwnCores,
	}
	var distant []int
	var hosts []string
	for rank, peer := range prepare.Peers {
		if !w.settings.ID.SharesMemory(peer) {
			distant, hosts = append(distant, rank), append(hosts, peer.Host())
		}
	}
	if len(hosts) > 0 { // a job on one worker leaves the links for the next
		w.mesh.Reach(next.ctx, hosts)
	}
	for i, rank := range distant {
		out := w.subjects.Rows(prepare.FirstInbox+rank, prepare.Rank)
		in := w.subjects.Rows(prepare.FirstInbox+prepare.Rank, rank)
		duplex, err := w.mesh.NewDuplex(hosts[i], out, in, len(distant), func() {
			next.abort(fmt.Errorf("rank %d has not reached rank %d for a minute; check the routes between the NATS servers",
				prepare.Rank, rank))
		})
		if err != nil {
			return nil, err
		}
		layout.Duplexes[rank] = duplex
	}
	return exchange.New(layout)
}
