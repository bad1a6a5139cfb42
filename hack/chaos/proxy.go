package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"time"
)

// An append is known on the wire by its SQL, and by the protocol's Execute message in the same write.
var (
	appendSQL      = []byte("parley.append(")
	executeMessage = []byte("E\x00\x00\x00\x09\x00\x00\x00\x00\x00")
)

// A cut hangs up on a manager that has just sent a commit.
type cut struct {
	// delivered has Postgres run the commit all the same, after the delay.
	delivered bool
	delay     time.Duration
}

// A proxy stands between the managers and Postgres.
type proxy struct {
	net.Listener
	postgres string
	cuts     chan cut
}

func startProxy(ctx context.Context, postgres string) (*proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the database proxy: %w", err)
	}
	p := &proxy{Listener: listener, postgres: postgres, cuts: make(chan cut)}
	go func() {
		for {
			manager, err := p.Accept()
			if err != nil {
				return
			}
			go p.forward(ctx, manager)
		}
	}()
	return p, nil
}

// cutNext returns once a commit has been cut.
func (p *proxy) cutNext(ctx context.Context, c cut) error {
	select {
	case p.cuts <- c:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("no commit came through the proxy: %w", ctx.Err())
	}
}

func (p *proxy) forward(ctx context.Context, manager net.Conn) {
	defer manager.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.postgres)
	if err != nil {
		return
	}
	defer server.Close()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		defer manager.Close()
		_, _ = io.Copy(manager, server)
	}()

	for buffer := make([]byte, 256<<10); ; {
		n, err := manager.Read(buffer)
		if err != nil {
			return
		}
		if c, due := p.cutFor(buffer[:n]); due {
			_ = manager.Close()
			if c.delivered && pause(ctx, c.delay) {
				_, _ = server.Write(buffer[:n])
				select {
				case <-answered:
				case <-time.After(time.Second):
				}
			}
			return
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (p *proxy) cutFor(data []byte) (cut, bool) {
	if bytes.Contains(data, appendSQL) && bytes.Contains(data, executeMessage) {
		select {
		case c := <-p.cuts:
			return c, true
		default:
		}
	}
	return cut{}, false
}
