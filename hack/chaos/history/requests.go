package history

import (
	"cmp"
	"slices"
)

// checkRequests holds what clients were told against the log.
func (c *checker) checkRequests() {
	asked := map[string]bool{}
	// Order is promised within one way in: the chat API, or the Message objects for one agent.
	ways := map[string][]*Request{}
	for i := range c.Requests {
		r := &c.Requests[i]
		switch m := c.messages[r.ID]; r.Op {
		case Send, Repeat:
			asked[r.ID] = true
			if c.checkSend(r, m); r.Op == Send && r.Refusal == "" && m != nil {
				ways[""] = append(ways[""], r)
			}
		case Apply:
			asked[r.ID] = true
			if m != nil && m.withdrawn != "Cancelled" {
				c.checkContent(r, m)
				ways[r.Agent] = append(ways[r.Agent], r)
			}
		default:
			c.checkCommand(r, m)
		}
	}
	for _, requests := range ways {
		c.checkOrder(requests)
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
	case m == nil || m.sent.Seq != r.Seq:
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
	done := c.facts[fact{r.Op, r.Agent, cmp.Or(r.ID, r.Sender), r.Number}]
	switch {
	case r.Refusal == "" && r.Op == Cancel && m != nil && m.turn != nil:
		c.report(ReadForbidden, "%s was cancelled, and is in turn %d", r.ID, m.turn.number)
	case r.Refusal == "" && (!done || r.Op == Edit && !m.text.holds(r.Text)):
		c.report(Lost, "this was acknowledged, and is not in the log: %+v", *r)
	case r.Refusal != "" && done && !r.Doubtful && (r.Op == Cancel || r.Op == Edit):
		// Only these are never asked for twice, by two clients.
		c.report(Contradiction, "the %s of %s was refused as %s, and is in the log", r.Op, r.ID, r.Refusal)
	}
}

// checkOrder demands that a message acknowledged before another was sent comes before it in the log.
func (c *checker) checkOrder(requests []*Request) {
	seq := func(r *Request) int64 { return c.messages[r.ID].sent.Seq }
	slices.SortFunc(requests, func(a, b *Request) int { return cmp.Compare(seq(a), seq(b)) })
	latest := requests[0]
	for _, r := range requests {
		if r.Ended.Before(latest.Began) {
			c.report(OutOfOrder, "%s was acknowledged before %s was sent, and follows it in the log", r.ID, latest.ID)
		}
		if r.Began.After(latest.Began) {
			latest = r
		}
	}
}
