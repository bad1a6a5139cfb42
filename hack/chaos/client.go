package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/chaos/history"
)

// A client is one person in one session. It does one thing at a time.
type client struct {
	*load
	session *session
	// user is unique to the session, so that erasing it in a fork takes nothing from the source.
	user  string
	rand  *rand.Rand
	route int
	sent  int
	// last is the id of its last message that was accepted.
	last string
}

// attemptTimeout starts short, to get away from a frozen replica, and grows for the sake of a slow machine.
func attemptTimeout(attempt int) time.Duration { return time.Duration(2+attempt) * time.Second }

// ask repeats a request to the chat API, by one route after another, until it has a definite answer.
func (c *client) ask(ctx context.Context, r *history.Request, try func(context.Context, *chat.Session) error) error {
	if c.route == c.replicas || c.rand.IntN(10) == 0 {
		c.route = c.rand.IntN(len(c.routes))
	}
	r.Began = time.Now()
	err := persist(ctx, func(ctx context.Context, attempt int) error {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout(attempt))
		defer cancel()
		err := try(ctx, c.routes[c.route].chat.Session(namespace, c.session.name))
		if r.Refusal = refusal(err); err == nil || r.Refusal != "" {
			return nil
		}
		r.Doubtful, c.route = true, (c.route+1)%len(c.routes)
		return err
	})
	if err != nil {
		return fmt.Errorf("%s got no answer to %+v: %w", c.user, *r, err)
	}
	r.Ended = time.Now()
	return nil
}

// refusal names an answer by which the rules say no. After any other error, the outcome is unknown.
func refusal(err error) string {
	e, ok := errors.AsType[*chat.Error](err)
	others := []chat.Reason{chat.MessageNotFound, chat.HandoffNotFound, chat.FileNotFound, chat.NotSender, "SenderNotFound", chat.TooManyRefusals}
	if ok && (e.Code == http.StatusConflict || slices.Contains(others, e.Reason)) {
		return string(e.Reason)
	}
	return ""
}

// do is ask, on record.
func (c *client) do(ctx context.Context, r *history.Request, try func(context.Context, *chat.Session) error) error {
	err := c.ask(ctx, r, try)
	if err == nil {
		c.record(*r)
	}
	return err
}

// write records a change to an object, which change repeats until it is acknowledged.
func (c *client) write(r history.Request, change func() error) error {
	r.Began = time.Now()
	err := change()
	if r.Ended = time.Now(); err == nil {
		c.record(r)
	}
	return err
}

func (c *client) record(r history.Request) {
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	c.session.requests = append(c.session.requests, r)
}

func (c *client) state(ctx context.Context) (*chat.Snapshot, error) {
	state := &chat.Snapshot{}
	err := c.ask(ctx, &history.Request{Op: "state"}, func(ctx context.Context, s *chat.Session) error {
		got, err := s.State(ctx, 0)
		if err == nil {
			state = got
		}
		return err
	})
	return state, err
}

func (c *client) oneIn(n int) bool { return c.rand.IntN(n) == 0 }

func (c *client) anyAgent() string { return agentNames[c.rand.IntN(len(agentNames))] }

func errOf[T any](_ T, err error) error { return err }
