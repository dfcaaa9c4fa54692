package wire

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
)

// Receiver is the reading end of a stream.
type Receiver struct {
	route   route
	subject string // of its statuses
	key     *key
	frames  subscriptions
	chunks  chan frame // in order, unread; its capacity is the window

	mutex    sync.Mutex
	received uint64
	read     uint64
	reported uint64 // read, at the last status
	rewound  bool   // the present gap has been reported
}

// NewReceiver opens the stream on subject, one of about fanIn into this process.
func (c *Conn) NewReceiver(subject string, fanIn int) (*Receiver, error) {
	return newReceiver(route{hub: c}, subject, fanIn)
}

func newReceiver(by route, subject string, fanIn int) (*Receiver, error) {
	r := &Receiver{
		route: by, subject: statusSubject(subject), key: by.hub.secret.keyFor(statusSubject(subject)),
		chunks: make(chan frame, min(max(windowBudget/max(fanIn, 1), minWindow), maxWindow)),
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var err error
	if r.frames, err = by.subscribe(subject, r.onFrame); err != nil {
		return nil, err
	}
	r.report(rewind) // the sender may have begun already
	return r, nil
}

// Receive appends the next message to buffer. After an error the stream is
// good only for Close.
func (r *Receiver) Receive(ctx context.Context, buffer []byte) ([]byte, error) {
	// What does not fit waits for the end. Growing by steps would leave four times the message as garbage.
	var overflow [][]byte
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case f := <-r.chunks:
			if overflow == nil && len(f.body()) <= cap(buffer)-len(buffer) {
				buffer = append(buffer, f.body()...)
			} else {
				overflow = append(overflow, f.body())
			}
			r.countRead()
			switch {
			case f.kind() != lastChunk:
			case overflow == nil:
				return buffer, nil
			default:
				return slices.Concat(slices.Insert(overflow, 0, buffer)...), nil
			}
		}
	}
}

// Close ends the subscription. It does not interrupt Receive.
func (r *Receiver) Close() { r.frames.end() }

func (r *Receiver) countRead() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.read++
	if r.read-r.reported >= uint64(cap(r.chunks))/4 {
		r.report(status)
	}
}

func (r *Receiver) onFrame(f frame) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case f.number() > r.received:
		if f.kind() == probe || !r.rewound {
			r.rewound = true
			r.report(rewind)
		}
	case f.kind() == probe:
		r.report(status)
	case f.kind() <= lastChunk && f.number() == r.received && len(r.chunks) < cap(r.chunks):
		r.chunks <- f
		r.received++
		r.rewound = false
	}
}

func (r *Receiver) report(kind byte) {
	r.reported = r.read
	data := newFrame(make([]byte, 0, headerSize+8+sealSize), kind, r.received)
	data = binary.LittleEndian.AppendUint64(data, r.read+uint64(cap(r.chunks)))
	r.route.publish(r.subject, r.key, data)
}

// Duplex is a stream each way between two processes.
type Duplex struct {
	*Sender
	*Receiver
}

// NewDuplex opens a Sender on out and a Receiver on in.
func (c *Conn) NewDuplex(out, in string, fanIn int, unreachable func()) (Duplex, error) {
	return newDuplex(route{hub: c}, out, in, fanIn, unreachable)
}

func newDuplex(by route, out, in string, fanIn int, unreachable func()) (Duplex, error) {
	receiver, err := newReceiver(by, in, fanIn)
	if err != nil {
		return Duplex{}, err
	}
	sender, err := newSender(by, out, unreachable)
	if err != nil {
		receiver.Close()
		return Duplex{}, err
	}
	return Duplex{sender, receiver}, nil
}

// Close closes both streams.
func (d Duplex) Close() {
	d.Sender.Close()
	d.Receiver.Close()
}
