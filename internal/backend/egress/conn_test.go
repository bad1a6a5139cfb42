package egress

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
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
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = listener.Close() })
	a := &rawAgent{url: "http://" + listener.Addr().String()}
	a.transport, _ = NewTransport(Policy{AllowLoopback: true}, "")
	a.transport.pool.idleTimeout = time.Hour
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			a.accepted.Add(1)
			go func() {
				defer a.finished.Add(1)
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
	kept := a.transport.pool.idle[origin{"http", strings.TrimPrefix(a.url, "http://")}][0]
	g.Eventually(kept.socket.silent, time.Minute).Should(BeFalse())
	g.Expect(a.call(t.Context(), "two")).To(Equal("hello"))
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
		_ = c.Close()
	})
	_, err := a.call(t.Context(), strings.Repeat("x", 16<<20))
	NewWithT(t).Expect(err).To(Equal(&StatusError{Code: http.StatusRequestEntityTooLarge}))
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
