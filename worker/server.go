package worker

import (
	"runtime"

	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/internal/transport/wire/broker"
)

// noListening is the value of Listen for a host that takes no connections.
const noListening = "none"

func (o JoinOptions) endpoint() (broker.Endpoint, error) {
	if o.Listen == noListening {
		return broker.ParseEndpoint("", o.Advertise)
	}
	return broker.ParseEndpoint(o.Listen, o.Advertise)
}

// takeRows gives a pool's workers a server, to which other hosts send their rows. A run on an outside server has no
// use for one. Nor does any run need one, so only a server that the user asked for has to start.
func takeRows(hub *wire.Conn, pool *launch.Pool, options JoinOptions) (stop func(), err error) {
	settings := pool.Settings
	endpoint, err := options.endpoint()
	if err != nil || settings.HubHost == "" || options.Listen == noListening {
		return func() {}, err
	}
	host := &broker.Host{
		Name: settings.Launcher, Endpoint: endpoint, Secret: settings.Secret, Address: hub.LocalIP, Log: options.Log,
	}
	if _, err := host.URL(); err != nil && options.Listen != "" {
		return nil, err
	} else if err != nil {
		options.Log.Sugar().Warnf("rows will come through the coordinator: %v", err)
		return func() {}, nil
	}
	restoreThreads := limitThreads(pool.Threads)
	stop = func() {
		restoreThreads()
		_ = pool.Server.File.Close() // nothing was written to it
		host.Close()
	}
	if pool.Server, err = wire.ServeLocally(host); err == nil {
		err = hub.AnswerWithURL(protocol.Subjects(settings.Run).Addresses(settings.Launcher), host.URL)
	}
	if err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// limitThreads gives this process no more threads than its workers have. Spare ones would
// wake each other for every batch of rows, on cores that were not lent.
func limitThreads(byWorker []int) (restore func()) {
	total, before := 0, runtime.GOMAXPROCS(0)
	for _, threads := range byWorker {
		total += threads
	}
	runtime.GOMAXPROCS(min(total, before))
	return func() { runtime.GOMAXPROCS(before) }
}
