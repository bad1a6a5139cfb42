package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"sync"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// UnsentError is a failure of a request that surely did not reach the agent.
type UnsentError struct {
	Err error
	// Stale means that the agent had closed a kept connection, which says nothing against a new one.
	Stale bool
}

func (e *UnsentError) Error() string { return "cannot reach the agent: " + e.Err.Error() }
func (e *UnsentError) Unwrap() error { return e.Err }

// Transport is an http.RoundTripper that sends each request at most once, and takes no proxy from
// the environment. It returns any answer outside 2xx as a *StatusError, so no client built on it
// follows a redirect, and every protocol fails in the same terms.
//
// net/http writes and parses the messages, in the caller's goroutine. Its own Transport may
// replay a request. Its ClientConn would not, but is no faster, and keeps two more goroutines for each open turn.
type Transport struct{ pool pool }

// NewTransport trusts the PEM certificates in caBundle, or the system's if it is empty.
func NewTransport(p Policy, caBundle string) (*Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if caBundle != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(caBundle)) {
			return nil, errors.New("caBundle holds no certificate; give the PEM text itself, not its base64 encoding")
		}
	}
	return &Transport{pool{policy: p, tls: config, idleTimeout: idleTimeout, idle: map[origin][]*conn{}}}, nil
}

// RoundTrip sends the request, with the trace context of its ctx.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if ctx := req.Context(); trace.SpanContextFromContext(ctx).IsValid() {
		req = req.Clone(ctx)
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(req.Header))
	}
	resp, err := t.send(req)
	if err != nil {
		return nil, err
	}
	if decompress(resp); resp.StatusCode < 200 || resp.StatusCode > 299 {
		return nil, readStatusError(resp)
	}
	resp.Body = &meteredBody{ReadCloser: resp.Body, ctx: req.Context()}
	return resp, nil
}

func (t *Transport) send(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	c, err := t.pool.get(ctx, req.URL)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, cmp.Or[error](context.Cause(ctx), &UnsentError{Err: err})
	}
	b := &body{ctx: ctx, pool: &t.pool, conn: c, detach: context.AfterFunc(ctx, c.abort)}
	resp, err := c.exchange(req)
	if err != nil {
		_ = b.Close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	b.Reader, b.reusable = resp.Body, !resp.Close
	resp.Body = b
	return resp, nil
}

// A body has its connection until it is read to its end, is closed, or its request's context ends.
type body struct {
	io.Reader
	ctx      context.Context //nolint:containedctx // Read has none
	pool     *pool
	conn     *conn
	reusable bool
	detach   func() bool
	released sync.Once
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	switch {
	case errors.Is(err, io.EOF):
		b.release(b.reusable)
	case err != nil:
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

// Close may be called during a Read, to end it.
func (b *body) Close() error {
	b.release(false)
	return nil
}

func (b *body) release(keep bool) {
	b.released.Do(func() {
		if b.detach() && keep {
			b.pool.put(b.conn)
		} else {
			b.conn.abort()
		}
	})
}
