package conversation

// Change asks whether a Session's spec may go from one Want to another. It is how admission refuses
// early what [Want] would not do; its events are never stored. From is zero for a new Session.
type Change struct {
	From, To Want
}

// NeedsLog reports whether the answer depends on the state. If not, the zero State will do.
func (c Change) NeedsLog() bool {
	return !c.creates() && (c.reopens() || c.reactivates() || c.executes())
}

func (c Change) creates() bool     { return c.From.State == "" }
func (c Change) reopens() bool     { return c.To.ReopenCount == c.From.ReopenCount+1 }
func (c Change) reactivates() bool { return c.To.State == Active && c.From.State != Active }
func (c Change) executes() bool    { return c.To.Execute != nil && c.From.Execute == nil }

func (c Change) decide(d *Decision) *Refusal {
	if c.creates() {
		if c.executes() {
			return (&State{Phase: Active, Session: c.To.Session}).mayExecute()
		}
		return nil
	}
	switch count := c.From.ReopenCount; {
	case c.To.ReopenCount < count:
		return Refuse(InvalidTransition, "reopenCount is %d and never falls; this manifest is from before a reopen", count)
	case c.To.ReopenCount > count+1, c.reopens() && c.To.State != Active:
		return Refuse(InvalidTransition, "to reopen, set reopenCount to %d and state to Active", count+1)
	case c.From.Execute != nil && c.To.Execute == nil:
		return Refuse(InvalidTransition, "executionActivated cannot be taken back")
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
	} else if c.reactivates() && d.State.Phase != Active {
		return Refuse(InvalidTransition, "state alone does not reopen a session; also set reopenCount to %d", c.From.ReopenCount+1)
	}
	if c.executes() {
		return d.State.mayExecute()
	}
	return nil
}
