package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"golang.org/x/sys/unix"
)

// LocalServer is an embedded server as the children of its process see it. They inherit one end of a socket pair, and
// connect by passing it one end of another. No other process can, so rows need no second round of TLS within a host.
type LocalServer struct{ File *os.File }

// ServeLocally lets children reach server, until the File that they inherit is closed in all processes.
func ServeLocally(server nats.InProcessConnProvider) (LocalServer, error) {
	requests, inherited, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return LocalServer{}, err
	}
	go func() {
		defer requests.Close()
		for {
			child, err := receiveSocket(requests)
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil { // else the child tries again
				go relay(child, server)
			}
		}
	}()
	return LocalServer{inherited}, nil
}

// ConnectWithin connects a child, even if its parent is slow to answer.
func (l LocalServer) ConnectWithin(ctx context.Context, wait time.Duration, secret Secret, log *zap.Logger) (conn *Conn, err error) {
	err = retry(ctx, wait, func() (err error) {
		conn, err = ConnectInProcess(l, secret, log)
		return err
	})
	return conn, err
}

// InProcessConn implements nats.InProcessConnProvider.
func (l LocalServer) InProcessConn() (net.Conn, error) {
	near, far, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer far.Close()
	err = unix.Sendmsg(int(l.File.Fd()), []byte{0}, unix.UnixRights(int(far.Fd())), nil, unix.MSG_DONTWAIT)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reach this host's server: %w", err), near.Close())
	}
	return near, nil
}

func socketPair(kind int) (near *net.UnixConn, far *os.File, err error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("make a socket pair: %w", err)
	}
	far = os.NewFile(uintptr(ends[1]), "local server")
	if near, err = adopt(ends[0]); err != nil {
		return nil, nil, errors.Join(err, far.Close())
	}
	return near, far, nil
}

// adopt takes over the descriptor of a Unix socket.
func adopt(descriptor int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(descriptor), "local server")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	socket := conn.(*net.UnixConn)
	_ = socket.SetWriteBuffer(maxWindow * maxFrame) // a smaller one only costs switches between processes
	return socket, nil
}

func receiveSocket(from *net.UnixConn) (*net.UnixConn, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := from.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) == 0 {
		return nil, errors.Join(err, unix.EMFILE)
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return adopt(descriptors[0])
}

// relay joins a child's socket to the server, until either closes.
func relay(child net.Conn, server nats.InProcessConnProvider) {
	defer child.Close()
	inside, err := server.InProcessConn()
	if err != nil {
		return
	}
	go func() {
		defer inside.Close()
		_, _ = io.Copy(inside, child)
	}()
	_, _ = io.CopyBuffer(child, inside, make([]byte, batchSize))
}
