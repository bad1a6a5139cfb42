package conversation

import (
	"slices"
	"time"

	"parley.dev/parley/api/chat"
)

// keptIntervals is how many intervals a State remembers, the present one included.
const keptIntervals = 10

// SessionActivated is the first event of a log.
type SessionActivated struct {
	Session     *chat.SessionSettings `json:"session,omitempty"`
	Interval    int                   `json:"interval,omitempty"`
	ReopenCount int                   `json:"reopenCount,omitempty"`
}

func (p *SessionActivated) apply(s *State, e *Event) error {
	s.startInterval(e, p.Interval, time.Time{})
	return (&SessionAdopted{p.Session, p.ReopenCount}).apply(s, e)
}

// SessionForked follows the events that were copied from another log.
type SessionForked struct {
	Session     *chat.SessionSettings `json:"session,omitempty"`
	Interval    int                   `json:"interval,omitempty"`
	ReopenCount int                   `json:"reopenCount,omitempty"`
	Fork        *chat.ForkPoint       `json:"fork,omitempty"`
}

func (p *SessionForked) apply(s *State, e *Event) error {
	*s = State{
		Seq: s.Seq, Time: s.Time, Queues: s.Queues, HistoryLength: s.HistoryLength,
		ErasedSeq: s.ErasedSeq, ErasedAt: s.ErasedAt, ReplacedSeq: s.ReplacedSeq,
	}
	for i := range s.Queues {
		s.Queues[i].Remote = chat.Remote{}
	}
	return (&SessionActivated{p.Session, p.Interval, p.ReopenCount}).apply(s, e)
}

// SessionAdopted gives the log to a new Session object.
type SessionAdopted struct {
	Session     *chat.SessionSettings `json:"session,omitempty"`
	ReopenCount int                   `json:"reopenCount,omitempty"`
}

func (p *SessionAdopted) apply(s *State, e *Event) error {
	s.ReopenCount, s.ReopenRefusal = p.ReopenCount, nil
	for i := range s.Queues {
		s.Queues[i].Attached, s.Queues[i].Settings.UID = false, ""
	}
	return (&SessionConfigured{p.Session}).apply(s, e)
}

// SessionConfigured records a Session's settings.
type SessionConfigured struct {
	Session *chat.SessionSettings `json:"session,omitempty"`
}

func (p *SessionConfigured) apply(s *State, e *Event) error {
	if p.Session == nil {
		return errIncomplete
	}
	if s.BudgetSpent() {
		s.restartApprovals(e.Time)
	}
	s.Session = *p.Session
	return nil
}

// SessionClosingBegan starts a close, which waits for the open turns.
type SessionClosingBegan struct {
	Interval          int         `json:"interval,omitempty"`
	TerminationReason chat.Reason `json:"terminationReason,omitempty"`
}

func (p *SessionClosingBegan) apply(s *State, e *Event) error {
	s.Phase, s.ClosingAt, s.ClosedBy, s.TerminationReason = chat.Closing, e.Time, e.Actor, p.TerminationReason
	return nil
}

// SessionEnded closes the session, and ends its interval.
type SessionEnded struct {
	Interval          int         `json:"interval,omitempty"`
	FirstSeq          int64       `json:"firstSeq,omitempty"`
	ActiveSeconds     int64       `json:"activeSeconds,omitempty"`
	TerminationReason chat.Reason `json:"terminationReason,omitempty"`
}

func (p *SessionEnded) apply(s *State, e *Event) error {
	s.Phase, s.ClosedAt, s.ClosedBy, s.TerminationReason = chat.Closed, e.Time, e.Actor, p.TerminationReason
	if p.TerminationReason == chat.Aborted {
		s.Phase = chat.ClosedAbnormally
	}
	s.ActiveTime += chat.Duration(e.Time.Sub(s.Interval.Start))
	return nil
}

// SessionReopened starts the next interval. ClosedAt and TerminationReason are those of the close that it ends.
type SessionReopened struct {
	From              string      `json:"from,omitempty"`
	To                string      `json:"to,omitempty"`
	Interval          int         `json:"interval,omitempty"`
	TerminationReason chat.Reason `json:"terminationReason,omitempty"`
	ReopenCount       int         `json:"reopenCount,omitempty"`
	ClosedAt          time.Time   `json:"closedAt,omitzero"`
	AskedAt           time.Time   `json:"askedAt,omitzero"`
}

func (p *SessionReopened) apply(s *State, e *Event) error {
	s.Earlier = append(slices.Clone(s.Earlier[max(0, len(s.Earlier)+2-keptIntervals):]), s.Interval)
	s.startInterval(e, p.Interval, p.AskedAt)
	s.ReopenCount, s.ReopenRefusal = p.ReopenCount, nil
	s.ClosedBy, s.ClosingAt, s.ClosedAt, s.TerminationReason = chat.Actor{}, time.Time{}, time.Time{}, ""
	return nil
}

// ReopenRefused uses up a request to reopen.
type ReopenRefused struct {
	Reason      chat.Reason `json:"reason,omitempty"`
	Message     string      `json:"message,omitempty"`
	ReopenCount int         `json:"reopenCount,omitempty"`
}

func (p *ReopenRefused) apply(s *State, _ *Event) error {
	s.ReopenCount, s.ReopenRefusal = p.ReopenCount, &chat.Refusal{Reason: p.Reason, Message: p.Message}
	return nil
}

// ExecutionActivated rules out reopening the session.
type ExecutionActivated struct{}

func (*ExecutionActivated) apply(s *State, _ *Event) error {
	s.ExecutionActivated = true
	return nil
}

// ClockCorrected follows an event that a wrong clock stamped in the future. Only its time matters.
type ClockCorrected struct{}

func (*ClockCorrected) apply(*State, *Event) error { return nil }

func (s *State) startInterval(e *Event, number int, askedAt time.Time) {
	s.Phase, s.LastActivity = chat.Active, e.Time
	s.Interval = chat.Interval{Number: number, FirstSeq: e.Seq, Start: e.Time, AskedAt: askedAt}
}
