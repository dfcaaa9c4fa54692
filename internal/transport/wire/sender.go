package wire

import (
	"encoding/binary"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	firstProbe = 50 * time.Millisecond
	lastProbe  = 500 * time.Millisecond
	// maxProbes unanswered in a row, about a minute's, make a peer unreachable.
	maxProbes = 120
)

// Sender is the writing end of a stream.
type Sender struct {
	route        route
	subject      string
	key          *key
	bodySize     int
	unreachable  func()
	statuses     subscriptions
	wake, closed chan struct{}

	writing sync.Mutex // keeps the chunks of a message together
	written uint64

	mutex    sync.Mutex
	pending  []frame // chunks, from number first on
	first    uint64
	received uint64 // as the receiver last reported
	next     uint64 // the next chunk to publish
	limit    uint64
	probes   int // since the last status
}

// NewSender opens the stream on subject, whether or not its receiver exists
// yet. unreachable, unless nil, is called when that has not answered for a minute.
func (c *Conn) NewSender(subject string, unreachable func()) (*Sender, error) {
	return newSender(route{hub: c}, subject, unreachable)
}

func newSender(by route, subject string, unreachable func()) (*Sender, error) {
	s := &Sender{
		route: by, subject: subject, key: by.hub.secret.keyFor(subject), unreachable: unreachable,
		bodySize: int(min(by.hub.nats.MaxPayload(), maxFrame)) - headerSize - sealSize,
		wake:     make(chan struct{}, 1), closed: make(chan struct{}), limit: minWindow,
	}
	var err error
	if s.statuses, err = by.subscribe(statusSubject(subject), s.onStatus); err != nil {
		return nil, err
	}
	s.probe() // a receiver that opened first answers with its whole window
	go s.run()
	return s, nil
}

// Send queues the message that the pieces make when joined. It keeps none of
// them and does not wait for the network.
func (s *Sender) Send(pieces ...[]byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	left := 0
	for _, piece := range pieces {
		left += len(piece)
	}
	var piece []byte
	for kind, queued := byte(chunk), 0; kind == chunk; {
		if queued >= batchSize {
			queued = 0
			runtime.Gosched() // with one core, these chunks are then encrypted while they are in its cache
		}
		size := min(left, s.bodySize)
		left, queued = left-size, queued+size
		if left == 0 {
			kind = lastChunk
		}
		var room frame
		select {
		case room = <-s.route.hub.spare:
		default:
		}
		data := newFrame(slices.Grow(room[:0], headerSize+size+sealSize), kind, s.written)
		for size > 0 {
			for len(piece) == 0 {
				piece, pieces = pieces[0], pieces[1:]
			}
			taken := min(size, len(piece))
			data, piece, size = append(data, piece[:taken]...), piece[taken:], size-taken
		}
		s.written++
		s.mutex.Lock()
		s.pending = append(s.pending, data)
		s.mutex.Unlock()
		s.signal()
	}
}

// Close drops whatever has not been delivered. Call it once.
func (s *Sender) Close() {
	s.statuses.end()
	close(s.closed)
}

func (s *Sender) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Sender) onStatus(f frame) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(f.body()) != 8 || f.number() < s.received || f.number() > s.first+uint64(len(s.pending)) {
		return
	}
	s.received, s.probes = f.number(), 0
	s.limit = max(s.limit, binary.LittleEndian.Uint64(f.body()))
	if f.kind() == rewind || s.next < s.received {
		s.next = s.received
	}
	s.signal()
}

// run publishes chunks as the window allows, and probes while any is unconfirmed.
func (s *Sender) run() {
	delay := firstProbe
	timer := time.NewTimer(delay)
	defer timer.Stop()
	for {
		select {
		case <-s.closed:
			return
		case <-s.wake:
			if s.publishDue() {
				delay = firstProbe
			}
			timer.Reset(delay)
		case <-timer.C:
			unconfirmed, probes := s.countProbe()
			if !unconfirmed {
				continue
			}
			if probes == maxProbes && s.unreachable != nil {
				s.unreachable()
			}
			s.probe()
			delay = min(2*delay, lastProbe)
			timer.Reset(delay)
		}
	}
}

// publishDue reports whether there were any chunks to publish.
func (s *Sender) publishDue() (published bool) {
	var room [batchSize/maxFrame + 1]frame // as many as Send queues at a time
	for {
		count := s.takeDue(room[:])
		if count == 0 {
			return published
		}
		s.route.publish(s.subject, s.key, room[:count]...)
		published = true
	}
}

// takeDue copies the next chunks to publish into room, and counts them. Only here are
// confirmed chunks recycled, so none is overwritten while it is being published.
func (s *Sender) takeDue(room []frame) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for ; s.first < s.received; s.first++ {
		select {
		case s.route.hub.spare <- s.pending[0]:
		default:
		}
		s.pending[0], s.pending = nil, s.pending[1:]
	}
	end := min(s.limit, s.first+uint64(len(s.pending)))
	if s.next >= end {
		return 0
	}
	count := copy(room, s.pending[s.next-s.first:end-s.first])
	s.next += uint64(count)
	return count
}

func (s *Sender) countProbe() (unconfirmed bool, probes int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.pending) == 0 {
		return false, 0
	}
	s.probes++
	return true, s.probes
}

func (s *Sender) probe() {
	s.mutex.Lock()
	sent := s.next
	s.mutex.Unlock()
	s.route.publish(s.subject, s.key, newFrame(nil, probe, sent))
}
