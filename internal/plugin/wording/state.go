package wording

import (
	"cmp"
	"fmt"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
)

// Session sums up where a session stands, as in "Active, interval 2, 120 of 5000 tokens".
func Session(s *chat.State) string {
	phase := string(cmp.Or(s.Phase, chat.Created)) + when(s.TerminationReason != "", " ("+string(s.TerminationReason)+")")
	used := tokens(s.Usage)
	if budget := s.Session.TokenBudget; budget > 0 {
		used = fmt.Sprintf("%d of %d tokens", s.Usage.Total(), budget)
	}
	return inert.Line(join(phase, numbered("interval", s.Interval.Number), when(s.ExecutionActivated, "execution activated"), used))
}

// Activity says what an agent is doing.
func Activity(q *chat.Queue) string {
	return inert.Line(join(activity(q), when(q.Settings.Hold, "held")))
}

func activity(q *chat.Queue) string {
	switch q.Activity {
	case chat.Working:
		return join(turn(q.Turn.Number)+" running", numbered("step", q.Turn.Steps), Holder(q.Turn.Detached))
	case chat.Waiting:
		return fmt.Sprintf("%s waiting (%s)", turn(q.Turn.Number), q.Turn.Waiting.Reason)
	case chat.Stopping:
		return turn(q.Turn.Number) + " stopping"
	case chat.Suspended:
		if n := len(q.Turn.Approvals); n > 1 {
			return fmt.Sprintf("%s awaits %d decisions", turn(q.Turn.Number), n)
		}
		return turn(q.Turn.Number) + " awaits " + cmp.Or(when(q.Turn.Suspended() && q.Turn.Approval.Question, "an answer"), "approval")
	case chat.Unactivated:
		return "awaits a handoff"
	case chat.Removed:
		return "no queue"
	}
	if q.Last != nil && q.Last.Ending.Reason != "" {
		return fmt.Sprintf("idle after %s", q.Last.Ending.Reason)
	}
	return "idle"
}

// Holder says who has a run that has left Parley. It is empty for nil.
func Holder(d *chat.Detached) string {
	if d == nil {
		return ""
	}
	return inert.Line(cmp.Or(labelled("claimed by", d.Worker), "reporting by callback"))
}

// Steering is what follows the position of a pending message that the open turn may take.
func Steering(steer bool) string { return when(steer, " (steers)") }

// Backlog says how full a queue is, as in "2 of 10".
func Backlog(q *chat.Queue) string {
	return fmt.Sprintf("%d of %d", len(q.Pending), q.Settings.MaxPending)
}
