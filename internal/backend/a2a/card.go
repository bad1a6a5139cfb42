package a2a

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"

	"parley.dev/parley/api/chat"
)

const (
	cardPath = ".well-known/agent-card.json"
	cardTTL  = time.Minute
)

// A peer is an agent as its card describes it.
type peer struct {
	*a2aclient.Client
	streams bool
	expires time.Time
}

// card is the part of an agent card that is needed to call the agent, in both versions' fields.
// The SDK's parsers fail on parts that are not, and miss a 0.3 card's default transport.
type card struct {
	Capabilities struct{ Streaming bool }

	SupportedInterfaces []sdk.AgentInterface // 1.0

	URL                  string // 0.3
	PreferredTransport   sdk.TransportProtocol
	AdditionalInterfaces []struct {
		URL       string
		Transport sdk.TransportProtocol
	}
}

// interfaces lists those that Parley can speak.
func (c *card) interfaces() []sdk.AgentInterface {
	all := c.SupportedInterfaces
	if len(all) == 0 && c.URL != "" {
		binding := cmp.Or(c.PreferredTransport, sdk.TransportProtocolJSONRPC)
		all = append(all, sdk.AgentInterface{URL: c.URL, ProtocolBinding: binding, ProtocolVersion: a2av0.Version})
		for _, i := range c.AdditionalInterfaces {
			all = append(all, sdk.AgentInterface{URL: i.URL, ProtocolBinding: i.Transport, ProtocolVersion: a2av0.Version})
		}
	}
	return slices.DeleteFunc(all, func(i sdk.AgentInterface) bool { return i.ProtocolBinding != sdk.TransportProtocolJSONRPC })
}

// discover reads the agent's card, unless that was done lately.
func (a *Agent) discover(ctx context.Context) (*peer, error) {
	if p := a.peer.Load(); p != nil && time.Now().Before(p.expires) {
		return p, nil
	}
	c, err := a.fetchCard(ctx)
	if err != nil {
		return nil, beforeSending("reading the agent card", err)
	}
	endpoints := a.endpoints(c.interfaces())
	if len(endpoints) == 0 {
		return nil, chat.Refuse(chat.BackendInvalid, "the agent card cannot be used: it offers no JSON-RPC interface")
	}
	// Given an HTTP client, the SDK drops its own limit of three minutes on a stream.
	client, err := a2aclient.NewFromEndpoints(ctx, endpoints, a2aclient.WithDefaultsDisabled(),
		a2aclient.WithJSONRPCTransport(a.client),
		a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{Client: a.client}))
	if err != nil {
		return nil, chat.Refuse(chat.BackendInvalid, "the agent card offers neither A2A 1.0 nor 0.3")
	}
	p := &peer{Client: client, streams: c.Capabilities.Streaming, expires: time.Now().Add(cardTTL)}
	a.peer.Store(p)
	return p, nil
}

func (a *Agent) fetchCard(ctx context.Context) (*card, error) {
	location := a.url
	if !a.namesCard() {
		location = location.JoinPath(cardPath)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, err
	}
	if a.token != "" {
		req.Header.Set("Authorization", "Bearer "+a.token)
	}
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var c card
	err = json.NewDecoder(resp.Body).Decode(&c)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); malformed || mistyped {
		return nil, chat.Refuse(chat.BackendInvalid, "what the agent serves at %s is not an agent card", location.Path)
	}
	return &c, err
}

// namesCard reports whether the configured URL is that of the card itself.
func (a *Agent) namesCard() bool { return strings.HasSuffix(a.url.Path, ".json") }

// endpoints gives each interface the address to call. Those that keep their own come first.
func (a *Agent) endpoints(offered []sdk.AgentInterface) []*sdk.AgentInterface {
	var kept, moved []*sdk.AgentInterface
	for _, i := range offered {
		if a.follows(i.URL) {
			kept = append(kept, &i)
		} else {
			i.URL = a.relocate(i.URL)
			moved = append(moved, &i)
		}
	}
	return append(kept, moved...)
}

// follows reports whether an address is called as the card gives it. Agents often advertise where they listen,
// or a public name, so another origin counts only if the admin named the card, which may be hosted apart.
// Even then the card is the agent's word, so it cannot send the token elsewhere or give up TLS.
func (a *Agent) follows(advertised string) bool {
	u, err := a.policy.ParseURL(advertised)
	if err != nil {
		return false
	}
	return origin(u) == origin(a.url) || a.namesCard() && a.token == "" && (a.url.Scheme != "https" || u.Scheme == "https")
}

// relocate moves an advertised address under the configured one. A proxy may have added a prefix
// to either path, so the configured path takes the place of all up to its own end in the other.
func (a *Agent) relocate(advertised string) string {
	u := *a.url
	base, wellKnown := strings.CutSuffix(u.Path, cardPath)
	if a.namesCard() && !wellKnown {
		base = ""
	}
	base = strings.TrimSuffix(base, "/")
	var rest string
	if given, err := url.Parse(advertised); err == nil {
		rest, u.RawQuery = given.Path, cmp.Or(u.RawQuery, given.RawQuery)
	}
	if at := strings.Index(rest+"/", base+"/"); at >= 0 && base != "" {
		rest = rest[at+len(base):]
	}
	if rest != "" && !strings.HasPrefix(rest, "/") {
		rest = "/" + rest
	}
	u.Path, u.RawPath = base+rest, ""
	return u.String()
}

func origin(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}
