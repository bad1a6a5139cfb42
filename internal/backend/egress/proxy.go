package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// lookupTimeout leaves time for the proxy in a cluster whose DNS never answers for outside names.
const lookupTimeout = 2 * time.Second

// sharedSpace is not private by name, but clusters take their Service and pod addresses from it.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// A Proxy is the way to agents outside the cluster. Every connection through it is a CONNECT tunnel,
// so a failure of the proxy comes before the request, and the proxy has no request that it could repeat.
type Proxy struct {
	// Lookup resolves the names of agents.
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)

	address       string
	authorization string
	// tls is nil for an http:// proxy.
	tls *tls.Config

	directDomains []string
	directRanges  []netip.Prefix
}

// NewProxy takes the proxy's URL, and the domains and address ranges to reach without it, beyond
// those that are plainly the cluster's. Errors do not repeat the URL, which may hold a password.
func NewProxy(rawURL string, direct []string) (*Proxy, error) {
	u, err := url.Parse(rawURL)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || strings.ContainsAny(rawURL, "?#") {
		return nil, errors.New("the proxy must be an http:// or https:// URL with no path, such as http://proxy.example.com:3128; percent-encode a password")
	}
	p := &Proxy{Lookup: net.DefaultResolver.LookupNetIP, address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme]))}
	p.directDomains = []string{"svc", "cluster.local"}
	if password, _ := u.User.Password(); u.User != nil {
		p.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))
	}
	if u.Scheme == "https" {
		p.tls = &tls.Config{MinVersion: tls.VersionTLS12, ServerName: u.Hostname()}
	}
	for _, entry := range direct {
		domain := strings.ToLower(strings.Trim(entry, "."))
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			p.directRanges = append(p.directRanges, prefix)
		} else if addr, err := netip.ParseAddr(entry); err == nil {
			p.directRanges = append(p.directRanges, netip.PrefixFrom(addr, addr.BitLen()))
		} else if len(content.IsDNS1123Subdomain(domain)) == 0 {
			p.directDomains = append(p.directDomains, domain)
		} else {
			return nil, fmt.Errorf("%q is neither a domain nor an address range such as 10.0.0.0/8", entry)
		}
	}
	return p, nil
}

// A route is either the addresses to dial directly, or the host to ask the proxy for.
type route struct {
	direct []netip.Addr
	tunnel string
}

// route applies the address rules to an agent's host, and chooses the way to it.
//
// With TLS the proxy is given the name, by which proxies allow hosts, even one that only it can
// resolve. Without TLS it is given the address that was checked: resolved again, the name could
// lead to a metadata service, and those speak plain HTTP.
func (p *Proxy) route(ctx context.Context, policy Policy, host string, secure bool) (route, error) {
	name := strings.ToLower(strings.TrimSuffix(host, "."))
	mayTunnelUnresolved := secure && !p.isDirectName(name) && !looksNumeric(name)
	addrs, err := p.resolve(ctx, host, mayTunnelUnresolved)
	if err != nil {
		if mayTunnelUnresolved {
			return route{tunnel: host}, nil
		}
		return route{}, err
	}
	for _, addr := range addrs {
		if err := policy.CheckAddr(addr); err != nil {
			return route{}, err
		}
	}
	switch {
	case p.isDirectName(name), !slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !p.isDirectAddr(a) }):
		return route{direct: addrs}, nil
	case secure:
		return route{tunnel: host}, nil
	}
	// Not every proxy has IPv6.
	return route{tunnel: addrs[max(0, slices.IndexFunc(addrs, netip.Addr.Is4))].String()}, nil
}

// looksNumeric finds a name that a proxy may read as an address. No top-level domain starts with a digit.
func looksNumeric(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	return last == "" || '0' <= last[0] && last[0] <= '9'
}

func (p *Proxy) resolve(ctx context.Context, host string, briefly bool) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr.Unmap()}, nil
	}
	if briefly {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
	}
	addrs, err := p.Lookup(ctx, "ip", host)
	for i := range addrs {
		addrs[i] = addrs[i].Unmap()
	}
	return addrs, err
}

// isDirectName finds the names of Services, and those that were listed.
func (p *Proxy) isDirectName(name string) bool {
	return !strings.ContainsAny(name, ".:") ||
		slices.ContainsFunc(p.directDomains, func(domain string) bool { return strings.HasSuffix("."+name, "."+domain) })
}

func (p *Proxy) isDirectAddr(addr netip.Addr) bool {
	return addr.IsPrivate() || addr.IsLoopback() || sharedSpace.Contains(addr) ||
		slices.ContainsFunc(p.directRanges, func(r netip.Prefix) bool { return r.Contains(addr) })
}

// connect returns a socket, and the stream over it that leads to the agent.
func (p *Proxy) connect(ctx context.Context, policy Policy, host, port string, secure bool) (s *socket, _ net.Conn, _ error) {
	r, err := p.route(ctx, policy, host, secure)
	if err != nil {
		return nil, nil, err
	}
	if r.tunnel == "" {
		for _, addr := range r.direct {
			if s, err = policy.dial(ctx, net.JoinHostPort(addr.String(), port)); err == nil {
				break
			}
		}
		return s, s, err
	}
	// The address rules are for what tenants name. The proxy is the operator's choice, and may be a sidecar.
	if s, err = dialSocket(ctx, &net.Dialer{}, p.address); err != nil {
		return nil, nil, fmt.Errorf("connecting to the egress proxy: %w", err)
	}
	stream, err := p.tunnel(ctx, s, net.JoinHostPort(r.tunnel, port))
	if err != nil {
		_ = s.Close()
		return nil, nil, fmt.Errorf("asking the egress proxy for a tunnel: %w", cmp.Or(ctx.Err(), err))
	}
	return s, stream, nil
}

func (p *Proxy) tunnel(ctx context.Context, s *socket, target string) (net.Conn, error) {
	detach := context.AfterFunc(ctx, func() { _ = s.Close() })
	defer detach()
	var stream net.Conn = s
	if p.tls != nil {
		stream = tls.Client(s, p.tls)
	}
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{"User-Agent": {"parley"}}}
	if p.authorization != "" {
		req.Header.Set("Proxy-Authorization", p.authorization)
	}
	if err := req.Write(stream); err != nil {
		return nil, err
	}
	// The proxy's own words are left out, as they may repeat its credentials.
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(stream, maxHeaderBytes)), req) //nolint:bodyclose // the body is the tunnel
	switch {
	case err != nil:
		return nil, errors.New("it gave no HTTP answer")
	case resp.StatusCode/100 != 2:
		return nil, fmt.Errorf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	case !detach():
		return nil, ctx.Err()
	}
	return stream, nil
}
