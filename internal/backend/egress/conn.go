package egress

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"sync"
	"time"
)

const maxHeaderBytes = 64 << 10

var errHeaderTooLarge = fmt.Errorf("its headers are over %d KiB", maxHeaderBytes>>10)

// A conn is an HTTP/1.1 connection, which carries one request at a time.
type conn struct {
	origin origin
	socket *socket
	// stream is the socket, or TLS over it.
	stream net.Conn
	limit  io.LimitedReader
	reader *bufio.Reader
	// expiry is nil until the connection is first kept.
	expiry *time.Timer
}

func newConn(o origin, s *socket, stream net.Conn) *conn {
	c := &conn{origin: o, socket: s, stream: stream, limit: io.LimitedReader{R: stream}}
	c.reader = bufio.NewReader(&c.limit)
	return c
}

// exchange writes a request, and reads as far as the end of the answer's headers.
func (c *conn) exchange(req *http.Request) (*http.Response, error) {
	start := c.socket.written
	unwritten := c.write(req)
	if unwritten != nil && c.socket.written == start {
		return nil, unwritten
	}
	// An agent may answer, say with 413, and close without reading the rest.
	c.limit.N = maxHeaderBytes
	for {
		resp, err := http.ReadResponse(c.reader, req)
		switch {
		case err != nil && c.limit.N == 0:
			return nil, errHeaderTooLarge
		case err != nil:
			return nil, cmp.Or(unwritten, err)
		case resp.StatusCode >= http.StatusOK || resp.StatusCode == http.StatusSwitchingProtocols:
			c.limit.N, resp.Close = math.MaxInt64, resp.Close || unwritten != nil
			return resp, nil
		}
	}
}

// writers are large, so that a long history takes few system calls, and shared, so that an open turn holds none.
var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

func (c *conn) write(req *http.Request) error {
	w := writers.Get().(*bufio.Writer)
	defer writers.Put(w)
	w.Reset(c.stream)
	if err := req.Write(w); err != nil {
		return err
	}
	return w.Flush()
}

// abort closes the connection at once, and so ends any read or write. Any goroutine may call it.
func (c *conn) abort() { _ = c.socket.Close() }
