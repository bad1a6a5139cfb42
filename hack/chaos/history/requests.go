package history

import (
	"cmp"
	"slices"
)

// checkRequests holds what clients were told against the log.
func (c *checker) checkRequests() {
	// taken are the messages that a rewind took. Their repeats are new messages, and may be refused.
	asked, taken := map[string]bool{}, map[string]bool{}
	// Order is promised within one way in: the chat API, or the Message objects for one agent.
	ways := map[string][]*Request{}
	for i := range c.Requests {
		r := &c.Requests[i]
		if r.Op == Send || r.Op == Apply || r.Op == Accept {
			asked[r.ID] = true
		}
		if c.unreplicated(r) || r.Op == Repeat && r.Refusal != "" && taken[r.ID] {
			if r.Op == Send {
				taken[r.ID] = true
				c.verdict.Unreplicated++
			}
			continue
		}
		switch m := c.messages[r.ID]; r.Op {
		case Send, Repeat:
			if c.checkSend(r, m); r.Op == Send && r.Refusal == "" && m != nil {
				ways[""] = append(ways[""], r)
			}
		case Apply:
			if m != nil && m.withdrawn != "Cancelled" {
				c.checkContent(r, m)
				ways[r.Agent] = append(ways[r.Agent], r)
			}
		case Accept:
			if c.checkCommand(r, m); m != nil {
				c.checkContent(r, m)
			}
		default:
			c.checkCommand(r, m)
		}
	}
	for _, requests := range ways {
		c.checkOrder(slices.DeleteFunc(requests, c.failedOnEntry))
	}
	for id, m := range c.messages {
		if !asked[id] && m.sent.Seq > c.inherited {
			c.report(Contradiction, "%s is in the log, and nobody sent it", id)
		}
	}
}

func (c *checker) checkSend(r *Request, m *message) {
	switch {
	case r.Refusal != "" && r.Op == Repeat:
		c.report(Lost, "%s was acknowledged, and its repeat is refused as %s", r.ID, r.Refusal)
	case r.Refusal != "":
		if m != nil && !r.Doubtful {
			c.report(ReadForbidden, "%s was refused as %s, and is accepted at %d", r.ID, r.Refusal, m.sent.Seq)
		}
	case !c.shows(r):
		c.report(Lost, "%s was acknowledged at %d, and is not there", r.ID, r.Seq)
	default:
		c.checkContent(r, m)
	}
}

func (c *checker) checkContent(r *Request, m *message) {
	if !m.sent.holds(r.Text) || m.sent.Agent != r.Agent || m.sent.Actor.OnBehalfOf != r.Sender {
		c.report(Contradiction, "%s is not in the log as it was sent", r.ID)
	}
}

func (c *checker) checkCommand(r *Request, m *message) {
	switch {
	case r.Refusal == "" && r.Op == Cancel && m != nil && m.turn != nil:
		c.report(ReadForbidden, "%s was cancelled, and is in turn %d", r.ID, m.turn.number)
	case r.Refusal == "" && !c.shows(r):
		c.report(Lost, "this was acknowledged, and is not in the log: %+v", *r)
	case r.Refusal != "" && c.done(r) && !r.Doubtful && (r.Op == Cancel || r.Op == Edit):
		// Only these are never asked for twice, by two clients.
		c.report(Contradiction, "the %s of %s was refused as %s, and is in the log", r.Op, r.ID, r.Refusal)
	}
}

// shows reports whether the log has what an acknowledged request asked for.
func (c *checker) shows(r *Request) bool {
	switch m := c.messages[r.ID]; r.Op {
	case Send, Repeat:
		return m != nil && m.sent.Seq == r.Seq
	case Post:
		post := c.posts[r.ID]
		return post != nil && post.Seq == r.Seq && post.holds(r.Text)
	case Edit:
		return c.done(r) && m.text.holds(r.Text)
	case Accept:
		return c.done(r) && m != nil
	default:
		return c.done(r)
	}
}

func (c *checker) done(r *Request) bool {
	return c.facts[fact{r.Op, r.Agent, cmp.Or(r.ID, r.Sender), r.Number}]
}
