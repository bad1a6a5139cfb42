package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	connectTimeout = 10 * time.Second

	// A request that crosses with the agent closing an idle connection may have
	// to fail. So Parley closes first: gunicorn waits 2 s, Node.js and uvicorn 5 s.
	idleTimeout = 1500 * time.Millisecond

	// Enough to keep every connection of a burst of turns to one agent.
	maxIdleConns = 8192

	// The largest reply fits however it is escaped, or cut into events of a token each.
	maxBody        = 32 << 20
	maxEventStream = 256 << 20
)

// UnsentError is a failure of a request that surely did not reach the agent.
type UnsentError struct {
	Err error
	// Stale means that the agent had closed a kept connection, which says nothing against a new one.
	Stale bool
}

func (e *UnsentError) Error() string { return "cannot reach the agent: " + e.Err.Error() }
func (e *UnsentError) Unwrap() error { return e.Err }

// Transport is an http.RoundTripper that takes no proxy from the environment.
// It returns any answer outside 2xx as a *StatusError, so no client built on it
// follows a redirect, and every protocol fails in the same terms.
type Transport struct {
	base *http.Transport
}

// NewTransport trusts the PEM certificates in caBundle, or the system's if it is empty.
func NewTransport(p Policy, caBundle string) (*Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if caBundle != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(caBundle)) {
			return nil, errors.New("caBundle holds no certificate; give the PEM text itself, not its base64 encoding")
		}
	}
	// HTTP/2 is left out: its client replays a POST after some stream errors.
	var http1 http.Protocols
	http1.SetHTTP1(true)
	return &Transport{base: &http.Transport{
		Protocols:              &http1,
		DialContext:            p.dial,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    connectTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConnsPerHost:    maxIdleConns,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}}, nil
}

func (p Policy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// Control sees the resolved address, so DNS cannot change it after the check.
	dialer := net.Dialer{Timeout: connectTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrForbidden, err)
		}
		return p.CheckAddr(to.Addr())
	}}
	c, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &conn{Conn: c}, nil
}

// RoundTrip sends the request at most once, with the trace context of its ctx.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	var p progress
	p.trace = httptrace.ClientTrace{GotConn: p.gotConn, WroteHeaders: p.wroteHeaders}
	req = req.WithContext(httptrace.WithClientTrace(ctx, &p.trace))
	if trace.SpanContextFromContext(ctx).IsValid() {
		req.Header = req.Header.Clone()
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(req.Header))
	}
	// Without a way to rewind the body, net/http cannot replay the request.
	req.GetBody = nil

	resp, err := t.base.RoundTrip(req)
	switch {
	case err != nil && ctx.Err() == nil && p.unsent():
		return nil, &UnsentError{Err: err, Stale: p.reused}
	case err != nil:
		return nil, fmt.Errorf("the connection ended before the agent answered: %w", err)
	case resp.StatusCode < 200 || resp.StatusCode > 299:
		return nil, readStatusError(resp)
	}
	limit := int64(maxBody)
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		limit = maxEventStream
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, limit)
	return resp, nil
}

// progress records how far one request got.
type progress struct {
	trace  httptrace.ClientTrace
	conn   *conn
	offset int64 // where in the connection's bytes the request starts
	reused bool
	wrote  atomic.Bool
}

func (p *progress) gotConn(info httptrace.GotConnInfo) {
	p.conn, p.reused = connOf(info.Conn), info.Reused
	p.offset = p.conn.written.Load()
}

func (p *progress) wroteHeaders() { p.wrote.Store(true) }

func (p *progress) unsent() bool {
	return !p.wrote.Load() || p.conn.endedBefore(p.offset)
}
