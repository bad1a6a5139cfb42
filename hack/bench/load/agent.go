// Package load is both ends of a benchmark run: the sender of messages and the agent that they reach.
//
// They share a process, so that one clock times a message from end to end. They also share the
// machine with the system under test, so they speak HTTP/1.1 straight on a TLS connection, with
// prepared bytes and no JSON decoding.
package load

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// AgentName is what every session calls the agent.
const AgentName = "stub"

// Reply is the agent's answer to every turn.
var Reply = Text(0, DefaultTextBytes)

var response = func() []byte {
	body := `{"text":"` + Reply + `"}`
	return fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}()

// Agent is a webhook agent that does no work, and checks what reaches it.
type Agent struct {
	listener net.Listener

	mu            sync.RWMutex
	conversations map[string]*Conversation
	fault         error
}

// StartAgent listens on a free loopback port.
func StartAgent(ctx context.Context, c Certificate) (*Agent, error) {
	pair, err := tls.X509KeyPair(c.Cert, c.Key)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	a := &Agent{
		listener:      tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}}),
		conversations: map[string]*Conversation{},
	}
	go func() {
		for {
			conn, err := a.listener.Accept()
			if err != nil {
				a.fail(fmt.Errorf("the agent takes no more connections: %w", err))
				return
			}
			go a.serve(conn)
		}
	}()
	return a, nil
}

// URL is where to post turns.
func (a *Agent) URL() string { return "https://" + a.listener.Addr().String() + "/turn" }

// Close stops listening. Each connection ends when its caller hangs up.
func (a *Agent) Close() error { return a.listener.Close() }

// Verify reports whether, since it was last called, every acknowledged message reached the agent
// once and in order, in turns that did not overlap. Call it when no message is under way.
func (a *Agent) Verify() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := a.fault
	a.fault = nil
	for name, c := range a.conversations {
		if lost := c.verify(); lost != nil {
			err = cmp.Or(err, lost)
			delete(a.conversations, name)
		}
	}
	return err
}

func (a *Agent) fail(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fault = cmp.Or(a.fault, err)
}

func (a *Agent) serve(conn net.Conn) {
	defer conn.Close()
	reader := bufio.NewReader(conn)
	var body bytes.Buffer
	for {
		request, err := http.ReadRequest(reader)
		if err != nil {
			return
		}
		body.Reset()
		if _, err := body.ReadFrom(request.Body); err != nil {
			return
		}
		if err := a.receive(conn, body.Bytes()); err != nil {
			a.fail(err)
			return
		}
	}
}

func (a *Agent) receive(conn net.Conn, body []byte) error {
	arrived := time.Now()
	session, _ := between(body, `"session":"`, '"')
	a.mu.RLock()
	c := a.conversations[string(session)]
	a.mu.RUnlock()
	if c == nil {
		return fmt.Errorf("a turn came for the unknown session %q", session)
	}

	// No text holds a quote or a bracket, so that searching is as good as decoding.
	messages, _ := between(body, `"messages":[`, ']')
	var numbers []int
	for {
		var digits []byte
		if digits, messages = between(messages, `"text":"`, ' '); digits == nil {
			break
		}
		number, err := strconv.Atoi(string(digits))
		if err != nil {
			return fmt.Errorf("%s: a message came that was never sent: %w", session, err)
		}
		numbers = append(numbers, number)
	}
	if numbers == nil {
		return errors.New(c.Session + ": a turn came with no messages")
	}
	return c.receive(Turn{Arrived: arrived, Bytes: len(body), conversation: c, conn: conn}, numbers)
}

// between returns what follows the first open up to the next end, and then the rest.
func between(data []byte, open string, end byte) (inside, rest []byte) {
	_, rest, _ = bytes.Cut(data, []byte(open))
	inside, rest, _ = bytes.Cut(rest, []byte{end})
	return inside, rest
}
