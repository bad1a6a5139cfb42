package history

import (
	"slices"
	"time"
)

// rounding covers the precision that a time loses in the database.
const rounding = time.Millisecond

// obstacle names what keeps a queue from starting a turn, if anything does.
func (c *checker) obstacle(q *queue) string {
	switch {
	case c.phase != "Active":
		return "the session is " + c.phase
	case q.Hold:
		return "the queue is held"
	case c.budget > 0 && c.usage.Input+c.usage.Output >= c.budget:
		return "the budget is spent"
	}
	return ""
}

// checkControls judges a delivery against the queue as it was just before.
func (c *checker) checkControls(e *Event, q *queue) {
	broken := func(why string) {
		c.report(ControlBroken, "turn %d of %s starts although %s", e.Payload.Turn, e.Agent, why)
	}
	if why := c.obstacle(q); why != "" {
		broken(why)
	}
	if n := e.Payload.Continues; n > 0 {
		if n != len(q.turns) || q.turns[n-1].answered() || e.Actor.Kind != "user" {
			broken("no person asked to continue a last turn that was cut short")
		}
		return
	}
	if len(q.pending) == 0 {
		return
	}
	if len(e.Payload.MessageIDs) != q.batchSize() {
		broken("its batch is of the wrong size")
	}
	if q.debouncing(e.Time.Add(rounding)) {
		broken("the burst is not over")
	}
	if q.PendingTimeout != "" && passed(q.PendingTimeout, q.pending[0], e.Time.Add(-rounding)) {
		broken("a message has expired")
	}
}

func (q *queue) batchSize() (n int) {
	for _, m := range q.pending {
		if q.Batch == "One" && n == 1 || q.Batch == "SameSender" && m.sent.Actor != q.pending[0].sent.Actor {
			break
		}
		n++
	}
	return n
}

func (q *queue) debouncing(now time.Time) bool {
	return q.Debounce != "" && len(q.pending) < q.MaxPending &&
		!slices.ContainsFunc(q.pending, func(m *message) bool { return m.sent.Payload.Interrupt || m.sent.Payload.Replaces != "" }) &&
		!passed(q.Debounce, q.pending[len(q.pending)-1], now) && !passed(q.DebounceMax, q.pending[0], now)
}

// checkFailure demands a cause for a pending message being failed, or that would be a way to lose it.
func (c *checker) checkFailure(e *Event, q *queue, m *message) {
	var caused bool
	switch e.Payload.Reason {
	case "MessageExpired":
		caused = passed(q.PendingTimeout, m, e.Time.Add(rounding))
	case "MessageErased":
		// A fork may end before the erasure itself, and its texts are compared with its source's.
		caused = m.sent.Payload.Erased
	case rewound:
		c.checkRewound(m.sent, e)
		return
	case "LeftInSource":
		caused = c.Source != "" && c.inherited == 0
	}
	if !caused {
		c.report(Lost, "%s is failed at %d as %s, without cause", m.id(), e.Seq, e.Payload.Reason)
	}
}

// correctClock restarts the timers that began later than an event, since one of the two clocks was wrong.
// With that, debounce and expiry are judged by the log's own times alone.
func (c *checker) correctClock(e *Event) {
	for _, q := range c.queues {
		for _, m := range q.pending {
			if m.since.After(e.Time) {
				m.since = e.Time
			}
		}
	}
}

// passed reports whether a message is at least as old as a duration, which must be set.
func passed(duration string, m *message, now time.Time) bool {
	d, err := time.ParseDuration(duration)
	return err == nil && now.Sub(m.since) >= d
}
