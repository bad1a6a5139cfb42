package conversation

import (
	"time"

	"parley.dev/parley/api/chat"
)

// A Summary is stored beside a log's head, so that work can be found without folding any log.
type Summary struct {
	// Due is when [Advance] next has something to do, or zero. At is when that was worked out.
	Due, At time.Time
	// Runners have the open turns.
	Runners []string
	// Pending counts an active session's pending messages. Oldest is when the first was sent of those
	// that wait for no person: for no hold, decision or budget.
	Pending int
	Oldest  time.Time
}

// Summarize sums a state up. Of what is known, it uses what [Advance] needs; without that, Due may be early.
func Summarize(s *State, m Moment, known Facts) Summary {
	m.Runner = anyRunner // what a draining replica leaves undone is due for the others
	d := Decide(s, m, Advance{}, known)
	summary := Summary{Due: d.Due, At: d.Now}
	if len(d.Events) > 0 {
		summary.Due = d.Now
	}
	for i := range s.Queues {
		q := &s.Queues[i]
		if q.Turn.Running() {
			summary.Runners = append(summary.Runners, q.Turn.Runner)
		}
		if s.Phase == chat.Active && len(q.Pending) > 0 {
			summary.Pending += len(q.Pending)
			if !q.Settings.Hold && !q.Turn.Suspended() && !s.BudgetSpent() {
				summary.Oldest = Earliest(summary.Oldest, q.Pending[0].SentAt)
			}
		}
	}
	return summary
}

// LifecycleChanged reports whether a session has changed in more than its conversation, so that
// the reconcilers of its objects have to act.
func LifecycleChanged(before, after *State) bool {
	return before.Session != after.Session || before.Phase != after.Phase || before.ReopenCount != after.ReopenCount ||
		before.ExecutionActivated != after.ExecutionActivated || before.BudgetSpent() != after.BudgetSpent() ||
		before.ErasedSeq != after.ErasedSeq || before.activeAgents() != after.activeAgents() ||
		after.Session.Project != "" && before.newestHandoff() != after.newestHandoff() // it supersedes those of other sessions
}

func (s *State) newestHandoff() string {
	if len(s.Handoffs) == 0 {
		return ""
	}
	return s.Handoffs[len(s.Handoffs)-1].ID
}

func (s *State) activeAgents() (n int) {
	for i := range s.Queues {
		if s.Queues[i].Active() {
			n++
		}
	}
	return n
}
