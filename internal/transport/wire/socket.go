package wire

import (
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// serverSilence is how long a server may send nothing, not even the answer to a
	// ping. It lets a worker reach another before the coordinator gives it up.
	serverSilence = 2 * time.Second
	// batchSize is how many bytes of chunks are gathered for one write.
	batchSize = 256 << 10
)

// dialer makes a connection's sockets, and remembers the latest.
type dialer struct{ latest atomic.Pointer[socket] }

func (d *dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, serverSilence)
	if err != nil {
		return nil, err
	}
	made := &socket{Conn: conn}
	d.latest.Store(made)
	return made, nil
}

// socket fails when the server falls silent. The client would count unanswered
// pings instead, but on a slow link answers queue behind rows.
type socket struct {
	net.Conn
	mutex sync.Mutex
	corks int
	batch []byte
}

func (s *socket) Read(room []byte) (int, error) {
	_ = s.SetReadDeadline(time.Now().Add(serverSilence)) // if it is closed, Read says so
	count, err := s.Conn.Read(room)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = s.Close() // the client acts only once a write that is stuck has returned
	}
	return count, err
}

func (s *socket) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.corks == 0 {
		return s.Conn.Write(data)
	}
	s.batch = append(s.batch, data...)
	return len(data), nil
}

// cork gathers the connection's writes until uncork is called on the result, which may be nil. TLS makes a write for
// every 16 KiB, and the kernel's work is mostly per write. Heartbeats are held back too, so wait for nothing else meanwhile.
func (c *Conn) cork() *socket {
	s := c.dialer.latest.Load()
	// A corked handshake would time out. The client is locked during one, so after IsConnected that of s is over.
	if s == nil || !c.nats.IsConnected() {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.corks++
	return s
}

func (s *socket) uncork() {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.corks--
	if len(s.batch) == 0 {
		return
	}
	if _, err := s.Conn.Write(s.batch); err != nil {
		_ = s.Close() // the client learns of it when it reads
	}
	s.batch = s.batch[:0]
}
