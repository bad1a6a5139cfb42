package egress

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// conn settles the keep-alive race, in which an agent closes an idle connection
// just as a request is written to it. HTTP cannot tell that from an agent that
// read the request and died, but TCP can: an orderly close acknowledges all that
// was received before it. A reset acknowledges nothing, and so proves nothing.
type conn struct {
	net.Conn
	reset atomic.Bool

	mu      sync.Mutex   // held while writing, so that written agrees with the kernel
	written atomic.Int64 // bytes handed to the kernel

	closing  sync.Once
	received atomic.Pointer[int64] // bytes the peer had received when it closed; nil if unknown
}

func connOf(c net.Conn) *conn {
	if secured, ok := c.(*tls.Conn); ok {
		c = secured.NetConn()
	}
	counted, _ := c.(*conn)
	return counted
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.note(err)
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n))
	c.note(err)
	return n, err
}

// note remembers any end but an orderly one.
func (c *conn) note(err error) {
	switch {
	case err == nil:
	case errors.Is(err, io.EOF), errors.Is(err, syscall.EPIPE): // the peer closed
	case errors.Is(err, net.ErrClosed), errors.Is(err, os.ErrDeadlineExceeded): // this side did
	default:
		c.reset.Store(true)
	}
}

func (c *conn) Close() error {
	c.closing.Do(func() {
		_ = c.SetWriteDeadline(time.Now()) // a blocked write holds the lock
		c.mu.Lock()
		defer c.mu.Unlock()
		if outstanding, ok := unacknowledged(c.Conn); ok {
			c.received.Store(new(c.written.Load() - outstanding))
		}
	})
	return c.Conn.Close()
}

// endedBefore reports whether the connection ended without the peer receiving a byte past offset.
func (c *conn) endedBefore(offset int64) bool {
	if c.written.Load() == offset {
		return true
	}
	received := c.received.Load()
	return received != nil && *received <= offset && !c.reset.Load()
}
