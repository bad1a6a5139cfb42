package history

import (
	"cmp"
	"slices"
	"time"
)

// ceiling is the most that any queue may have pending, whatever its settings.
const ceiling = 10

type queue struct {
	Settings
	pending []*message
	// turns[0] is turn 1.
	turns []*turn
	open  *turn
	// stalled is an interruption whose queue has yet to move, as an index from 1.
	stalled int
}

type message struct {
	// text is sent, or else the last edit.
	sent, text *Event
	// since is when its timers start: when it was sent, unless that time was corrected.
	since time.Time
	turn  *turn
	// taken means that its turn was already open.
	taken bool
	// withdrawn is Cancelled or Failed if the message left its queue unread.
	withdrawn            string
	erasedAt, replacedAt int64
}

func (m *message) id() string { return m.sent.Payload.MessageID }

type turn struct {
	number     int
	start, end *Event
	runner     string
	messages   []*message
	stopped    bool
	steps      int
	// decisions are by approval.
	decisions map[string]bool
	// asked counts the approvals of its last suspension, and decided has those that are decided.
	asked   int
	decided []string
	// taken are the messages that steered it.
	taken []*message
	// run is the newest of runs, which are by the approvals that they were told of.
	run  *run
	runs map[string]*run
	// timedOut is the reason for which Parley set out to end it, if it did.
	timedOut string
}

func (t *turn) answered() bool { return t.end != nil && t.end.Type == "agent.response" }

func (c *checker) queue(agent string) *queue {
	if c.queues[agent] == nil {
		c.queues[agent] = &queue{}
	}
	return c.queues[agent]
}

func (c *checker) replay() {
	for i := range c.log {
		e := &c.log[i]
		p := &e.Payload
		c.correctClock(e)
		c.usage = Usage{c.usage.Input + p.Usage.Input, c.usage.Output + p.Usage.Output}
		switch {
		case e.Type == "chat.message":
			c.accept(e)
		case e.Type == "chat.message_delivered":
			c.deliver(e)
		case e.Type == "chat.message_replaced":
			c.replace(e)
		case e.Type == "agent.posted":
			c.post(e)
		case p.Handoff != "":
			c.handOff(e)
		case p.MessageID != "":
			c.change(e)
		case p.Turn > 0:
			c.progress(e)
		case p.Queue != nil:
			c.queue(e.Agent).Settings = *p.Queue
		default:
			c.move(e)
		}
	}
}

func (c *checker) move(e *Event) {
	switch p := &e.Payload; e.Type {
	case "session.forked":
		c.inherited, c.usage, c.facts = p.Fork.Seq, Usage{}, map[fact]bool{}
		clear(c.offers) // they stay with the source
		fallthrough
	case "session.activated":
		c.phase, c.interval, c.lostIntervals = "Active", 1, 0
		fallthrough
	case "session.configured":
		c.budget = p.Session.TokenBudget
	case "session.closing":
		c.phase = "Closing"
	case "session.closed":
		c.phase = "Closed"
		c.facts[fact{op: Close, number: c.interval + c.lostIntervals}] = true
	case "session.reopen_refused":
		// A rewind took the close before it, so the session is active as asked. Clients still count that interval.
		if c.phase == "Active" && c.epoch() > 0 {
			c.lostIntervals++
			c.facts[fact{op: Reopen, number: c.interval + c.lostIntervals}] = true
		}
	case "session.reopened":
		if c.phase != "Closed" {
			c.report(Contradiction, "event %d reopens a session that is %s", e.Seq, c.phase)
		}
		c.phase = "Active"
		c.interval++
		c.facts[fact{op: Reopen, number: c.interval + c.lostIntervals}] = true
	}
}

func (c *checker) accept(e *Event) {
	p, q := &e.Payload, c.queue(e.Agent)
	switch {
	case p.Refused:
		return
	case c.messages[p.MessageID] != nil:
		c.report(ReadTwice, "%s is accepted again at %d", p.MessageID, e.Seq)
		return
	case c.phase != "Active":
		c.report(ControlBroken, "%s is accepted while the session is %s", p.MessageID, c.phase)
	}
	m := &message{sent: e, text: e, since: e.Time}
	c.messages[p.MessageID], q.pending = m, append(q.pending, m)
	if p.Interrupt && q.open != nil {
		q.open.stopped = true
	}
}

// IsRefusal reports whether an event of a log records that a request was refused.
func IsRefusal(log []Event, e *Event) bool {
	if e.Type != "agent.error" || e.Seq < 2 {
		return false
	}
	asked := &log[e.Seq-2]
	return e.Payload.Refused || asked.Type == "chat.message" && asked.Payload.Refused
}

// change takes an event about a pending message.
func (c *checker) change(e *Event) {
	p := &e.Payload
	if IsRefusal(c.log, e) {
		return
	}
	m := c.messages[p.MessageID]
	if m == nil || m.turn != nil || m.withdrawn != "" {
		c.report(Contradiction, "event %d is a %s of %s, which is not pending", e.Seq, e.Type, p.MessageID)
		return
	}
	q := c.queue(m.sent.Agent)
	switch e.Type {
	case "chat.message_queued":
		if len(q.pending) > min(q.MaxPending, ceiling) {
			c.report(OverCeiling, "%s has %d pending at %d", e.Agent, len(q.pending), e.Seq)
		}
		return
	case "chat.message_edited":
		m.text = e
		c.facts[fact{op: Edit, id: m.id()}] = true
	case "chat.message_cancelled":
		q.withdraw(m, "Cancelled")
		c.facts[fact{op: Cancel, id: m.id()}] = true
	default:
		q.withdraw(m, "Failed")
		c.checkFailure(e, q, m)
		return
	}
	if e.Actor != m.sent.Actor {
		c.report(ControlBroken, "event %d changes %s, and is not by its sender", e.Seq, m.id())
	}
}

// replace takes a message, and all that were sent after it, out of the conversation.
func (c *checker) replace(e *Event) {
	first := c.messages[e.Payload.MessageID]
	if first == nil || first.turn == nil {
		c.report(Contradiction, "event %d replaces %s, which no turn has read", e.Seq, e.Payload.MessageID)
		return
	}
	for _, m := range c.messages {
		if m.sent.Seq < first.sent.Seq || m.replacedAt > 0 || m.withdrawn != "" {
			continue
		}
		if m.replacedAt = e.Seq; m.sent.Actor != e.Actor || m.turn == nil || m.turn.end == nil {
			c.report(ControlBroken, "event %d replaces %s, which is somebody else's or has yet to be answered", e.Seq, m.id())
		}
	}
}

func (q *queue) withdraw(m *message, phase string) {
	m.withdrawn = phase
	q.pending = slices.DeleteFunc(q.pending, func(p *message) bool { return p == m })
}

func (c *checker) deliver(e *Event) {
	p, q := &e.Payload, c.queue(e.Agent)
	if q.open != nil {
		c.report(TwoTurns, "turn %d of %s starts before turn %d has ended", p.Turn, e.Agent, q.open.number)
	}
	if p.Turn != len(q.turns)+1 {
		c.report(SentTwice, "turn %d of %s follows turn %d", p.Turn, e.Agent, len(q.turns))
	}
	c.checkControls(e, q)

	t := &turn{number: p.Turn, start: e, runner: p.Runner, decisions: map[string]bool{}, runs: map[string]*run{}}
	if p.Continues > 0 && len(q.turns) > 0 {
		last := q.turns[len(q.turns)-1]
		t.messages = slices.Concat(last.messages, last.taken)
		c.facts[fact{op: Continue, agent: e.Agent, number: p.Continues}] = true
	}
	t.messages = append(t.messages, c.read(e, q, t)...)
	t.startRun("")
	q.open, q.turns = t, append(q.turns, t)
	if q.stalled > 0 {
		c.interruptions[q.stalled-1].Moved, q.stalled = e.Time, 0
	}
}

// read gives a turn the messages that an event delivers or takes.
func (c *checker) read(e *Event, q *queue, t *turn) (read []*message) {
	for _, id := range e.Payload.MessageIDs {
		switch m := c.messages[id]; {
		case m == nil || m.withdrawn != "":
			c.report(ReadForbidden, "%s is delivered at %d", id, e.Seq)
		case m.turn != nil:
			c.report(ReadTwice, "%s is in turns %d and %d", id, m.turn.number, t.number)
		default:
			if len(q.pending) == 0 || q.pending[0] != m {
				c.report(OutOfOrder, "%s is delivered at %d from behind another message", id, e.Seq)
			}
			if c.rewoundBetween(m.sent, e) {
				c.report(Redone, "%s was pending at a rewind, so may have been read or cancelled, and is delivered at %d", id, e.Seq)
			}
			q.withdraw(m, "")
			m.turn, read = t, append(read, m)
		}
	}
	return read
}

// goingOn are the events by which a turn goes on.
var goingOn = []string{"turn.resumed", "turn.detached", "chat.message_taken", "agent.response"}

// progress takes an event about the open turn.
func (c *checker) progress(e *Event) {
	p, q := &e.Payload, c.queue(e.Agent)
	t := q.open
	if t == nil || t.number != p.Turn {
		c.report(Contradiction, "event %d is a %s of turn %d, which is not open", e.Seq, e.Type, p.Turn)
		return
	}
	if slices.Contains(goingOn, e.Type) && c.rewoundBetween(t.start, e) {
		c.report(Redone, "turn %d of %s was open at a rewind, and goes on at %d", t.number, e.Agent, e.Seq)
	}
	switch e.Type {
	case "turn.step":
		if t.steps++; p.Step != t.steps {
			c.report(Contradiction, "event %d is step %d of turn %d, which has had %d", e.Seq, p.Step, t.number, t.steps-1)
		}
	case "turn.assigned":
		t.runner = p.Runner
	case "turn.stopping":
		t.stopped, t.timedOut = true, p.Reason
		c.facts[fact{op: Stop, agent: e.Agent, number: t.number}] = true
	case "turn.detached":
		c.detach(e, t)
	case "chat.message_taken":
		c.take(e, q, t)
	case "turn.suspended":
		t.run.ending, t.asked = e, len(p.Approvals)
	case "turn.decided", "turn.resumed":
		c.decide(e, t)
	case "agent.response", "agent.error":
		c.end(e, q, t)
	}
}

func (c *checker) end(e *Event, q *queue, t *turn) {
	t.end, t.run.ending, q.open = e, cmp.Or(t.run.ending, e), nil
	switch reason := e.Payload.Reason; {
	case reason == "TurnStopped":
		c.facts[fact{op: Stop, agent: e.Agent, number: t.number}] = true
	case reason == rewound:
		c.checkRewound(t.start, e)
	case t.stopped && reason != "LeftInSource" && (reason == "" || reason != t.timedOut):
		c.report(ControlBroken, "turn %d of %s was stopped or interrupted by a message, but ends otherwise", t.number, e.Agent)
	case reason == "TurnInterrupted" && t.run.detached != nil:
		c.checkInterrupted(e, t)
	case reason == "TurnInterrupted":
		c.interruptions = append(c.interruptions, Interruption{t.runner, t.start.Time, e.Time})
		if len(q.pending) > 0 && c.obstacle(q) == "" && q.PendingTimeout == "" {
			q.stalled = len(c.interruptions)
		}
	}
}
