package wire

import (
	"sync/atomic"

	"github.com/nats-io/nats.go"
)

// route is the way that a stream's frames take to a peer, and the peer's take back. Frames may change ways at any
// time: what is lost or overtaken is sent again, as after any other loss.
type route struct {
	hub  *Conn // to the run's server, which reaches everyone
	home *Conn // to this host's own server, or nil
	link *link // to the server of the peer's host, or nil
	// overLink and overHub count the bytes of chunks. They may be nil.
	overLink, overHub *atomic.Int64
}

// publish sends frames, all by one way. They should have room for a seal, though a host's server needs none: it
// admits only those with the secret, and only over TLS.
func (r route) publish(subject string, key *key, frames ...frame) {
	conn, count := r.link.current(), r.overLink
	if conn == nil {
		conn, count = r.hub, r.overHub
	}
	if len(frames) > 1 {
		defer conn.cork().uncork()
	}
	for _, f := range frames {
		if conn == r.hub {
			f = key.seal(f)
		}
		if count != nil && f.kind() <= lastChunk {
			count.Add(int64(len(f)))
		}
		conn.publish(subject, f)
	}
}

// subscribe passes on the frames of subject that can be trusted. Calls of handle may overlap.
func (r route) subscribe(subject string, handle func(frame)) (all subscriptions, err error) {
	key := r.hub.secret.keyFor(subject)
	for _, conn := range []*Conn{r.hub, r.home} {
		if conn == nil {
			continue
		}
		subscription, err := conn.nats.Subscribe(subject, func(message *nats.Msg) {
			data, trusted := message.Data, true
			if conn == r.hub {
				data, trusted = key.open(data)
			}
			if trusted && len(data) >= headerSize {
				handle(data)
			}
		})
		if err != nil {
			all.end()
			return nil, err
		}
		all = append(all, subscription)
	}
	return all, nil
}

type subscriptions []*nats.Subscription

func (s subscriptions) end() {
	for _, subscription := range s {
		_ = subscription.Unsubscribe() // fails only on a closed connection
	}
}
