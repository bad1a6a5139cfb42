package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	connectTimeout = 10 * time.Second

	// A request that crosses with the agent closing an idle connection may have
	// to fail. So Parley closes first: gunicorn waits 2 s, Node.js and uvicorn 5 s.
	idleTimeout = 1500 * time.Millisecond
)

type origin struct{ scheme, host string }

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// A pool dials connections, and keeps them for a moment between requests.
type pool struct {
	policy      Policy
	tls         *tls.Config
	idleTimeout time.Duration

	mu sync.Mutex
	// idle has each origin's connections, the most recently used last.
	idle map[origin][]*conn
}

// get returns a kept connection that the agent has not closed, or else a new one.
func (p *pool) get(ctx context.Context, u *url.URL) (*conn, error) {
	for ctx.Err() == nil {
		c := p.take(origin{u.Scheme, u.Host})
		if c == nil {
			return p.dial(ctx, u)
		}
		if c.silent() {
			return c, nil
		}
		c.abort()
	}
	return nil, ctx.Err()
}

func (p *pool) take(o origin) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if idle := p.idle[o]; len(idle) > 0 {
		c := idle[len(idle)-1]
		c.expiry.Stop()
		p.remove(c, len(idle)-1)
		return c
	}
	return nil
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[c.origin] = append(p.idle[c.origin], c)
	if c.expiry == nil {
		c.expiry = time.AfterFunc(p.idleTimeout, func() { p.expire(c) })
	} else {
		c.expiry.Reset(p.idleTimeout)
	}
}

func (p *pool) expire(c *conn) {
	p.mu.Lock()
	at := slices.Index(p.idle[c.origin], c)
	if at >= 0 {
		p.remove(c, at)
	}
	p.mu.Unlock()
	if at >= 0 {
		_ = c.stream.Close()
	}
}

func (p *pool) remove(c *conn, at int) { p.idle[c.origin] = slices.Delete(p.idle[c.origin], at, at+1) }

func (p *pool) dial(ctx context.Context, u *url.URL) (*conn, error) {
	host, err := httpguts.PunycodeHostPort(u.Hostname())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	s, stream, err := p.policy.connect(ctx, host, cmp.Or(u.Port(), defaultPorts[u.Scheme]), u.Scheme != "http")
	if err != nil {
		return nil, err
	}
	if u.Scheme != "http" {
		config := p.tls.Clone()
		config.ServerName = host
		secured := tls.Client(stream, config)
		if err := secured.HandshakeContext(ctx); err != nil {
			_ = s.Close()
			return nil, err
		}
		stream = secured
	}
	return newConn(origin{u.Scheme, u.Host}, s, stream), nil
}

// connect returns a socket, and the stream over it that leads to the host.
func (p Policy) connect(ctx context.Context, host, port string, secure bool) (*socket, net.Conn, error) {
	if p.Proxy != nil {
		return p.Proxy.connect(ctx, p, host, port, secure)
	}
	s, err := p.dial(ctx, net.JoinHostPort(host, port))
	return s, s, err
}

func (p Policy) dial(ctx context.Context, address string) (*socket, error) {
	// Control sees the resolved address, so DNS cannot change it after the check.
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrForbidden, err)
		}
		return p.CheckAddr(to.Addr())
	}}
	return dialSocket(ctx, &dialer, address)
}

func dialSocket(ctx context.Context, dialer *net.Dialer, address string) (*socket, error) {
	c, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	raw, err := c.(syscall.Conn).SyscallConn()
	return &socket{Conn: c, raw: raw}, err
}
