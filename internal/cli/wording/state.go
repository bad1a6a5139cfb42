package wording

import (
	"cmp"
	"fmt"

	"parley.dev/parley/internal/cli/inert"
	"parley.dev/parley/internal/conversation"
)

// Session sums up where a session stands, as in "Active, interval 2, 120 of 5000 tokens".
func Session(s *conversation.State) string {
	phase := string(cmp.Or(s.Phase, conversation.Created)) + when(s.TerminationReason != "", " ("+string(s.TerminationReason)+")")
	used := tokens(s.Usage)
	if budget := s.Session.TokenBudget; budget > 0 {
		used = fmt.Sprintf("%d of %d tokens", s.Usage.Total(), budget)
	}
	return inert.Line(join(phase, numbered("interval", s.Interval.Number), when(s.ExecutionActivated, "execution activated"), used))
}

// Activity says what an agent is doing.
func Activity(q *conversation.Queue) string {
	return inert.Line(join(activity(q), when(q.Settings.Hold, "held")))
}

func activity(q *conversation.Queue) string {
	switch t := q.Turn; {
	case !q.Attached:
		return "no queue"
	case !q.Active():
		return "awaits a handoff"
	case t == nil && q.Last != nil && q.Last.Ending.Reason != "":
		return fmt.Sprintf("idle after %s", q.Last.Ending.Reason)
	case t == nil:
		return "idle"
	case t.Suspended():
		return turn(t.Number) + " awaits approval"
	case t.StoppedBy != nil:
		return turn(t.Number) + " stopping"
	case t.Waiting != nil:
		return fmt.Sprintf("%s waiting (%s)", turn(t.Number), t.Waiting.Reason)
	default:
		return turn(t.Number) + " running"
	}
}

// Backlog says how full a queue is, as in "2 of 10".
func Backlog(q *conversation.Queue) string {
	return fmt.Sprintf("%d of %d", len(q.Pending), q.Settings.MaxPending)
}
