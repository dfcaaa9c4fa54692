package main

import (
	"net"
	"sync"
	"sync/atomic"
)

// cable is the address that a host advertises. It passes connections on to where the host listens, until it is cut.
type cable struct {
	net.Listener
	to string
	// A silent cable drops all bytes, as most firewalls do, and a refusing one ends all connections.
	silent, refusing atomic.Bool
	sockets          sync.Map // of net.Conn
}

func newCable(ip, to string) (*cable, error) {
	listener, err := net.Listen("tcp", ip+":0")
	if err != nil {
		return nil, err
	}
	c := &cable{Listener: listener, to: to}
	go func() {
		for {
			near, err := c.Accept()
			if err != nil {
				return
			}
			go c.join(near)
		}
	}()
	return c, nil
}

func (c *cable) join(near net.Conn) {
	defer near.Close()
	c.sockets.Store(near, nil)
	defer c.sockets.Delete(near)
	if c.refusing.Load() {
		return
	}
	far, err := net.Dial("tcp", c.to)
	if err != nil {
		return
	}
	defer far.Close()
	go c.pass(near, far)
	c.pass(far, near)
}

// pass goes on dropping once it has begun, so that a connection does not live on with a gap.
func (c *cable) pass(to, from net.Conn) {
	room := make([]byte, 32<<10)
	for cut := false; ; {
		count, err := from.Read(room)
		cut = cut || c.silent.Load()
		if !cut {
			_, _ = to.Write(room[:count]) // the other direction's read fails too
		}
		if err != nil {
			if !cut {
				_ = to.Close()
			}
			return
		}
	}
}

func (c *cable) refuse() {
	c.refusing.Store(true)
	for socket := range c.sockets.Range {
		_ = socket.(net.Conn).Close()
	}
}

func (c *cable) mend() {
	c.silent.Store(false)
	c.refusing.Store(false)
}

func (c *cable) remove() {
	_ = c.Close()
	c.refuse()
}
