package egress

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// The agent acts on a kept connection at the last moment: after it has been
// chosen, or after the request has arrived.
func TestKeepAliveRace(t *testing.T) {
	for _, scheme := range []string{"http", "https"} {
		for _, c := range []struct {
			name                string
			closeFirst, byReset bool
		}{
			{name: "closes before the request arrives", closeFirst: true},
			{name: "reads the request and closes"},
			{name: "reads the request and resets", byReset: true},
		} {
			t.Run(scheme+"/"+c.name, func(t *testing.T) {
				var calls atomic.Int32
				server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					if calls.Add(1) > 1 {
						hangUp(w, c.byReset)
					}
				}))
				defer server.Close()
				transport, _ := NewTransport(Policy{AllowLoopback: true}, "")
				transport.pool.idleTimeout = time.Hour
				if scheme == "https" {
					server.StartTLS()
					transport.pool.tls = server.Client().Transport.(*http.Transport).TLSClientConfig
				} else {
					server.Start()
				}
				send := func(trace *httptrace.ClientTrace) error {
					ctx := httptrace.WithClientTrace(t.Context(), trace)
					req, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader("turn"))
					resp, err := transport.RoundTrip(req)
					if err != nil {
						return err
					}
					defer resp.Body.Close()
					_, err = io.ReadAll(resp.Body)
					return err
				}
				if err := send(&httptrace.ClientTrace{}); err != nil {
					t.Fatal(err)
				}

				err := send(&httptrace.ClientTrace{WroteHeaders: func() {
					if c.closeFirst {
						server.CloseClientConnections()
					}
				}})
				_, unsent := errors.AsType[*UnsentError](err)
				if err == nil || unsent != c.closeFirst || unsent != (calls.Load() == 1) || calls.Load() > 2 {
					t.Errorf("after %d calls: unsent %t, error %v", calls.Load(), unsent, err)
				}
			})
		}
	}
}

func hangUp(w http.ResponseWriter, reset bool) {
	c, _, _ := http.NewResponseController(w).Hijack()
	if reset {
		if secured, ok := c.(interface{ NetConn() net.Conn }); ok {
			c = secured.NetConn()
		}
		_ = c.(*net.TCPConn).SetLinger(0)
	}
	_ = c.Close()
}

func TestARequestWrittenAfterTheCloseWasNotReceived(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err := Policy{AllowLoopback: true}.dial(t.Context(), listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	_ = server.Close()
	_, _ = io.Copy(io.Discard, client)

	if _, err := io.WriteString(client, "turn"); err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if !client.closedBefore(0) {
		t.Error("the request counts as received")
	}
}
