package conversation

import (
	"time"

	"parley.dev/parley/api/chat"
)

// closingGrace is how long an open turn may go on once its session starts closing.
const closingGrace = 30 * time.Second

// SessionSpec brings a session in line with its spec: it activates, reopens and closes. A spec is
// read again and again, and may be stale, so each request in it acts once and only on its own interval.
type SessionSpec struct {
	Session chat.SessionSettings
	// State is Active, Closed or ClosedAbnormally.
	State       chat.Phase
	ReopenCount int
	// Close, Reopen and Execute are set once they have been asked for.
	Close, Reopen, Execute *Request
	// ReopenWindow is how long after a close a reopen may be asked for. 0 means for ever.
	ReopenWindow time.Duration
	// Adopt names the Session that had this log, once it is known to be gone.
	Adopt string
}

// A Request is who asked for something, and when.
type Request struct {
	By chat.Actor
	At time.Time
}

func (SessionSpec) needs(s *State) Needs { return s.needsAllFragments() }

func (w SessionSpec) decide(d *Decision) *chat.Refusal {
	if r := w.claim(d); r != nil {
		return r
	}
	if w.ReopenCount < d.State.ReopenCount {
		return nil // from before the last reopen
	}
	if w.Reopen != nil && w.ReopenCount > d.State.ReopenCount && w.State == chat.Active {
		// Admission saw the session closed. If a rewind has left it closing, the reopen waits for that to end again.
		if d.finishClosing(); d.State.Phase == chat.Closing {
			return nil
		}
	}
	refusal := w.reopen(d)
	if w.Execute != nil && !d.State.ExecutionActivated && d.State.mayExecute() == nil {
		d.emit("", w.Execute.By, &ExecutionActivated{})
	}
	switch {
	case w.Close != nil && w.State == chat.ClosedAbnormally:
		d.closeNow(chat.Aborted, w.Close.By)
	case w.Close != nil && w.State == chat.Closed:
		d.close(chat.Requested, w.Close.By)
	}
	d.finishClosing()
	return refusal
}

// claim makes the log this Session's, and records its settings.
func (w SessionSpec) claim(d *Decision) *chat.Refusal {
	if d.State.Phase == "" {
		d.emit("", system, &SessionActivated{Session: new(w.Session), Interval: 1, ReopenCount: w.answeredReopens()})
	}
	held := d.State.Session
	w.Session.Advisory = held.Advisory // a log's type never changes, whichever Session has it
	switch held.UID {
	case w.Session.UID:
		if limitsDiffer(held, w.Session) && held.Generation <= w.Session.Generation {
			d.emit("", system, &SessionConfigured{Session: new(w.Session)})
		}
	case w.Adopt:
		d.emit("", system, &SessionAdopted{Session: new(w.Session), ReopenCount: w.answeredReopens()})
	default:
		return chat.Refuse(chat.LogInUse, "the Session %s has this log", held.Name)
	}
	return nil
}

func limitsDiffer(a, b chat.SessionSettings) bool {
	return a.TokenBudget != b.TokenBudget || a.IdleTimeout != b.IdleTimeout || a.HeartbeatTimeout != b.HeartbeatTimeout
}

// answeredReopens takes the count that the Session was created with as answered: creating never reopens.
func (w SessionSpec) answeredReopens() int {
	if w.Reopen != nil {
		return w.ReopenCount - 1
	}
	return w.ReopenCount
}

// reopen answers a raised count. A refusal is recorded too, or it would reopen after the next close.
func (w SessionSpec) reopen(d *Decision) *chat.Refusal {
	s := d.State
	if w.ReopenCount == s.ReopenCount || w.Reopen == nil {
		return nil
	}
	if r := s.Reopenable(w.Reopen.At, w.ReopenWindow); r != nil {
		d.emit("", w.Reopen.By, &ReopenRefused{ReopenCount: w.ReopenCount, Reason: r.Reason, Message: r.Message})
		return r
	}
	d.emit("", w.Reopen.By, &SessionReopened{
		From: string(s.Phase), To: string(chat.Active), ClosedAt: s.ClosedAt, TerminationReason: s.TerminationReason,
		ReopenCount: w.ReopenCount, Interval: s.Interval.Number + 1, AskedAt: w.Reopen.At.UTC(),
	})
	return nil
}

// Reopenable says why the session could not be reopened at a given time, or nil if it could.
func (s *State) Reopenable(at time.Time, window time.Duration) *chat.Refusal {
	switch {
	case !s.Closed():
		return chat.Refuse(chat.SessionNotClosed, "only a closed session can be reopened")
	case s.ExecutionActivated:
		return chat.Refuse(chat.SessionHasExecution, "a session that activated execution never reopens; start a new one")
	case window > 0 && !at.Before(s.ClosedAt.Add(window)):
		return chat.Refuse(chat.ReopenExpired, "a session can be reopened for %s after it closes; start a new one", window)
	}
	return nil
}

func (s *State) mayExecute() *chat.Refusal {
	if s.Session.Advisory {
		return chat.Refuse(chat.ExecutionNotAllowed, "only a Creative session can activate execution")
	}
	return s.takesConversation()
}

// DeleteSession closes the log of a Session that is being deleted. Its pending messages stay pending.
type DeleteSession struct {
	SessionUID string
}

func (DeleteSession) needs(s *State) Needs { return s.needsAllFragments() }

func (c DeleteSession) decide(d *Decision) *chat.Refusal { //nolint:unparam // it is a Command
	if d.State.ownedBy(c.SessionUID) == nil {
		d.closeNow(chat.Deleted, system)
	}
	return nil
}

func (d *Decision) close(why chat.Reason, by chat.Actor) {
	if d.State.Phase == chat.Active {
		d.emit("", by, &SessionClosingBegan{Interval: d.State.Interval.Number, TerminationReason: why})
	}
}

// finishClosing stops the turns that have had their time, and closes once none is open.
func (d *Decision) finishClosing() {
	if d.State.Phase != chat.Closing {
		return
	}
	d.correctClock()
	s := d.State
	for _, q := range s.Queues {
		if q.Turn != nil && (!q.Turn.UnderWay() || d.reached(s.ClosingAt.Add(closingGrace))) {
			d.stop(q.Agent, s.ClosedBy)
		}
	}
	if !d.State.Busy() {
		d.closeNow(s.TerminationReason, s.ClosedBy)
	}
}

func (d *Decision) closeNow(why chat.Reason, by chat.Actor) {
	s := d.State
	if s.Closed() {
		return
	}
	for _, q := range s.Queues {
		d.stopNow(q.Agent, by)
	}
	d.emit("", by, &SessionEnded{
		Interval: s.Interval.Number, FirstSeq: s.Interval.FirstSeq, TerminationReason: why,
		ActiveSeconds: int64(after(d.Now, s.ActiveTime).Sub(s.Interval.Start) / time.Second),
	})
}
