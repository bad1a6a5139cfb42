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
	switch q.Activity() {
	case conversation.Working:
		return turn(q.Turn.Number) + " running"
	case conversation.Waiting:
		return fmt.Sprintf("%s waiting (%s)", turn(q.Turn.Number), q.Turn.Waiting.Reason)
	case conversation.Stopping:
		return turn(q.Turn.Number) + " stopping"
	case conversation.Suspended:
		return turn(q.Turn.Number) + " awaits approval"
	case conversation.Unactivated:
		return "awaits a handoff"
	case conversation.Removed:
		return "no queue"
	}
	if q.CutShort() {
		return fmt.Sprintf("idle after %s", q.Last.Ending.Reason)
	}
	return "idle"
}

// Backlog says how full a queue is, as in "2 of 10".
func Backlog(q *conversation.Queue) string {
	return fmt.Sprintf("%d of %d", len(q.Pending), q.Settings.MaxPending)
}
