package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/chaos/history"
)

// objectsPerSecond is about how many Message objects all clients make. etcd is not for more.
const objectsPerSecond = 5

// talk converses for a number of steps or, if that is negative, until the load ends.
func (c *client) talk(ctx context.Context, steps int) error {
	perObject := max(10, int(float64(max(c.messages, c.workerTurns))/c.duration.Seconds())*2/objectsPerSecond)
	for ; steps != 0 && c.ending.Err() == nil; steps-- {
		step := c.send
		switch {
		case c.oneIn(perObject):
			step = c.apply
		case c.oneIn(15):
			step = c.steer
		case c.oneIn(25):
			step = c.handOff
		case c.oneIn(50):
			step = c.post
		}
		if err := step(ctx); err != nil {
			return err
		}
		for c.ahead() && c.ending.Err() == nil {
			pause(c.ending, upTo(c.rand, 200*time.Millisecond))
		}
	}
	return nil
}

func (c *client) compose(op history.Op, agent string) history.Request {
	c.sent++
	id := fmt.Sprint(c.user, "-", c.sent)
	return history.Request{Op: op, Agent: agent, ID: id, Text: "text of " + id}
}

// send says something by the chat API, and sometimes has second thoughts.
func (c *client) send(ctx context.Context) error {
	r, queued := c.compose(history.Send, c.anyAgent()), false
	r.Sender = c.user
	message := chat.SendRequest{Agent: r.Agent, ID: r.ID, Text: r.Text, OnBehalfOf: r.Sender}
	switch {
	case c.oneIn(60):
		message.Interrupt = true
	case c.oneIn(20):
		message.Replaces = c.last
	case c.oneIn(30):
		if err := c.attach(ctx, &r, &message); err != nil {
			return err
		}
	case c.oneIn(5):
		message.Steer = true
	}
	post := func(ctx context.Context, s *chat.Session) error {
		receipt, err := s.Send(ctx, message)
		if err == nil {
			r.Seq, queued = receipt.Seq, receipt.Delivery == chat.DeliveryQueued
		}
		return err
	}
	if err := c.do(ctx, &r, post); err != nil {
		return err
	}
	if r.Refusal == string(chat.AwaitingApproval) {
		return c.steer(ctx)
	}
	if r.Refusal != "" {
		pause(c.ending, 100*time.Millisecond)
		return nil
	}
	c.countAcknowledged(c.session, r)
	c.last = r.ID

	switch {
	case c.oneIn(30):
		r.Op, r.Doubtful, c.route = history.Repeat, false, c.rand.IntN(len(c.routes))
		return c.do(ctx, &r, post)
	case queued && c.oneIn(15), message.Steer && c.oneIn(8), c.oneIn(100):
		return c.do(ctx, &history.Request{Op: history.Cancel, ID: r.ID}, func(ctx context.Context, s *chat.Session) error {
			return errOf(s.Cancel(ctx, r.ID, c.user))
		})
	case queued && c.oneIn(20):
		edit := &history.Request{Op: history.Edit, ID: r.ID, Text: "edit of " + r.ID}
		return c.do(ctx, edit, func(ctx context.Context, s *chat.Session) error {
			return errOf(s.Edit(ctx, r.ID, chat.EditRequest{Text: edit.Text, OnBehalfOf: c.user}))
		})
	case c.oneIn(150), r.File != "" && c.oneIn(4):
		return c.erase(ctx, r.ID)
	}
	return nil
}

// post speaks for an agent outside a turn, and says it again by any route.
func (c *client) post(ctx context.Context) error {
	post := c.compose(history.Post, c.anyAgent())
	for range 2 {
		r := post
		err := c.do(ctx, &r, func(ctx context.Context, s *chat.Session) error {
			receipt, err := s.Post(ctx, chat.PostRequest{Agent: r.Agent, ID: r.ID, Text: r.Text})
			if err == nil {
				r.Seq = receipt.Seq
			}
			return err
		})
		if err != nil {
			return err
		}
		c.route = c.rand.IntN(len(c.routes))
	}
	return nil
}

// attach uploads a file for a message, unless the session refuses that.
func (c *client) attach(ctx context.Context, r *history.Request, message *chat.SendRequest) error {
	return c.ask(ctx, &history.Request{Op: "upload"}, func(ctx context.Context, s *chat.Session) error {
		file, err := s.Upload(ctx, "id.txt", "text/plain", strings.NewReader(r.ID))
		if err == nil {
			r.File, message.Text, message.Parts = file.ID, "", []chat.Part{chat.Text(r.Text), file.Part()}
		}
		return err
	})
}

// readFiles fetches those of a session's uploads that can be read.
func (c *client) readFiles(ctx context.Context, requests []history.Request) (map[string]string, error) {
	files := map[string]string{}
	for _, r := range requests {
		if r.File == "" {
			continue
		}
		if err := c.ask(ctx, &history.Request{Op: "download"}, func(ctx context.Context, s *chat.Session) error {
			file, err := s.Download(ctx, r.File)
			if err != nil {
				return err
			}
			defer file.Close()
			content, err := io.ReadAll(file)
			files[r.File] = string(content)
			return err
		}); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// apply says a few things as Message objects, and sometimes takes one back.
func (c *client) apply(ctx context.Context) error {
	agent := c.anyAgent()
	var r history.Request
	for range 1 + c.rand.IntN(3) {
		r = c.compose(history.Apply, agent)
		spec := fmt.Sprintf(`"session": %q, "agent": %q, "text": %q`, c.session.name, agent, r.Text)
		if err := c.write(r, func() error { return c.create(ctx, "Message", r.ID, spec) }); err != nil {
			return err
		}
	}
	switch {
	case c.oneIn(5):
		// This promises nothing by itself: the status says whether it came in time.
		return c.patch(ctx, "Message", r.ID, `"cancelled": true`)
	case c.oneIn(10):
		return c.erase(ctx, r.ID)
	}
	return nil
}

// handOff offers one agent's work to the other, and mostly accepts or declines the offer.
func (c *client) handOff(ctx context.Context) error {
	from := c.rand.IntN(len(agentNames))
	r := c.compose(history.Offer, agentNames[(from+1)%len(agentNames)])
	r.Sender = c.user
	err := c.do(ctx, &r, func(ctx context.Context, s *chat.Session) error {
		offer, err := s.Offer(ctx, chat.HandoffRequest{From: agentNames[from], To: r.Agent, Summary: r.Text, OnBehalfOf: c.user})
		if err == nil {
			r.ID = offer.ID
		}
		return err
	})
	if err != nil || r.Refusal != "" || c.oneIn(5) {
		return err
	}
	answer := (*chat.Session).Accept
	if r.Op, r.Doubtful = history.Accept, false; c.oneIn(5) {
		r.Op, answer = history.Decline, (*chat.Session).Decline
	}
	return c.do(ctx, &r, func(ctx context.Context, s *chat.Session) error { return errOf(answer(s, ctx, r.ID, c.user)) })
}

func (c *client) erase(ctx context.Context, id string) error {
	return c.do(ctx, &history.Request{Op: history.Erase, ID: id}, func(ctx context.Context, s *chat.Session) error {
		return errOf(s.Erase(ctx, chat.ErasureRequest{MessageID: id}))
	})
}

// steer looks at the session, decides its approvals, and sometimes stops or continues a turn.
func (c *client) steer(ctx context.Context) error {
	state, err := c.state(ctx)
	for _, q := range state.Queues {
		switch {
		case err != nil:
		case q.Turn.Suspended():
			for _, approval := range q.Turn.Approvals {
				err = errors.Join(err, c.decide(ctx, q.Agent, approval.ID))
			}
		case q.Turn != nil && c.ending.Err() == nil && c.oneIn(2):
			err = c.onTurn(ctx, history.Stop, (*chat.Session).Stop, q.Agent, q.Turn.Number)
			if err == nil && c.oneIn(2) {
				err = c.onTurn(ctx, history.Continue, (*chat.Session).Continue, q.Agent, q.Turn.Number)
			}
		case state.Derived.Queues[q.Agent].Continuable && c.ending.Err() == nil:
			err = c.onTurn(ctx, history.Continue, (*chat.Session).Continue, q.Agent, q.Last.Number)
		}
	}
	return err
}

type turnMethod func(*chat.Session, context.Context, chat.TurnRequest) (*chat.TurnResult, error)

func (c *client) onTurn(ctx context.Context, op history.Op, method turnMethod, agent string, turn int) error {
	return c.do(ctx, &history.Request{Op: op, Agent: agent, Number: turn}, func(ctx context.Context, s *chat.Session) error {
		return errOf(method(s, ctx, chat.TurnRequest{Agent: agent, Turn: turn, OnBehalfOf: c.user}))
	})
}

func (c *client) decide(ctx context.Context, agent, approval string) error {
	op := history.Approve
	if c.oneIn(3) {
		op = history.Deny
	}
	return c.do(ctx, &history.Request{Op: op, ID: approval}, func(ctx context.Context, s *chat.Session) error {
		return errOf(s.Decide(ctx, chat.DecisionRequest{Agent: agent, Approval: approval, Approved: new(op == history.Approve)}))
	})
}
