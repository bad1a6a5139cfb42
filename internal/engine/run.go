package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// maxAttempts bounds how often a command is decided again after other replicas got in first.
const maxAttempts = 50

// A mode is how far a command goes, and how far it trusts the cached state.
type mode int

const (
	// do stores the decision. One with no events has no append to check it, so it checks the head.
	do mode = iota
	// reconcile skips that check, for a caller that is woken again by every change.
	reconcile
	// check stores nothing.
	check
)

// Do decides a command and stores its events. A recorded refusal returns both a decision and an error.
// An erasure takes more than that: see [Engine.Erase].
func (e *Engine) Do(ctx context.Context, ref Ref, c conversation.Command) (conversation.Decision, error) {
	return e.run(ctx, ref, c, do, nil)
}

// Reconcile is Do for a level-triggered caller: when nothing is due, it does not ask Postgres.
func (e *Engine) Reconcile(ctx context.Context, ref Ref, c conversation.Command) (conversation.Decision, error) {
	return e.run(ctx, ref, c, reconcile, nil)
}

// Check says what Do would decide, and stores nothing.
func (e *Engine) Check(ctx context.Context, ref Ref, c conversation.Command) (conversation.Decision, error) {
	return e.run(ctx, ref, c, check, nil)
}

// run loads, looks up, decides and appends, and starts again if another replica appended first.
// prepare, unless nil, is called with the state that each attempt has loaded.
func (e *Engine) run(ctx context.Context, ref Ref, c conversation.Command, m mode, prepare func(*conversation.State) error) (none conversation.Decision, _ error) {
	s, err := e.open(ctx, ref)
	if err != nil {
		return none, err
	}
	defer e.close(s)

	for attempt := range maxAttempts {
		// The first attempt trusts the cache, and takes a message's id to be new.
		careful := attempt > 0 || m == check
		if err = e.load(ctx, s, careful); err == nil && prepare != nil {
			err = prepare(s.state)
		}
		if err != nil {
			return none, err
		}
		switch d, err := e.attempt(ctx, s, c, m, careful); {
		case errors.Is(err, eventlog.ErrConflict):
		case err != nil:
			return none, err
		case len(d.Events) > 0 || careful || m == reconcile:
			if m == do {
				countRefusal(c, d.Refusal)
			}
			return d, d.Refusal.Err()
		}
	}
	return none, eventlog.ErrOverloaded
}

func (e *Engine) attempt(ctx context.Context, s *session, c conversation.Command, m mode, careful bool) (conversation.Decision, error) {
	needs, freshID := conversation.NeedsOf(c, s.state), ""
	if needs.ProbablyNew && !careful {
		freshID, needs.MessageID = needs.MessageID, ""
	}
	known, err := e.lookUp(ctx, s.ref, s.state, needs)
	if err != nil {
		return conversation.Decision{}, err
	}
	d := conversation.Decide(s.state, e.momentIn(s.head.Epoch), c, known)
	if len(d.Events) == 0 || m == check {
		return d, nil
	}
	if e.startsRun(s.state, d.State) {
		e.starting.RLock()
		defer e.starting.RUnlock()
		if e.draining.Load() {
			if d = conversation.Decide(s.state, e.momentIn(s.head.Epoch), c, known); len(d.Events) == 0 {
				return d, nil
			}
		}
	}
	if send, ok := c.(conversation.Send); ok && d.Refusal != nil && !e.mayStoreRefusal(s.ref, send) {
		return conversation.Decision{State: s.state, Refusal: send.Unrecorded(d.Refusal), Moment: d.Moment}, nil
	}
	return d, e.append(ctx, s, d, s.head, freshID)
}

// startsRun reports whether a decision gives this replica a turn.
func (e *Engine) startsRun(before, after *conversation.State) bool {
	return slices.ContainsFunc(after.Queues, func(q conversation.Queue) bool {
		return q.Turn.Running() && q.Turn.Runner == e.runner && q.Turn.Run > before.Seq
	})
}

// append stores a decision after a head, and then moves the locked session on to it.
func (e *Engine) append(ctx context.Context, s *session, d conversation.Decision, after eventlog.Head, freshID string) error {
	summary := conversation.Summarize(d.State, d.Moment, conversation.Facts{})
	a := eventlog.Append{
		Ref: s.ref, After: after, Events: d.Events, State: d.State, FreshID: freshID,
		Summary: summary, Lifecycle: s.state == nil || conversation.LifecycleChanged(s.state, d.State),
	}
	if s.head == after {
		a.Before = s.state
	}
	head, err := e.store.Append(ctx, a)
	if err != nil {
		if s.doubtful = true; errors.Is(err, eventlog.ErrUnavailable) && !s.failed.Swap(true) {
			e.CatchUp(s.ref)
		}
		return err
	}
	countEvents(d)
	if after.Seq/checkpointEvery < head.Seq/checkpointEvery {
		e.checkpoint(s.ref, head, d.State)
	}
	e.advance(s, head, d.State, d.Events, summary.Due)
	e.wakeWorkers(s.ref.Namespace, a.Unclaimed())
	return nil
}

// Reschedule stores when a log is next due, for one that was due and had nothing to do. One that
// cannot be used is put off, in case somebody mends it.
func (e *Engine) Reschedule(ctx context.Context, ref Ref) error {
	const mendingPoll = 5 * time.Second
	state, head, err := e.state(ctx, ref, false)
	var known conversation.Facts
	if err == nil {
		known, err = e.lookUp(ctx, ref, state, conversation.NeedsOf(conversation.Advance{}, state))
	}
	switch {
	case chat.ReasonOf(err) != "":
		return e.store.Postpone(ctx, ref, mendingPoll)
	case err != nil:
		return err
	}
	return e.store.Reschedule(ctx, ref, head, conversation.Summarize(state, e.momentIn(head.Epoch), known))
}
