package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
)

// resolving stands in for DNS. Every name has the given addresses, or is unknown if there are none.
func resolving(addresses string) func(context.Context, string, string) ([]netip.Addr, error) {
	return func(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
		for address := range strings.FieldsSeq(addresses) {
			addrs = append(addrs, netip.MustParseAddr(address))
		}
		if addrs == nil {
			return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
		}
		return addrs, nil
	}
}

func TestTheRouteToAHost(t *testing.T) {
	const direct, forbidden, unresolved = "direct", "forbidden", "unresolved"
	for _, c := range []struct{ host, addresses, secure, plain string }{
		{"api.example.com", "2001:db8::1 203.0.113.1", "api.example.com", "203.0.113.1"},
		{"api.example.com", "", "api.example.com", unresolved},
		{"203.0.113.1", "", "203.0.113.1", "203.0.113.1"},
		{"api.example.com", "203.0.113.1 127.0.0.1", forbidden, forbidden},
		{"127.0.0.1", "", forbidden, forbidden},
		{"0x7f.0x1", "", unresolved, unresolved},
		{"po", "203.0.113.1", direct, direct},
		{"po.agents", "::ffff:10.96.0.7", direct, direct},
		{"po.agents", "100.64.0.7", direct, direct},
		{"po.agents.svc", "203.0.113.1", direct, direct},
		{"po.agents.svc.cluster.local.", "", unresolved, unresolved},
		{"llm.Corp.example", "203.0.113.1", direct, direct},
		{"notcorp.example", "203.0.113.1", "notcorp.example", "203.0.113.1"},
		{"po.agents", "198.51.100.7", direct, direct},
	} {
		p, err := NewProxy("http://proxy.invalid", []string{".corp.example", "198.51.100.0/24"})
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		p.Lookup = resolving(c.addresses)
		for secure, want := range map[bool]string{true: c.secure, false: c.plain} {
			r, err := p.route(t.Context(), Policy{}, c.host, secure)
			got := r.tunnel
			switch {
			case errors.Is(err, ErrForbidden):
				got = forbidden
			case err != nil:
				got = unresolved
			case r.direct != nil:
				got = direct
			}
			if got != want {
				t.Errorf("%s at %q, with TLS %t: got %s, want %s", c.host, c.addresses, secure, got, want)
			}
		}
	}
}

// A testProxy leads every tunnel to one agent, whatever was asked for.
type testProxy struct {
	*httptest.Server
	agent string
	asked chan string
}

func (p *testProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.asked <- r.Method + " " + r.Host
	if credentials := r.Header.Get("Proxy-Authorization"); credentials != "Basic YW5hOnNAY3JldA==" {
		http.Error(w, "not "+credentials, http.StatusProxyAuthRequired)
		return
	}
	agent, err := net.Dial("tcp", p.agent)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	caller, _, _ := http.NewResponseController(w).Hijack()
	defer caller.Close()
	_, _ = io.WriteString(caller, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		defer agent.Close()
		_, _ = io.Copy(agent, caller)
	}()
	_, _ = io.Copy(caller, agent)
}

func TestAProxy(t *testing.T) {
	for name, start := range map[string]func(http.Handler) *httptest.Server{"plain": httptest.NewServer, "with TLS": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var calls atomic.Int32
			agent := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if calls.Add(1); r.URL.Path == "/die" {
					panic(http.ErrAbortHandler)
				}
				_, _ = io.WriteString(w, "hello"+r.Header.Get("Proxy-Authorization"))
			}))
			defer agent.Close()
			trusting := agent.Client().Transport.(*http.Transport).TLSClientConfig
			proxy := &testProxy{agent: agent.Listener.Addr().String(), asked: make(chan string, 8)}
			proxy.Server = start(proxy)
			defer proxy.Close()

			connect := func(password string, allowLoopback bool) func(url string) (string, error) {
				p, err := NewProxy(strings.Replace(proxy.URL, "://", "://ana:"+password+"@", 1), nil)
				g.Expect(err).NotTo(HaveOccurred())
				if p.Lookup = resolving(""); p.tls != nil {
					p.tls.RootCAs = trusting.RootCAs
				}
				transport, _ := NewTransport(Policy{Proxy: p, AllowLoopback: allowLoopback}, "")
				transport.pool.tls, transport.pool.idleTimeout = trusting, connectTimeout
				return func(url string) (string, error) {
					resp, err := (&http.Client{Transport: transport}).Post(url, "text/plain", strings.NewReader("turn"))
					if err != nil {
						return "", err
					}
					defer resp.Body.Close()
					body, err := io.ReadAll(resp.Body)
					return string(body), err
				}
			}
			unsent := func(err error) bool { return errors.As(err, new(*UnsentError)) }

			// The test certificate is for this name, which only the test's proxy is asked for.
			post := connect("s%40cret", false)
			g.Expect(post("https://example.com/")).To(Equal("hello"))
			g.Expect(proxy.asked).To(Receive(Equal("CONNECT example.com:443")))

			g.Expect(post("https://example.com/die")).Error().To(And(HaveOccurred(), Not(Satisfy(unsent))))
			g.Expect(calls.Load()).To(BeEquivalentTo(2), "a request that arrived is not sent again")

			g.Expect(post(agent.URL)).Error().To(MatchError(ErrForbidden))
			g.Expect(connect("s%40cret", true)(agent.URL)).To(Equal("hello"))
			g.Expect(proxy.asked).NotTo(Receive(), "the tunnel is kept, and an agent nearby needs none")

			g.Expect(connect("wrong", false)("https://example.com/")).Error().
				To(And(Satisfy(unsent), MatchError(HaveSuffix("it answered 407 Proxy Authentication Required"))))
		})
	}
}

func TestABadProxyIsNotQuoted(t *testing.T) {
	for _, url := range []string{"ana:secret@proxy.invalid", "socks5://ana:secret@proxy.invalid", "http://ana:secret/x@proxy.invalid", "http://ana:1#secret@proxy.invalid"} {
		if _, err := NewProxy(url, nil); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
