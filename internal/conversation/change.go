package conversation

import (
	"parley.dev/parley/api/chat"
)

// Change asks whether a Session's spec may go from one SessionSpec to another. It is how admission refuses
// early what [SessionSpec] would not do; its events are never stored. From is zero for a new Session.
type Change struct {
	From, To SessionSpec
}

// NeedsLog reports whether the answer depends on the state. If not, the zero State will do.
func (c Change) NeedsLog() bool {
	return !c.creates() && (c.reopens() || c.reactivates() || c.executes())
}

// Aborts reports whether the answer is better for knowing the state, though it can do without.
func (c Change) Aborts() bool {
	return !c.creates() && c.To.State == chat.ClosedAbnormally && c.From.State != chat.ClosedAbnormally
}

func (c Change) creates() bool     { return c.From.State == "" }
func (c Change) reopens() bool     { return c.To.ReopenCount == c.From.ReopenCount+1 }
func (c Change) reactivates() bool { return c.To.State == chat.Active && c.From.State != chat.Active }
func (c Change) executes() bool    { return c.To.Execute != nil && c.From.Execute == nil }

func (c Change) decide(d *Decision) *chat.Refusal {
	if c.creates() {
		if c.executes() {
			return (&State{Phase: chat.Active, Session: c.To.Session}).mayExecute()
		}
		return nil
	}
	switch count := c.From.ReopenCount; {
	case c.To.ReopenCount < count:
		return chat.Refuse(chat.InvalidTransition, "reopenCount is %d and never falls; this manifest is from before a reopen", count)
	case c.To.ReopenCount > count+1, c.reopens() && c.To.State != chat.Active:
		return chat.Refuse(chat.InvalidTransition, "to reopen, set reopenCount to %d and state to Active", count+1)
	case c.From.Execute != nil && c.To.Execute == nil:
		return chat.Refuse(chat.InvalidTransition, "executionActivated cannot be taken back")
	case c.From.State == chat.ClosedAbnormally && c.To.State == chat.Closed, c.Aborts() && d.State.Closed() && d.State.Phase != c.To.State && d.State.ReopenCount == count:
		return chat.Refuse(chat.InvalidTransition, "the session has ended, and how it did cannot be changed; reopen it to go on")
	case !c.NeedsLog():
		return nil
	}

	// What was asked before comes first, whether or not it has been reconciled yet.
	c.From.Adopt = d.State.Session.UID
	_ = c.From.decide(d)
	if c.reopens() {
		if r := c.To.reopen(d); r != nil {
			return r
		}
	} else if c.reactivates() && d.State.Phase != chat.Active {
		return chat.Refuse(chat.InvalidTransition, "state alone does not reopen a session; also set reopenCount to %d", c.From.ReopenCount+1)
	}
	if c.executes() {
		return d.State.mayExecute()
	}
	return nil
}
