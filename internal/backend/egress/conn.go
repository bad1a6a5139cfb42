package egress

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

const (
	maxHeaderBytes = 64 << 10
	// smallRequest fits in the kernel's buffers, so writing it never waits for the agent.
	smallRequest = 8 << 10
)

var longAgo = time.Unix(1, 0)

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

// silent reports whether the agent has neither closed nor sent anything since its last answer.
func (c *conn) silent() bool {
	// With no time to read, this finds only what TLS and the reader hold already.
	_ = c.socket.SetReadDeadline(longAgo)
	_, err := c.reader.Peek(1)
	_ = c.socket.SetReadDeadline(time.Time{})
	return errors.Is(err, os.ErrDeadlineExceeded) && c.socket.silent()
}

// exchange writes a request, and reads as far as the end of the answer's headers.
func (c *conn) exchange(req *http.Request) (*http.Response, error) {
	start, written := c.socket.written.Load(), make(chan error, 1)
	write := func() {
		err := c.write(req)
		if err != nil && c.socket.written.Load() == start {
			c.abort() // no answer will come
		}
		written <- err
	}
	if req.ContentLength > 0 && req.ContentLength <= smallRequest {
		write()
	} else {
		go write() // an agent may answer, say with 413, and never read the rest
	}

	resp, err := c.readHeaders(req)
	if err == nil {
		// An answer that began early may yet need the rest, so the writing goes on.
		resp.Close = resp.Close || len(written) == 0 || <-written != nil
		return resp, nil
	}
	_ = c.socket.SetWriteDeadline(longAgo)
	unwritten := <-written
	closedUnanswered := errors.Is(err, io.ErrUnexpectedEOF) && c.limit.N == maxHeaderBytes
	if c.socket.written.Load() == start || closedUnanswered && c.socket.closedBefore(start) {
		return nil, &UnsentError{Err: cmp.Or(unwritten, err), Stale: c.expiry != nil}
	}
	return nil, fmt.Errorf("the connection ended before the agent answered: %w", err)
}

// readHeaders passes over interim answers.
func (c *conn) readHeaders(req *http.Request) (*http.Response, error) {
	for c.limit.N = maxHeaderBytes; ; {
		resp, err := http.ReadResponse(c.reader, req)
		switch {
		case err != nil && c.limit.N == 0:
			return nil, errHeaderTooLarge
		case err != nil:
			return nil, err
		case resp.StatusCode >= http.StatusOK:
			c.limit.N = math.MaxInt64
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
