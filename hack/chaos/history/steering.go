package history

import (
	"cmp"
	"slices"
)

// take moves pending messages into the open turn.
func (c *checker) take(e *Event, q *queue, t *turn) {
	ids := e.Payload.MessageIDs
	if behind := q.pending[min(max(len(ids)-1, 0), len(q.pending)):]; !slices.ContainsFunc(behind, (*message).steers) {
		c.report(ControlBroken, "event %d takes more than what is pending up to the last message that steers", e.Seq)
	}
	if q.Hold || len(ids) > q.batchSize() {
		c.report(ControlBroken, "event %d takes messages against a hold or the batch setting", e.Seq)
	}
	taken := c.read(e, q, t)
	for _, m := range taken {
		m.taken = true
	}
	t.run.taken, t.taken = append(t.run.taken, taken...), append(t.taken, taken...)
}

func (m *message) steers() bool { return m.sent.Payload.Steer }

// countSteering adds up the fates of the messages that steer. The replay has seen to it that none has two.
func (c *checker) countSteering() {
	for _, m := range c.messages {
		if !m.steers() || m.sent.Seq <= c.inherited {
			continue
		}
		fate := cmp.Or(m.withdrawn, "Pending")
		switch {
		case m.taken:
			fate = "Taken"
		case m.turn != nil:
			fate = "Delivered"
		}
		c.verdict.Steering[fate]++
	}
}
