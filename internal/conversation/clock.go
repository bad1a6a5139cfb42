package conversation

import (
	"slices"
	"time"
)

// MaxSkew is how far ahead of now a timestamp may be and still count as coming from a right clock.
const MaxSkew = time.Second

// An Outage is a time in which no replica could use the database, so that nobody could act.
type Outage struct {
	From, To time.Time
}

// lapsed reports whether a timeout has run out, and otherwise makes it due. It is for timeouts that
// end something because people did nothing, so outages do not count toward it.
func (d *Decision) lapsed(start time.Time, timeout time.Duration) bool {
	end := start.Add(timeout)
	for _, o := range d.Outages {
		if o.To.After(start) && o.From.Before(end) {
			end, start = end.Add(o.To.Sub(latest(start, o.From))), o.To
		}
	}
	return d.reached(end)
}

// inFuture reports whether a timestamp came from a wrong clock.
func (m Moment) inFuture(t time.Time) bool { return t.Sub(m.Now) > MaxSkew }

// correctClock puts the right time on record after an event that was stamped in the future. Commands
// that read timers call it first, or those timers would not start until that future came.
func (d *Decision) correctClock() {
	if d.inFuture(d.State.Time) {
		d.emit("", system, &ClockCorrected{})
	}
}

// turnClockBack moves to now every timer that starts later.
func (s *State) turnClockBack(now time.Time) {
	s.Refusals, s.Handoffs = slices.Clone(s.Refusals), slices.Clone(s.Handoffs)
	starts := []*time.Time{&s.LastActivity, &s.Interval.Start, &s.ClosingAt, &s.ClosedAt}
	for i := range s.Refusals {
		starts = append(starts, &s.Refusals[i].Since)
	}
	for i := range s.Handoffs {
		starts = append(starts, &s.Handoffs[i].OfferedAt)
	}
	for i := range s.Queues {
		q := &s.Queues[i]
		q.Pending = slices.Clone(q.Pending)
		for j := range q.Pending {
			starts = append(starts, &q.Pending[j].SentAt)
		}
		if q.Turn != nil {
			q.Turn = new(*q.Turn)
			starts = append(starts, &q.Turn.StartedAt, &q.Turn.SuspendedAt, &q.Turn.WaitingSince)
			if q.Turn.Detached != nil {
				q.Turn.Detached = new(*q.Turn.Detached)
				starts = append(starts, &q.Turn.Detached.SeenAt)
			}
		}
	}
	for _, start := range starts {
		if start.After(now) {
			*start = now
		}
	}
}
