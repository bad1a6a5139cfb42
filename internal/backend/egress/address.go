// Package egress is the only way out to an agent. It decides which addresses
// may be called, and knows whether a failed request can have reached one.
package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// ErrForbidden marks an address that Parley does not call.
var ErrForbidden = errors.New("address not allowed")

// Policy says which addresses may be called, and how they are reached.
type Policy struct {
	// AllowLoopback admits the manager's own host, where a local stack runs its agents.
	AllowLoopback bool
	// Proxy, if set, is the way to addresses outside the cluster.
	Proxy *Proxy
}

var (
	thisNetwork = netip.MustParsePrefix("0.0.0.0/8")
	nat64       = netip.MustParsePrefix("64:ff9b::/96")

	// The cloud metadata services that are not link-local: AWS (two), Google and Alibaba.
	metadata = map[netip.Addr]bool{
		netip.MustParseAddr("fd00:ec2::254"):   true,
		netip.MustParseAddr("fd00:ec2::23"):    true,
		netip.MustParseAddr("fd20:ce::254"):    true,
		netip.MustParseAddr("100.100.100.200"): true,
	}
)

// CheckAddr refuses the addresses behind which the manager's own credentials
// and ports are found. Private ranges pass: that is where a cluster's agents live.
func (p Policy) CheckAddr(addr netip.Addr) error {
	ip := addr.WithZone("").Unmap()
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	switch {
	case ip.IsLoopback() && p.AllowLoopback:
		return nil
	case ip.IsLoopback():
		return fmt.Errorf("%w: %s is the manager's own host; use the agent's Service name", ErrForbidden, addr)
	case ip.IsLinkLocalUnicast():
		return fmt.Errorf("%w: %s is link-local", ErrForbidden, addr)
	case metadata[ip]:
		return fmt.Errorf("%w: %s is a cloud metadata service", ErrForbidden, addr)
	case !ip.IsGlobalUnicast() || thisNetwork.Contains(ip):
		return fmt.Errorf("%w: %s does not name one host", ErrForbidden, addr)
	}
	return nil
}

// ParseURL refuses what can be refused without resolving a name. What a name
// resolves to is checked each time it is dialled. Errors do not repeat the URL,
// whose query may hold a token.
func (p Policy) ParseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil:
		return nil, errors.New("the URL is malformed")
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("the URL must start with http:// or https:// and a host")
	case u.User != nil:
		return nil, errors.New("the URL must not hold a user name or password; put credentials in a Secret")
	}
	host := strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		host = "127.0.0.1"
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		if err := p.CheckAddr(addr); err != nil {
			return nil, err
		}
	}
	return u, nil
}
