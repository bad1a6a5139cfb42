package egress

import (
	"errors"
	"io"
	"net"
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
	written int64
	reset   bool
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.note(err)
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	n, err := s.Conn.Write(p)
	s.written += int64(n)
	s.note(err)
	return n, err
}

// note remembers any end but an orderly one.
func (s *socket) note(err error) {
	s.reset = s.reset || err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, syscall.EPIPE)
}

// silent reports whether the peer has neither sent anything more nor closed.
func (s *socket) silent() bool {
	var peeked error
	err := s.raw.Control(func(fd uintptr) { _, _, peeked = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) })
	return err == nil && errors.Is(peeked, syscall.EAGAIN)
}

// endedBefore reports whether the peer, which has ended the connection, received no byte past offset.
func (s *socket) endedBefore(offset int64) bool {
	if s.written == offset {
		return true
	}
	outstanding, known := unacknowledged(s.raw)
	return known && !s.reset && s.written-outstanding <= offset
}
