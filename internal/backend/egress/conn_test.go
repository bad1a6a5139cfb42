package egress

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const hello = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"

// A rawAgent answers each request with the bytes that a test chooses.
type rawAgent struct {
	url                string
	transport          *Transport
	accepted, finished atomic.Int32
}

func startRawAgent(t *testing.T, answer func(net.Conn, *http.Request)) *rawAgent {
	return startRawAgentOver(t, func(c net.Conn) net.Conn { return c }, answer)
}

func startRawAgentOver(t *testing.T, wrap func(net.Conn) net.Conn, answer func(net.Conn, *http.Request)) *rawAgent {
	lender := httptest.NewTLSServer(nil) // of a certificate
	lender.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = listener.Close() })
	a := &rawAgent{url: "https://" + listener.Addr().String()}
	a.transport, _ = NewTransport(Policy{AllowLoopback: true}, "")
	a.transport.pool.idleTimeout, a.transport.pool.tls = time.Hour, lender.Client().Transport.(*http.Transport).TLSClientConfig
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			a.accepted.Add(1)
			go func() {
				defer a.finished.Add(1)
				c := tls.Server(wrap(c), lender.TLS)
				defer c.Close()
				requests := bufio.NewReader(c)
				for r, err := http.ReadRequest(requests); err == nil; r, err = http.ReadRequest(requests) {
					answer(c, r)
				}
			}()
		}
	}()
	return a
}

func say(answer string) func(net.Conn, *http.Request) {
	return func(c net.Conn, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(c, answer)
	}
}

func (a *rawAgent) start(ctx context.Context, text string) (*http.Response, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, a.url, strings.NewReader(text))
	return a.transport.RoundTrip(req)
}

func (a *rawAgent) call(ctx context.Context, text string) (string, error) {
	resp, err := a.start(ctx, text)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return string(reply), err
}

func TestAConnectionIsKeptOnlyWhenThatIsSafe(t *testing.T) {
	for name, c := range map[string]struct {
		answer      string
		connections int
	}{
		"a length":         {hello, 1},
		"chunks":           {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n", 1},
		"interim answers":  {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\n\r\n" + hello, 1},
		"told to close":    {strings.Replace(hello, "OK", "OK\r\nConnection: close", 1), 2},
		"HTTP/1.0":         {strings.Replace(hello, "1.1", "1.0", 1), 2},
		"a surplus answer": {hello + strings.Replace(hello, "hello", "wrong", 1), 2},
	} {
		t.Run(name, func(t *testing.T) {
			g, a := NewWithT(t), startRawAgent(t, say(c.answer))
			g.Expect(a.call(t.Context(), "one")).To(Equal("hello"))
			g.Expect(a.call(t.Context(), "two")).To(Equal("hello"))
			g.Expect(a.accepted.Load()).To(BeEquivalentTo(c.connections))
		})
	}
}

func TestAConnectionThatTheAgentClosedIsPassedOver(t *testing.T) {
	g, a := NewWithT(t), startRawAgent(t, func(c net.Conn, r *http.Request) {
		say(hello)(c, r)
		_ = c.Close()
	})
	g.Expect(a.call(t.Context(), "one")).To(Equal("hello"))
	for _, kept := range a.transport.pool.idle[origin{"https", strings.TrimPrefix(a.url, "https://")}] {
		g.Eventually(kept.socket.silent, time.Minute).Should(BeFalse())
	}
	g.Expect(a.call(t.Context(), "two")).To(Equal("hello"))
}

// A corked connection sends what is written in one piece, so that TLS reads several records at once.
type corked struct {
	net.Conn
	held bytes.Buffer
}

func (c *corked) Write(p []byte) (int, error) { return c.held.Write(p) }

func (c *corked) Read(p []byte) (int, error) {
	_, _ = c.held.WriteTo(c.Conn)
	return c.Conn.Read(p)
}

func TestASurplusThatTLSHoldsIsNotTheNextAnswer(t *testing.T) {
	g, a := NewWithT(t), startRawAgentOver(t, func(c net.Conn) net.Conn { return &corked{Conn: c} }, func(c net.Conn, r *http.Request) {
		say(hello)(c, r)
		say(strings.Replace(hello, "hello", "wrong", 1))(c, r)
	})
	g.Expect(a.call(t.Context(), "one")).To(Equal("hello"))
	g.Expect(a.call(t.Context(), "two")).To(Equal("hello"))
}

func TestACancelledRequestIsNotSent(t *testing.T) {
	var calls atomic.Int32
	g, a := NewWithT(t), startRawAgent(t, func(c net.Conn, r *http.Request) {
		calls.Add(1)
		say(hello)(c, r)
	})
	g.Expect(a.call(t.Context(), "one")).To(Equal("hello"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(a.call(ctx, "cancelled")).Error().To(MatchError(context.Canceled))
	g.Expect(a.call(t.Context(), "two")).To(Equal("hello"))
	g.Expect([]int32{a.accepted.Load(), calls.Load()}).To(Equal([]int32{1, 2}), "connections and calls")
}

func TestAnIdleConnectionIsClosed(t *testing.T) {
	g, a := NewWithT(t), startRawAgent(t, say(hello))
	a.transport.pool.idleTimeout = time.Millisecond
	g.Expect(a.call(t.Context(), "one")).To(Equal("hello"))
	g.Eventually(a.finished.Load, time.Minute).Should(BeEquivalentTo(1))
}

func TestAnAnswerToAnUnreadRequestCounts(t *testing.T) {
	a := startRawAgent(t, func(c net.Conn, _ *http.Request) {
		_, _ = io.WriteString(c, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
		<-t.Context().Done()
	})
	_, err := a.call(t.Context(), strings.Repeat("x", 16<<20))
	NewWithT(t).Expect(err).To(Equal(&StatusError{Code: http.StatusRequestEntityTooLarge}))
}

func TestAnUnreadableAnswerIsNotTakenForAnUnsentRequest(t *testing.T) {
	_, err := startRawAgent(t, say("nonsense\r\n")).call(t.Context(), "one")
	NewWithT(t).Expect(err).To(And(HaveOccurred(), Not(BeAssignableToTypeOf(&UnsentError{}))))
}

func TestEndlessHeadersFailTheCall(t *testing.T) {
	for _, answer := range []string{
		"HTTP/1.1 200 OK\r\n" + strings.Repeat("A: b\r\n", maxHeaderBytes),
		strings.Repeat("HTTP/1.1 100 Continue\r\n\r\n", maxHeaderBytes),
	} {
		_, err := startRawAgent(t, say(answer)).call(t.Context(), "one")
		NewWithT(t).Expect(err).To(And(MatchError(errHeaderTooLarge), Not(BeAssignableToTypeOf(&UnsentError{}))))
	}
}

func TestCancellingHangsUp(t *testing.T) {
	g, stopped := NewWithT(t), errors.New("stopped")

	ctx, stop := context.WithCancelCause(t.Context())
	silent := startRawAgent(t, func(net.Conn, *http.Request) { stop(stopped) })
	g.Expect(silent.call(ctx, "one")).Error().To(MatchError(stopped))
	g.Eventually(silent.finished.Load, time.Minute).Should(BeEquivalentTo(1))

	ctx, stop = context.WithCancelCause(t.Context())
	halfway := startRawAgent(t, say(strings.TrimSuffix(hello, "lo")))
	resp, err := halfway.start(ctx, "one")
	g.Expect(err).NotTo(HaveOccurred())
	defer resp.Body.Close()
	stop(stopped)
	_, err = io.ReadAll(resp.Body)
	g.Expect(err).To(MatchError(stopped))
	g.Eventually(halfway.finished.Load, time.Minute).Should(BeEquivalentTo(1))
}
