package egress

import (
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
)

// A socket settles the keep-alive race, in which an agent closes an idle connection
// just as a request is written to it. HTTP cannot tell that from an agent that
// read the request and died, but TCP can: an orderly close acknowledges all that
// was received before it. A reset acknowledges nothing, and so proves nothing.
type socket struct {
	net.Conn
	raw syscall.RawConn
	// written counts the bytes that were handed to the kernel.
	written atomic.Int64
	reset   atomic.Bool
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.note(err)
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	n, err := s.Conn.Write(p)
	s.written.Add(int64(n))
	s.note(err)
	return n, err
}

// note remembers any end but an orderly one.
func (s *socket) note(err error) {
	switch {
	case err == nil:
	case errors.Is(err, io.EOF), errors.Is(err, syscall.EPIPE): // the peer closed
	case errors.Is(err, os.ErrDeadlineExceeded): // this side gave up
	default:
		s.reset.Store(true)
	}
}

// silent reports whether the peer has neither sent anything more nor closed.
func (s *socket) silent() bool {
	var peeked error
	err := s.raw.Control(func(fd uintptr) { _, _, peeked = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) })
	return err == nil && errors.Is(peeked, syscall.EAGAIN)
}

// closedBefore reports whether the peer, which has ended the connection, received no byte past offset.
func (s *socket) closedBefore(offset int64) bool {
	outstanding, known := unacknowledged(s.raw)
	return known && !s.reset.Load() && s.written.Load()-outstanding <= offset
}
