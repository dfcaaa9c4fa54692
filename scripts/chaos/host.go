package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/kerf-gnn/kerf/internal/host/affinity"
)

// host is a `worker` command.
type host struct {
	*process
	cable *cable // nil on an outside server
}

func (h *host) stop() {
	h.kill()
	if h.cable != nil {
		h.cable.remove()
	}
}

// newIP returns a loopback address that neither this round nor one beside it has used.
func (r *round) newIP() string {
	r.ips++
	return fmt.Sprintf("127.%d.%d.%d", 1+os.Getpid()/256%250, os.Getpid()%256, r.ips)
}

// newAddress returns a free port of a new IP address.
func (r *round) newAddress() (string, error) {
	listener, err := net.Listen("tcp", r.newIP()+":0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// coreFor deals the allowed cores to places in turn.
func coreFor(place int) (string, error) {
	cores, err := affinity.Allowed()
	if err != nil {
		return "", err
	}
	return strconv.Itoa(cores[place%len(cores)]), nil
}

// startHost fills a place in r.hosts with one that has one core, at an address of its own.
func (r *round) startHost(place int) error {
	core, err := coreFor(place)
	if err != nil {
		return err
	}
	files, h := filepath.Join(r.dir, fmt.Sprint("host-", place)), new(host)
	r.hosts[place] = h
	arguments := []string{
		"--join", "nats://" + r.address, "--cores", core, "--linger", "3s",
		"--cache-dir", files, "--log-dir", files,
	}
	if r.layout == hosts {
		listen, err := r.newAddress()
		if err != nil {
			return err
		}
		if h.cable, err = newCable(r.newIP(), listen); err != nil {
			return err
		}
		arguments = append(arguments, "--listen", listen, "--advertise", h.cable.Addr().String())
	}
	h.process, err = start(r.command("worker", arguments...), r.log)
	return err
}

// awaitHosts waits for each to leave by itself.
func (r *round) awaitHosts(ctx context.Context) {
	for _, h := range r.hosts {
		// A host that has no worker is still looking for a coordinator, and a
		// frozen one cannot leave.
		for h.running() && len(h.workers()) > 0 && ctx.Err() == nil {
			for _, pid := range h.workers() {
				_ = syscall.Kill(pid, syscall.SIGCONT)
			}
			time.Sleep(10 * idlePoll)
		}
		h.stop()
	}
}

// cutLinks keeps rows from reaching the victim, or both hosts, until training has gone on without the link.
// Both still reach the coordinator, so no part may move.
func (r *round) cutLinks(ctx context.Context, b blow) error {
	for place, h := range r.hosts {
		switch {
		case b.action == cutBothWays, b.action == cutOneWay && place == b.victim:
			h.cable.silent.Store(true)
		case b.action == refuseLink && place == b.victim:
			h.cable.refuse()
		}
		defer h.cable.mend()
	}
	return r.awaitProgress(ctx, b)
}

// moveHost ends a host without a word, and starts it again under another address.
func (r *round) moveHost(ctx context.Context, b blow) error {
	r.moved = true
	r.hosts[b.victim].cable.silent.Store(true)
	defer r.hosts[b.victim].stop()
	r.hosts[b.victim].kill()
	if err := r.startHost(b.victim); err != nil {
		return err
	}
	return r.awaitProgress(ctx, b)
}
