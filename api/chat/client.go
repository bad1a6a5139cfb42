package chat

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// A Client calls the chat API. It is safe for concurrent use.
type Client struct {
	// RetryFor is how long a request is repeated while that is safe and may help. It starts as 30 s,
	// and 0 turns repeating off. Set it before the first request.
	RetryFor time.Duration

	http *http.Client
	urls []string
	// current counts the servers that have failed, and so picks the one in use.
	current atomic.Uint32
}

// New returns a client that sends through h, which must authenticate, to the server at serverURL.
// It moves on to the others in turn when one fails.
func New(h *http.Client, serverURL string, others ...string) *Client {
	c := &Client{RetryFor: 30 * time.Second, http: h}
	for _, u := range append([]string{serverURL}, others...) {
		c.urls = append(c.urls, strings.TrimSuffix(u, "/"))
	}
	return c
}

// ForConfig returns a client that goes through the Kubernetes API server.
func ForConfig(config *rest.Config) (*Client, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("reading the API server's address: %w", err)
	}
	h, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the connection to the API server: %w", err)
	}
	return New(h, server.String()), nil
}

// An Endpoint says how to reach Parley directly.
type Endpoint struct {
	// URLs is the Service's address, or that of each replica.
	URLs []string
	// CA is the PEM certificate that Parley's is signed by. Empty means the system's.
	CA []byte
	// Token is a ServiceAccount token for [Audience]. TokenFile holds one instead, and is read
	// again as the kubelet renews it.
	Token, TokenFile string
}

// Direct returns a client that goes straight to Parley.
func Direct(e Endpoint) (*Client, error) {
	if err := e.check(); err != nil {
		return nil, err
	}
	secure := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(e.CA) > 0 {
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(e.CA) {
			return nil, errors.New("the endpoint's CA holds no PEM certificate")
		}
	}
	// HTTP/1.1 with many connections spreads over the replicas behind a Service, as HTTP/2 would not.
	base := &http.Transport{
		DialContext:           (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSClientConfig:       secure,
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: time.Minute,
		MaxIdleConnsPerHost:   256,
		IdleConnTimeout:       time.Minute,
		DisableCompression:    true,
	}
	withToken, err := transport.NewBearerAuthWithRefreshRoundTripper(e.Token, e.TokenFile, base)
	if err != nil {
		return nil, fmt.Errorf("reading the endpoint's token: %w", err)
	}
	// Parley never redirects, and the token would go wherever a redirect led.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return New(&http.Client{Transport: withToken, CheckRedirect: stay}, e.URLs[0], e.URLs[1:]...), nil
}

func (e Endpoint) check() error {
	if len(e.URLs) == 0 || e.Token == "" && e.TokenFile == "" {
		return errors.New("an endpoint needs at least one URL, and a Token or a TokenFile")
	}
	for _, raw := range e.URLs {
		if u, err := url.Parse(raw); err != nil || u.Scheme != "https" || u.Host == "" {
			return fmt.Errorf("the endpoint %q is not an https URL", raw)
		}
	}
	return nil
}

// Session returns a handle on a Session, by its name. It makes no request.
func (c *Client) Session(namespace, name string) *Session {
	return &Session{Log{c, namespacePath(namespace) + "/sessions/" + segment(name)}}
}

// Log returns a handle on a log, by its id, whether or not a Session has it. Using it takes an admin.
func (c *Client) Log(namespace, logID string) *Log {
	return &Log{c, namespacePath(namespace) + "/logs/" + segment(logID)}
}

func namespacePath(namespace string) string { return Prefix + "/namespaces/" + segment(namespace) }

// segment keeps a name from being read as more or less than one step of a path.
func segment(name string) string {
	if strings.Trim(name, ".") == "" {
		return "%20" + name // No name starts with a space, so the server answers that it knows none.
	}
	return url.PathEscape(name)
}
