package history

import "slices"

// erasedText is what an agent reads in place of a text that was erased.
const erasedText = "[erased]"

// checkCalls holds what the agents received in this epoch against the log.
func (c *checker) checkCalls() {
	seen, newest := map[*run]bool{}, map[string]int{}
	for i := range c.Calls {
		call := &c.Calls[i]
		if call.Epoch != c.epoch() {
			continue
		}
		turns := c.queue(call.Agent).turns
		if call.Turn < 1 || call.Turn > len(turns) {
			c.report(ReadForbidden, "%s was sent turn %d, which is not in the log", call.Agent, call.Turn)
			continue
		}
		t := turns[call.Turn-1]
		this := t.runs[call.Decision.Approval]
		if this == nil {
			c.report(Contradiction, "%s was told a decision on %s that is not in the log", call.Agent, call.Decision.Approval)
			continue
		}
		if seen[this] || t.start.Seq <= c.inherited {
			c.report(SentTwice, "%s was sent turn %d again", call.Agent, call.Turn)
		}
		if t.start.Seq <= c.kept() {
			c.report(Redone, "%s was sent turn %d, which is from before a rewind", call.Agent, call.Turn)
		}
		// The call of a turn that was given up may still be on its way. That of an answered turn is not.
		if t.answered() && newest[call.Agent] > call.Turn {
			c.report(TwoTurns, "%s was sent turn %d before it answered turn %d", call.Agent, newest[call.Agent], call.Turn)
		}
		seen[this], newest[call.Agent] = true, max(newest[call.Agent], call.Turn)
		c.checkCall(call, t)
		c.checkRun(call, this)
	}
}

// checkReplies traces each reply written in this epoch to the call that gave it, which must be the last of its own turn.
func (c *checker) checkReplies() {
	type turnID struct {
		agent         string
		epoch, number int
	}
	byReply, lastCall := map[string]*Call{}, map[turnID]*Call{}
	for i := range c.Calls {
		call := &c.Calls[i]
		byReply[call.Reply], lastCall[turnID{call.Agent, call.Epoch, call.Turn}] = call, call
	}
	for agent, q := range c.queues {
		for _, t := range q.turns {
			if !t.answered() || t.start.Seq <= c.inherited || t.end.Seq <= c.kept() {
				continue
			}
			switch call := byReply[t.end.Payload.Text]; {
			case call == nil:
				c.report(Lost, "turn %d of %s has a reply that the agent did not give", t.number, agent)
			case !matches(call.Messages, t.run.messages):
				c.report(WrongReply, "turn %d of %s has the answer to %v", t.number, agent, call.Messages)
			case call != lastCall[turnID{agent, c.epoch(), t.number}]:
				c.report(WrongReply, "turn %d of %s has the answer to another call, of turn %d in epoch %d", t.number, agent, call.Turn, call.Epoch)
			case call.Steps > 0 && t.steps != call.NextStep-1+call.Steps:
				c.report(Lost, "turn %d of %s was answered after %d steps, and has %d", t.number, agent, call.NextStep-1+call.Steps, t.steps)
			}
		}
	}
}

func matches(read []Said, messages []*message) bool {
	return slices.EqualFunc(read, messages, func(s Said, m *message) bool { return s.ID == m.id() && m.text.holds(s.Text) })
}

func (c *checker) checkCall(call *Call, t *turn) {
	if !matches(call.Messages, t.runs[call.Decision.Approval].messages) {
		c.report(Contradiction, "%s read %v in turn %d, which is not what the log delivers", call.Agent, call.Messages, call.Turn)
	}
	if d := call.Decision; d.Approval != "" {
		if approved, decided := t.decisions[d.Approval]; !decided || approved != d.Approved {
			c.report(Contradiction, "%s was told a decision on %s that is not in the log", call.Agent, d.Approval)
		}
	}
	for _, s := range slices.Concat(call.Messages, call.History) {
		for i, p := range s.Parts {
			if p.Type == "tool-call" && !slices.Contains(s.Parts[i:], Part{Type: "tool-result", CallID: p.CallID}) {
				c.report(Contradiction, "%s read the tool call %s without a result in turn %d", call.Agent, p.CallID, call.Turn)
			}
		}
		if s.Role == "assistant" || s.Kind != "" || s.Text == erasedText {
			continue
		}
		switch m := c.messages[c.idOfText[s.Text]]; {
		case m == nil || m.turn == nil || s.Role != "" && m.turn.start.Seq >= t.start.Seq:
			c.report(ReadForbidden, "%s read %q in turn %d, and that had not been delivered", call.Agent, s.Text, call.Turn)
		case m.replacedAt > 0 && m.replacedAt < t.start.Seq:
			c.report(ReadForbidden, "%s read %q in turn %d, after it was replaced", call.Agent, s.Text, call.Turn)
		case m.erasedAt > 0 && m.erasedAt < t.start.Seq:
			c.report(NotErased, "%s read %q in turn %d, after its erasure", call.Agent, s.Text, call.Turn)
		}
	}
}
